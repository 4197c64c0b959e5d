"""The search for the truth at which a rule loses most, whether its regret is exact or simulated.

It scans one line for each possible leader, with all other arms equally far behind, and does so at several variances
if the last arm's is unknown. With three or more arms it then lets each follower's gap move on its own.
Arms of the same kind are interchangeable, so one of each is enough.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, zip_longest

import numpy as np

from ..arrays import Floats
from ..words import rounded
from .bandit import Bandit, gaps_to_best
from .grids import parabola_top, stretched_grid, variance_grid
from .peaks import FAR, NUDGE, WORTH_A_SWEEP, Moves, Peak
from .simulation import Estimate

Measure = Callable[[Floats], Estimate]
"""Regret at rows of means. Rows of one call share their random numbers, so only they can be compared closely."""

_MOST_SWEEPS = 4  # each sends some followers far
_FINE_SPACING = 0.05  # such scans are of exact curves, whose lesser peaks are real and not noise
_PEAK_WIDTH = 0.08  # of a gap's log, over the root of the variance: steps within which a peak is a parabola
_FEW_KINDS = 3  # of challenger: a climb moves more than so many as one
_FINE_NUDGE = 1.1  # for a narrow peak
_STRETCHES = 1.25 ** np.arange(-2.0, 3)  # of a peak's gaps
_MOST_PEAKS, _MOST_CLIMBERS = 8, 4  # bound the cost with many kinds of arm


@dataclass(frozen=True)
class Ridge:
    """Regret while `leader` is ahead of all other arms by each of `gaps`."""

    leader: int
    gaps: Floats
    regret: Floats


@dataclass(frozen=True)
class ParameterSpace:
    """The set of means to search. `kinds` has equal entries for arms that the rule treats alike."""

    bandit: Bandit
    kinds: Sequence[Hashable]
    is_ordered: bool = False
    """Whether the arms' order matters, so that those of one kind are only nearly alike."""

    @cached_property
    def _labels(self) -> list[Hashable]:
        # With 0/1 outcomes the first arm alone keeps the baseline rate, so it is like no other. Nor is it where a
        # change has a cost, which moves the range to one side.
        return [None if self.bandit.rates or self.bandit.worthwhile else self.kinds[0], *self.kinds[1:]]

    @property
    def is_symmetric(self) -> bool:
        return self.bandit.arms == 2 and self._labels[0] == self._labels[1]

    def means(self, gaps: Floats) -> Floats:
        means = np.minimum(gaps[..., :1], self.bandit.span[1]) - gaps
        means = means.clip(*self.bandit.possible_means) if self.bandit.rates else means
        means[..., 0] = 0
        return means

    def means_of(self, peaks: Sequence[Peak]) -> Floats:
        return self.means(np.array([peak.gaps for peak in peaks]))

    def limit(self, leader: int) -> float:
        """The largest gap to this leader. Between two challengers the cost of a change cancels."""
        low, high = self.bandit.span
        return high + self.bandit.worthwhile * (self.bandit.arms > 2) if leader else -low

    def at_limit(self, means: Floats) -> bool:
        reached = gaps_to_best(means).max() / self.limit(int(means.argmax())), means.max() / self.bandit.span[1]
        return bool(max(reached) >= 1 - 1e-9)

    def scan(self, measure: Measure, spacing: float = 0.15, variance: float = 1.0) -> list[Ridge]:
        """A line for each kind of leader. Its points are closer at a low `variance`, as its peaks are."""
        # The last arm of each kind leads, so that a peak lies on the user's curve whenever it can.
        leaders = sorted({kind: arm for arm, kind in enumerate(self._labels)}.values(), reverse=True)
        core = 3 * math.sqrt(variance * self.bandit.arms / 2)  # a peak's gap grows as each arm's items fall
        points = min(max(math.ceil(math.asinh(self.bandit.largest_gap / core) / spacing), 8), round(12 / spacing))
        grids, gaps = _lines(self.bandit.arms, tuple((each, self.limit(each)) for each in leaders), points, core)
        regrets = measure(self.means(gaps)).regret.reshape(len(leaders), points)
        ridges = [Ridge(*parts) for parts in zip(leaders, grids, regrets, strict=True)]
        return [self._zoomed(measure, ridge, variance) for ridge in ridges] if variance < 1 else ridges

    def _zoomed(self, measure: Measure, ridge: Ridge, variance: float) -> Ridge:
        """With more points around its highest peaks, where a low variance makes them narrower than the steps."""
        step, heights = math.log(ridge.gaps[-1] / ridge.gaps[-2]), np.pad(ridge.regret, 1)
        is_top = (ridge.regret >= heights[:-2]) & (ridge.regret >= heights[2:])
        tops = ridge.gaps[is_top & (ridge.regret > ridge.regret.max() * math.exp(-step))]
        parts = math.ceil(step / (_PEAK_WIDTH * math.sqrt(variance)))
        added = np.outer(tops, np.exp(step * (np.arange(-parts, parts) + 0.5) / parts)).ravel()
        if parts == 1 or not len(added := added[added < ridge.gaps[-1]]):
            return ridge
        regret = measure(self.means(np.outer(added, _followers(self.bandit.arms, ridge.leader)))).regret
        gaps, order = np.unique(np.append(ridge.gaps, added), return_index=True)
        return Ridge(ridge.leader, gaps, np.append(ridge.regret, regret)[order])

    def summits(self, ridge: Ridge, opening_shares: Floats | None = None, most: int = 2) -> list[Peak]:
        """The ridge's local maxima, highest first. With `opening_shares`, those of the loss after the opening."""
        followers = _followers(self.bandit.arms, ridge.leader)
        slope = 0.0 if opening_shares is None else float(followers @ opening_shares)
        regret = ridge.regret - slope * ridge.gaps if slope else ridge.regret
        gaps, heights = [0.0, *ridge.gaps.tolist()], [0.0, *regret.tolist(), -math.inf]
        tops = [top for top in range(1, len(gaps)) if heights[top - 1] < heights[top] >= heights[top + 1]]
        peaks = []
        for top in sorted(tops, key=lambda index: -heights[index])[:most] or [len(gaps) - 1]:
            around = slice(first := min(top, len(gaps) - 2) - 1, first + 3)
            gap, height = parabola_top(gaps[around], heights[around])
            peaks.append(Peak(ridge.leader, gap * followers, height + slope * gap))
        return peaks

    def edge(self, ridge: Ridge) -> Peak:
        return Peak(ridge.leader, ridge.gaps[-1] * _followers(self.bandit.arms, ridge.leader), float(ridge.regret[-1]))

    def climb(self, measure: Measure, peaks: list[Peak]) -> list[Peak]:
        """Where the highest peaks lead once each follower's gap is free."""
        moving = self._climbers(peaks) if self.bandit.arms > 2 else []
        settled: list[Peak] = []
        for _ in range(_MOST_SWEEPS):
            if not moving:
                break
            moves = [self._moves(peak, is_coarse=True) for peak in moving]
            estimate = measure(self.means(np.concatenate([move.gaps for move in moves])))
            moving, first = [], 0
            for move in moves:
                peak, goes_on = move.best(estimate.regret[first : first + len(move.gaps)], estimate.error[first])
                (moving if goes_on else settled).append(peak)
                first += len(move.gaps)
        return settled + moving

    def _climbers(self, peaks: list[Peak]) -> list[Peak]:
        """The highest, by turns within the range and at its edge. Those at the edge are often all alike."""
        peaks = sorted(peaks, key=lambda peak: -peak.regret)
        sides = ([peak for peak in peaks if (peak.gaps.max() >= self.limit(peak.leader)) == at] for at in (False, True))
        return [peak for pair in zip_longest(*sides) for peak in pair if peak][:_MOST_CLIMBERS]

    def summit(self, screen: Measure, judge: Measure, best: Peak) -> Peak:
        """The `best` peak, moved on while that gains, and then placed by the `judge` alone.

        Noise hides a gain of a few per cent from `climb`. Here `screen` only proposes moves, and `judge` decides.
        """
        for _ in range(2 * _MOST_SWEEPS):
            moves = self._moves(best)
            tried = [best, *moves.promising(screen(self.means(moves.gaps)).regret), *self._handed_on(best)]
            found = judge(self.means_of(tried))
            best, gain = tried[int(found.regret.argmax())], found.regret.max() - found.regret[0]
            if gain <= max(WORTH_A_SWEEP * found.regret[0], found.error[0]) / 2:
                break
        for nudge in (NUDGE, _FINE_NUDGE):
            moves = self._moves(best, nudge=nudge)
            heights = judge(self.means(moves.gaps[: moves.first_jump])).regret
            tried = [best, moves.nudged(heights)]
            best = tried[int(judge(self.means_of(tried)).regret.argmax())]
            if not moves.is_narrow(heights):
                break
        return best

    def _handed_on(self, peak: Peak) -> Iterator[Peak]:
        """The peak with a neighbouring challenger in the lead."""
        for arm in (peak.leader - 1, peak.leader + 1) if self.is_ordered and peak.leader else ():
            if 0 < arm < self.bandit.arms:
                gaps = peak.gaps.copy()
                gaps[[arm, peak.leader]] = gaps[[peak.leader, arm]]
                yield replace(peak, leader=arm, gaps=gaps)

    def height_along(self, measure: Measure, peaks: Sequence[Peak]) -> float:
        """The most regret on the lines through these peaks, along which all gaps but the widest possible stretch."""
        gaps, limits = (
            np.array([[peak.gaps] for peak in peaks]),
            np.array([[[self.limit(peak.leader)]] for peak in peaks]),
        )
        rows = np.where(gaps < FAR * limits, np.minimum(gaps * _STRETCHES[:, None], limits), gaps)
        heights = measure(self.means(rows.reshape(-1, self.bandit.arms))).regret.reshape(len(peaks), -1)
        line, top = np.unravel_index(heights.argmax(), heights.shape)
        first = min(max(int(top) - 1, 0), len(_STRETCHES) - 3)
        return parabola_top(_STRETCHES[first : first + 3], heights[line, first : first + 3])[1]

    def peaks(self, measure_at: Callable[[float], Measure], spacing: float, lowest_variance: float = 1.0) -> list[Peak]:
        """The last few candidates for the worst case. They are often close, so measure them well before choosing.

        `measure_at` takes the last arm's variance. A simulated peak must be measured afresh, as it was picked on luck.
        """

        def at(variance: float) -> list[Peak]:
            ridges = self.scan(measure_at(variance), spacing, variance)
            most = 2 if spacing > _FINE_SPACING else 4
            return [replace(peak, variance=variance) for ridge in ridges for peak in self.summits(ridge, most=most)]

        levels = variance_grid(lowest_variance, 2)
        found = [at(variance) for variance in levels.tolist()]
        for leader in dict.fromkeys(peak.leader for peak in found[0] if len(levels) > 2):
            heights = np.array(
                [max(peak.regret for peak in row if peak.leader == leader) for row in found[: len(levels)]]
            )
            first = min(max(int(heights.argmax()) - 1, 0), len(levels) - 3)
            between = math.exp(parabola_top(np.log(levels[first : first + 3]), heights[first : first + 3])[0])
            found += [] if np.isclose(between, levels).any() else [at(between)]
        # Of peaks that differ only by rounding, the first is at the largest variance and on the user's curve.
        peaks = sorted(chain(*found), key=lambda peak: (-rounded(peak.regret, 7), -peak.variance))
        return peaks[:_MOST_PEAKS] + self.climb(measure_at(1.0), peaks)

    def _moves(self, peak: Peak, is_coarse: bool = False, nudge: float = NUDGE) -> Moves:
        """Followers are grouped by kind and gap, the noisiest first. If it `is_coarse`, many kinds count as one."""
        labels, groups, gaps = self._labels, defaultdict(list), peak.gaps.tolist()
        if (
            is_coarse
            and len(set(labels[1:])) > _FEW_KINDS
            and not (self.is_ordered and (self.bandit.world.trend or self.bandit.world.cycle))
        ):
            labels = [arm > 0 for arm in range(len(labels))]
        for arm in sorted(range(len(labels)), key=lambda arm: -self.bandit.variances[arm]):
            if arm != peak.leader:
                groups[labels[arm], gaps[arm]].append(arm)
        return Moves(peak, list(groups.values()), self.limit(peak.leader), nudge)


@lru_cache(maxsize=256)
def _followers(arms: int, leader: int) -> Floats:
    return (np.arange(arms) != leader).astype(float)


@lru_cache(maxsize=16)  # a search scans the same lines for every rule that it tries
def _lines(arms: int, limits: tuple[tuple[int, float], ...], points: int, core: float) -> tuple[list[Floats], Floats]:
    """From each leader's largest gap: the gaps on its line, and the rows of all the arms' gaps on all the lines."""
    grids = {leader: stretched_grid(limit, points, core) for leader, limit in limits}
    return list(grids.values()), np.concatenate(
        [np.outer(grid, _followers(arms, each)) for each, grid in grids.items()]
    )
