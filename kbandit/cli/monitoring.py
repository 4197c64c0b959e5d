"""The commands of a real experiment. A function's docstring is its help."""

import argparse
import datetime

from ..errors import InputError
from ..files import check_writable
from ..monitoring import locking
from ..monitoring.advice import advice_of
from ..monitoring.following import Following, follow_study
from ..monitoring.verdict import verdict_of
from ..study.file import load_study, save_study
from . import text
from .commands import show
from .reading import add_reading_arguments, log_of


def lock(options: argparse.Namespace) -> None:
    """Store the whole rule in the study, so that its advice can never change."""
    study = load_study(options.study, unlock=options.force)
    if not study.plan:
        check_writable(options.study)
    try:
        locked = locking.lock(study, options.strategy, options.threads)
    except InputError as error:
        raise InputError(error.reason, error.key, options.study) from None
    if load_study(options.study, unlock=options.force) != study:
        raise InputError("was changed while its plan was being made; lock it again", source=options.study)
    if locked is not study:
        save_study(locked, options.study)
    assert locked.plan
    rule = locking.locked_rule(locked)
    found = {"rule": locked.plan.name, "worst_loss": locked.plan.worst_loss, "instructions": rule.instructions}
    said = f"{options.study} {'was already' if locked is study else 'is now'} locked to “{locked.plan.name}”."
    show(options, found, text.joined([text.paragraph(said), text.paragraph(rule.instructions)], ()))


def advise(options: argparse.Namespace) -> None:
    """Give the split to set now, under the locked rule or else the study's first strategy."""
    found = advice_of(following_of(options))
    show(options, found.to_json(), text.advice(found))


def conclude(options: argparse.Namespace) -> None:
    """Give the winner, and each arm's lift over the first with an interval that allows for the rule."""
    found = verdict_of(following_of(options))
    show(options, found.to_json(), text.verdict(found))


def add_results_arguments(parser: argparse.ArgumentParser) -> None:
    """The results so far, and how to read them."""
    parser.add_argument("file", nargs="?", metavar="RESULTS", help="the results so far (default: the study's log)")
    parser.add_argument("--today", type=datetime.date.fromisoformat, metavar="DATE", help="such as 2027-01-31")
    add_reading_arguments(parser)


def following_of(options: argparse.Namespace) -> Following:
    """From the options of `add_results_arguments`."""
    study = load_study(options.study)
    log = log_of(options, study) if options.file else None
    try:
        return follow_study(study, log, options.today, options.threads)
    except InputError as error:
        raise InputError(error.reason, error.key, options.file or options.study) from None
