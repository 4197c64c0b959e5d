"""The entry point: the window or a command, and the exit code. Only the command that is run gets imported."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from typing import NoReturn

from ..errors import InputError

COMMANDS = (
    "run",
    "summarize",
    "plan",
    "prior",
    "lock",
    "today",
    "advise",
    "assign",
    "amend",
    "conclude",
    "replay",
    "what-if",
    "sweep",
    "report",
)
"""Each has a module NAME with a function NAME, whose docstring is the help, and perhaps add_NAME_arguments."""
_WITHOUT_STUDY = ("summarize", "plan", "prior", "today")
_OTHER_WORDS = {"status": "today", "list": "today", "verdict": "conclude", "result": "conclude", "version": "--version"}
_MOST_THREADS = 256
_REFUSED, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141  # the last two as a shell reports SIGINT and SIGPIPE
_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # more than a command imports, none of which is garbage


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code."""
    if arguments is None:  # the process is ours
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin beside our own
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every installed package for some
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # or Python would search all that was imported for garbage as it exits
    # Commands print only as they end. Written from here, a failure to print cannot be taken for any other.
    with redirect_stdout(io.StringIO()) as printed:
        code = _dispatch(sys.argv[1:] if arguments is None else arguments)
    return _write_out(printed.getvalue()) or code


def _dispatch(arguments: Sequence[str]) -> int:
    try:
        if not arguments or not (arguments[0] in COMMANDS or arguments[0].startswith("-")):
            _check_study(arguments)
            from .window import open_window

            return open_window(arguments[0] if arguments else None)
        options = _parsed(arguments)
        options.action(options)
    except InputError as error:
        print(f"kbandit: {error}", file=sys.stderr)
        return _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit as end:  # from the parser, as after --help
        return int(end.code or 0)
    return 0


def _check_study(arguments: Sequence[str]) -> None:
    """Refuse what is neither a command nor one study file, before the window is loaded."""
    if not arguments or (len(arguments) == 1 and os.path.isfile(arguments[0])):  # noqa: PTH113 (it never raises)
        return
    word = arguments[0]
    if os.path.isdir(word):  # noqa: PTH112
        raise InputError(f"is a folder; name a study in it, or see its tests with “kbandit today {word}”", source=word)
    if os.path.exists(word):  # noqa: PTH110
        if arguments[1:]:
            raise InputError("the window opens one study, and a command comes before its study (see kbandit --help)")
    elif any(mark in word for mark in "./\\"):
        raise InputError("there is no such study file", source=word)
    else:
        from difflib import get_close_matches

        near = get_close_matches(word.lower(), [*COMMANDS, *_OTHER_WORDS], 1)
        hint = f"; did you mean “{_OTHER_WORDS.get(near[0], near[0])}”?" if near else ""
        raise InputError(f"{word!r} is neither a command nor a file{hint} (see kbandit --help)")


def _write_out(text: str) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a legacy console lacks √ and ζ
    try:
        print(text, end="", flush=True)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        # Windows reports a closed pipe as an invalid argument.
        if isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL):
            return _PIPE_CLOSED
        print(f"kbandit: standard output cannot be written ({error.strerror})", file=sys.stderr)
        return _REFUSED
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _threads(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= _MOST_THREADS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {_MOST_THREADS}")
    return int(text)


def _parsed(arguments: Sequence[str]) -> argparse.Namespace:
    """The options, with the command's function as their `action`."""
    parser = _Parser(
        prog="kbandit",
        usage="kbandit [STUDY] | kbandit COMMAND ...",
        description="Plan a test of rival arms, and follow it look by look. Without a command, opens the window.",
    )
    if arguments[0] not in COMMANDS:
        from ..about import version

        parser.add_argument("--version", action="version", version=version())
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", prog="kbandit", required=True)
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        module = import_module(f".{(stem := name.replace('-', '_'))}", __package__)
        action = getattr(module, stem)
        added = choices.add_parser(name, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        if name not in _WITHOUT_STUDY:
            added.add_argument("study", metavar="STUDY", help="a study file")
        if add_arguments := getattr(module, f"add_{stem}_arguments", None):
            add_arguments(added)
        added.add_argument("--json", action="store_true", help="print one JSON object")
        added.add_argument("--threads", type=_threads, metavar="N", help="worker threads (default: every core)")
    # Only a command's own parser can take a file that follows an option.
    return added.parse_intermixed_args(arguments[1:]) if arguments[0] in COMMANDS else parser.parse_args(arguments)
