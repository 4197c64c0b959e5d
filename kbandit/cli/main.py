"""The entry point: the window or a command, and the exit code."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from ..errors import InputError
from . import window
from .arguments import command_parser

_REFUSED, _INTERRUPTED, _PIPE_CLOSED = 2, 130, 141  # the last two as a shell reports SIGINT and SIGPIPE


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit code."""
    # Commands print only as they end. Written from here, a failure to print cannot be taken for any other.
    with redirect_stdout(io.StringIO()) as printed:
        code = _dispatch(sys.argv[1:] if arguments is None else arguments)
    return _write_out(printed.getvalue()) or code


def _dispatch(arguments: Sequence[str]) -> int:
    parser, names = command_parser()
    try:
        if not arguments or (len(arguments) == 1 and arguments[0] not in names and not arguments[0].startswith("-")):
            return window.open_window(arguments[0] if arguments else None)
        options = parser.parse_args(arguments)
        options.action(options)
    except InputError as error:
        print(f"kbandit: {error}", file=sys.stderr)
        return _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit as end:  # from the parser, as after --help
        return int(end.code or 0)
    return 0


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
