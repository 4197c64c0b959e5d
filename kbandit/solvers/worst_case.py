"""The search for the true means at which a rule loses most.

It scans one line for each possible leader, with all other arms equally far behind. With three or more arms it then
lets each follower's gap move on its own. Arms of the same kind are interchangeable, so one of each is enough.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .bandit import Bandit, gaps_to_best
from .grids import parabola_top, stretched_grid
from .simulation import Estimate

Measure = Callable[[Floats], Estimate]
"""Regret at rows of means. Rows of one call share their random numbers, so only they can be compared closely."""

_NUDGE = 1.35
_MOST_SWEEPS = 4
_MOST_CLIMBERS = 8


@dataclass(frozen=True)
class Peak:
    leader: int
    gaps: Floats
    regret: float


@dataclass(frozen=True)
class Ridge:
    """Regret while `leader` is ahead of all other arms by each of `gaps`."""

    leader: int
    gaps: Floats
    regret: Floats


@dataclass(frozen=True)
class Terrain:
    """The set of means to search. `kinds` has equal entries for arms that the rule treats alike."""

    bandit: Bandit
    kinds: Sequence[Hashable]

    @property
    def _labels(self) -> list[Hashable]:
        # With 0/1 outcomes the first arm alone keeps the baseline rate, so it is like no other.
        return [None if self.bandit.rates else self.kinds[0], *self.kinds[1:]]

    @property
    def is_symmetric(self) -> bool:
        return self.bandit.arms == 2 and self._labels[0] == self._labels[1]

    def means(self, gaps: Floats) -> Floats:
        return np.clip(gaps[..., :1] - gaps, *self.bandit.possible_means)

    def limit(self, leader: int) -> float:
        low, high = self.bandit.span
        return high if leader else -low

    def at_limit(self, means: Floats) -> bool:
        return bool(gaps_to_best(means).max() >= self.limit(int(means.argmax())) * (1 - 1e-9))

    def scan(self, measure: Measure, spacing: float = 0.15) -> list[Ridge]:
        # The last arm of each kind leads, so that a peak lies on the user's curve whenever it can.
        leaders = sorted({kind: arm for arm, kind in enumerate(self._labels)}.values(), reverse=True)
        points = min(max(math.ceil(math.asinh(self.bandit.reach / 3) / spacing), 8), round(12 / spacing))
        grids = [stretched_grid(self.limit(leader), points) for leader in leaders]
        gaps = [np.outer(grid, self._followers(leader)) for leader, grid in zip(leaders, grids, strict=True)]
        regrets = measure(self.means(np.concatenate(gaps))).regret.reshape(len(leaders), points)
        return [Ridge(*parts) for parts in zip(leaders, grids, regrets, strict=True)]

    def summits(self, ridge: Ridge, opening_shares: Floats | None = None) -> list[Peak]:
        """The ridge's local maxima, highest first. With `opening_shares`, those of the loss after the opening."""
        followers = self._followers(ridge.leader)
        slope = 0.0 if opening_shares is None else float(followers @ opening_shares)
        gaps, heights = np.append(0, ridge.gaps), np.append(0, ridge.regret - slope * ridge.gaps)
        tops = np.flatnonzero((heights[1:] > heights[:-1]) & (heights[1:] >= np.append(heights[2:], -np.inf))) + 1
        peaks = []
        for top in sorted(tops.tolist(), key=lambda index: -heights[index])[:2] or [len(gaps) - 1]:
            around = slice(min(top, len(gaps) - 2) - 1, top + 2)
            gap, height = parabola_top(gaps[around], heights[around])
            peaks.append(Peak(ridge.leader, gap * followers, height + slope * gap))
        return peaks

    def climb(self, measure: Measure, peaks: list[Peak]) -> list[Peak]:
        """Where the highest peaks lead once each follower's gap is free."""
        moving = sorted(peaks, key=lambda peak: -peak.regret)[:_MOST_CLIMBERS] if self.bandit.arms > 2 else []
        settled: list[Peak] = []
        for _ in range(_MOST_SWEEPS):
            if not moving:
                break
            trials = [_Trials(self, peak, self._groups(peak)) for peak in moving]
            estimate = measure(self.means(np.concatenate([trial.gaps for trial in trials])))
            moving, first = [], 0
            for trial in trials:
                peak, jumped = trial.best(estimate.regret[first : first + len(trial.gaps)], estimate.error[first])
                (moving if jumped else settled).append(peak)
                first += len(trial.gaps)
        return settled + moving

    def worst_means(self, measure: Measure, judge: Measure, spacing: float = 0.15) -> Floats:
        """The search's best point. `judge` picks among the last few, which are often close, so it should be precise.

        Simulated regret there must be measured afresh, as the search picked on luck too.
        """
        peaks = [peak for ridge in self.scan(measure, spacing) for peak in self.summits(ridge)]
        peaks = sorted(peaks, key=lambda peak: -peak.regret)[:_MOST_CLIMBERS]
        candidates = self.means(np.array([peak.gaps for peak in peaks + self.climb(measure, peaks[:4])]))
        return candidates[judge(candidates).regret.argmax() if len(candidates) > 1 else 0]

    def _followers(self, leader: int) -> Floats:
        return (np.arange(self.bandit.arms) != leader).astype(float)

    def _groups(self, peak: Peak) -> list[list[int]]:
        groups = defaultdict(list)
        for arm, kind in enumerate(self._labels):
            if arm != peak.leader:
                groups[kind, peak.gaps[arm]].append(arm)
        return list(groups.values())


class _Trials:
    """Moves from one peak: each group of like followers nudged together, and one member of it sent far away."""

    def __init__(self, terrain: Terrain, peak: Peak, groups: list[list[int]]) -> None:
        limit = terrain.limit(peak.leader)
        self._peak, self._groups = peak, groups
        self._nudges = [
            min(max(peak.gaps[group[0]] * _NUDGE, min(limit, 1)), limit) / _NUDGE ** np.arange(2.0, -1, -1)
            for group in groups
        ]
        far = sorted({0.0, min(limit, 2.5), min(limit, 5), min(limit, 9), limit})
        self._jumps = [(group[0], gap) for group in groups for gap in far]
        moves = [(group, gap) for group, gaps in zip(groups, self._nudges, strict=True) for gap in gaps]
        self.gaps = np.tile(peak.gaps, (1 + len(moves) + len(self._jumps), 1))
        for row, (arms, gap) in zip(self.gaps[1:], [*moves, *self._jumps], strict=True):
            row[arms] = gap

    def best(self, regret: Floats, noise: float) -> tuple[Peak, bool]:
        here, nudged, jumped = regret[0], regret[1 : -len(self._jumps)].reshape(-1, 3), regret[-len(self._jumps) :]
        gaps = self._peak.gaps.copy()
        for group, tried, heights in zip(self._groups, self._nudges, nudged, strict=True):
            gaps[group] = parabola_top(tried, heights)[0]
        top = max(here, nudged.max())
        if jumped.max() <= top + 2 * noise:
            return Peak(self._peak.leader, gaps, top), False
        arm, gaps[arm] = self._jumps[jumped.argmax()]
        return Peak(self._peak.leader, gaps, jumped.max()), True
