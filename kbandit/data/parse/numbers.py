"""Numbers as people type them: decimal commas, thousands separators, percent and currency signs, yes and no."""

import math
import re
from collections.abc import Collection
from typing import Literal

from ...words import rounded
from ..sources.engine import literal, literals
from ..sources.grid import Cell

Mark = Literal[".", ","]

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", ".", "?", "\\n"}
_WORDS = dict.fromkeys(["yes", "y", "true", "t"], 1.0) | dict.fromkeys(["no", "n", "false", "f"], 0.0)
_SPACES, _CURRENCIES = "\xa0\u202f\u2009\t", "$€£¥₹"
_TYPESET = "−’" + _SPACES + "０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹"
_TYPED = "-'" + " " * len(_SPACES) + "0123456789" * 3
_TIDY = str.maketrans(_TYPESET, _TYPED, _CURRENCIES)
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '_]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?|(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?)"  # no exponent after groups
    )
    for mark, group in (".,", ",.")
}
_TO_PLAIN = {mark: str.maketrans({mark: "."} | dict.fromkeys(f"{group} '_")) for mark, group in (".,", ",.")}


def bare(text: str) -> tuple[str, bool]:
    """A number's text without its currency and percent signs, and whether it is a percentage."""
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
    text, is_percent = bare(cell)
    if not _FORMS[mark].fullmatch(text) or not math.isfinite(value := float(text.translate(_TO_PLAIN[mark]))):
        other_mark = _FORMS["," if mark == "." else "."].fullmatch(text) and not _FORMS[mark].fullmatch(text)
        fault = f"does not use the decimal mark {mark!r}" if other_mark else "is not a number"
        raise ValueError(f"{cell[:40]!r} {fault}")
    return rounded(value / 100, 15) if is_percent else value


def number_sql(cell: str, mark: Mark | None, usual: Collection[Cell] = (), is_hopeful: bool = False) -> str:
    """`parse_number` for the engine: NULL if missing, NaN if unreadable. With no `mark` yet, so is any cell with one.

    `usual` cells choose the quickest cast to try first. That may take "nan" for unreadable, so a fault needs a second
    look without them. If they are all digits and it `is_hopeful`, whatever the cast fails on counts as unreadable.
    """
    own, other = (",", ".") if mark == "," else (".", ",")
    amount = f"regexp_replace({cell}, '[{_CURRENCIES}]', '', 'g')"
    is_typeset = f"regexp_matches({cell}, {literal(f'[{_TYPESET}]')})"  # asked first, as translating is slow
    tidy = f"trim(if({is_typeset}, translate({amount}, {literals([_TYPESET, _TYPED])}), {amount}))"
    signed = rf"regexp_replace({tidy}, '^\( *(.*?) *\)$', '-\1')"
    word = f"lower(trim({cell}, {literal(' ' + _SPACES)}))"
    form = literal(f"(?:{_FORMS[own].pattern}) *%?")
    dressed = f"""CASE WHEN {cell} IS NULL OR {word} IN ({literals(sorted(_MISSING))}) THEN NULL
        WHEN {word} IN ({literals(_WORDS)}) THEN ({word})::BOOLEAN::DOUBLE
        WHEN regexp_full_match({signed}, {form}) {"" if mark else f"AND NOT regexp_matches({cell}, '[.,]')"}
        THEN TRY_CAST(replace(regexp_replace({signed}, {literal(f"[{other} '_%]")}, '', 'g'), ',', '.') AS DOUBLE)
            / if(contains({cell}, '%'), 100, 1)
        ELSE 'nan'::DOUBLE END"""
    # The engine's own casts take nearly every cell, but fail slowly, and would take a point that groups thousands.
    texts = {each.casefold() for each in usual if isinstance(each, str)}
    are_digits = bool(texts) and all("+" <= text < ":" for text in texts - {""})
    guards = [] if mark == "." else [f"NOT contains({cell}, '.')"]
    guards += [] if are_digits else [f"{cell} BETWEEN '+' AND ':'"]
    digits = f"replace({cell}, ',', '.')" if mark == "," else cell
    casts = [f"TRY_CAST({cell} AS BOOLEAN)::DOUBLE"] if texts and texts <= {"0", "1", *_WORDS, *_MISSING} else []
    casts.append(f"if({' AND '.join(guards) or 'true'}, TRY_CAST({digits} AS DOUBLE), NULL)")
    # The engine takes longer to plan the full reading than to read thousands of cells.
    rest = f"if({cell} IS NULL, NULL, 'nan'::DOUBLE)" if is_hopeful and are_digits else dressed
    return f"coalesce({', '.join(casts)}, {rest})"


def fits(text: str, mark: Mark) -> bool:
    """Whether the text is a number with this decimal mark."""
    return bool(_FORMS[mark].fullmatch(bare(text)[0]))


def is_number(cell: Cell) -> bool:
    """Whether the cell is a number with either decimal mark, or a yes or no."""
    return not isinstance(cell, str) or cell.strip().casefold() in _WORDS or fits(cell, ".") or fits(cell, ",")


def is_missing(cell: Cell) -> bool:
    """Whether the cell is empty, or a word such as NA."""
    return isinstance(cell, str) and cell.strip().casefold() in _MISSING
