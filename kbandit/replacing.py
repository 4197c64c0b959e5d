"""The check before an output is written: nothing is replaced that could not be made again, unless it is forced."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .errors import InputError
from .files import StrPath, check_writable
from .notes import Note, Option


def check_output(output: StrPath, sources: Sequence[StrPath], force: bool, loss: Callable[[Path], str | None]) -> None:
    """Call it before long work, and again before writing. `loss` says what replacing a file would lose, if anything."""
    check_writable(output)
    path = Path(output)
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in sources):
        raise InputError("is the file being read; save under another name", source=output)
    if not force and path.stat().st_size and (reason := loss(path)):
        template = "{loss}; choose another name, or give {option} to replace it"
        raise InputError(Note("would-replace", template, loss=reason, option=Option("force")), source=output)
