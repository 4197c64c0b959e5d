"""The exact figures of one look at three or more arms: an integral over the winner's observed mean."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...solvers.bandit import gaps_to_best
from .base import ExactEndings, NearlyGaussian

MOST_UNLIKE = 25
"""The largest ratio of the arms' variances: the grid must be fine for the narrowest, and wide for the widest."""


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

    @cached_property
    def _errors(self) -> Floats:
        return np.sqrt(self.bandit.variances / self.shares / self.seen)

    def winning(self, means: Floats, resolution: float) -> Floats:
        """[row, arm] the chance that the arm wins."""
        bandit, errors, skews, noise = self.bandit, self._errors, np.zeros(means.shape), np.ones(means.shape)
        scores, head_start = means.astype(float), self.shift * math.hypot(errors[0], errors[1])
        if (rates := bandit.rates) and bandit.is_binomial:
            true = bandit.rates_at(means).clip(1e-9, 1 - 1e-9)
            noise = true * (1 - true) / rates.variance
            noise = np.maximum(noise, noise.max(axis=1, keepdims=True) / 4)  # an arm so far behind never wins
            skews = (1 - 2 * true) / np.sqrt(noise * (self.shares * (rates.variance * self.seen * bandit.items)))
            scores[:, 0] += head_start * np.sqrt(bandit.noise_at(true @ self.shares)) if head_start else 0
        else:
            scores[:, 0] += head_start
        points = round(12 * resolution * (errors.max() / errors.min()))
        return native.chances_of_highest(scores, errors * np.sqrt(noise), skews, points)

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        gaps, winning = gaps_to_best(means), self.winning(means, resolution)
        won, held = (winning * gaps).sum(axis=1), self.control_share * max(self.bandit.own - self.time, 0)
        return gaps @ (self.time * self.shares) + (1 - self.time - held) * won + held * gaps[:, 0]

    def endings(self, means: Floats) -> ExactEndings | None:
        return ExactEndings.at_looks(
            self.winning(means, self.searching), np.array([self.time]), np.ones((1, len(means))), 1
        )

    @property
    def first_look(self) -> float:
        return self.seen * float(self.shares.min())
