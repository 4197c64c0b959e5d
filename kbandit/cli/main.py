"""The entry point: the window or a command, and the exit code."""

import errno
import io
import os
import sys
from collections.abc import Sequence

from ..errors import InputError
from . import window
from .arguments import command_parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a legacy console lacks √ and ζ
    parser, names = command_parser()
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
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if not (isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
