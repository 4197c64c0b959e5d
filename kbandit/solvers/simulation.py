"""Monte Carlo regret, with standard errors.

Runs come in replicates, which are antithetic pairs or parts of Sobol's nets; errors come from those. They are cut
into chunks that depend on the job alone and are added up in order, so threads never change a figure.
Different streams of one seed are independent, which lets a search and the measurement of its answer use different runs.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import starmap
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, Mask
from ..generators import last
from ..kernels import native
from ..workers import Workers

Player = Callable[..., Floats]
"""(keys, first replicate, replicates, cancel flag) → a row for each of its points, as `sums_over_pairs` gives them."""

_NANOSECONDS_PER_CHUNK = 1e7
_BEYOND_DOUBT, _NEAR, _EXACT = 3, 0.98, 4e-4  # standard errors; and two shares of the highest regret
_GLANCES = 1 / 8, 3 / 8  # of the runs: where a search may stop
_GLANCE_UNIT = 2 * native.RUNS_PER_BLOCK  # whole blocks in every kernel
_ROUNDING = 2**-23  # of a figure that is found in single precision
_WORTH_A_STOP = 1e5  # nanoseconds of work: less is not worth the extra call
_WORTH_NO_MORE, _WORTH_ALL = 128, 16_384  # runs in pairs: where replicates gain nothing, and all that they can


def sums_over_pairs(regret: Floats) -> Floats:
    """From [point, run], the sum and the sum of squares of each pair's mean."""
    means = regret.reshape(len(regret), 2, -1).mean(axis=1)
    return np.column_stack([means.sum(axis=1), (means**2).sum(axis=1)])


@lru_cache(maxsize=256)
def _keys(seed: int, stream: int) -> NDArray[np.uint64]:
    return np.random.SeedSequence(seed, spawn_key=(stream,)).generate_state(2, np.uint64).astype(np.uint64)


@dataclass(frozen=True)
class Estimate:
    """Regret at each point, with its standard error (simulation) or estimated numerical error."""

    regret: Floats
    error: Floats
    runs: int = 0

    def at(self, places: Counts) -> "Estimate":
        return Estimate(self.regret[places], self.error[places], self.runs)

    @property
    def contending(self) -> Mask:
        """The points that may yet turn out the highest."""
        top = self.regret.argmax()
        return self.regret + _BEYOND_DOUBT * np.hypot(self.error, self.error[top]) >= _NEAR * self.regret[top]

    def shows_height(self) -> bool:
        """Whether more runs would tell no more about the highest points."""
        return bool(0 < self.regret.max() >= self.error[self.contending].max() / _EXACT)

    def shows_highest(self) -> bool:
        """Whether more runs would pick the same point, or one that is as high."""
        return bool(self.contending.sum() == 1 or self.shows_height())


Enough = Callable[[Estimate], bool]


@dataclass(frozen=True)
class Simulation:
    """A rule at some points, ready to run. The players cover the points in order."""

    points: int
    players: Sequence[Player]
    cost: float
    """Roughly the nanoseconds that one run takes at one point. It sizes chunks and default runs, never by the clock."""
    least_chunk: int = native.RUNS_PER_BLOCK
    worth: float = 1.0
    """The runs in pairs that one of these is worth, by its error. Default runs are so many times fewer."""
    grouped: Callable[[int], Sequence[Player]] | None = None
    """Players for at most so many points each."""

    @classmethod
    def in_groups(cls, points: int, most: int, player: Callable[[slice], Player], cost: float, worth: float) -> Self:
        """Points of a group share their variates; `most` keeps a group within the cache."""

        def grouped(size: int) -> list[Player]:
            size = math.ceil(points / math.ceil(points / min(size, most)))
            return [player(slice(first, first + size)) for first in range(0, points, size)]

        return cls(points, grouped(most), cost, worth=worth, grouped=grouped)

    def apart(self, size: int) -> "Simulation":
        """With other variates for every so many points. Shared ones keep a curve smooth, but make an average noisy."""

        def shifted(play: Player, shift: int) -> Player:
            return lambda keys, *rest, **named: play(keys + np.uint64(shift), *rest, **named)

        players = self.grouped(size) if self.grouped else None
        return replace(self, players=list(map(shifted, players, range(len(players))))) if players else self

    @classmethod
    def certain(cls, values: Floats) -> "Simulation":
        """Where every run ends alike."""
        return cls(len(values), [lambda keys, first, pairs, flag: pairs * np.column_stack([values, values**2])], 1e-3)

    def made_up(self, runs: float) -> float:
        """More runs, where these are too few to have their whole `worth` once they are cut into replicates."""
        earned = math.log(max(runs * self.worth / _WORTH_NO_MORE, 1), _WORTH_ALL / _WORTH_NO_MORE)
        return float(runs * self.worth ** max(1 - earned, 0))

    def replicates(self, runs: int, is_reported: bool) -> tuple[int, Sequence[Player]]:
        """The runs that belong together when there are so many in all, and the players that count in those."""
        return 2, self.players

    def estimate(self, runs: int, seed: int, workers: Workers, stream: int = 0) -> Estimate:
        return _estimate(*last(self._sums([runs], seed, workers, stream)))

    def sharpen(self, runs: int, seed: int, workers: Workers, stream: int = 0) -> Iterator[Estimate]:
        """Ever better estimates, the last from all the runs."""
        return starmap(_estimate, self._sums([runs], seed, workers, stream))

    def glance(self, runs: int, seed: int, workers: Workers, stream: int, is_enough: Enough) -> Estimate:
        """From at most so many runs. Stopping on what is seen suits a search, and never a figure that is reported."""
        early = {round(runs * each / _GLANCE_UNIT) * _GLANCE_UNIT for each in _GLANCES}
        stops = [*sorted(each for each in early if each * self.points * self.cost > _WORTH_A_STOP), runs]
        for sums, replicates, done in self._sums(stops, seed, workers, stream):
            if done in stops[:-1] and is_enough(_estimate(sums, replicates, done)):
                break
        return _estimate(sums, replicates, done)

    def _sums(self, stops: list[int], seed: int, workers: Workers, stream: int) -> Iterator[tuple[Floats, int, int]]:
        """After each chunk, the sums so far and their replicates and runs. No work is begun past the next stop."""
        keys, sums, done = _keys(seed, stream), np.zeros((self.points, 2)), 0
        block_cost = (self.points // len(self.players) + 3) * self.cost * native.RUNS_PER_BLOCK
        size, players = self.replicates(stops[0], stream == 0)
        chunk = max(max(int(_NANOSECONDS_PER_CHUNK / block_cost) * native.RUNS_PER_BLOCK, self.least_chunk) // size, 1)

        def play_chunk(count: int, task: tuple[int, Player]) -> Floats:
            start, play = task
            return play(keys, start, min(chunk, count - start), workers.flag)

        for runs in stops:
            starts = range(done, count := -(-runs // size), chunk)
            parts = workers.map(partial(play_chunk, count), ((start, play) for start in starts for play in players))
            for start in starts:
                sums = sums + (np.concatenate([next(parts) for _ in players]) if players[1:] else next(parts))
                done = min(start + chunk, count)
                yield sums, done, min(size * done, runs)


def _estimate(sums: Floats, replicates: int, runs: int) -> Estimate:
    mean, square = sums.T / replicates
    variance = np.maximum(square - mean * mean, 0) / max(replicates - 1, 1)
    return Estimate(mean, np.sqrt(variance + (variance > 0) * square * _ROUNDING**2), runs)
