"""An experiment's log as batches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Counts, Floats
from ..errors import InputError
from ..study.log import LogEntry
from ..study.model import Study
from ..words import figure, fold, listed, numbered


@dataclass(frozen=True)
class Outcomes:
    """Some items and what came of them. Arrays are by arm, in the user's units."""

    items: Counts
    observed: Counts
    """The items whose outcomes are in."""
    means: Floats
    squares: Floats
    """The sum of squares about the mean; NaN if it was not given."""

    @classmethod
    def pooled(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        if len(parts) == 1:
            return parts[0]
        items, observed, means, squares = (
            np.array(each) for each in zip(*(vars(part).values() for part in parts), strict=True)
        )
        mean = means[0] + (observed * (means - means[0])).sum(axis=0) / np.maximum(observed.sum(axis=0), 1)
        return cls(
            items.sum(axis=0), observed.sum(axis=0), mean, (squares + observed * (means - mean) ** 2).sum(axis=0)
        )


@dataclass(frozen=True)
class Batch:
    """The items given out under one decision, in the parts in which they were logged."""

    number: int
    parts: tuple[Outcomes, ...]

    @cached_property
    def whole(self) -> Outcomes:
        return Outcomes.pooled(self.parts)


def batches_of(
    study: Study, log: Sequence[LogEntry], day_text: Callable[[int], str] | None = None
) -> tuple[list[Batch], list[str]]:
    """Batches in order of their numbers, whatever the order of the rows, and warnings about odd rows.

    Rows with only a date make a batch for each date. With `day_text`, the numbers are days, and are named so.
    """
    if any(entry.batch is None for entry in log):
        if not all(entry.date for entry in log):
            raise InputError("some rows have only a batch, and others only a date; give all of them the same")
        numbers = {date: number for number, date in enumerate(sorted({entry.date or "" for entry in log}), 1)}
        log = [entry.model_copy(update={"batch": numbers[entry.date or ""]}) for entry in log]

    def named(entries: Sequence[LogEntry], verbs: tuple[str, str] = ("", "")) -> str:
        numbers = [entry.batch or 0 for entry in entries]
        return (
            numbered("", "", list(map(day_text, numbers)), verbs)
            if day_text
            else numbered("Batch", "Batches", numbers, verbs)
        )

    places = {fold(arm.name): index for index, arm in enumerate(study.arms)}
    places |= {arm.name: index for index, arm in enumerate(study.arms)}
    entries: dict[int, dict[tuple[float, str], dict[int, LogEntry]]] = defaultdict(lambda: defaultdict(dict))
    repeated = []
    for entry in log:
        if (arm := places.get(entry.arm, places.get(fold(entry.arm)))) is None:
            names = listed([repr(each.name) for each in study.arms])
            raise InputError(
                f"{named([entry]).replace('Batch', 'batch')}: the study has no arm {entry.arm!r}; its arms are {names}"
            )
        rows = entries[entry.batch or 0][entry.part or 1, entry.date or ""]
        if arm in rows and rows[arm].total is not None:
            if entry.total is None and study.is_delayed:  # the rest of a batch whose first outcomes are in
                rows = entries[entry.batch or 0][np.inf, ""]
            else:
                repeated.append(entry)
        rows[arm] = entry
    impossible = [entry for entry in log if _is_impossible(study, entry)]
    batches = []
    for number, parts in sorted(entries.items()):
        # Dates that are not written year first keep the file's order.
        order = sorted(parts, key=lambda part: (part[0], part[1] if part[1][:4].isdecimal() else ""))
        if found := [each for part in order if (each := _outcomes(study, parts[part])).items.any()]:
            batches.append(Batch(number, tuple(found)))
    warnings = []
    if repeated:
        which = named(repeated, ("is", "are"))
        arms = listed([f"“{name}”" for name in dict.fromkeys(entry.arm for entry in repeated)])
        warnings.append(
            f"{which} entered twice for {arms}; only the later row counts. Rows with their own dates add up."
        )
    if impossible:
        first, others = impossible[0], impossible[1:]
        warnings.append(
            f"{named([first])} has an impossible total of {figure(first.total or 0, 9)} among {first.items:,} items "
            f"on “{first.arm}”; its outcome is left out until it is corrected."
            + (f" {named(others, ('has', 'have'))} such totals too." if others else "")
        )
    if not day_text and (missing := [str(low + 1) for low, high in pairwise(sorted(entries)) if high > low + 1]):
        warnings.append(f"The log has no batch {listed(missing)}.")
    return batches, warnings


def merged_log(old: Sequence[LogEntry], new: Sequence[LogEntry]) -> list[LogEntry]:
    """New rows take the place of awaited and identical ones. A conflicting row is kept, to be warned about."""
    same, parts = set(new), defaultdict(set)
    for entry in new:
        parts[entry.batch or entry.date, fold(entry.arm)].add(entry.part)

    def is_replaced(entry: LogEntry) -> bool:
        found = parts.get((entry.batch or entry.date, fold(entry.arm)), set())
        return entry in same or (entry.total is None and bool(found & {entry.part, None} if entry.part else found))

    return sorted([*(entry for entry in old if not is_replaced(entry)), *new], key=lambda entry: entry.batch or 0)


def _is_impossible(study: Study, entry: LogEntry) -> bool:
    if entry.total is None:
        return False
    is_count = 0 <= entry.total <= entry.items and entry.total % 1 == 0
    return bool(entry.total and not entry.items) or (study.experiment.is_binary and not is_count)


def _outcomes(study: Study, rows: dict[int, LogEntry]) -> Outcomes:
    (items, observed), squares = np.zeros((2, len(study.arms)), np.int64), np.zeros(len(study.arms))
    means = np.full(len(study.arms), study.experiment.baseline)
    for arm, entry in rows.items():
        items[arm] = entry.items
        if entry.total is not None and entry.items and not _is_impossible(study, entry):
            observed[arm], means[arm] = entry.items, entry.total / entry.items
            squares[arm] = entry.total * (1 - means[arm]) if study.experiment.is_binary else entry.squares
    return Outcomes(items, observed, means, squares)
