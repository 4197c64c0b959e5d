"""The options that say how a data file is read."""

import argparse
import datetime
from typing import Literal

from ..data.layout import FIGURES, Layout
from ..data.parse.numbers import parse_number
from ..errors import InputError

_MEANINGS = {
    "outcome": "the outcome, or with --count the successes",
    "count": "the items in each row",
    "mean": "each row's mean, with --count and --variance or --sd",
    "variance": "each row's variance",
    "sd": "each row's standard deviation",
}


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """The files of past results, and which of their columns is which."""
    add = parser.add_argument
    add("file", metavar="FILE", help="CSV or TSV (also gzipped), Parquet or a spreadsheet")
    add("more_files", nargs="*", default=[], metavar="MORE", help="more files; without --arm, each file is an arm")
    add("--control", metavar="NAME", help="the arm to put first")
    add_column_arguments(parser)


def add_column_arguments(parser: argparse.ArgumentParser) -> None:
    """Which column is which, and how to read them."""
    add = parser.add_argument
    add("--arm", metavar="COL", help="the column that names each row's arm; without it, give a column for each arm")
    for name in FIGURES:
        add(f"--{name}", action="append", default=[], metavar="COL", help=_MEANINGS[name])
    add("--id", metavar="COL", help="the unit that was randomised; its rows are added up")
    add("--cumulative", metavar="COL", help="the rows are running totals, ordered by this column")
    add("--where", action="append", default=[], metavar="COL=VALUE", help="use only these rows")
    add("--skip", action="append", default=[], metavar="VALUE", help="take an arm or figure of this value as empty")
    add("--cap", type=number, metavar="VALUE", help="count an item's outcome above this as this")
    add("--table", type=_table_number, metavar="N", help="which table, if the header comes again: a number, or all")
    add("--sheet", help="a spreadsheet's sheet (default: the first visible one with the columns)")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: UTF-8, UTF-16 or Windows-1252)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where it is ambiguous")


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
    """An option's value."""
    try:
        return datetime.date.fromisoformat(typed)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a date written like 2027-01-31") from None


def files_of(options: argparse.Namespace) -> list[str]:
    """All the data files that were given."""
    return [options.file, *options.more_files]


def layout_of(options: argparse.Namespace) -> Layout:
    """From the options of `add_column_arguments`."""
    if bad := [each for each in options.where if "=" not in each]:
        raise InputError(f"--where {bad[0]} needs the form COLUMN=VALUE")
    where = tuple((column, value) for column, _, value in (each.partition("=") for each in options.where))
    fields = {name: getattr(options, name) for name in ("arm", "cumulative", "decimal", "id", "table", "cap")}
    fields |= {name: tuple(getattr(options, name)) for name in (*FIGURES, "skip")}
    return Layout(**fields, where=where, control=getattr(options, "control", None))


def _table_number(typed: str) -> int | Literal["all"]:
    if typed != "all" and not (typed.isdecimal() and int(typed)):
        raise argparse.ArgumentTypeError("must be a number from 1, or all")
    return "all" if typed == "all" else int(typed)
