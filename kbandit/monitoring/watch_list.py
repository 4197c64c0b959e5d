"""Which studies are the user's tests: those on a list that the window and the command share, or those in a folder."""

import codecs
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files import StrPath, read_text, reserved, unreadable, write_atomically
from ..study import limits

SUFFIXES = (".kbandit", ".toml")
_WAIT_SECONDS = 2
# Going by the text spares parsing each study twice, and finds a broken one too.
_STUDY = re.compile(r"^\s*(\[+\s*arms\s*\]|arms\s*=)", re.MULTILINE)
_BEGUN = re.compile(r"^\s*(\[+\s*(plan|log|export)\s*[\].]|(plan|log|export)\s*[=.])", re.MULTILINE)


def list_path() -> Path:
    """The list is a text file, with a study's path on each line."""
    settings = os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(os.environ.get("KBANDIT_TODAY") or Path(settings, "kbandit", "today.txt"))


def watched() -> list[str]:
    """The studies on the list. A path that was typed into it may start from the list's folder."""
    try:
        data = (path := list_path()).read_bytes()
    except OSError:
        return []
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell writes
    text = data.decode("utf-16", "replace") if is_wide else os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    lines = (line for line in re.split("[\r\n\0]", text) if line.strip())
    return list(dict.fromkeys(os.path.realpath(path.parent / line) for line in lines))


def change_watched(add: Iterable[StrPath] = (), remove: Iterable[StrPath] = ()) -> None:
    """Put studies on the list, or take them off it. The studies themselves are not touched."""
    added, removed = ([os.path.realpath(file) for file in files] for files in (add, remove))

    def changed() -> list[str]:
        return [file for file in dict.fromkeys([*watched(), *added]) if file not in removed]

    if changed() != watched():
        with suppress(OSError):  # saving then says what is wrong
            list_path().parent.mkdir(parents=True, exist_ok=True)
        with reserved(list_path(), _WAIT_SECONDS):
            write_atomically(list_path(), b"".join(os.fsencode(file) + b"\n" for file in changed()))


def studies_in(folder: Path) -> list[str]:
    """By name, the folder's studies that are locked, or have results or an export."""
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.is_file())
    except OSError as error:
        raise InputError(unreadable(error.strerror), source=folder) from None
    return [str(path) for path in paths if _may_be_a_test(path)]


def _may_be_a_test(path: Path) -> bool:
    is_own = path.suffix.lower() == SUFFIXES[0]
    try:
        text = read_text(path, limits.FILE_BYTES)
    except InputError:
        return is_own
    return bool(_BEGUN.search(text)) if _STUDY.search(text) else is_own
