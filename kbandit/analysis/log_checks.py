"""The log as batches, and what in it should worry the analyst."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..data.table import fold
from ..errors import InputError
from ..study.model import LogEntry, Study
from ..words import figure, listed, percent
from .course import Step

_SURPRISE = 0.001  # the p-value below which chance is ruled out
_FAR_RATIO = 2.0


@dataclass(frozen=True)
class Batch:
    """Arrays are by arm, in the user's units."""

    number: int
    items: Floats
    observed: Floats
    """The items whose outcomes are in."""
    means: Floats
    scatter: Floats
    """The sum of squares about the mean; NaN if it was not given."""


def batches_of(study: Study, log: Sequence[LogEntry]) -> tuple[list[Batch], list[str]]:
    """Batches in order of their numbers, whatever the order of the rows, and warnings about impossible rows."""
    places = {fold(arm.name): index for index, arm in enumerate(study.arms)} | {
        arm.name: index for index, arm in enumerate(study.arms)
    }
    entries: dict[int, dict[int, LogEntry]] = {}
    warnings = []
    for entry in log:
        if (arm := places.get(entry.arm, places.get(fold(entry.arm)))) is None:
            names = listed([repr(each.name) for each in study.arms])
            raise InputError(f"batch {entry.batch}: the study has no arm {entry.arm!r}; its arms are {names}")
        if arm in entries.setdefault(entry.batch, {}):
            warnings.append(f"Batch {entry.batch} is entered twice for “{entry.arm}”; only the later row counts.")
        entries[entry.batch][arm] = entry
    batches = []
    for number in sorted(entries):
        items, observed, means, scatter = np.zeros((4, len(study.arms)))
        for arm, entry in entries[number].items():
            items[arm] = entry.items
            if entry.total is None:
                continue
            if (entry.total and not entry.items) or (
                study.experiment.is_binary and not (0 <= entry.total <= entry.items and entry.total % 1 == 0)
            ):
                warnings.append(
                    f"Batch {number} has an impossible total of {figure(entry.total, 9)} among "
                    f"{entry.items:,} items on "
                    f"“{entry.arm}”; its outcome is left out until it is corrected."
                )
            elif entry.items:
                observed[arm], means[arm] = entry.items, entry.total / entry.items
                stated = np.nan if entry.variance is None else entry.variance * (entry.items - 1)
                scatter[arm] = entry.total * (1 - means[arm]) if study.experiment.is_binary else stated
        if items.any():
            batches.append(
                Batch(number, items, observed, np.where(observed > 0, means, study.experiment.baseline), scatter)
            )
    if missing := [str(low + 1) for low, high in pairwise(sorted(entries)) if high > low + 1]:
        warnings.append(f"The log has no batch {listed(missing)}.")
    return batches, warnings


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
