"""Comparing arms within batches, so that a level common to a batch's arms cancels whatever the split.

Weighted least squares fits a level for each stratum and an effect for each arm. With p = items / variance, the effects
have the information Σ (diag p − p·pᵀ / Σp) over the strata. For two arms that is Σ 1/(D₁/n₁ + D₂/n₂), and the lead is
the mean of the strata's differences under those weights. Under even splits it equals the pooled lead.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats
from ..kernels import native

_FEWEST_FREEDOM = 30  # below this a sample's spread is off by over 13%, which is worse than a planned one usually is


@dataclass(frozen=True)
class Scatter:
    """The arms' variances over the planned ones, as so many `days` show it, on so many degrees of `freedom`."""

    ratio: float
    freedom: int
    days: int

    def widened(self, z: float) -> float:
        """The value of Student's t that is as rare as this standard score."""
        from scipy.special import stdtrit  # slow to import, and most results give their variance

        return float(np.copysign(stdtrit(self.freedom, NormalDist().cdf(-min(abs(z), 8))), z)) if z else 0.0

    def narrowed(self, t: Floats) -> Floats:
        """The standard scores that are as rare as these values of Student's t."""
        from scipy.special import ndtri, stdtr

        return np.copysign(ndtri(np.maximum(stdtr(self.freedom, -np.abs(t)), 1e-300)), t)


@dataclass(frozen=True)
class Strata:
    """One experiment's outcomes as [stratum, arm] arrays, and each arm's sum of squares within them."""

    counts: Floats
    totals: Floats
    squares: Floats
    freedom: Floats
    scatter: Scatter | None = None
    """Where the results give no variance, and their days are enough to tell it."""

    @classmethod
    def empty(cls, arms: int) -> Self:
        return cls(np.zeros((1, arms)), np.zeros((1, arms)), np.zeros(arms), np.zeros(arms))

    def adding(self, counts: Counts, means: Floats, squares: Floats) -> "Strata":
        """Outcomes that keep the last stratum's split to within an item join it.

        That changes no comparison, and lets batches too small to reach every arm be compared at all.
        """
        last, totals, given = self.counts[-1], counts * means, ~np.isnan(squares) & (counts > 1)
        spread = self.squares + np.where(given, squares, 0), self.freedom + given * (counts - 1)
        old, new = last.tolist(), counts.tolist()  # whole numbers, and too few for NumPy
        size, more = sum(old), sum(new)
        if any(abs(own * size - before * more) > size for own, before in zip(new, old, strict=True)):
            return Strata(np.vstack([self.counts, counts]), np.vstack([self.totals, totals]), *spread)
        joined = Strata(self.counts.copy(), self.totals.copy(), *spread)
        joined.counts[-1], joined.totals[-1] = last + counts, self.totals[-1] + totals
        return joined

    def of_pair(self, arm: int, other: int = 0) -> "Strata":
        """The other arm's and this one's outcomes alone."""
        names = ("counts", "totals", "squares", "freedom")
        return replace(self, **{name: getattr(self, name)[..., [other, arm]] for name in names})

    def of_arms(self, is_kept: NDArray[np.bool_]) -> "Strata":
        """With no items for the other arms."""
        return replace(self, counts=self.counts * is_kept, totals=self.totals * is_kept)

    @property
    def is_observed(self) -> NDArray[np.bool_]:
        """Whether each arm's variance within the strata rests on enough items."""
        return (self.freedom >= _FEWEST_FREEDOM) & (self.squares > 0)

    def variances(self, planned: Floats) -> Floats:
        """Each arm's own where that `is_observed`; otherwise as the days scatter, or else as planned."""
        fallback = planned * (self.scatter.ratio if self.scatter else 1)
        return np.where(self.is_observed & (planned > 0), self.squares / np.maximum(self.freedom, 1), fallback)

    def effects(self, variances: Floats) -> tuple[Floats, Floats]:
        """The arms' effects, and [i, j] the variance of their difference: infinite if no strata link the two."""
        return native.arm_effects(*(np.asarray(each, float) for each in (self.counts, self.totals, variances)))
