"""A checksum inside a file that kbandit made, which tells whether anyone has changed the file since."""

import hashlib

_LABEL = b"kbandit-sha256:"
_ZEROS = b"0" * 2 * hashlib.sha256().digest_size
BLANK_SEAL = _LABEL + _ZEROS
"""The seal's place in a file. Put it in a comment, after all of the user's own text."""


def sealed(data: bytes) -> bytes:
    """The data with their last seal filled in. No byte moves, so a PDF's offsets hold."""
    before, label, after = data.rpartition(_LABEL)
    before, after = before + label, after[len(_ZEROS) :]
    return before + hashlib.sha256(before + after).hexdigest().encode() + after


def is_untouched(data: bytes) -> bool:
    """Whether this was sealed, and is still the same to the byte."""
    return _LABEL in data and sealed(data) == data
