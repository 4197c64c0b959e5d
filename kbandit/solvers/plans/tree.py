"""One plan as a table of its nodes, and its exact regret."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats
from ...kernels import native

_SELDOM = 1e-4  # a chance of coming to a cell below which it may as well commit
_LEAST_LOG = -50.0  # smaller chances are nothing, and slow to work with


def cell_middles(split: int = 1) -> Floats:
    """The z-scores of the cells, each cut into so many."""
    count = native.CELLS * split
    return native.FARTHEST_Z * ((2 * np.arange(count) + 1) / count - 1)


def cell_chances(signals: Floats, informations: Floats, split: int = 1, precision: type = float) -> Floats:
    """[signal, level, cell] the chance of that z-score, had nothing been decided before."""
    z = cell_middles(split)
    gaps = np.subtract(z, np.outer(signals, np.sqrt(informations))[..., None], dtype=precision)
    gaps *= -0.5 * gaps
    return np.exp(np.maximum(gaps, _LEAST_LOG, out=gaps), out=gaps) * float((z[1] - z[0]) / math.sqrt(2 * math.pi))


@dataclass(frozen=True)
class Tree:
    """A row for each node, the start first, and a column for each cell of z. Beyond the cells it takes the leader."""

    handed: Counts
    """The items that are out at each node."""
    informations: Floats
    targets: NDArray[np.int32]
    """The later node that the next batch leads to, or -1 if it takes all the rest."""
    shares: NDArray[np.float32]
    """The second arm's, of the next batch."""
    bias: float = 0.0
    """Added to the second arm's lead before it is looked up."""

    def weights(self, items: int, split: int = 1) -> tuple[Floats, Floats]:
        """The levels of information, and [figure, level, cell] what `cell_chances` there are to be weighed by.

        The figures are each arm's share of the items, each arm's wins, and the time spent before committing.
        """
        targets, shares = self.targets.repeat(split, axis=1), self.shares.repeat(split, axis=1)
        arrivals, ends = native.arrival_chances(self.informations, targets), np.append(self.handed, items)
        sizes, is_final = arrivals * (ends[targets] - self.handed[:, None]) / items, targets < 0
        wins = arrivals * is_final
        parts = np.array([sizes * (1 - shares), sizes * shares, wins * (1 - shares), wins * shares, sizes * ~is_final])
        levels, places = np.unique(self.informations, return_inverse=True)
        return levels, (places == np.arange(len(levels))[:, None]) @ parts

    def pruned(self) -> Self:
        """Without the branches that hardly any experiment takes."""
        is_seldom = (native.arrival_chances(self.informations, self.targets) < _SELDOM) & (self.targets >= 0)
        targets, kept = np.where(is_seldom, -1, self.targets), np.arange(len(self.targets)) == 0
        for node in range(len(kept)):
            kept[targets[node][targets[node] >= 0]] |= kept[node]
        shares = np.where(is_seldom, cell_middles() > 0, self.shares).astype(np.float32)
        targets = np.where(targets < 0, -1, np.cumsum(kept)[targets] - 1).astype(np.int32)
        return replace(
            self,
            handed=self.handed[kept],
            informations=self.informations[kept],
            targets=targets[kept],
            shares=shares[kept],
        )

    @property
    def close_race(self) -> list[int]:
        """The nodes passed while the arms stay level."""
        nodes = [0]
        while (target := int(self.targets[nodes[-1], native.CELLS // 2])) >= 0:
            nodes.append(target)
        return nodes


def regret_of(differences: Floats, figures: Floats) -> Floats:
    """From [figure, difference] as `Tree.weights` lists them. Only the worse arm's items stay within the cells."""
    return np.abs(differences) * np.where(differences > 0, figures[0], figures[1])
