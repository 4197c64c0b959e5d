"""What each look saw of an export by batch. Its outcomes have no dates, so a later export cannot tell."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from ..data.log_update import is_same_measure
from ..errors import InputError
from ..files import read_text, write_atomically
from ..notes import Note
from ..study.fields import Section
from ..study.log import STOOD, Earlier, LogEntry
from ..study.model import Study
from ..study.sections import Export
from ..words import fold
from .clock import SAME_SHARE
from .follow import follow
from .following import Results, with_aliases
from .history import History
from .item_clock import ItemClock
from .rule import FollowedRule

_MOST_BYTES = 50 * 10**6
_Rows = tuple[LogEntry, ...]


class Seen(Section):
    """The log that the last `batch` was drawn on. It is kept beside the mailer's file, as drawing saves no study."""

    batch: int
    export: Export
    log: tuple[LogEntry, ...]


def record_of(mailer_file: Path) -> Path:
    """Where its `Seen` is."""
    return mailer_file.with_name(f"{mailer_file.name}.looks")


def keep(seen: Seen | None, mailer_file: Path) -> None:
    """None removes the record, which is then one of an earlier mailing."""
    if seen:
        write_atomically(record_of(mailer_file), seen.model_dump_json(exclude_none=True).encode())
    elif record_of(mailer_file).is_file():
        record_of(mailer_file).unlink()


def as_batches_saw(study: Study, results: Results, paths: Sequence[Path], rule: Callable[[], FollowedRule]) -> Results:
    """With each row's figures as they stood when a later batch was decided, by the record or else by the saved log."""
    log, export, notes = results.log, results.export, list[Note]()
    batches = sorted({row.batch for row in log if row.batch is not None})[1:]
    views: dict[int, _Rows] = {}
    for path in (record for each in paths if (record := record_of(each)).is_file()):
        seen = _read(path)
        if is_same_measure(seen.export, export):
            rows = with_aliases(study.model_copy(update={"log": seen.log}), export).log
            views |= {batch: rows for batch in batches if batch <= seen.batch}
        else:
            text = "The batches were drawn on other columns than these, so each look is taken again."
            notes.append(Note("other-measure", text))

    def history(rows: _Rows) -> History:
        own = study.model_copy(update={"log": rows, "export": export})
        return follow(own, rule().policy, ItemClock(own))

    is_saved = study.log and all(row.batch is not None for row in study.log) and is_same_measure(study.export, export)
    if is_saved and (rest := [batch for batch in batches if batch not in views]):
        with suppress(InputError):  # the export may be about to replace a log that is at fault
            views |= dict.fromkeys(_acted_on(history(study.log), log, rest), study.log)
    kept = tuple(_with_earlier(log, views))
    if kept != log and (batch := _first_apart(history(kept), history(log))):
        text = (
            "The look before batch {batch} stands, as it was acted on; with the outcomes that came in later it would "
            "have decided otherwise."
        )
        notes.append(Note("kept-decision", text, batch=batch))
    return replace(results, log=kept, warnings=(*results.warnings, *notes))


def _read(path: Path) -> Seen:
    try:
        return Seen.model_validate_json(read_text(path, _MOST_BYTES))
    except ValidationError:
        reason = "is damaged, so what each look saw is not known; restore it, or delete it to take the looks again"
        raise InputError(reason, source=path) from None


def _acted_on(saved: History, log: _Rows, batches: Sequence[int]) -> list[int]:
    """Those of the `batches` that went to the arms which the saved log keeps. Any other rests on later results."""
    found, arms = [], [fold(arm.name) for arm in saved.study.arms]
    for look, step in zip(saved.looks, saved.steps, strict=True):
        if look.time in batches and step.decision and not look.awaited:
            served = {fold(row.arm) for row in log if row.batch == look.time and row.items}
            is_served = np.array([arm in served for arm in arms])
            if (step.active[0, is_served] > 0).all() and (step.decision.shares[0, ~is_served] <= SAME_SHARE).all():
                found.append(look.time)
    return found


def _with_earlier(log: _Rows, views: dict[int, _Rows]) -> list[LogEntry]:
    cells: dict[tuple[int, int | None, str], list[LogEntry]] = {}
    for batch, rows in views.items():
        for row in rows:
            cells.setdefault((batch, row.batch, fold(row.arm)), []).append(row)
    found = []
    for row in log:
        later, stood = row.model_dump(include=STOOD, exclude_none=True), list[Earlier]()
        for batch in sorted((batch for batch in views if batch > (row.batch or 0)), reverse=True):
            if len(old := cells.get((batch, row.batch, fold(row.arm)), [])) == 1:  # an export has no parts
                then = old[0].as_of(batch).model_dump(include=STOOD, exclude_none=True)
                stood += [Earlier(batch=batch, **then)] * (then != later)  # each also serves the looks before it
                later = then
        found.append(row.model_copy(update={"earlier": tuple(stood[::-1])}) if stood else row)
    return found


def _first_apart(one: History, other: History) -> int | None:
    """The first batch for which they keep other arms."""
    steps = zip(one.times, one.steps, other.steps, strict=False)
    return next((time for time, a, b in steps if (a.active != b.active).any() or a.chosen != b.chosen), None)
