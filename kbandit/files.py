"""Reading text, and saving atomically and one process at a time."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import InputError
from .notes import Note

StrPath = str | os.PathLike[str]

WAIT_SECONDS = 120
"""For another process to finish saving. It may first have a large export to read."""
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]
_HELD = (5, 32, 33)  # Windows' codes for access denied, and for a sharing or a lock violation
_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def open_within(path: StrPath, most_bytes: int) -> Iterator[BinaryIO]:
    """Open for reading. A file that is too large or unreadable raises an InputError."""
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > most_bytes:
                raise InputError(f"is larger than the limit of {most_bytes // 10**6:,} MB", source=path)
            yield file
    except OSError as error:
        raise InputError(unreadable(error.strerror), source=path) from None


def unreadable(cause: object) -> Note:
    """The reason for refusing a file that the system, or the reader of its format, cannot read."""
    return Note("unreadable", "cannot be read ({cause})", cause=cause)


def is_plain(data: bytes) -> bool:
    """Whether the bytes are ASCII text, which reads the same in every likely encoding."""
    return data.isascii() and b"\0" not in data


def encoding_of(data: bytes, source: object) -> str:
    """The encoding of some text, out of UTF-8, UTF-16 and Windows-1252."""
    import chardet  # takes a tenth of a second to load its models, and plain text never needs it

    # An open choice of encodings misreads short files.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        reason = Note("unreadable", "is not a text file (it holds NUL or other binary bytes); save it as UTF-8")
        raise InputError(reason, source=source)
    return found


def read_text(path: StrPath, most_bytes: int) -> str:
    """The whole file, with its line ends as they are."""
    with open_within(path, most_bytes) as file:
        data = file.read(most_bytes)
    return data.decode("ascii" if is_plain(data) else encoding_of(data, path), "replace")


def folder_of(study: StrPath) -> Path:
    """Where the paths in a study start from: the folder of its real file, not that of a link to it."""
    return Path(os.path.realpath(study)).parent


def check_writable(path: StrPath) -> None:
    """Raise an InputError unless a file may be put here. Renaming over it would ask only the folder's permission."""
    with _saving(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError("cannot be saved, as its folder does not exist", source=path)
        if not target.exists():
            return
        if not target.is_file():
            raise InputError("cannot be saved, as it is a folder or a device", source=path)
        if not (target.stat().st_mode & _WRITE_BITS and os.access(target, os.W_OK)):  # root has access to anything
            raise InputError("is read-only; save under another name, or make it writable", source=path)


def write_atomically(path: StrPath, data: bytes) -> None:
    """Afterwards the file holds either all of `data` or all that it held before."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.parent / f".kbandit-{os.urandom(6).hex()}.tmp"
    with _saving(path):
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)


def _replace(draft: Path, target: Path) -> None:
    """On Windows a virus scanner or an indexer may hold either file for a moment, so that is waited out."""
    for pause in _PAUSES:
        try:
            draft.replace(target)
        except OSError as error:
            if getattr(error, "winerror", None) not in _HELD:
                raise
            time.sleep(pause)
        else:
            return
    draft.replace(target)


@contextmanager
def reserved(path: StrPath, wait: float | None = None) -> Iterator[None]:
    """Keep every other kbandit from saving this file, so that it can be read, changed and written as one step.

    Waits its turn for `wait` seconds, or WAIT_SECONDS, and then raises an InputError. It may be nested. The system
    frees the lock of a process that dies.
    """
    import hashlib  # only saving needs these

    import filelock

    check_writable(path)
    target = Path(os.path.realpath(path))
    # Saving replaces the file, so the lock is on another. That lies beside it, for other users of a shared folder.
    lock_path = target.with_name(f".kbandit-{hashlib.sha256(os.fsencode(target.name.lower())).hexdigest()[:12]}.lock")
    lock = filelock.FileLock(lock_path, is_singleton=True)
    with _saving(path):
        try:
            lock.acquire(WAIT_SECONDS if wait is None else wait)
        except filelock.Timeout:
            reason = Note("busy", "was not saved, as another kbandit is still saving it; try again when that has ended")
            raise InputError(reason, source=path) from None
    try:
        yield
    finally:
        # Deleting is safe while the lock is held, since filelock starts again if it finds that it locked a deleted
        # file. Windows refuses to delete an open file, and there filelock does it on release.
        if lock.lock_counter == 1:
            with suppress(OSError):
                lock_path.unlink()
        lock.release()


@contextmanager
def _saving(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be saved ({error.strerror})", source=path) from None
