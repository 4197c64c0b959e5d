"""The options that say how a data file is read, and reading it by them."""

import argparse

from ..data.formats import read_table
from ..data.layout import Layout
from ..data.results import read_log
from ..data.summarizing import summarize_table
from ..data.summary import Summary
from ..errors import InputError
from ..study.model import Study
from ..study.sections import LogEntry
from .progress import with_bar


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV or XLSX file")
    parser.add_argument(
        "--arm", metavar="COL", help="the column that names each row's arm; without it, give a column for each arm"
    )
    for name, meaning in (
        ("outcome", "the outcome, or with --count the successes"),
        ("count", "the items in each row"),
        ("mean", "each row's mean, with --count and --variance"),
        ("variance", "each row's variance"),
    ):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="COL", help=meaning)
    parser.add_argument("--cumulative", metavar="COL", help="the rows are running totals, ordered by this column")
    parser.add_argument("--where", action="append", default=[], metavar="COL=VALUE", help="use only these rows")
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sheet", help="a spreadsheet's sheet (default: the first with a table)")
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where it is ambiguous")


def summary_of(options: argparse.Namespace) -> Summary:
    if bad := [each for each in options.where if "=" not in each]:
        raise InputError(f"--where {bad[0]} needs the form COLUMN=VALUE")
    where = tuple((column, value) for column, _, value in (each.partition("=") for each in options.where))
    columns = {name: tuple(getattr(options, name)) for name in ("outcome", "count", "mean", "variance")}
    layout = Layout(options.arm, **columns, cumulative=options.cumulative, where=where, decimal=options.decimal)
    return with_bar(summarize_table(read_table(options.file, options.sheet), layout), lambda share: (share, "Reading"))


def log_of(options: argparse.Namespace, study: Study) -> list[LogEntry]:
    return read_log(read_table(options.file, options.sheet), options.decimal, study.experiment.is_binary)
