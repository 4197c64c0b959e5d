"""An experiment as stretches of items, cut wherever the allocation changes or an update's view of the outcomes ends."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit, World


@dataclass(frozen=True)
class Timeline:
    stages: NDArray[np.void]
    looks: Floats
    """For each batch, the share of all items whose outcomes are in when it is given out."""

    @classmethod
    def of(cls, bandit: Bandit) -> "Timeline":
        return _timeline(bandit.sizes, bandit.world)

    @cached_property
    def depth(self) -> int:
        """The most stretches that ever wait for their outcomes."""
        return int((np.arange(len(self.stages)) - self.stages["visible"]).max()) + 1


@lru_cache(maxsize=32)  # a search tries many rules on the same sizes
def _timeline(sizes: tuple[int, ...], world: World) -> Timeline:
    edges = ends = np.array([0, *accumulate(sizes)])
    seen, items = world.seen(starts := ends[:-1]), int(ends[-1])
    if world.delay or world.lags:
        nearest = ends[np.minimum(ends.searchsorted(seen - items / len(sizes) / 50), len(sizes))]
        seen = np.where((np.abs(nearest - seen) <= world.sliver) & (nearest <= starts), nearest, seen)
        edges = np.array(sorted({*ends.tolist(), *seen.tolist()}))  # np.union1d would import numpy.ma
    stages, updates = np.zeros(len(edges) - 1, native.STAGE), edges.searchsorted(starts)
    stages["share"], stages["update"] = (edges[1:] - edges[:-1]) / items, -1
    stages["level"] = world.levels(edges[:-1] / items, edges[1:] / items)
    stages["update"][updates], stages["visible"][updates] = np.arange(len(updates)), edges.searchsorted(seen)
    stages["visible"] = np.maximum.accumulate(stages["visible"])
    return Timeline(stages, seen / items)
