"""The commands of a real experiment. A function's docstring is its help."""

import argparse

from ..errors import InputError
from ..files import check_writable
from ..monitoring import advice, locking
from ..study.file import load_study, save_study
from . import text
from .commands import show
from .reading import log_of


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
    """Give the next batch under the locked rule, or else the study's first strategy."""
    study = load_study(options.study)
    log = log_of(options, study) if options.file else None
    try:
        found = advice.advise(study, log, options.threads)
    except InputError as error:
        raise InputError(error.reason, error.key, options.file or options.study) from None
    show(options, found.to_json(), text.advice(found))
