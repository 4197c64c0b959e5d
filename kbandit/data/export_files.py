"""The export that a study remembers: its options, and where its files are."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..files import StrPath, unreadable
from ..notes import Note, Option
from ..study.messages import explain
from ..study.model import Study
from ..study.sections import Export
from ..words import listed
from .layout import FIGURES
from .sources.folders import is_folder, tables_in


def export_of(study: Study, files: Sequence[StrPath], options: Mapping[str, Any], folder: StrPath | None) -> Export:
    """What the study remembers, changed by what is given. Naming the dates or batches starts the columns afresh."""
    given = {key: value for key, value in options.items() if value not in (None, [], (), {})}
    given |= {key: value[0] for key, value in given.items() if key in FIGURES and _is_one(value)}
    known = study.export.model_dump(exclude_none=True) if study.export else {}
    if given.keys() & {"date", "batch"}:
        known = {key: value for key, value in known.items() if key in ("file", "cap", "alias", "per", "before")}
    elif "cumulative" in given and "batch" not in known:
        known.setdefault("date", given["cumulative"])
    if "events" in given:
        given["events"] = _stored_path(given["events"], folder)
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
    """Where its files are, but for any of events."""
    names = (export.file,) if isinstance(export.file, str) else export.file or ()
    return [Path(folder or "", name) for name in names]


def events_path(export: Export, folder: StrPath | None, is_named: bool) -> Path | None:
    """Where its events are, if they have a file of their own. It is checked as in `files_in`."""
    if not export.events:
        return None
    files_in(export.model_copy(update={"file": export.events}), folder, is_named)
    return Path(folder or "", export.events)


def files_in(export: Export, folder: StrPath | None, is_named: bool) -> list[Path]:
    """The tables to read: files, and folders of Parquet parts. Any other folder stands for the files in it.

    Unless the user has named it, a path must lead to regular files: a study from someone else could name a device.
    """
    if not (paths := paths_of(export, folder)):
        raise InputError("name the file of results; the study remembers none")
    found = []
    for path in paths:
        if is_folder(path):  # which gives only regular files
            found += tables_in(path)
            continue
        try:
            # The files of /proc pass for regular ones, but have no size.
            if not (is_named or (path.stat().st_size and path.is_file())):
                raise InputError("is empty or not a regular file, so it cannot be the study's export", source=path)
        except OSError as error:
            raise InputError(unreadable(error.strerror), source=path) from None
        found.append(path)
    return found


def unquoted(error: InputError, paths: Sequence[Path]) -> InputError:
    """An error about a file that only the study names, with nothing of what the file holds."""
    fault = {
        "unreadable": "it is damaged, barred, or not a table",  # the reader's own words may quote it
        "missing-column": "it lacks the column {name!r}",
        "strange-arm": "it has an arm that the study lacks. If an arm was renamed, give {alias}",
        "blanks": "many of its outcomes are empty, and none is 0",
        "repeating-ids": "a column of ids repeats",
        "time-zone": "its dates need a time_zone in the calendar, such as Europe/Berlin",
        "rolling-units": "it starts later than the log does, so returning units would be counted again",
    }.get(error.code, "row {row} cannot be read" if error.row else "it cannot be read with the remembered columns")
    text = f"does not fit the study that names it: {fault}. To see why, open this file as an export yourself"
    values = {"name": error.values.get("name"), "row": error.row}
    values |= {"alias": Option("alias", "OLD=NEW")} if error.code == "strange-arm" else {}
    return InputError(Note(error.code, text, **values), source=listed(list(map(str, paths)), 4))


def _is_one(value: object) -> bool:
    return isinstance(value, list | tuple) and len(value) == 1
