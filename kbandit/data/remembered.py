"""The export that a study remembers: where its files are, and reading them."""

import datetime
import os
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..files import StrPath
from ..generators import finish
from ..notes import Note, Option
from ..study.messages import explain
from ..study.model import Study
from ..study.sections import Export
from .export import Results, layout_in, period_of, read_days
from .layout import FIGURES
from .log_file import read_log
from .sources.formats import read_table
from .sources.table import Table


def read_export(
    study: Study,
    file: StrPath | Sequence[StrPath] | None = None,
    *,
    folder: StrPath | None = None,
    today: datetime.date | None = None,
    **options: Any,
) -> Results:
    """A daily export, or a log file, as a log for `advise` and `conclude`.

    The `options` are the keys of the study's [export], which also supplies the file and columns that are not given.
    `folder` is the study file's, where a remembered path starts from. For example,
    `read_export(study, "days.csv", date="day", arm="variant", count="visitors", outcome="orders").log`.
    """
    files = [] if file is None else [file] if isinstance(file, str | os.PathLike) else file
    return finish(read_results(study, export_of(study, files, options, folder), folder, today))


def export_of(study: Study, files: Sequence[StrPath], options: Mapping[str, Any], folder: StrPath | None) -> Export:
    """What the study remembers, changed by what is given. Naming the date column starts the columns afresh."""
    given = {key: value for key, value in options.items() if value not in (None, [], (), {})}
    given |= {key: value[0] for key, value in given.items() if key in FIGURES and _is_one(value)}
    known = study.export.model_dump(exclude_none=True) if study.export else {}
    if "date" in given:
        known = {key: value for key, value in known.items() if key in ("file", "cap", "alias")}
    elif "cumulative" in given:
        known.setdefault("date", given["cumulative"])
    if files:
        given["file"] = stored_paths(files, folder)
    try:
        return Export.model_validate(known | given)
    except ValidationError as error:
        raise explain(error) from None


def stored_paths(files: Sequence[StrPath], folder: StrPath | None) -> str | list[str]:
    """The export's `file`, for a study in this folder."""
    names = [_stored_path(each, folder) for each in files]
    return names if names[1:] else names[0]


def _stored_path(file: StrPath, folder: StrPath | None) -> str:
    """From the study's folder, so that the two can move together, unless they share nothing but the root."""
    path = Path(os.path.abspath(file))  # noqa: PTH100 (a link to the latest export must stay a link)
    if folder is not None and path.parts[:2] == Path(folder).resolve().parts[:2]:
        path = Path(os.path.relpath(path.parent.resolve(), Path(folder).resolve()), path.name)
    return path.as_posix()


def paths_of(export: Export, folder: StrPath | None) -> list[Path]:
    """Where its files are."""
    names = (export.file,) if isinstance(export.file, str) else export.file or ()
    return [Path(folder or "", name) for name in names]


def read_results(
    study: Study,
    export: Export,
    folder: StrPath | None,
    today: datetime.date | None = None,
    tables: Sequence[Table] = (),
) -> Generator[float, None, Results]:
    """Yields the share read. Without a date column, the file must be a log. `tables` spares opening the files again."""
    today, paths = today or datetime.date.today(), paths_of(export, folder)
    if not paths:
        raise InputError("name the file of results; the study remembers none")
    tables = tables or [read_table(path, export.sheet, export.encoding) for path in paths]
    if export.date:
        return (yield from read_days(tables, export, study, today))
    if tables[1:] or export.model_dump(include={"arm", "id", "where", "skip", "table", *FIGURES}, exclude_none=True):
        note = Note("no-date", "name the column that holds each row's date ({option})", option=Option("date", "COL"))
        raise InputError(note, source=paths[0])
    log = read_log(tables[0], export.decimal, study.experiment.is_binary, period_of(study, today), export.date_order)
    (layout := layout_in(export)).check_aliases()
    log = [entry.model_copy(update={"arm": layout.renamed(entry.arm)}) for entry in log]
    return Results(tuple(log), (), export.model_copy(update={"read_on": today}))


def _is_one(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 1
