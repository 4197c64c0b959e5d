"""The commands, and the arguments that they share. Only the module of the command that is run gets imported."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

COMMANDS = ("run", "summarize", "plan", "prior", "lock", "advise", "conclude", "replay", "sweep", "report")
"""Each has a module NAME with a function NAME, whose docstring is the help, and perhaps add_NAME_arguments."""
_WITHOUT_STUDY = ("summarize", "plan", "prior")
_MOST_THREADS = 256


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _threads(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_MOST_THREADS}")
    return int(text)


def parsed(arguments: Sequence[str]) -> argparse.Namespace:
    """Its `action` is the command's function."""
    parser = _Parser(
        prog="kbandit",
        usage="kbandit [STUDY] | kbandit COMMAND ...",
        description="Split N items among rival methods in K batches. Without a command, opens the window.",
    )
    if arguments[0] not in COMMANDS:
        from ..about import version

        parser.add_argument("--version", action="version", version=version())
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", prog="kbandit", required=True)
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        module = import_module(f".{name}", __package__)
        action = getattr(module, name)
        added = choices.add_parser(name, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        if name not in _WITHOUT_STUDY:
            added.add_argument("study", metavar="STUDY", help="a study file")
        if add_arguments := getattr(module, f"add_{name}_arguments", None):
            add_arguments(added)
        added.add_argument("--json", action="store_true", help="print one JSON object")
        added.add_argument("--threads", type=_threads, metavar="N", help="worker threads (default: every core)")
    return parser.parse_args(arguments)
