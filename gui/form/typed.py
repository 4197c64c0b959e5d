"""Between a field's text and its value, in the user's locale.

`whole` is the value that a typed 100 stands for: 1 for percent, the baseline for relative lifts, or None if plain.
"""

import re
import unicodedata
from typing import Any

from PySide6.QtCore import QLocale

from ...data.parse.numbers import Mark, parse_number
from ...words import rounded


def _marks() -> tuple[Mark, Mark]:
    return (",", ".") if QLocale().decimalPoint() == "," else (".", ",")


def _plain(text: str) -> str:
    """With any script's digits as 0 to 9, and without the marks that only steer the direction of writing."""
    text = text.replace("\N{ARABIC DECIMAL SEPARATOR}", ".").replace("\N{ARABIC THOUSANDS SEPARATOR}", "")
    return "".join(str(unicodedata.decimal(each, each)) for each in text if unicodedata.category(each) != "Cf")


def read_number(text: str, whole: float | None = None) -> float | str:
    """The locale's decimal mark wins, but 0.435 and 0,435 work anywhere. Other text is kept, for validation to name."""
    plain = _plain(text)
    for mark in _marks() if re.search(r"\d", plain) else ():
        try:
            value = parse_number(plain + "%" if whole and not plain.endswith("%") else plain, mark)
        except ValueError:
            continue
        if value is not None:
            return rounded(value * whole, 15) if whole else value
    return text


def parts_of(text: str) -> list[str]:
    """Split a field that holds several values."""
    return [part.strip() for part in re.split(r";|,\s", text) if part.strip()]


def write(value: Any, whole: float | None = None, digits: int = 12) -> str:
    """Always in the digits 0 to 9 and in groups of three, as the figures are, so that it reads back the same."""
    if isinstance(value, list):
        return "; ".join(write(part, whole, digits) for part in value)
    if value is None or isinstance(value, str):
        return value or ""
    value, (mark, usual_group) = rounded(value * 100 / whole, 14) if whole else value, _marks()
    if value == int(value) and abs(value) < 1e15:
        group = QLocale().groupSeparator()
        return f"{int(value):,}".replace(",", group if group.isspace() or group == "’" else usual_group)
    return f"{value:.{digits}g}".replace(".", mark)
