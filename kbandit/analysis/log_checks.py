"""What in a log should worry the analyst."""

import numpy as np

from ..study.model import Study
from ..study.units import Units
from ..words import figure, percent
from .batches import Batch
from .course import Step

_SURPRISE = 0.001  # the p-value below which chance is ruled out
_SURPRISING_CHI_SQUARE = 10.83  # the same, at one degree of freedom
_FAR_RATIO = 2.0


def allocation_warning(study: Study, batch: Batch, advised: Step) -> list[str]:
    """A sample-ratio check against the split that was advised, however uneven that was."""
    from scipy.special import chdtrc

    assert advised.shares is not None
    total = batch.items.sum()
    expected = advised.shares * total
    excess = np.maximum(np.abs(batch.items - expected) - 1, 0)  # rounding to whole items is no mismatch
    statistic = (excess**2 / np.maximum(expected, 1)).sum()
    if chdtrc(max(np.count_nonzero(expected) - 1, 1), statistic) >= _SURPRISE:
        return []
    real, planned = (
        " / ".join(percent(round(share, 3)) for share in shares) for shares in (batch.items / total, advised.shares)
    )
    return [
        f"Sample-ratio mismatch in batch {batch.number}: it was split {real}, not {planned} as advised. The "
        "advice uses what really happened."
    ]


def spread_warnings(study: Study, batches: list[Batch]) -> list[str]:
    from scipy.special import chdtr

    warnings = []
    counts, means, scatter = (
        np.array([getattr(batch, name) for batch in batches]).reshape(-1, len(study.arms)).T
        for name in ("observed", "means", "scatter")
    )
    for arm, count, mean, within in zip(study.arms, counts, means, scatter, strict=True):
        low, high = study.variance_range(arm)
        if not (high and count.sum() > 1):
            continue
        overall, known = count @ mean / count.sum(), ~np.isnan(within) & (count > 0)
        freedom = np.count_nonzero(count) - 1 + (count[known] - 1).sum()
        estimate = (count @ (mean - overall) ** 2 + within[known].sum()) / max(freedom, 1)
        planned = min(max(estimate, low), high)
        if study.experiment.is_binary:  # it is the rarer events that carry the evidence
            freedom = 2 * count.sum() * planned
        below = chdtr(max(freedom, 1), freedom * estimate / planned)
        if freedom and not 1 / _FAR_RATIO <= estimate / planned <= _FAR_RATIO and min(below, 1 - below) < _SURPRISE / 2:
            warnings.append(
                f"The spread of “{arm.name}” is far from the planned one: a variance of {figure(estimate)}, not "
                f"{figure(planned)}. The stated worst case may not hold; plan again with the new figure."
            )
    return warnings


def baseline_warning(study: Study, batches: list[Batch]) -> list[str]:
    """No rule looks at a known arm's outcomes, so this is the only place where they can speak."""
    known, items = study.arms[0], sum(batch.observed[0] for batch in batches)
    if not (known.is_known and items):
        return []
    mean = sum(batch.observed[0] * batch.means[0] for batch in batches) / items
    variance = (study.variance_range(known)[1] or study.largest_variance) * (
        1 / items + 1 / (known.known_from or np.inf)
    )
    if (mean - study.experiment.baseline) ** 2 < _SURPRISING_CHI_SQUARE * variance:
        return []
    shown, baseline = (Units.of(study).level_text(level) for level in (mean, study.experiment.baseline))
    return [
        f"“{known.name}” is running at {shown}, not at its baseline of {baseline}, on which "
        "the advice rests. Plan again."
    ]
