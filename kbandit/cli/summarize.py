"""The command that adds up a data file. Its docstring is its help."""

import argparse

from ..data.sources.formats import read_tables
from ..data.summarizing import summarize_tables
from ..data.summary import Summary
from ..presentation.tables.data_files import arms_table
from .progress import with_bar
from .reading import add_data_arguments, files_of, layout_of
from .terminal import joined, show, table

add_summarize_arguments = add_data_arguments


def summarize(options: argparse.Namespace) -> None:
    """Give each arm's items, mean and variance in a data file."""
    summary = summary_of(options)
    arms = [{key: getattr(arm, key) for key in ("name", "items", "mean", "variance")} for arm in summary.arms]
    found = {"arms": arms, "skipped_rows": summary.skipped_rows, "warnings": summary.warnings}
    show(options, found, joined([table(arms_table(summary))], summary.warnings))


def summary_of(options: argparse.Namespace) -> Summary:
    """Read the data files, with a progress bar."""
    tables = read_tables(files_of(options), options.sheet, options.encoding)
    return with_bar(summarize_tables(tables, layout_of(options)), lambda share: (share, "Reading"))
