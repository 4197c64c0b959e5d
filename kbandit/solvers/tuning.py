"""The saddle point of a rule with positive settings: the settings whose worst case is least, and the worst prior.

Each round finds the peaks of regret, fits a quadratic in the log settings at each, and moves to the lowest point of
their maximum within a shrinking box. The multipliers of that step weigh the peaks: they are the worst prior.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from ..arrays import Floats
from ..kernels import native
from .bandit import gaps_to_best
from .peaks import Peak
from .simulation import Estimate
from .worst_case import ParameterSpace

Gauge = Callable[[Floats, Floats, float], list[Estimate]]
"""(rows of settings, rows of means, share of the full effort) → regret for each row of settings."""

# On a wide range the opening batches can fix the worst case whatever the settings. This small weight on the worst
# loss after the opening then picks the sensible rule among the tied ones, and moves no other answer visibly.
_TIE_BREAK = 0.002
_MOST_PEAKS = 24
_NEAR_TOP = 0.5  # of the worst case: no step raises a lower loss to it
_CAUTION = 0.25  # of a simulated loss's doubt: what a whole step must gain
_LEAST_TOLL = 1e-9  # of the steepest slope: a setting that changes nothing stays where it is
_STILL_MOVING = 0.01  # of the loss: what a round must promise for a spare one to follow
_BY_LUCK = 0.15  # of a simulated loss's doubt: what a step promises by fitting the noise
_SETTLED = 0.002
_FLAT = 0.001  # of the worst case: where a whole step changes it by less, finer rounds have nothing to gain


@dataclass(frozen=True)
class Round:
    step: float
    """The step of the finite differences, in log settings."""
    effort: float
    climb: bool = False
    box: float = 1.5
    """The longest move, in steps."""
    is_spare: bool = False
    """Whether it is needed only if the round before still gained much."""


NOISY_ROUNDS = (
    Round(0.8, 1 / 128),
    Round(0.6, 1 / 64),
    Round(0.4, 1 / 32, climb=True),
    Round(0.3, 1 / 16),
    Round(0.2, 1 / 8, climb=True),
    Round(0.2, 1 / 4),
)
EXACT_ROUNDS = tuple(Round(0.05, 1, box=box) for box in (20, 20, 14, 10, 6, 4, 2, 1))


@dataclass(frozen=True)
class Move:
    """One round: what was seen at `tried`, and the `settings` that it leads to."""

    tried: Floats
    peak: Peak | None
    settings: Floats
    prior_means: Floats
    prior_weights: Floats
    fraction: float


@dataclass(frozen=True)
class Tuner:
    space: ParameterSpace
    gauge: Gauge
    directions: Floats
    """A row for each free direction in log settings, scaled to its natural step."""
    opening_shares: Floats
    bounds: tuple[Floats | float, Floats | float]
    average: tuple[Floats, Floats] | None = None
    """Rows of means and their weights, if it is the average over them that is to be least."""

    def search(
        self, start: Floats, rounds: Sequence[Round], spacing: float = 0.15, is_shown: bool = False
    ) -> Iterator[Move]:
        """To lower an average needs no peaks, so then they are found only if the search `is_shown`."""
        settings, spent, has_climbed = start, 0.0, not any(each.climb for each in rounds)
        climbed: list[Peak] = []
        for this, following in zip_longest(rounds, rounds[1:]):
            spent, has_climbed = spent + this.effort, has_climbed or this.climb
            peaks = self._peaks(settings, this, spacing, climbed) if is_shown or not self.average else []
            means = self.average[0] if self.average else self.space.means_of(peaks)
            better, weights, gain, is_flat = self._step(settings, means, this)
            means, held = self.space.means_of(peaks[: len(weights)]) if peaks else means[:1], weights > 0.005
            fraction, top = spent / sum(each.effort for each in rounds), peaks[0] if peaks else None
            yield Move(settings, top, better, means[held], weights[held] / weights[held].sum(), fraction)
            is_settled = np.abs(np.log(better / settings)).max() < _SETTLED and this.effort == 1
            if is_settled or (is_flat and has_climbed) or (following and following.is_spare and gain < _STILL_MOVING):
                return
            settings = better

    def _peaks(self, settings: Floats, this: Round, spacing: float, climbed: list[Peak]) -> list[Peak]:
        """Where a step could make the rule lose most, the highest first. A climb replaces those `climbed` before."""

        def measure(means: Floats) -> Estimate:
            return self.gauge(settings[None], means, this.effort)[0]

        ridges = self.space.scan(measure, spacing)
        peaks = [peak for ridge in ridges for peak in self.space.summits(ridge, most=4)]
        if this.climb and not self.average:
            climbed[:] = self.space.climb(measure, peaks)
        peaks += [peak for peak in climbed if not any(map(peak.is_near, peaks))]
        peaks, ridges = sorted(peaks, key=lambda peak: -peak.regret)[:_MOST_PEAKS], ridges[:_MOST_PEAKS]
        inner = [self.space.summits(ridge, self.opening_shares)[0] for ridge in ridges]
        # A step may make a peak of the range's edge, which is then soon the highest.
        inner += [self.space.edge(ridge) for ridge in ridges if ridge.regret[-1] > _NEAR_TOP * peaks[0].regret]
        return peaks + [peak for peak in inner if not any(peak.is_near(other, 0.25) for other in peaks)]

    def _step(self, settings: Floats, means: Floats, this: Round) -> tuple[Floats, Floats, float, bool]:
        """Better settings, the peaks' weights, the share of the loss to be gained, and whether a step changes none."""
        free, steps = len(self.directions), this.step * self.directions
        trials = settings * np.exp(np.concatenate([np.zeros((1, len(settings))), steps, -steps]))
        estimates = self.gauge(trials, means, this.effort)
        regret, doubts = np.column_stack([each.regret for each in estimates]), 2 * estimates[0].error
        if self.average:
            regret, means, doubts = self.average[1][None] @ regret, np.zeros_like(means[:1]), np.zeros(1)
        here, up, down = regret[:, 0], regret[:, 1 : free + 1], regret[:, free + 1 :]
        opening = gaps_to_best(means) @ self.opening_shares
        bend = np.maximum((up + down) / 2 - here[:, None], 0)
        # Noise must neither lead a good rule astray, nor let a sure loss rise to meet one that only seems high.
        level, toll = here - doubts / 2, _CAUTION * doubts.max()
        move, weights = _lowest_maximum(level, (up - down) / 2, bend, opening, this.box, toll)
        seen = np.column_stack([regret, here + (up - down) / 2 @ move + bend @ move**2])  # a move may exceed a step
        is_flat = ((np.ptp(seen, axis=1) < _FLAT * here.max()) | (seen.max(axis=1) + doubts < here.max())).all()
        gain = 1 - float(seen[:, -1].max() + _BY_LUCK * doubts.max()) / (float(here.max()) or 1)
        return np.clip(settings * np.exp(move @ steps), *self.bounds), weights, gain, bool(is_flat)


