"""The command that plans from past data. Its docstring is its help."""

import argparse
from dataclasses import replace
from functools import partial

from ..errors import InputError
from ..files import reserved
from ..replacing import check_output
from ..strategies import newly_written
from ..study.calendar import Calendar
from ..study.file import Document, parse_study, save_study, strategy_document, to_document
from ..whatif.new_study import plan as plan_study
from ..whatif.skew_check import skew_check
from ..workers import Workers
from . import run as commands
from .outputs import add_force_argument, loss_of_study
from .progress import with_bar
from .reading import add_past_arguments, date, files_of, number, whole_number
from .summarize import summary_of
from .terminal import show


def add_plan_arguments(parser: argparse.ArgumentParser) -> None:
    """The past data, and the experiment to come."""
    add_past_arguments(parser)
    add = parser.add_argument
    add("--items", type=whole_number, metavar="N", help="items to split, unless --traffic gives them")
    add("--item", metavar="WORD", help="what one is called, such as visitor")
    add("--item-plural", metavar="WORD", help="where adding an s is wrong, such as people")
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--looks", type=whole_number, metavar="N", help="how many times you can look, and change the split")
    either("--batches", type=whole_number, metavar="K", help="one more than the looks")
    add("--unit", metavar="WORDS", help="what the outcome is counted in, such as USD or sign-ups")
    add("--rollout-items", type=whole_number, default=0, metavar="N", help="items that the winner serves afterwards")
    add(
        "--worthwhile",
        type=number,
        default=0.0,
        metavar="LIFT",
        help="the least lift that pays for a change, such as 0.001",
    )
    add("--save", metavar="STUDY", help="also save the study, with the best strategy first")
    add_force_argument(parser)
    add = parser.add_argument_group("on a calendar").add_argument
    add("--start", type=date, metavar="DATE", help="the first day, such as 2027-01-11")
    add("--days", type=whole_number, metavar="N", help="how long the experiment may run")
    add("--traffic", type=number, nargs="+", metavar="N", help="items a day: one number, or seven from Monday")
    add("--change-on", type=lambda typed: typed.split(","), metavar="DAYS", help="such as mon,thu (default: any day)")
    add(
        "--whole-weeks",
        action=argparse.BooleanOptionalAction,
        help="look only at whole weeks (default: if that costs under 5%%)",
    )
    add("--delay-days", type=whole_number, metavar="N", help="how long a day's outcomes take to come in")
    add("--window-days", type=whole_number, metavar="N", help="how long after its first day a unit's outcomes count")
    add("--rollout-days", type=whole_number, metavar="N", help="how long the winner is used afterwards")


def plan(options: argparse.Namespace) -> None:
    """Build a study from past data, and compare the strategies that apply."""
    calendar, summary = _calendar(options), summary_of(options)
    sizes = options.items, options.batches if options.looks is None else options.looks + 1
    keys = ("rollout_items", "item", "item_plural", "unit", "whole_weeks", "worthwhile", "threads")
    more: Document = {key: getattr(options, key) for key in keys} | {"calendar": calendar}
    planned = plan_study(summary, *sizes, options.better, options.independent, **more)
    if options.save:
        check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=planned.study))
    result = commands.evaluate(planned.study, options.threads, planned.notes)
    if options.save:
        ranked = [strategy_document(strategy.settings) for strategy in result.strategies]
        document = to_document(planned.study)
        study = parse_study(document | {"strategies": newly_written(ranked, document)})
        with reserved(options.save):
            check_output(options.save, files_of(options), options.force, partial(loss_of_study, planned=study))
            save_study(study, options.save, like="")
    with Workers(options.threads) as workers:
        checked = with_bar(skew_check(result, summary, workers), lambda _: (1.0, "Replaying"))
    result = replace(result, notes=(*result.notes, *checked))
    show(options, result.to_json(), "" if options.json else commands.result_text(result, options.threads))


def _calendar(options: argparse.Namespace) -> Document:
    calendar = {key: value for key in Calendar.model_fields if (value := getattr(options, key, None)) is not None}
    if calendar and not {"start", "days"} <= calendar.keys():
        raise InputError("a calendar needs both --start and --days")
    if options.items is None and not options.traffic:
        raise InputError("give --items, or a calendar with --start, --days and --traffic")
    return calendar | ({"traffic": options.traffic[0]} if len(options.traffic or ()) == 1 else {})
