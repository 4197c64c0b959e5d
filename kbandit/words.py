"""Numbers, lists and names as an analyst would write them."""

import datetime
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day_text(date: datetime.date, with_year: bool = False) -> str:
    """Such as "Mon 11 Jan", in English like all else, whatever the locale."""
    return f"{WEEKDAYS[date.weekday()][:3]} {date_text(date, with_year)}"


def ordinal_text(ordinal: int) -> str:
    """The `day_text` of the date with this ordinal."""
    return day_text(datetime.date.fromordinal(ordinal))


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


def shortened(value: float) -> float:
    """A number with more digits than anyone types was estimated, so it keeps only a few, or its whole part."""
    if not math.isfinite(value) or rounded(value, 12) == rounded(value, 15):
        return value
    return round(value) if abs(value) > 1e5 else rounded(value, 5)


def in_column(values: Iterable[float]) -> Callable[[float], str]:
    """What writes each of these values with the same decimals, and a real minus.

    The largest gets three digits, and the middle one at least two.
    """
    sizes = sorted(abs(each) for each in values if each and math.isfinite(each)) or [1]
    top, middle = sizes[-1], sizes[len(sizes) // 2]
    if middle < 1e-7 or top >= 1e15:
        return lambda value: figure(value).replace("-", "−", value < 0)
    decimals = max(2 - math.floor(math.log10(rounded(top, 3))), 1 - math.floor(math.log10(middle)), 0)
    return lambda value: f"{value:z,.{decimals}f}".replace("-", "−")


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


@dataclass(frozen=True)
class Noun:
    """What the user calls an item. It is the user's text, so it must never go into a template or markup as it is."""

    one: str = "item"
    many: str = "items"

    @classmethod
    def of(cls, one: str, many: str = "") -> "Noun":
        one = " ".join(one.split()) or cls.one
        return cls(one, " ".join(many.split()) or f"{one}s")

    @property
    def title(self) -> str:
        return capital(self.many)

    def counted(self, count: int) -> str:
        return counted(count, self.one, self.many)

    def put_in(self, label: str) -> str:
        """One of kbandit's fixed labels, such as "Items a day", with this word for "item"."""
        words = {"item": self.one, "items": self.many, "Item": capital(self.one), "Items": self.title}
        return re.sub(r"\b[Ii]tems?\b", lambda found: words[found[0]], label)

    def put_in_label(self, label: str) -> str:
        """As `put_in`, where & marks a shortcut. The user's word takes none, as its letter may be in use."""
        own = Noun(self.one.replace("&", "&&"), self.many.replace("&", "&&"))
        return label if self == Noun() else own.put_in(re.sub(r"&(?=[Ii]tems?\b)", "", label))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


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


def batch_sizes(sizes: Sequence[int], item: Noun) -> str:
    """Such as "2 batches of 500, then 10 batches of 900"."""
    runs = [(size, len(list(repeats))) for size, repeats in groupby(sizes)]
    if len(runs) > 16:
        return f"{len(sizes):,} batches of {min(sizes):,} to {max(sizes):,} {item.many}"
    if len(runs) > 3 or len(runs) == len(sizes) > 1:
        parts = [f"{size:,}" if count == 1 else f"{count} × {size:,}" for size, count in runs]
        return f"{len(sizes):,} batches of {listed(parts, 16)} {item.many}"
    return ", then ".join(f"{counted(count, 'batch', 'batches')} of {item.counted(size)}" for size, count in runs)


@lru_cache(4096)  # every row of a log or an export repeats a few names
def fold(text: str) -> str:
    """A key for matching names: equal if they differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def aliased(name: str, aliases: Iterable[tuple[str, str]]) -> str:
    """The name that this one stands for, by (old, new) pairs."""
    return next((new for old, new in aliases if fold(old) == fold(name)), name)


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
