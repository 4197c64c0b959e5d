"""Numbers, lists and names as an analyst would write them."""

import datetime
import math
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day_text(date: datetime.date, with_year: bool = False) -> str:
    """Such as "Mon 11 Jan", in English like all else, whatever the locale."""
    return f"{WEEKDAYS[date.weekday()][:3]} {date_text(date, with_year)}"


def date_text(date: datetime.date, with_year: bool = False) -> str:
    """Such as "11 Jan"."""
    return f"{date.day} {_MONTHS[date.month - 1]}{f' {date.year}' * with_year}"


def figure(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, so that a small number never shows as 0, and never -0."""
    if value == 0:
        return "0"
    if not 1e-7 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    text = f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def rounded(value: float, digits: int) -> float:
    """The value rounded to so many significant digits."""
    return float(f"{value:.{digits}g}")


def to_its_error(value: float, error: float, most: int = 3) -> str:
    """The value written down to the first digit of its error, and with at most `most` digits."""
    if value and error:
        most = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(rounded(error, 1))) + 1, 1), most)
    return figure(rounded(value, most), most)


def percent(share: float, digits: int = 3) -> str:
    return f"{figure(100 * share, digits)}%"


def small_chance(chance: float) -> str:
    """To two digits, down to what a simulation can tell from zero."""
    return "under 0.1%" if chance < 0.001 else percent(chance, 2)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(parts: Sequence[str], most: int = 8) -> str:
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def numbered(noun: str, plural: str, numbers: Sequence[object], verbs: tuple[str, str] = ("", "")) -> str:
    """Such as "batch 2 is" or "batches 2, 3 and 5 are"."""
    distinct = [str(number) for number in dict.fromkeys(numbers)]
    return f"{plural if len(distinct) > 1 else noun} {listed(distinct)} {verbs[len(distinct) > 1]}".strip()


def split_text(shares: Sequence[float]) -> str:
    """Such as "50/50", in percent."""
    return "/".join(figure(round(100 * share, 1)) for share in shares)


def batch_sizes(sizes: Sequence[int]) -> str:
    """Such as "2 batches of 500, then 10 batches of 900"."""
    runs = [(size, len(list(repeats))) for size, repeats in groupby(sizes)]
    if len(runs) > 16:
        return f"{len(sizes):,} batches of {min(sizes):,} to {max(sizes):,} items"
    if len(runs) > 3 or len(runs) == len(sizes) > 1:
        parts = [f"{size:,}" if count == 1 else f"{count} × {size:,}" for size, count in runs]
        return f"{len(sizes):,} batches of {listed(parts, 16)} items"
    return ", then ".join(f"{counted(count, 'batch', 'batches')} of {counted(size, 'item')}" for size, count in runs)


def fold(text: str) -> str:
    """A key for matching names: equal if they differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def aliased(name: str, aliases: Iterable[tuple[str, str]]) -> str:
    """The name that this one stands for, by (old, new) pairs."""
    return next((new for old, new in aliases if fold(old) == fold(name)), name)


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
