"""The exact figures of one look at three or more arms: an integral over the winner's observed mean."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...solvers.bandit import gaps_to_best
from .base import ExactEndings, NearlyGaussian

MOST_UNLIKE = 25
"""The largest ratio of the arms' variances: the grid must be fine for the narrowest, and wide for the widest."""
_REACH = 5.7  # standard errors


@dataclass(frozen=True)
class LoneLookRegret(NearlyGaussian):
    """The look comes at `time` and sees `seen`. A `shift` needs challengers of one variance."""

    error_of_one_event, fewest_events = 0.6, 150  # with each arm's skew allowed for
    resolutions = (2, 3, 4.5)

    shares: Floats
    control_share: float
    time: float
    seen: float
    shift: float

    def winning(self, means: Floats, resolution: float) -> Floats:
        """[row, arm] the chance that the arm wins."""
        from scipy.special import ndtr

        bandit, skews, noise = self.bandit, np.zeros(means.shape), np.ones(means.shape)
        errors, pooled = np.sqrt(bandit.variances / self.shares / self.seen), np.ones(len(means))
        if (rates := bandit.rates) and bandit.is_binomial:
            true, usual = np.clip(bandit.rates_at(means), 1e-9, 1 - 1e-9), rates.variance
            noise, pooled = true * (1 - true) / usual, np.sqrt(bandit.noise_at(true @ self.shares))
            noise = np.maximum(noise, noise.max(axis=1, keepdims=True) / 4)  # an arm so far behind never wins
            skews = (1 - 2 * true) / np.sqrt(noise * usual * self.shares * self.seen * bandit.items)
        scores, spreads = means.copy(), errors * np.sqrt(noise)
        scores[:, 0] += self.shift * np.hypot(*errors[:2]) * pooled
        # Neighbours that are alike in every row, as a search's followers are, share one integral.
        is_new = np.append(True, (np.diff([scores, spreads, skews]) != 0).any(axis=(0, 1)))
        kinds, (scores, spreads, skews) = is_new.cumsum() - 1, (each[:, is_new] for each in (scores, spreads, skews))
        low, high = ((scores + side * _REACH * spreads).max(axis=1) for side in (-1, 1))
        points = np.linspace(low, high, round(12 * resolution * (errors.max() / errors.min())))
        z = np.clip((points - scores.T[:, None]) / spreads.T[:, None], -9, 9)  # [kind, point, row]
        slopes, z = 1 - skews.T[:, None] / 3 * z, z - skews.T[:, None] / 6 * (z * z - 1)
        below = ndtr(z)
        densities = slopes * np.exp(-0.5 * z * z) / below
        chances = ((densities * below[kinds].prod(axis=0)).sum(axis=1).T / spreads)[:, kinds]
        return chances / chances.sum(axis=1, keepdims=True)

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        gaps, winning = gaps_to_best(means), self.winning(means, resolution)
        held = self.control_share * max(self.bandit.own - self.time, 0) * (winning * (gaps[:, :1] - gaps)).sum(axis=1)
        return self.time * gaps @ self.shares + (1 - self.time) * (winning * gaps).sum(axis=1) + held

    def endings(self, means: Floats) -> ExactEndings | None:
        return ExactEndings.at_looks(
            self.winning(means, self.searching), np.array([self.time]), np.ones((1, len(means))), 1
        )

    @property
    def first_look(self) -> float:
        return self.seen * float(self.shares.min())
