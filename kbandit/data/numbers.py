"""Numbers as people type them: decimal commas, thousands separators, percent and currency signs, yes and no."""

import math
import re
from collections.abc import Iterable
from typing import Literal

import numpy as np

from ..arrays import Floats
from ..words import rounded
from .table import Cell

Mark = Literal[".", ","]

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?", "\\n"}
_WORDS = dict.fromkeys(["yes", "y", "true", "t"], 1.0) | dict.fromkeys(["no", "n", "false", "f"], 0.0)
_TIDY = str.maketrans({"−": "-", "’": "'", "\xa0": " ", "\u202f": " ", "\u2009": " "} | dict.fromkeys("$€£¥₹"))
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '_]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}|\d+)"
        rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans({mark: "."} | dict.fromkeys(f"{group} '_")) for mark, group in (".,", ",.")}
_PLAIN = {mark: re.compile(rf"[-+0-9eE{mark}\n]*") for mark in ".,"}


def _bare(text: str) -> tuple[str, bool]:
    text = text.translate(_TIDY).strip()
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = "-" + text[1:-1].strip()
    return text.removesuffix("%").strip(), text.endswith("%")


def parse_number(cell: Cell, mark: Mark) -> float | None:
    """None for a missing value; ValueError for anything else that is not a finite number with this decimal mark."""
    if not isinstance(cell, str):
        return cell
    word = cell.casefold()
    if word in _MISSING:
        return None
    if word in _WORDS:
        return _WORDS[word]
    text, is_percent = _bare(cell)
    if not _FORMS[mark].fullmatch(text) or not math.isfinite(value := float(text.translate(_TO_PLAIN[mark]))):
        other_mark = _FORMS["," if mark == "." else "."].fullmatch(text) and not _FORMS[mark].fullmatch(text)
        fault = f"does not use the decimal mark {mark!r}" if other_mark else "is not a number"
        raise ValueError(f"{cell[:40]!r} {fault}")
    return rounded(value / 100, 15) if is_percent else value


def plain_numbers(lines: str, mark: Mark) -> Floats | None:
    """The quick way for a column with one bare number or nothing, which is NaN, on each line. Otherwise None."""
    if not _PLAIN[mark].fullmatch(lines):
        return None
    try:
        return np.array([line or "nan" for line in lines.replace(",", ".").split("\n")], float)
    except ValueError:
        return None


def decimal_mark(cells: Iterable[Cell], delimiter: str | None, whole: bool = False) -> Mark:
    """The mark that a column uses, from the first cell that shows it. ValueError if 1,234 could be either."""
    doubtful, some_unmarked = None, False
    for cell in cells:
        if not isinstance(cell, str) or not ("." in cell or "," in cell):
            some_unmarked |= cell != ""
            continue
        text = _bare(cell)[0]
        if match := _AMBIGUOUS.fullmatch(text):
            doubtful = doubtful or match
        elif _FORMS["."].fullmatch(text):
            return "."
        elif _FORMS[","].fullmatch(text):
            return ","
    if doubtful is None:
        return "."
    if whole:
        return "," if doubtful[1] == "." else "."
    # Spreadsheets pair decimal commas with semicolons, and decimal points with every other delimiter.
    if doubtful[1] == "," and delimiter == ";":
        return ","
    if (doubtful[1] == "." and delimiter != ";") or (delimiter == "," and some_unmarked):
        return "."
    raise ValueError(f"{doubtful[0]!r} could have a decimal mark or a thousands separator")
