"""The command that fits a prior to past data. Its docstring is its help."""

import argparse
from collections.abc import Iterable

import tomli_w

from ..data.sources.formats import read_tables
from ..data.summary import with_control_first
from ..history.fitted_prior import fit_prior, prior_notes
from ..history.past_tests import learn
from ..presentation.past_tests import past_tests_text
from ..study.file import Document
from .progress import with_bar
from .reading import add_past_arguments, files_of, layout_of
from .summarize import summary_of
from .terminal import paragraph, show


def add_prior_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data."""
    add_past_arguments(parser)
    parser.add_argument("--test", metavar="COL", help="the column that tells many tests apart")


def prior(options: argparse.Namespace) -> None:
    """Fit a prior to the lifts of many past tests, or to the challengers of one."""
    if not options.test:
        summary = with_control_first(summary_of(options))
        fitted = {"prior": fit_prior(summary, options.better)}
        control, notes = summary.arms[0].name, prior_notes(summary)
        found = fitted | {"control": control, "tests": 1, "lifts": len(summary.arms) - 1, "warnings": notes}
        show(options, found, _to_paste([f"Against “{control}”.", *notes], {"strategies": fitted}))
        return
    tables = read_tables(files_of(options), options.sheet, options.encoding)
    past = with_bar(learn(tables, layout_of(options), options.test, options.better), lambda share: (share, "Reading"))
    keys = ("prior", "tests", "mean_error", "spread_error", "largest_difference", "has_heavy_tails", "warnings")
    found = {key: getattr(past, key) for key in keys} | {"lifts": len(past.lifts)}
    show(options, found, _to_paste([past_tests_text(past), *past.warnings], {"experiment": {"prior": past.prior}}))


def _to_paste(notes: Iterable[str], table: Document) -> str:
    """The table as TOML with the notes as comments, so that all of it can be pasted into a study."""
    lines = [line for note in notes for line in paragraph(note).splitlines()]
    return "".join(f"# {line}\n" for line in lines) + tomli_w.dumps(table).strip()
