"""The command that changes a locked plan on the record. Its docstring is its help."""

import argparse
from functools import cache, partial

from ..errors import InputError
from ..files import reserved
from ..monitoring.advice import advise
from ..monitoring.amend import amend as amended
from ..monitoring.following import rule_of
from ..presentation.text.advice import next_batch_text
from ..presentation.text.amendments import loss_change_text
from ..study.file import load_study, save_study
from .advise import results_of
from .reading import add_day_argument, whole_number
from .terminal import joined, paragraph, show


def add_amend_arguments(parser: argparse.ArgumentParser) -> None:
    """The change, and why."""
    add = parser.add_argument
    add("--reason", required=True, metavar="TEXT", help="why; the verdict and the report give it")
    add(
        "--leave-out",
        nargs="+",
        action="extend",
        default=[],
        metavar="DATE",
        help="days, or batches by number, that count for no arm",
    )
    add("--days", type=whole_number, metavar="N", help="the new whole length, on a calendar")
    add("--items", type=whole_number, metavar="N", help="the new whole length, without one")
    add("--drop", action="append", default=[], metavar="ARM", help="withdraw this arm")
    add("--add", action="append", default=[], metavar="ARM", help="a new arm joins")
    add("--accept", action="store_true", help="lift the holds that now stand")
    add_day_argument(parser)
    parser.set_defaults(file=None, save=False)  # it reads the export that the study remembers


def amend(options: argparse.Namespace) -> None:
    """Record a change to the plan. The looks already taken stand, and the rest is planned again."""
    change = {
        key: getattr(options, key) for key in ("reason", "today", "leave_out", "days", "items", "drop", "add", "accept")
    }
    with reserved(options.study):
        study = load_study(options.study)
        results, notes = results_of(options, study, cache(partial(rule_of, study, options.threads)))
        try:
            new = amended(study, results, **change, threads=options.threads)
            advice = advise(new, today=options.today)
        except InputError as error:
            raise error.at(source=options.study) from None
        if load_study(options.study) != study:
            raise InputError("was changed while it was being amended; try again", source=options.study)
        save_study(new, options.study)
    assert new.plan
    last = new.amendments[-1]
    found = {
        "date": last.date.isoformat(),
        "reason": last.reason,
        "change": last.change,
        "worst_loss": new.plan.worst_loss,
    }
    said = [
        f"{options.study} is amended. {last.change} {loss_change_text(study, new)}",
        next_batch_text(advice),
        advice.reason,
    ]
    show(options, found | {"advice": advice.to_json()}, joined(list(map(paragraph, said)), (*notes, *advice.warnings)))
