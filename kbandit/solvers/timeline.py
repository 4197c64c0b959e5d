"""An experiment as stretches of items, cut wherever the allocation changes or an update's view of the outcomes ends."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit


@dataclass(frozen=True)
class Timeline:
    stages: NDArray[np.void]
    looks: Floats
    """For each batch, the share of all items whose outcomes are in when it is given out."""

    @classmethod
    def of(cls, bandit: Bandit) -> "Timeline":
        ends = np.cumsum([0, *bandit.sizes])
        seen = bandit.world.seen(ends[:-1])
        nearest = ends[np.minimum(np.searchsorted(ends, seen - bandit.items / len(bandit.sizes) / 50), len(ends) - 1)]
        seen = np.where((np.abs(nearest - seen) <= bandit.world.sliver) & (nearest <= ends[:-1]), nearest, seen)
        edges = np.array(sorted({*ends.tolist(), *seen.tolist()}))  # np.union1d would import numpy.ma
        stages = np.zeros(len(edges) - 1, native.STAGE)
        stages["share"] = np.diff(edges) / bandit.items
        stages["level"] = bandit.world.levels(edges[:-1] / bandit.items, edges[1:] / bandit.items)
        updates = np.searchsorted(edges, ends[:-1])
        stages["update"] = -1
        stages["update"][updates], stages["visible"][updates] = np.arange(len(updates)), np.searchsorted(edges, seen)
        stages["visible"] = np.maximum.accumulate(stages["visible"])
        return cls(stages, seen / bandit.items)

    @property
    def depth(self) -> int:
        """The most stretches that ever wait for their outcomes."""
        return int((np.arange(len(self.stages)) - self.stages["visible"]).max()) + 1
