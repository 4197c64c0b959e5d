"""Between a field's text and its value, in the user's locale."""

import re
from typing import Any

from PySide6.QtCore import QLocale

from ...data.numbers import Mark, parse_number
from ...words import rounded


def _marks() -> tuple[Mark, Mark]:
    return (",", ".") if QLocale().decimalPoint() == "," else (".", ",")


def read_number(text: str, percent: bool = False) -> float | str:
    """The locale's decimal mark wins, but 0.435 and 0,435 work anywhere. Other text is kept, for validation to name."""
    for mark in _marks() if re.search(r"\d", text) else ():
        try:
            value = parse_number(text + "%" if percent and not text.endswith("%") else text, mark)
        except ValueError:
            continue
        if value is not None:
            return value
    return text


def read_numbers(text: str, percent: bool = False) -> list[float | str]:
    return [read_number(part.strip(), percent) for part in re.split(r";|,\s", text) if part.strip()]


def write(value: Any, percent: bool = False, digits: int = 12) -> str:
    if isinstance(value, list):
        return "; ".join(write(part, percent, digits) for part in value)
    if value is None or isinstance(value, str):
        return value or ""
    value = rounded(value * 100, 15) if percent else value
    locale = QLocale()
    locale.setNumberOptions(QLocale.NumberOption.DefaultNumberOptions)  # with thousands separators
    if value == int(value) and abs(value) < 1e15:
        return locale.toString(float(value), "f", 0)
    return f"{value:.{digits}g}".replace(".", _marks()[0])
