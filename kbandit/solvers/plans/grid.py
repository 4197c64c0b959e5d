"""The nodes that a plan may pass through, and the Bayes plan among them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...arrays import Counts, Floats, singles
from ...kernels import native
from ...workers import Workers
from ..bandit import Bandit
from ..schedule import Sizing
from .tree import Tree, cell_chances, cell_middles, regret_of

_LEAST_STEP = 1.02  # between levels of information: a narrower bridge would fall between the cells
_NEGLIGIBLE = 1e-20  # in single precision, products of less would be denormal and slow
_MIDDLES = cell_middles()


@dataclass(frozen=True)
class Grid:
    """Nature picks among the `differences`. With `looks` 0 they have no limit."""

    bandit: Bandit
    sizing: Sizing
    looks: int
    is_steady: bool
    points: int
    differences: Floats
    anchor: float | None = None
    """A time that is to be among the points."""
    evenness: float = 0.0
    """The least that a node's level may be of its time, both counted in points. Lower ones are very lopsided."""
    tilts: float = 0.0
    """Each level also has the times of nearly even splits: so many splits for each point span all that there are."""
    crowding: float = 1.0
    """Less than 1 spreads the times more evenly."""

    def over(self, differences: Floats) -> "Grid":
        """With the same nodes, whatever nature now picks among."""
        vars(other := replace(self, differences=differences))["nodes"] = self.nodes
        return other

    @cached_property
    def _ideal_times(self) -> Floats:
        """Even in a root of the time, which is the higher the smaller the first batch must be."""
        bandit, own = self.bandit, self.sizing.last / self.bandit.items
        farthest = np.abs(self.differences).max() * math.sqrt(own) * 2 / np.sqrt(bandit.variances).sum()
        power = min(max(math.log(max(farthest, 1)) / 1.5, 2), 10) * self.crowding
        times = own * (np.arange(1, self.points + 1) / self.points) ** power
        if self.anchor and self.anchor < times[-2]:
            times[np.abs(np.log(times[:-1] / self.anchor)).argmin()] = self.anchor
        return times

    @cached_property
    def nodes(self) -> tuple[NDArray[np.void], Counts, Counts]:
        """By level and then by time; the first of each level; and the items that are out at each."""
        bandit, lag = self.bandit, self.bandit.world.delay / self.bandit.items
        ideal = self._ideal_times
        handed = np.unique(self.sizing.nearest_ends(lag + ideal[:, None] * (1 - lag / ideal[-1])))
        handed = handed[_spaced(bandit.world.seen(handed).tolist())]
        seen = bandit.world.seen(handed) / bandit.items
        # Few allowed dates still leave every split open, so the levels stay as fine.
        between = ideal[(np.abs(np.log(ideal[:, None] / seen)).min(axis=1) > np.gradient(np.log(ideal)) * 0.6)]
        evens = np.sort(np.append(seen, between[between < seen[-1]]))
        levels, times = (np.interp(each, ideal, np.arange(self.points) + 1) for each in (evens[:, None], seen))
        level, place = np.nonzero((evens[:, None] <= seen) & (levels + 1e-3 >= self.evenness * times))
        level, handed = self._with_tilts(evens * bandit.items, level, handed[place])
        nodes = np.zeros(len(level) + 1, native.NODE)
        nodes["time"][1:], nodes["seen"][1:] = handed / bandit.items, bandit.world.seen(handed) / bandit.items
        nodes["information"][1:], nodes["second"] = evens[level] / np.sqrt(bandit.variances).sum() ** 2, -1
        level, handed = np.append(0, level + 1), np.append(0, handed)
        if self.is_steady:
            splits = native.splits_between(np.zeros_like(nodes[1:]), nodes[1:], *bandit.variances)
            splits = np.column_stack([[0, 0], splits])
            node, side = np.nonzero(np.column_stack([np.ones(len(nodes), bool), splits[1] > splits[0]]))
            nodes, level, handed = nodes[node], level[node], handed[node]
            nodes["second"] = splits[side, node] * nodes["seen"]
        return nodes, level.searchsorted(np.arange(level[-1] + 2)), handed

    def _with_tilts(self, evens: Floats, level: Counts, handed: Counts) -> tuple[Counts, Counts]:
        """A level's next time is already a lopsided split. With none between, a prior could lean unpunished.

        These times heed no calendar or delay.
        """
        if not self.tilts:
            return level, handed
        tilts = np.arange(0, 1, 1 / (self.tilts * self.points))[1:]
        later = np.rint(evens[:-1, None] / (1 - tilts**2)).astype(int)
        is_new = (later > evens[:-1, None] + 0.5) & (later * _LEAST_STEP < evens[1:, None])
        level, handed = np.append(level, np.nonzero(is_new)[0]), np.append(handed, later[is_new])
        order = np.lexsort((handed, level))
        return level[order], handed[order]

    @cached_property
    def _chances(self) -> Floats:
        nodes, firsts, _ = self.nodes
        informations = nodes["information"][firsts[:-1]]
        return cell_chances(self.bandit.signals(self.differences), informations, 1, np.float32).astype(float)

    def _solve(
        self, weights: Floats, workers: Workers, with_choices: bool = True
    ) -> tuple[float, NDArray[np.float32], NDArray[np.bool_]]:
        (nodes, firsts, _), z = self.nodes, _MIDDLES
        stakes = np.maximum([[1], [-1]] * (weights * self.differences / (z[1] - z[0])), 0)
        on_first, on_second = (stakes @ self._chances.reshape(len(weights), -1)).reshape(2, -1, len(z))
        least = np.minimum(on_first, on_second)
        table = np.stack([least, on_first - least, on_second - least], axis=1)
        table, shortest = singles(table * (table > _NEGLIGIBLE)), (self.sizing.smallest - 0.5) / self.bandit.items
        first, second = self.bandit.variances
        found = native.solve_plans(
            nodes, firsts, table, self.looks, first, second, shortest, with_choices, workers.flag
        )
        workers.check()
        return *found, np.where(
            np.maximum(on_first, on_second) < _NEGLIGIBLE, z > 0, on_first + _NEGLIGIBLE * z > on_second
        )

    def risk(self, weights: Floats, workers: Workers) -> float:
        """The Bayes risk of these weights on the differences."""
        return self._solve(weights, workers, False)[0]

    def losses(self, weights: Floats, workers: Workers) -> tuple[float, Floats]:
        """Their Bayes risk, and their Bayes plan's regret at the differences, without the making of its table."""
        (nodes, firsts, _), (risk, choices, favours_second) = self.nodes, self._solve(weights, workers)
        items = native.plan_items(nodes, firsts, choices, favours_second.view(np.uint8), *self.bandit.variances)
        return risk, regret_of(self.differences, items.reshape(2, -1) @ self._chances.reshape(len(weights), -1).T)

    def best(self, weights: Floats, workers: Workers) -> Tree:
        """Their Bayes plan."""
        (nodes, firsts, handed), (_, choices, favours_second) = self.nodes, self._solve(weights, workers)
        choices[0] = choices[0, :, [native.CELLS // 2]].T  # at the start, z is nothing but rounding
        favours_second[0] = favours_second[0, native.CELLS // 2]
        layers, rows, chosen, left = [np.zeros(1, int)], [], [], self.looks
        while len(layers[-1]):
            chosen.append(found := choices[layers[-1], left].astype(int))
            rows.append(sum(map(len, layers)) + (following := np.unique(found[found >= 0])).searchsorted(found))
            layers, left = [*layers, following], left - 1
        order, targets = np.concatenate(layers), np.concatenate(chosen)
        shares, going = favours_second[firsts.searchsorted(order, "right") - 1].astype(float), targets >= 0
        sources = np.broadcast_to(order[:, None], targets.shape)[going]
        low, high = native.splits_between(nodes[sources], nodes[targets[going]], *self.bandit.variances)
        shares[going] = np.where(shares[going], high, low)
        places = np.where(going, np.concatenate(rows), -1).astype(np.int32)
        return Tree(handed[order], nodes["information"][order], places, shares.astype(np.float32))

    def regret(self, tree: Tree) -> Floats:
        """At the differences, on the same cells as the Bayes risk."""
        (nodes, firsts, _), (levels, weights) = self.nodes, tree.weights(self.bandit.items)
        chances = self._chances[:, nodes["information"][firsts[:-1]].searchsorted(levels)]
        return regret_of(self.differences, weights[:2].reshape(2, -1) @ chances.reshape(len(chances), -1).T)


def _spaced(values: list[int]) -> list[int]:
    """The places of those rising values that are positive and far enough apart, the last among them."""
    kept = [len(values) - 1]
    for place in reversed(range(len(values) - 1)):
        if 0 < values[place] * _LEAST_STEP <= values[kept[-1]]:
            kept.append(place)
    return kept[::-1]
