"""An experiment's log as batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..arrays import Floats
from ..data.table import fold
from ..errors import InputError
from ..study.model import Study
from ..study.sections import LogEntry
from ..words import figure, listed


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
    places = {fold(arm.name): index for index, arm in enumerate(study.arms)}
    places |= {arm.name: index for index, arm in enumerate(study.arms)}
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
                    f"Batch {number} has an impossible total of {figure(entry.total, 9)} among {entry.items:,} "
                    f"items on “{entry.arm}”; its outcome is left out until it is corrected."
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
