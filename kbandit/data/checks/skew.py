"""Skewed amounts: how many items it takes for their total to be near Gaussian, and what a cap would do."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...words import figure, percent, rounded
from ..summary import ArmSummary, Summary

_COCHRAN = 25  # items for each unit of squared skewness: a total's own skewness is then 0.2
_CAPPED_SHARE, _FEWEST_CAPPED = 0.01, 5  # of the values that are not zero, the usual choice; fewer would do little
_WORTHWHILE = 0.1  # of the variance: 5% of the loss


@dataclass(frozen=True)
class Cap:
    """A cap worth offering, with the shares that it affects."""

    value: float
    items: float
    variance: float

    @property
    def text(self) -> str:
        """What the cap would do, as a sentence that leaves out how to set it."""
        return (
            f"Capping values at {figure(self.value, 9)} would touch about {percent(self.items, 2)} of the items and "
            f"take {percent(self.variance, 2)} off the variance; the test is then of the capped amounts"
        )


def items_needed(arm: ArmSummary) -> float:
    """How many items make a total nearly Gaussian, by Cochran's rule. 0 if the file shows no single outcomes."""
    if arm.outcomes is None or not (variance := _moment(*arm.outcomes, 2)):
        return 0.0
    values, chances = arm.outcomes
    return _COCHRAN * _moment(values / variance**0.5, chances, 3) ** 2


def offered_cap(summary: Summary) -> Cap | None:
    """A cap to suggest, if a few large amounts make much of the variance."""
    laws = [arm.values() for arm in summary.arms if arm.outcomes and arm.values]
    if summary.is_binary or summary.cap is not None or not laws:
        return None
    values, counts = map(np.concatenate, zip(*laws, strict=True))
    order, filled = np.argsort(-values), counts[values != 0].sum()
    above = max(_CAPPED_SHARE * filled, _FEWEST_CAPPED)
    if filled < 4 * above:
        return None
    cap = rounded(values[order][np.searchsorted(np.cumsum(counts[order]), above + 0.5)], 2)
    before, after = (
        sum(items.sum() * _moment(np.minimum(own, most), items, 2) for own, items in laws) for most in (np.inf, cap)
    )
    share = float(counts[values > cap].sum() / counts.sum())
    is_tail = 0 < share * counts.sum() < 2 * above  # rounding may have taken the cap into the bulk
    return Cap(cap, share, 1 - after / before) if is_tail and after < (1 - _WORTHWHILE) * before else None


def _moment(values: Floats, weights: Floats, power: int) -> float:
    return float(np.average((values - np.average(values, weights=weights)) ** power, weights=weights))
