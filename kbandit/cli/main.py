"""The command line's arguments, and which function each command calls."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

from ..about import version
from ..errors import InputError
from . import commands, window

_MOST_THREADS = 256


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _threads(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_MOST_THREADS}")
    return int(text)


def _command_parser() -> tuple[argparse.ArgumentParser, set[str]]:
    parser = _Parser(
        prog="kbandit",
        usage="kbandit [STUDY] | kbandit COMMAND ...",
        description="Split N items among rival methods in K batches. Without a command, opens the window.",
    )
    parser.add_argument("--version", action="version", version=version())
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", prog="kbandit", required=True)

    def command(action: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        added = choices.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        added.add_argument("--json", action="store_true", help="print one JSON object")
        added.add_argument("--threads", type=_threads, metavar="N", help="worker threads (default: every core)")
        return added

    command(commands.run).add_argument("study", metavar="STUDY", help="a study file")
    _add_data_arguments(command(commands.summarize))
    plan = command(commands.plan)
    _add_data_arguments(plan)
    plan.add_argument("--items", type=commands.whole_number, required=True, metavar="N", help="items to split")
    plan.add_argument("--batches", type=commands.whole_number, required=True, metavar="K", help="batches to split into")
    plan.add_argument("--better", choices=["higher", "lower"], default="higher", help="which outcomes are good")
    plan.add_argument("--save", metavar="STUDY", help="also save the study")
    return parser, set(choices.choices)


def _add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a CSV, TSV or XLSX file")
    parser.add_argument("--arm", required=True, metavar="COL", help="the column that names each row's arm")
    parser.add_argument("--outcome", required=True, metavar="COL", help="the outcome, or with --count the successes")
    parser.add_argument("--count", metavar="COL", help="the items in each row")
    parser.add_argument("--sheet", help="a spreadsheet's sheet (default: the first with a table)")
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, where it is ambiguous")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a legacy console lacks √ and ζ
    parser, names = _command_parser()
    try:
        if not arguments or (len(arguments) == 1 and arguments[0] not in names and not arguments[0].startswith("-")):
            return window.open_window(arguments[0] if arguments else None)
        options = parser.parse_args(arguments)
        options.action(options)
        sys.stdout.flush()
    except InputError as error:
        print(f"kbandit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
