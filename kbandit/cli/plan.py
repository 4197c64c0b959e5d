"""The commands that start from past data. A function's docstring is its help."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import tomli_w

from ..data.sources.formats import read_tables
from ..errors import InputError
from ..history.control import with_control_first
from ..history.fitted_prior import fit_prior, prior_notes
from ..history.past_tests import learn
from ..history.study_from_data import plan as plan_study
from ..presentation.past_tests import past_tests_text
from ..replacing import check_output
from ..study.calendar import Calendar
from ..study.file import Document, parse_study, save_study, strategy_document, to_document
from ..whatif.skew_check import skew_check
from ..workers import Workers
from . import run as commands
from . import text
from .outputs import add_force_argument, loss_of_study
from .progress import with_bar
from .reading import add_data_arguments, date, files_of, layout_of, number, whole_number
from .summarize import summary_of
from .terminal import paragraph, show


def add_plan_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data, and the experiment to come."""
    _add_past_arguments(parser)
    add = parser.add_argument
    add("--items", type=whole_number, metavar="N", help="items to split, unless --traffic gives them")
    add("--batches", type=whole_number, required=True, metavar="K", help="batches to split into")
    add("--rollout-items", type=whole_number, default=0, metavar="N", help="items that the winner serves afterwards")
    add("--independent", action="store_true", help="single items are randomised, not rows of counts")
    add("--save", metavar="STUDY", help="also save the study, with the best strategy first")
    add_force_argument(parser)
    add = parser.add_argument_group("on a calendar").add_argument
    add("--start", type=date, metavar="DATE", help="the first day, such as 2027-01-11")
    add("--days", type=whole_number, metavar="N", help="how long the experiment may run")
    add("--traffic", type=number, nargs="+", metavar="N", help="items a day: one number, or seven from Monday")
    add("--change-on", type=lambda typed: typed.split(","), metavar="DAYS", help="such as mon,thu (default: any day)")
    add("--delay-days", type=whole_number, metavar="N", help="how long a day's outcomes take to come in")
    add("--rollout-days", type=whole_number, metavar="N", help="how long the winner is used afterwards")


def plan(options: argparse.Namespace) -> None:
    """Build a study from past data, and compare the strategies that apply."""
    calendar, summary = _calendar(options), summary_of(options)
    sizes, more = (options.items, options.batches), {"rollout_items": options.rollout_items, "calendar": calendar}
    planned = plan_study(summary, *sizes, options.better, options.independent, **more)
    if options.save:
        check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=planned.study))
    result = commands.evaluate(planned.study, options.threads, planned.notes)
    if options.save:
        ranked = [strategy_document(strategy.settings) for strategy in result.strategies]
        study = parse_study(to_document(planned.study) | {"strategies": ranked})
        check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=study))
        save_study(study, options.save, like="")
    with Workers(options.threads) as workers:
        checked = with_bar(skew_check(result, summary, workers), lambda _: (1.0, "Replaying"))
    result = replace(result, notes=(*result.notes, *checked))
    show(options, result.to_json(), "" if options.json else text.result(result, options.threads))


def add_prior_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data."""
    _add_past_arguments(parser)
    parser.add_argument("--test", metavar="COL", help="the column that tells many tests apart")


def prior(options: argparse.Namespace) -> None:
    """Fit a prior to the lifts of many past tests, or to the challengers of one."""
    if not options.test:
        summary = with_control_first(summary_of(options))
        fitted, control, notes = (
            {"prior": fit_prior(summary, options.better)},
            summary.arms[0].name,
            prior_notes(summary),
        )
        found = fitted | {"control": control, "tests": 1, "lifts": len(summary.arms) - 1, "warnings": notes}
        show(options, found, _to_paste([f"Against “{control}”.", *notes], {"strategies": fitted}))
        return
    tables = read_tables(files_of(options), options.sheet, options.encoding)
    past = with_bar(learn(tables, layout_of(options), options.test, options.better), lambda share: (share, "Reading"))
    keys = ("prior", "tests", "mean_error", "spread_error", "largest_difference", "has_heavy_tails", "warnings")
    found = {key: getattr(past, key) for key in keys} | {"lifts": len(past.lifts)}
    show(options, found, _to_paste([past_tests_text(past), *past.warnings], {"experiment": {"prior": past.prior}}))


def _add_past_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument("--better", choices=["higher", "lower"], default="higher", help="which outcomes are good")


def _calendar(options: argparse.Namespace) -> Document:
    calendar = {key: value for key in Calendar.model_fields if (value := getattr(options, key, None)) is not None}
    if calendar and not {"start", "days"} <= calendar.keys():
        raise InputError("a calendar needs both --start and --days")
    if options.items is None and not options.traffic:
        raise InputError("give --items, or a calendar with --start, --days and --traffic")
    return calendar | ({"traffic": options.traffic[0]} if len(options.traffic or ()) == 1 else {})


def _to_paste(notes: Iterable[str], table: Document) -> str:
    """The notes are comments, so that it can all go into a study."""
    lines = [line for note in notes for line in paragraph(note).splitlines()]
    return "".join(f"# {line}\n" for line in lines) + tomli_w.dumps(table).strip()
