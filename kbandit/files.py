"""Reading text and saving atomically."""

import os
import secrets
import shutil
from pathlib import Path

import charset_normalizer

from .errors import InputError

StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath, most_bytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > most_bytes
            data = b"" if too_large else file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", source=path) from None
    if too_large or len(data) > most_bytes:
        raise InputError(f"is larger than the limit of {most_bytes // 10**6} MB", source=path)
    return data


def decode(data: bytes, source: object) -> str:
    # An open choice of encodings misreads short files.
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise InputError("is not a text file; save it as UTF-8", source=source)
    return str(text)


def write_atomically(path: StrPath, data: bytes) -> None:
    """Afterwards the file holds either all of `data` or all that it held before."""
    target = Path(path).resolve()
    draft = target.parent / f".kbandit-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as file:
            try:
                if target.exists():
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
