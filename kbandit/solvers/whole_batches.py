"""An experiment in which each batch goes whole to one arm, in the steps and laws that Bather's kernel reads."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from . import sobol
from .bandit import Bandit
from .timeline import Timeline

_EVEN_NORMALS = 24  # of the net's dimensions; the coins get the rest
_VANISHING = 1e-20  # of a batch: a sample that gives a known arm its mean without spending items
_MOST_TABLES = 20_000  # 30 MB


@dataclass(frozen=True)
class WholeBatches:
    """Sizes are in average batches."""

    bandit: Bandit
    openers: tuple[int, ...]
    """The arm of each batch that goes out while some arm has no outcome yet."""
    steps: NDArray[np.void]
    kinds: Floats
    """A row for each kind of step, as `BatchLaws` takes them."""

    @property
    def choices(self) -> int:
        return len(self.bandit.sizes) - len(self.openers)

    @property
    def opening_shares(self) -> Floats:
        return np.bincount(self.openers, self.bandit.shares[: len(self.openers)], self.bandit.arms).astype(float)

    @property
    def worth(self) -> float:
        """As a `Simulation` has it, measured where errors are largest. Many coins or one large stake lessen it."""
        coins, arms = self.choices * self.bandit.arms, self.bandit.arms
        worth = 5.5 if coins <= 10 else 4 if coins <= 50 else 2.5 if coins <= 200 else 1.5
        return max(worth / (1.5 if arms <= 3 else 2), 1) if self.bandit.rollout else worth

    def laws(self, means: Floats) -> native.BatchLaws:
        bandit, batches = self.bandit, len(self.bandit.sizes)
        spreads = bandit.true_variances * batches, bandit.baseline_variance**0.5
        return native.BatchLaws(
            self.kinds, np.asarray(means, float), *spreads, bandit.items / batches, *bandit.rate_line
        )

    def has_room_for(self, means: Floats) -> bool:
        """Under a drift each batch has laws of its own, and those of few events are tables."""
        bandit, (sizes, levels, _) = self.bandit, self.kinds.T
        if not bandit.rates or len(sizes) * (len(means) + bandit.arms) < _MOST_TABLES:
            return True
        ends = bandit.rates_at(np.array([means.min(axis=0) + levels.min(), means.max(axis=0) + levels.max()]))
        return bool(min(bandit.sizes) * (ends * (1 - ends)).min() >= native.LARGEST_TABULATED_VARIANCE)


@lru_cache(maxsize=16)
def whole_batches(bandit: Bandit) -> WholeBatches:
    """A step counts one stage of the timeline. Those that no choice sees come after the last, and have no outcomes."""
    stages, arms, batches = Timeline.of(bandit).stages, bandit.arms, len(bandit.sizes)
    batch_of = (np.cumsum(stages["update"] >= 0) - 1).tolist()
    visible = stages["visible"][stages["update"] >= 0].tolist()
    openers = _openers(bandit, [batch_of[count - 1] + 1 if count else 0 for count in visible])
    free = range(len(openers), batches)
    slots = max((batch - batch_of[visible[batch - 1]] for batch in free), default=0) + 1
    kinds: dict[tuple[float, float, int], int] = {}
    steps: list[list[float]] = []
    opened: set[int] = set()

    def count(size: float, level: float | None, opener: int, batch: int) -> None:
        law = -1 if level is None else kinds.setdefault((size, level, opener), len(kinds))
        normal = len(steps) + len(sobol.net()) * (len(steps) >= _EVEN_NORMALS)
        steps.append([size, law, opener, opener not in opened, batch % slots if opener < 0 else -1, -1, normal, -1])
        opened.add(opener)

    def count_stage(stage: int, is_seen: bool) -> None:
        batch = batch_of[stage]
        opener = openers[batch] if batch < len(openers) else -1
        count(sizes[stage], levels[stage] if is_seen else None, opener, batch)

    items = np.rint(stages["share"].astype(float) * bandit.items)
    sizes, levels = (items * batches / bandit.items).tolist(), stages["level"].tolist()
    if bandit.has_known_arm:
        count(_VANISHING, 0.0, 0, 0)
    first_coin, seen = min(len(steps) + visible[-1], _EVEN_NORMALS), 0
    for choice, batch in enumerate(free):
        for stage in range(seen, visible[batch]):
            count_stage(stage, True)
        if seen == visible[batch]:
            steps.append([0, *[-1] * 7])
        # The last choice often has most at stake, so its coins come first.
        steps[-1][5], steps[-1][7] = batch % slots, first_coin + (choice + 1) % len(free) * arms
        seen = visible[batch]
    for stage in range(seen, batch_of.index(batches - 1)):
        count_stage(stage, False)
    return WholeBatches(bandit, openers, np.array(list(map(tuple, steps)), native.STEP), np.array(list(kinds), float))


def _openers(bandit: Bandit, seen: list[int]) -> tuple[int, ...]:
    """Each goes to the least-tried arm without outcomes. `seen` are the batches that have some in, as each goes out."""
    unseen, openers, done = dict.fromkeys(range(bandit.has_known_arm, bandit.arms), 0), list[int](), 0
    for size, count in zip(bandit.sizes, seen, strict=True):
        for arm in openers[done:count]:
            unseen.pop(arm, None)
        if not unseen:
            break
        openers.append(arm := min(unseen, key=unseen.__getitem__))
        unseen[arm], done = unseen[arm] + size, count
    return tuple(openers)
