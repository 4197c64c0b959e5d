"""The options that say how a data file is read."""

import argparse
import datetime
import glob
import os
from typing import Any, Literal

from ..data.layout import OPTIONS, Kind, Layout
from ..data.layout_checks import check_aliases
from ..data.parse.dates import ORDERS
from ..data.parse.numbers import parse_number
from ..errors import InputError
from ..notes import Note, Option


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """The files of past results, and which of their columns is which."""
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV, TSV or JSON (also gzipped), Parquet, a spreadsheet, or a folder")
    add("more_files", nargs="*", default=[], metavar="MORE", help="more files; without --arm, each file is an arm")
    add("--date", metavar="COL", help="with --events, the column of dates (default: one that both files have)")
    add_column_arguments(parser, with_control=True)


def add_past_arguments(parser: argparse.ArgumentParser) -> None:
    """The data to learn from, where there is no study yet to say which outcomes are good."""
    add_data_arguments(parser)
    parser.add_argument("--better", choices=["higher", "lower"], default="higher", help="which outcomes are good")


def add_column_arguments(parser: argparse.ArgumentParser, with_control: bool = False, required: str = "") -> None:
    """An argument for each option of a Layout, and those for opening the file."""
    add, repeated = parser.add_argument, {"action": "append", "default": []}
    takes: dict[Kind, dict[str, Any]] = {
        "column": {"metavar": "COL"},
        "columns": {"metavar": "COL", **repeated},
        "number": {"metavar": "VALUE", "type": number},
        "filters": {"metavar": "COL=VALUE", **repeated},
        "renames": {"metavar": "OLD=NEW", **repeated},
        "values": {"metavar": "VALUE", **repeated},
        "table": {"metavar": "N", "type": _table_number},
        "mark": {"metavar": "MARK", "choices": [".", ","]},
        "order": {"choices": ORDERS},
        "arm": {"metavar": "NAME"},
        "blank": {"choices": ["zero", "skip"]},
        "file": {"metavar": "FILE", "type": one_file},
        "name": {"metavar": "COL"},
        "flag": {"action": "store_true"},
    }
    add("--batch", metavar="COL", help="in place of --date, the column of the batches' numbers")
    for name, about in OPTIONS.items():
        if with_control or name != "control":
            add(f"--{name.replace('_', '-')}", help=about.help, required=name == required, **takes[about.kind])
    add("--sheet", help="a spreadsheet's sheet (default: the first visible one with the columns)")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: UTF-8, UTF-16 or Windows-1252)")


def add_day_argument(parser: argparse.ArgumentParser) -> None:
    """For every command that follows an experiment."""
    parser.add_argument("--today", type=date, metavar="DATE", help="such as 2027-01-31 (default: the real day)")


def number(typed: str) -> float:
    """An option's value, which may have thousands separators."""
    try:
        if (value := parse_number(typed, ".")) is not None:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{typed!r} is not a number")


def whole_number(typed: str) -> int:
    """Such as 1e6 or 1,000,000."""
    if not (value := number(typed)).is_integer():
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number")
    return int(value)


def date(typed: str) -> datetime.date:
    """A date given as an option's value."""
    try:
        return datetime.date.fromisoformat(typed)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a date written like 2027-01-31") from None


def files_of(options: argparse.Namespace) -> list[str]:
    """All the data files that were given."""
    return [file for typed in (options.file, *options.more_files) for file in _matches(typed)]


def one_file(typed: str) -> str:
    """An argument that names one file, or one folder of parts."""
    first, *others = _matches(typed)
    if others:
        raise argparse.ArgumentTypeError(f"{typed!r} names {len(others) + 1} files; give one, or a folder of Parquet")
    return first


def _matches(typed: str) -> list[str]:
    """The files that * and ? stand for, since Windows' shells leave that to the program. Brackets are not special."""
    if os.path.lexists(typed):
        return [typed]
    return sorted(glob.glob(typed.replace("[", "[[]"))) or [typed]  # noqa: PTH207 (Path.glob takes no absolute pattern)


def layout_of(options: argparse.Namespace) -> Layout:
    """From the options of `add_column_arguments`."""
    where: dict[str, list[str]] = {}
    for typed in options.where:
        column, equals, value = typed.partition("=")
        if not equals:
            raise InputError(Note("bad-option", "{option} needs the form COLUMN=VALUE", option=Option("where", typed)))
        where.setdefault(column, []).append(value)
    dates = {"date": getattr(options, "date", None), "window": getattr(options, "window_days", None)}
    dates["batch"] = options.batch
    layout = Layout.of(**{name: getattr(options, name, None) for name in OPTIONS} | {"where": where} | dates)
    check_aliases(layout)  # now, since a study's table of aliases could not hold one name twice
    return layout


def _table_number(typed: str) -> int | Literal["all"]:
    if typed != "all" and not (typed.isdecimal() and int(typed)):
        raise argparse.ArgumentTypeError("must be a number from 1, or all")
    return "all" if typed == "all" else int(typed)
