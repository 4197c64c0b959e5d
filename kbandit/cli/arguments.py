"""The command line's arguments, and which function each command calls."""

import argparse
from collections.abc import Callable
from typing import NoReturn

from ..about import version
from ..data.numbers import parse_number
from . import commands, monitoring, reporting, sweeping
from .outputs import add_force_argument
from .reading import add_data_arguments

_MOST_THREADS = 256


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _threads(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_MOST_THREADS}")
    return int(text)


def _whole_number(typed: str) -> int:
    try:
        value = parse_number(typed, ".")
    except ValueError:
        value = None
    if value is None or not value.is_integer():
        raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number")
    return int(value)


def command_parser() -> tuple[argparse.ArgumentParser, set[str]]:
    parser = _Parser(
        prog="kbandit",
        usage="kbandit [STUDY] | kbandit COMMAND ...",
        description="Split N items among rival methods in K batches. Without a command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=version())
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", prog="kbandit", required=True)

    def command(action: Callable[[argparse.Namespace], None], study: bool = False) -> argparse.ArgumentParser:
        added = choices.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        if study:
            added.add_argument("study", metavar="STUDY", help="a study file")
        added.add_argument("--json", action="store_true", help="print one JSON object")
        added.add_argument("--threads", type=_threads, metavar="N", help="worker threads (default: every core)")
        return added

    command(commands.run, study=True)
    add_data_arguments(command(commands.summarize))
    plan = command(commands.plan)
    add_data_arguments(plan)
    plan.add_argument("--items", type=_whole_number, required=True, metavar="N", help="items to split")
    plan.add_argument("--batches", type=_whole_number, required=True, metavar="K", help="batches to split into")
    plan.add_argument("--independent", action="store_true", help="single items are randomised, not rows of counts")
    plan.add_argument("--save", metavar="STUDY", help="also save the study, with the best strategy first")
    add_data_arguments(prior := command(commands.prior))
    for added in (plan, prior):
        added.add_argument("--better", choices=["higher", "lower"], default="higher", help="which outcomes are good")
    lock = command(monitoring.lock, study=True)
    lock.add_argument("--strategy", metavar="NAME", help="a strategy's name or kind (default: the recommended one)")
    lock.add_argument("--force", action="store_true", help="plan again, in place of a rule that is already locked")
    for added in (command(monitoring.advise, study=True), command(monitoring.conclude, study=True)):
        monitoring.add_results_arguments(added)
        monitoring.add_saving_arguments(added)
    add_data_arguments(command(commands.replay, study=True))
    sweep = command(sweeping.sweep, study=True)
    question = sweep.add_mutually_exclusive_group(required=True)
    question.add_argument("--vary", action="append", metavar="SETTING=VALUES", help=sweeping.VARY_HELP)
    question.add_argument(
        "--fewest-updates", type=float, metavar="LOSS", help="the fewest batches within this worst loss"
    )
    sweep.add_argument("--output", metavar="CSV", help="with --vary; a sweep that was killed goes on from here")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run the points on this Dask cluster")
    reporting.add_report_arguments(report := command(reporting.report, study=True))
    for added in (plan, sweep, report):
        add_force_argument(added)
    return parser, set(choices.choices)
