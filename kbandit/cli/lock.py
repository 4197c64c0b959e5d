"""The command that locks a plan. Its docstring is its help."""

import argparse
from functools import partial

from ..errors import InputError
from ..files import check_writable, reserved
from ..monitoring import lock as locking
from ..monitoring.amend import unlocked_on_record
from ..study.file import load_study, save_study
from .reading import date
from .terminal import joined, paragraph, show


def add_lock_arguments(parser: argparse.ArgumentParser) -> None:
    """Which rule, and whether it may replace another."""
    parser.add_argument("--strategy", metavar="NAME", help="a strategy's name or kind (default: the recommended one)")
    parser.add_argument("--force", action="store_true", help="plan again, in place of a rule that is already locked")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why, if --force amends a test that has results")
    parser.add_argument("--today", type=date, metavar="DATE", help="that amendment's date (default: the real day)")


def lock(options: argparse.Namespace) -> None:
    """Store the whole rule in the study, so that its advice can never change."""
    unlock = options.force and partial(unlocked_on_record, reason=options.reason, today=options.today)
    study = load_study(options.study, unlock)
    if not study.plan:
        check_writable(options.study)
    try:
        locked = locking.lock(study, options.strategy, options.threads)
    except InputError as error:
        raise error.at(source=options.study) from None
    if locked is not study:
        with reserved(options.study):  # only now, since planning can take longer than others should wait
            if load_study(options.study, unlock) != study:
                raise InputError("was changed while its plan was being made; lock it again", source=options.study)
            save_study(locked, options.study)
    assert locked.plan
    rule = locking.locked_rule(locked)
    found = {"rule": locked.plan.name, "worst_loss": locked.plan.worst_loss, "instructions": rule.instructions}
    said = f"{options.study} {'was already' if locked is study else 'is now'} locked to “{locked.plan.name}”."
    show(options, found, joined([paragraph(said), paragraph(rule.instructions)], ()))
