"""The variance of an amount from how its periods' totals scatter, where the results give no other."""

import numpy as np

from ..arrays import Counts, Floats
from ..policies.strata import Scatter

FEWEST_DAYS = 7
"""With fewer, the allowance for the estimate's own error would cost more than a planned variance usually does."""
MADE_UP = 1e-12
"""Of the planned variance: round figures, typed in to try the advice, have no spread at all."""
_LOPSIDED = 4  # the mean day's items over the smallest day's


def is_lopsided(sizes: Floats | Counts) -> bool:
    """Whether some period has far fewer items than the others."""
    return bool(len(sizes) and sizes.min() * _LOPSIDED < sizes.mean())


def scatter_of(counts: Floats, totals: Floats, planned: Floats, has_levels: bool, is_late: bool) -> Scatter | None:
    """From [day, arm] items and totals. With `has_levels` each day has its own, so only a day's comparison tells."""
    if is_late and is_lopsided(counts.sum(axis=1)):
        # Late outcomes make a day's total vary however few items are new, so all days are taken as equally noisy.
        is_in = (counts > 0) | (totals != 0)
        totals = totals - counts * totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
        counts = is_in * counts.sum(axis=0) / np.maximum(is_in.sum(axis=0), 1)
    tells = (counts > 0).sum(axis=1) > has_levels
    counts, means = counts[tells].T, (totals / np.where(counts > 0, counts, np.inf))[tells].T
    freedom = int((counts > 0).sum() - counts.any(axis=1).sum() - has_levels * (tells.sum() - 1))
    if tells.sum() < FEWEST_DAYS or freedom < FEWEST_DAYS - 1:
        return None
    found = residuals(counts, means, planned if has_levels else None)[0]
    ratio = float((counts * found**2 / planned[:, None]).sum()) / freedom
    return Scatter(ratio, freedom, int(tells.sum())) if ratio > MADE_UP else None


def residuals(counts: Floats, means: Floats, variances: Floats | None) -> tuple[Floats, Floats]:
    """[arm, period] about each arm's mean and, given `variances`, the periods' levels; and the variance left."""
    weights = counts / np.maximum(np.ones(len(counts)) if variances is None else variances, 1e-12)[:, None]
    pulls = weights / np.maximum(weights.sum(axis=0), 1e-300) * (variances is not None)
    links, levels = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300), (pulls * means).sum(axis=0)
    # The normal equations of the arms' means, once the levels are taken out.
    effects = np.linalg.lstsq(np.eye(len(counts)) - links @ pulls.T, (links * (means - levels)).sum(axis=1), 1e-9)[0]
    return means - effects[:, None] - (levels - effects @ pulls), (1 - pulls) * (counts > 0)
