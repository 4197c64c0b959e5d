"""How far late outcomes from before a change of split tilt the comparison after it.

Some share of the outcomes is taken to come late, by a geometric lag. A day's outcomes then follow its exposure: a
blend of its own items and earlier ones. The share and the lag are those that fit the daily totals best.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Counts, Floats, Mask
from ..observations import Observations

_LATE_SHARES = np.linspace(0, 0.9, 10)
_MEAN_LAGS = (2, 4, 8)  # periods
_SWEEPS = 5  # of fitting the arms' and the days' levels in turn


@dataclass(frozen=True)
class Carryover:
    """Of one arm against another. Each figure is in standard errors."""

    evidence: float
    """That any outcomes come late."""
    tilt: float
    """The lift that two equal arms would show."""
    lead: float
    """The lift that is seen, less the tilt."""


def carryover_of(
    log: Observations, served: Floats, pair: list[int], phases: Sequence[Mask], variance: float
) -> Carryover | None:
    """`served` has each period's items, even where the log leaves it out. The arms are compared within the `phases`."""
    counts, totals = log.outcomes.count[:, pair], log.outcomes.total[:, pair]
    phases = [each for each in phases if counts[each].sum(axis=0).all()]
    if not (phases and (mean := totals.sum() / counts.sum())):
        return None
    exposures, is_seen = _exposures(log.times, served[:, pair]), (counts > 0).all(axis=1)
    if is_seen.sum() < 2:
        return None
    misfits = _misfits(exposures[:, is_seen], totals[is_seen] / mean, variance / mean**2)
    items = np.array([counts[each].sum(axis=0) for each in phases])
    weights = 1 / (1 / items).sum(axis=1)

    def lift(daily: Floats) -> float:
        means = np.array([daily[each].sum(axis=0) for each in phases]) / items
        return float(weights @ (means[:, 1] - means[:, 0]) / np.sqrt(variance * weights.sum()))

    exposure = exposures[misfits.argmin()] * (counts > 0)
    tilt = lift(exposure * totals.sum() / exposure.sum())
    return Carryover(float(np.sqrt(misfits[0] - misfits.min())), tilt, lift(totals) - tilt)


def _exposures(times: Counts, items: Floats) -> Floats:
    """[model, period, arm] for each lag and late share. In the first model nothing is late."""
    ages, found = times[:, None] - times, []
    for lag in _MEAN_LAGS:
        carried = np.where(ages > 0, (1 - 1 / lag) ** np.maximum(ages - 1, 0) / lag, 0) @ items
        found.append(items + _LATE_SHARES[:, None, None] * (carried - items))
    return np.concatenate(found)


def _misfits(exposures: Floats, totals: Floats, variance: float) -> Floats:
    """[model] minus twice the log likelihood, where the mean of an item is 1.

    The days' levels, and the arms' shares within each day, each get their own scatter. So a sale, which throws the
    levels, is not mistaken for late outcomes, and does not hide what the shares tell.
    """
    steady = fitted = _matched(exposures, totals, axis=0)
    for _ in range(_SWEEPS):
        fitted = _matched(_matched(fitted, totals, axis=1), totals, axis=0)
    days = steady.sum(axis=2)
    between = ((totals.sum(axis=1) - days) ** 2 / np.maximum(days, 1)).sum(axis=1)
    within = ((totals - fitted) ** 2 / np.maximum(fitted, 1)).sum(axis=(1, 2))
    freedom = len(totals) - 1
    ratios = np.array([between, within]) / variance / freedom
    scatters = np.maximum(ratios, 1)
    return freedom * (ratios / scatters + np.log(scatters)).sum(axis=0)


def _matched(fitted: Floats, totals: Floats, axis: int) -> Floats:
    """Each model, scaled so that its sums along this axis of the totals are theirs."""
    return fitted * np.maximum(totals.sum(axis, keepdims=True), 1e-9) / fitted.sum(axis + 1, keepdims=True)
