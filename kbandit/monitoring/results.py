"""Reading an experiment's results from a daily export or a log file."""

import datetime
import os
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..data.aggregate.cohorts import NEVER
from ..data.aggregate.visits import several_arms_note
from ..data.export import Days, check_fit, layout_in, period_of, read_days
from ..data.export_files import events_path, export_of, files_in, paths_of, unquoted
from ..data.layout import FIGURES
from ..data.layout_checks import check_aliases
from ..data.log_file import read_log
from ..data.log_update import updated_log
from ..data.sources.formats import read_table
from ..data.sources.table import Table
from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..notes import Note, Option
from ..study.log import LogEntry
from ..study.metrics import guards_of
from ..study.model import Study
from ..study.sections import Export
from ..words import day_text, fold
from .batch_looks import as_batches_saw
from .following import Results, follow_study, rule_of, with_aliases
from .rule import FollowedRule

_MOST_PASSES = 30  # each settles at least one more look, and the planned dates all come in the first


def read_export(
    study: Study,
    file: StrPath | Sequence[StrPath] | None = None,
    *,
    folder: StrPath | None = None,
    today: datetime.date | None = None,
    **options: Any,
) -> Results:
    """A daily export, or a log file, as results for `advise` and `conclude`.

    The `options` are the keys of the study's [export], which also supplies the file and columns that are not given.
    `folder` is the study file's, where a remembered path starts from.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> columns = {"date": "day", "arm": "page", "count": "visitors", "outcome": "orders"}
    >>> results = kbandit.read_export(study, SAMPLES / "days.csv", **columns)
    >>> kbandit.conclude(study, results).winner
    'new'
    """
    files = [] if file is None else [file] if isinstance(file, str | os.PathLike) else file
    export = export_of(study, files, options, folder)
    return finish(
        read_results(
            study, export, folder, today, is_named=bool(files and (options.get("events") or not export.events))
        )
    )


def gone_file(export: Export, folder: StrPath | None) -> Path | None:
    """The first of a remembered export's files that is not there."""
    paths = [*paths_of(export, folder), Path(folder or "", export.events or "")]
    return next((path for path in paths if not os.path.exists(path)), None)  # noqa: PTH110 (it never raises)


def gone_note(export: Export, folder: StrPath | None) -> Note | None:
    """Set if the export is not there. The study's own log is then followed."""
    text = "The export {path} is not there, so this follows the log as it was saved{when}."
    path, when = gone_file(export, folder), f" on {day_text(export.read_on)}" if export.read_on else ""
    return Note("export-gone", text, path=path, when=when) if path else None


def read_results(
    study: Study,
    export: Export,
    folder: StrPath | None,
    today: datetime.date | None = None,
    *,
    is_named: bool,
    tables: Sequence[Table] = (),
    rule: Callable[[], FollowedRule] | None = None,
) -> Generator[float, None, Results]:
    """Yields the share read. Without a column of dates or batches, the file must be a log.

    Unless the file `is_named` by the user, only the study names it, and an error quotes nothing from it. `tables` spare
    opening the files again, and `rule` solving the plan again.
    """
    today, paths = today or datetime.date.today(), files_in(export, folder, is_named)
    check_fit(study, export)
    events, has_results = events_path(export, folder, is_named), study.log and study.export and study.export.read_on
    guards = study.export.guards if study.export and has_results else guards_of(study.metrics) or None
    export = export.model_copy(update={"read_on": today} | ({"guards": guards} if guards or export.guards else {}))
    files = tuple(os.path.realpath(path) for path in (*paths, events) if path)
    study = with_aliases(study, export)
    try:
        tables = tables or [read_table(path, export.sheet, export.encoding) for path in paths]
        if not (export.date or export.batch):
            log = _log_in(tables, export, study, today)
            if not is_named:
                _check_arms(log, study)
            return Results(log, (), export, files)
        days = yield from read_days(tables, export.model_copy(update={"events": events and str(events)}), study, today)
        try:
            log, notes = updated_log(study, export, days.seen_on(NEVER), {})
        except InputError as error:
            raise error.at(source=days.source) from None
    except InputError as error:
        raise (
            error if is_named or error.key[:1] == ("metrics",) else unquoted(error, [*paths, *filter(None, [events])])
        ) from None
    results = Results(log, (*notes, *days.notes), export, files)
    if export.batch:
        return as_batches_saw(study, results, paths, rule or cache(partial(rule_of, study)))
    if days.change_later:
        return _as_each_look_saw(study, results, days, rule() if rule else rule_of(study))
    return results


def _log_in(tables: Sequence[Table], export: Export, study: Study, today: datetime.date) -> tuple[LogEntry, ...]:
    if tables[1:] or export.model_dump(include={"arm", "id", "where", "skip", "table", *FIGURES}, exclude_none=True):
        text = "name the column that holds each row's date ({option})" + " or batch ({batch})" * (not study.calendar)
        note = Note("no-date", text, option=Option("date", "COL"), batch=Option("batch", "COL"))
        raise InputError(note, source=tables[0].source)
    period = period_of(study, today)
    check_aliases(layout := layout_in(export))
    log = read_log(tables[0], export.decimal, study.experiment.is_binary, period, export.date_order)
    return tuple(entry.renamed(layout.alias) for entry in log)


def _check_arms(log: Sequence[LogEntry], study: Study) -> None:
    """Now, since the error from following such a log would quote the name."""
    if {fold(entry.arm) for entry in log} - study.arm_places.keys():
        raise InputError(Note("strange-arm", "has an arm that the study lacks"))


def _as_each_look_saw(study: Study, results: Results, days: Days, rule: FollowedRule) -> Results:
    """With each row's figures as they stood at every look, for units that came back and for adjusted metrics.

    A unit that crosses to another arm is left out, unless an advised change of the split explains it. Those changes
    follow from the looks, and the looks from the rows, so both are settled together.
    """
    cohorts, today = days.cohorts, results.export.read_on
    saved_on = {study.export.read_on.toordinal()} if study.export and study.export.read_on else set()
    # At first every day may have brought a change, or leaving out those whom a real one moved would hide it.
    looks, changes = saved_on, list(range(int(days.rows.times[0]), int(cohorts.day.max()) + 1)) if cohorts else []
    for _ in range(_MOST_PASSES):
        views = {day: days.seen_on(day, changes) for day in looks}
        log, notes = updated_log(study, results.export, days.seen_on(NEVER, changes), views)
        results = replace(results, log=log, warnings=(*notes, *days.notes))
        history = follow_study(study, results, today, rule=rule).history
        found = looks | {look.date.toordinal() for look in history.looks[1:] if look.date}, history.change_days
        if found == (looks, changes):
            break
        looks, changes = found
    if left_out := cohorts and cohorts.left_out(changes):
        note = several_arms_note(left_out, results.export.id or "")
        return replace(results, warnings=(*results.warnings, note))
    return results
