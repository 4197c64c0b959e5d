"""A folder given in place of a file: the parts of one Parquet table, or files that are each a table."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ...errors import InputError
from ...files import StrPath, open_within, unreadable
from .parquet import MOST_BYTES, START_BYTES, Part, is_parquet

_MOST_FILES = 2_000
_MOST_ENTRIES = 20_000  # so that naming a whole disk by mistake ends soon
_NO_DATA = re.compile(r"[._].*|.*\.crc|readme(\.\w+)?|.*manifest(\.\w+)?", re.IGNORECASE)
_TABLE_LOGS = {"_delta_log", ".hoodie"}
_DATE = re.compile(r"(?<![^\W_])20\d\d[-_]?[01]\d[-_]?[0-3]\d(?!\d)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_folder(path: StrPath) -> bool:
    """False too for a path that cannot be reached, as opening it will say why."""
    return os.path.isdir(path)  # noqa: PTH112


def tables_in(path: Path) -> list[Path]:
    """The folder itself if it is one table, and otherwise the files directly in it."""
    files = [each for each in _entries(path) if _holds_data(each)]
    if len(files) > _MOST_FILES:
        raise _wrong_size(path)
    # Downloads named by their dates may overlap, and only separate tables are checked for that.
    dates = {found[0] for each in files if (found := _DATE.search(each.name))}
    return [path] if all(map(_is_part, files)) and not 1 < len(files) == len(dates) else files


def parts_in(folder: Path) -> list[Part]:
    """The Parquet files in a folder and all those below it, with the columns that their paths give."""
    parts = []
    for file in _files_below(folder):
        within = file.relative_to(folder)
        if not _is_part(file):
            reason = f"is a folder, read as the parts of one Parquet table, but {within.as_posix()!r} is not Parquet"
            raise InputError(reason, source=folder)
        pairs = (name.split("=", 1) for name in within.parent.parts if "=" in name[1:])
        parts.append(Part(file, {unquote(key): "" if value == _NO_VALUE else unquote(value) for key, value in pairs}))
    if not 0 < len(parts) <= _MOST_FILES:
        raise _wrong_size(folder)
    return parts


def _files_below(folder: Path) -> Iterator[Path]:
    waiting, seen, count = [folder], set[Path](), 0
    while waiting:
        if (real := (here := waiting.pop()).resolve()) in seen:  # a link may lead back up
            continue
        seen.add(real)
        entries = _entries(here)
        if (count := count + len(entries)) > _MOST_ENTRIES:
            raise _wrong_size(folder)
        if _TABLE_LOGS & {each.name for each in entries}:
            reason = (
                "is a Delta or Hudi table, whose parts may hold rows that were replaced; export it as plain Parquet"
            )
            raise InputError(reason, source=folder)
        yield from filter(_holds_data, entries)
        is_shown = (each for each in reversed(entries) if "=" in each.name or not each.name.startswith((".", "_")))
        waiting += filter(is_folder, is_shown)


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(unreadable(error.strerror), source=folder) from None


def _holds_data(path: Path) -> bool:
    """Whether it is a regular file, and not one of the markers that jobs leave beside their parts."""
    try:
        return not _NO_DATA.fullmatch(path.name) and path.is_file() and path.stat().st_size > 0
    except OSError as error:
        raise InputError(unreadable(error.strerror), source=path) from None


def _is_part(path: Path) -> bool:
    with open_within(path, MOST_BYTES) as file:  # Hive and Athena give their parts no extension
        return is_parquet(file.read(START_BYTES))


def _wrong_size(folder: Path) -> InputError:
    return InputError(f"is a folder, which must hold from 1 to {_MOST_FILES:,} files of results", source=folder)
