"""Monte Carlo regret, with standard errors.

Runs are cut into chunks that depend on the job alone and are added up in order, so threads never change a figure.
Different streams of one seed are independent, which lets a search and the measurement of its answer use different runs.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from ..workers import Workers
from .bandit import Bandit, gaps_to_best
from .batch_laws import batch_laws

Player = Callable[[NDArray[np.uint64], int, int, NDArray[np.uint8]], Floats]
"""(keys, first run, runs, cancel flag) → a row for each of its points: the sum and sum of squares of K·regret."""

_POINTS_PER_GROUP = 32  # enough to share the variates, few enough to stay in cache
_WORK_PER_CHUNK = 2 * 10**7  # arm-batches: about 10 ms


@dataclass(frozen=True)
class Estimate:
    """Regret at each point, with its standard error (simulation) or estimated numerical error."""

    regret: Floats
    error: Floats
    runs: int = 0


@dataclass(frozen=True)
class Simulation:
    """A rule at some points, ready to run. The players cover the points in order."""

    bandit: Bandit
    points: int
    players: Sequence[Player]

    @classmethod
    def of_rule(cls, bandit: Bandit, means: Floats, rule: Callable[[slice], native.Rule]) -> "Simulation":
        """`rule` makes the kernel's rule for a slice of the rows of `means`."""
        sizes = (bandit.shares * len(bandit.sizes)).astype(np.float32)

        def prepare(group: slice) -> Player:
            laws = batch_laws(bandit, means[group])
            gaps = gaps_to_best(means[group])
            return partial(
                native.simulate, rule(group), sizes, laws.size_class, laws.laws, laws.tables, laws.law_of, gaps
            )

        groups = -(-len(means) // _POINTS_PER_GROUP)
        edges = [len(means) * index // groups for index in range(groups + 1)]
        return cls(bandit, len(means), [prepare(slice(*ends)) for ends in pairwise(edges)])

    def estimate(self, runs: int, seed: int, workers: Workers, stream: int = 0) -> Estimate:
        return deque(self.sharpen(runs, seed, workers, stream), maxlen=1).pop()

    def sharpen(self, runs: int, seed: int, workers: Workers, stream: int = 0) -> Iterator[Estimate]:
        """Ever better estimates, the last from all the runs."""
        batches = len(self.bandit.sizes)
        keys = np.random.SeedSequence(seed, spawn_key=(stream,)).generate_state(2, np.uint64).astype(np.uint64)
        work_per_block = (self.points // len(self.players) + 4) * self.bandit.arms * batches * native.RUNS_PER_BLOCK
        chunk = max(1, _WORK_PER_CHUNK // work_per_block) * native.RUNS_PER_BLOCK
        starts = range(0, runs, chunk)
        parts = workers.map(
            lambda task: task(),
            (
                partial(play, keys, start, min(chunk, runs - start), workers.flag)
                for start in starts
                for play in self.players
            ),
        )
        sums = np.zeros((self.points, 2))
        for start in starts:
            sums += np.concatenate([next(parts) for _ in self.players])
            done = min(start + chunk, runs)
            mean = sums[:, 0] / done
            variance = np.maximum(sums[:, 1] / done - mean**2, 0) / max(done - 1, 1)
            yield Estimate(mean / batches, np.sqrt(variance) / batches, done)