def _lowest_maximum(
    level: Floats, slope: Floats, bend: Floats, opening: Floats, box: float, toll: float
) -> tuple[Floats, Floats]:
    """Minimise max(q) + _TIE_BREAK·max(q - opening) + toll·x² in the box, where q = level + slope·x + bend·x²."""
    (count, free), unit = slope.shape, max(float(np.abs(slope).max()), float(bend.max()), 1e-12)
    # The unknowns are x and the two maxima. The rows hold each q under each maximum, and x within the box.
    levels, (slopes, bends) = np.full(2 * (count + free), -box, float), np.zeros((2, 2 * (count + free), free + 2))
    for place, heights in enumerate((level, level - opening)):
        rows = slice(place * count, (place + 1) * count)
        levels[rows], slopes[rows, free + place] = (heights - heights.max()) / unit, -1
        slopes[rows, :free], bends[rows, :free] = slope / unit, bend / unit
    slopes[2 * count :, :free] = np.concatenate([np.eye(free), -np.eye(free)])
    costs, tolls = np.array([[0.0] * free + [1, _TIE_BREAK], [toll / unit + _LEAST_TOLL] * free + [0, 0]])
    found, weights = native.least_within(costs, tolls, levels, slopes, bends)
    return found[:free], weights[:count] / weights[:count].sum()


def shared_directions(values: Floats, most: int = 8) -> Floats:
    """Directions for one setting an arm, in which arms of equal `values` move together.

    The first moves all arms. Regret is flat along it and steep across it, so the others are shorter contrasts.
    """
    distinct, group = np.unique(values, return_inverse=True)
    groups = min(len(distinct), most)
    group = group * groups // len(distinct)
    contrasts = [np.where(group < k, -1 / k, group == k) * k / (k + 1) * 0.6 for k in range(1, groups)]
    return np.array([np.ones(len(values)), *contrasts])
