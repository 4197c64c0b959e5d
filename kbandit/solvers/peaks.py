"""Peaks of regret: which are worth following, and the moves that may lead from one to a higher one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .grids import parabola_top
from .simulation import Estimate

NUDGE = 1.35
"""The factor by which a gap is varied: far enough for a parabola to rise above the noise."""
WORTH_A_SWEEP = 0.003
"""Of a peak: a nudge that gains more may have stopped short."""
FAR = 0.7
"""Of the range: a follower that is further behind counts as at the edge."""
_NARROW = 0.88  # of a peak's height: where a nudge either way falls lower, a parabola fits badly
_RIVAL, _SAME = 0.8, 0.05  # of the highest peak's regret; of a gap, which moves a peak's regret by 0.1%
_REGION = 0.4  # of a gap: a last climb gets so far by itself
_PROMISING = 3  # rivals of a peak that are worth many runs


@dataclass(frozen=True)
class Peak:
    """A truth at which regret is locally highest."""

    leader: int
    gaps: Floats
    regret: float
    variance: float = 1.0
    """The last arm's true variance, as a share of its largest."""

    @cached_property
    def is_on_ridge(self) -> bool:
        followers = sorted(self.gaps.tolist())[1:]
        return bool(followers[0] > (1 - 2 * _SAME) * followers[-1])

    def is_near(self, other: "Peak", share: float = _SAME) -> bool:
        """Whether each gap is within this share of the other's."""
        pairs = zip(self.gaps.tolist(), other.gaps.tolist(), strict=True)
        return self.leader == other.leader and all(abs(ours - theirs) <= share * theirs for ours, theirs in pairs)


def highest(peaks: Sequence[Peak], known: Sequence[Peak] = ()) -> list[Peak]:
    """Those that may be the worst case of a rule like this one, each once, and none that is `known`."""
    found, top = list(known), max(peak.regret for peak in peaks)
    for peak in sorted(peaks, key=lambda peak: -peak.regret):
        if peak.regret >= _RIVAL * top and not any(peak.is_near(other) for other in found):
            found.append(peak)
    return found[len(known) :]


def contenders(peaks: Sequence[Peak], found: Estimate) -> list[Peak]:
    """The peak that was `found` highest, and the highest of each other region unless that is clearly lower."""
    best: list[Peak] = []
    least = found.regret.max() - 2 * np.hypot(found.error, found.error[found.regret.argmax()])
    for place in np.argsort(-found.regret, kind="stable").tolist():
        if found.regret[place] >= least[place] and not any(peaks[place].is_near(each, _REGION) for each in best):
            best.append(peaks[place])
    return best[:_PROMISING]


class Moves:
    """Moves from one peak: each group of like followers nudged together, one or more of them sent far away, and
    a far group brought close."""

    def __init__(self, peak: Peak, groups: list[list[int]], limit: float, nudge: float) -> None:
        here = peak.gaps.tolist()
        self._peak, self._groups = peak, groups
        widest = (min(max(here[group[0]] * nudge, min(limit, 1)), limit) for group in groups)
        self._nudges = [[gap / nudge**2, gap / nudge, gap] for gap in widest]
        far = sorted({0.0, min(limit, 2.5), min(limit, 5), min(limit, 9), limit})
        self._jumps = [(group[-1:], gap) for group in groups for gap in far]
        self._jumps += [(group, gap) for group in groups if group[1:] for gap in far[1:] if 2 * gap < here[group[0]]]
        self._jumps += [
            (group[-count:], limit if here[group[0]] < FAR * limit else limit / 2)
            for group in groups
            for count in sorted({len(group) // 4, len(group) // 2, len(group) - 1})
            if count > 1
        ]
        moves = [(group, gap) for group, gaps in zip(groups, self._nudges, strict=True) for gap in gaps]
        self.first_jump = 1 + len(moves)
        rows = [here.copy() for _ in range(self.first_jump + len(self._jumps))]
        for row, (arms, gap) in zip(rows[1:], [*moves, *self._jumps], strict=True):
            for arm in arms:
                row[arm] = gap
        self.gaps = np.array(rows)

    def best(self, regret: Floats, noise: float) -> tuple[Peak, bool]:
        """The move that clearly gains most, and whether another may gain more."""
        here, jumped, nudged = regret[0], regret[self.first_jump :], self.nudged(regret)
        if jumped.max() <= nudged.regret + 2 * noise:
            return nudged, nudged.regret > here + max(noise, WORTH_A_SWEEP * here)
        arms, nudged.gaps[arms] = self._jumps[jumped.argmax()]
        return replace(nudged, regret=jumped.max()), True

    def promising(self, regret: Floats) -> list[Peak]:
        """All nudges together, and the few single moves that seem best."""
        distinct = {gaps.tobytes(): row for row, gaps in enumerate(self.gaps.round(6))}
        del distinct[self.gaps[0].round(6).tobytes()]
        rows = sorted(distinct.values(), key=lambda row: -regret[row])[:_PROMISING]
        return [self.nudged(regret), *(Peak(self._peak.leader, self.gaps[row], regret[row]) for row in rows)]

    def is_narrow(self, regret: Floats) -> bool:
        """Whether some group's nudges are too wide for a parabola."""
        lower, middle, upper = regret[1 : self.first_jump].reshape(-1, 3).T
        return bool((np.maximum(lower, upper) < _NARROW * middle).any())

    def nudged(self, regret: Floats) -> Peak:
        """Each group at the top of its own parabola."""
        gaps, heights = self._peak.gaps.copy(), regret[: self.first_jump].tolist()
        for place, (group, tried) in enumerate(zip(self._groups, self._nudges, strict=True)):
            gaps[group] = parabola_top(tried, heights[3 * place + 1 : 3 * place + 4])[0]
        return Peak(self._peak.leader, gaps, max(heights))
