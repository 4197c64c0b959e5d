"""Reading text and saving atomically."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import chardet

from .errors import InputError

StrPath = str | os.PathLike[str]

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]


@contextmanager
def open_within(path: StrPath, most_bytes: int) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            if os.fstat(file.fileno()).st_size > most_bytes:
                raise InputError(f"is larger than the limit of {most_bytes // 10**6:,} MB", source=path)
            yield file
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", source=path) from None


def encoding_of(data: bytes, source: object) -> str:
    # An open choice of encodings misreads short files.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InputError("is not a text file (it holds NUL or other binary bytes); save it as UTF-8", source=source)
    return found


def read_text(path: StrPath, most_bytes: int) -> str:
    with open_within(path, most_bytes) as file:
        data = file.read(most_bytes)
    return data.decode(encoding_of(data, path), "replace")


def write_atomically(path: StrPath, data: bytes) -> None:
    """Afterwards the file holds either all of `data` or all that it held before."""
    target = Path(path).resolve()
    draft = target.parent / f".kbandit-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as file:
            try:
                if target.exists() and os.name != "nt":  # Windows cannot delete a read-only draft
                    shutil.copymode(target, draft)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                draft.replace(target)
            finally:
                file.close()
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be saved ({error.strerror})", source=path) from None
