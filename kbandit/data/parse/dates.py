"""Days as people and their tools write them. The day is the one written, unless a study names its time zone."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from ...errors import InputError
from ...notes import Note, Option
from ...words import date_text
from ..sources.engine import literal

Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")

_TIME = r"(?i)(T|\b)\d\d?(:\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)?| *[ap]m|\d{4}Z) *(Z|UTC|GMT)? *([+-]\d\d(:?\d\d)?)?"
"""In a pattern for both Python and the engine."""
INSTANT = r"(?i)\d{4}-\d\d-\d\d[T ](\d\d:\d\d)(:\d\d(\.\d+)?)? *(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)"
"""A time with its zone, as machines write it; for both Python and the engine."""
_NUMBER = re.compile(r"\d{5,}([.,]\d+)?([eE]\+?\d+)?")
_ISO = re.compile(r"20\d\d-\d\d-\d\d")
_MONTHS = (
    "jan|ene|gen|jaen",
    "feb|fev",
    "mar|mrz|mrt|maa|mae",
    "apr|avr|abr",
    "may|mai|mag|mei|maj",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|aou|ago",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|dez|dic",
)
"""How their names begin in English, German, French, Spanish, Italian, Portuguese, Dutch and Swedish."""
_UNIX, _SPREADSHEET = datetime.date(1970, 1, 1), datetime.date(1899, 12, 30)
_SERIALS = (20_000, 80_000)  # a spreadsheet's days from 1954 to 2119
_CLOCKS = [(10**9 * scale, 4 * 10**9 * scale, 86_400 * scale) for scale in (1, 10**3, 10**6, 10**9)]
"""Unix times from 2001 to 2096, in seconds down to nanoseconds: the least, the most, and a day's worth."""


def day_sql(cell: str) -> str:
    """The cell without its time of day, so that the engine has one group for a day however many moments it holds."""
    number = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    floors = " ".join(
        f"WHEN n BETWEEN {low} AND {high} THEN floor(n / {day})::BIGINT * {day}"
        for low, high, day in [(*_SERIALS, 1), *_CLOCKS]
    )
    floored = f"list_transform([{number}], lambda n: CASE {floors} END)[1]::VARCHAR"  # the number is read only once
    return f"""CASE WHEN {cell} LIKE '____-__-__%' THEN left({cell}, 10)
        WHEN {number} IS NULL THEN regexp_replace({cell}, {literal(_TIME)}, ' ')
        ELSE coalesce({floored}, if(regexp_full_match({cell}, '20[0-9]{{12}}'), left({cell}, 8), {cell})) END"""


def second_sql(cell: str) -> str:
    """The cell's time of day as it is written, in seconds. NULL for midnight, which is how a bare day may be given."""
    number = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
    clocks = " ".join(
        f"WHEN {number} BETWEEN {low} AND {high} THEN {number} % {day} * 86400 / {day}"
        for low, high, day in [(*_SERIALS, 1), *_CLOCKS]
    )
    clock = rf"epoch(TRY_CAST(regexp_extract({cell}, '\d\d?:\d\d(:\d\d(\.\d+)?)?') AS TIME))"
    is_am, is_pm = (f"regexp_matches({cell}, '(?i)[0-9] *{half}[.]?m')" for half in "ap")
    written = f"CASE WHEN {is_am} THEN {clock} % 43200 WHEN {is_pm} THEN {clock} % 43200 + 43200 ELSE {clock} END"
    return f"""nullif(CASE WHEN {cell} LIKE '____-__-__' THEN NULL
        WHEN {cell} LIKE '____-__-_____:__:__' THEN epoch(TRY_CAST({cell} AS TIMESTAMP)) % 86400
        WHEN contains({cell}, ':') THEN {written} {clocks} END, 0)"""


def zoned_sql(cell: str, zone: str, is_day: bool = True) -> str:
    """An instant's day, or else its time, in this zone. NULL for a cell that states no zone and is no Unix time."""
    number = f"TRY_CAST({cell} AS DOUBLE)"
    clocks = " ".join(
        f"WHEN {number} BETWEEN {low} AND {high} THEN to_timestamp({number} / {day // 86_400})"
        for low, high, day in _CLOCKS
    )
    text = f"regexp_replace(trim({cell}), ' *(UTC|GMT)$| +([+-])', '\\2', 'i')"
    stated = f"WHEN regexp_full_match(trim({cell}), {literal(INSTANT)}) THEN TRY_CAST({text} AS TIMESTAMPTZ)"
    local = f"timezone({literal(zone)}, CASE {stated} {clocks} END)"
    return f"{local}{'::DATE' * is_day}::VARCHAR"


@contextmanager
def naming_cells(rows: Mapping[str, int], column: str, source: str) -> Iterator[None]:
    """Adds the file, the column and the row to an error in reading these dates. `rows` has a row of each label."""
    try:
        yield
    except InputError as error:
        row = rows[error.values["label"]] if error.code == "not-a-date" else None
        note = Note(error.code, "in column {column!r}, {reason}", column=column, reason=error.reason)
        raise InputError(note, source=source, row=row) from None


@dataclass(frozen=True)
class Period:
    """When the dates are expected to be. `days` are the first and last of the calendar, if there is one."""

    today: datetime.date
    days: tuple[datetime.date, datetime.date] | None = None


def read_dates(
    labels: Collection[str], period: Period, order: Order | None = None, to_sort: bool = False
) -> dict[str, datetime.date]:
    """All in one order of day, month and year: the given one, the only possible one, or the calendar's.

    If they are only wanted `to_sort` the labels, readings that sort them alike count as one.
    """
    near = period.days[0] + (period.days[1] - period.days[0]) / 2 if period.days else period.today
    orders = [order] if order else ORDERS
    sure = {label: _iso_date(label) for label in labels}
    tried = {each: {label: date or _date(label, each, near) for label, date in sure.items()} for each in orders}
    read = {each: {label: date for label, date in found.items() if date} for each, found in tried.items()}
    distinct: dict[object, dict[str, datetime.date]] = {}
    for found in (found for found in read.values() if len(found) == len(labels)):
        distinct.setdefault(tuple(sorted(found, key=found.__getitem__) if to_sort else found.values()), found)
    whole = list(distinct.values())
    if not whole:
        best = max(read.values(), key=len)
        label, spelt = next(label for label in labels if label not in best), f" in the order {order}" * bool(order)
        text = "{label!r:.42} is not a date{spelt}; write it like 2027-01-31"
        raise InputError(Note("not-a-date", text, label=label, spelt=spelt))
    if whole[1:] and period.days:
        start, last = period.days
        for end in (last, min(last, period.today)):
            inside = [sum(start <= date <= end for date in found.values()) for found in whole]
            if 2 * max(inside) > len(labels):
                whole = [found for found, count in zip(whole, inside, strict=True) if count == max(inside)]
    if whole[1:]:
        label = next(label for label in labels if whole[0][label] != whole[1][label])
        one, other = (date_text(found[label], with_year=True) for found in whole[:2])
        option = Option("date-order", *(next(each for each in read if read[each] == found) for found in whole[:2]))
        text = "{label!r} could be {one} or {other}; say which ({option})"
        raise InputError(Note("date-order", text, label=label, one=one, other=other, option=option))
    return whole[0]


def instants_of(labels: Collection[str], order: Order | None) -> dict[str, tuple[datetime.date, int]]:
    """Each label's day and its second within the day, to sort the labels by."""
    dates = read_dates(labels, Period(datetime.date.today()), order, to_sort=True)
    return {label: (date, _second(label)) for label, date in dates.items()}


def _second(label: str) -> int:
    time = re.search(r"(?i)(\d\d?):(\d\d)(?::(\d\d))?[\d.,]* *(?:([ap])\.?m)?", label)
    if not time:
        return 0
    hours, minutes, seconds = (int(each or 0) for each in time.groups()[:3])
    return 3600 * (hours % 12 + 12 * (time[4] in "pP") if time[4] else hours) + 60 * minutes + seconds


def is_date(label: str) -> bool:
    """In any order. A plain number, such as 1.5 or 12, is not one."""
    is_plain = re.fullmatch(r"\d{1,4}([.,]\d+)?", label.strip())
    return not is_plain and any(_iso_date(label) or _date(label, order, _UNIX) for order in ORDERS)


def _iso_date(label: str) -> datetime.date | None:
    """By far the commonest form, and the same in any order."""
    try:
        return datetime.date.fromisoformat(label) if _ISO.fullmatch(label) else None
    except ValueError:
        return None


def _date(label: str, order: Order, near: datetime.date) -> datetime.date | None:
    """`order` matters only where the text leaves it open. A missing year is the one that lies closest to `near`."""
    text = unicodedata.normalize("NFKD", re.sub(_TIME, " ", label)).casefold().strip(" '")
    if _NUMBER.fullmatch(text):
        return _counted_date(float(text.replace(",", ".")))
    words = re.findall(r"[^\W\d_]+", "".join(each for each in text if not unicodedata.combining(each)))
    # The last, since a weekday may come first and look like a month, as mardi does.
    named = [month for word in words for month, starts in enumerate(_MONTHS, 1) if re.match(starts, word)][-1:]
    numbers = re.findall(r"\d+", text)
    places: str = "ymd" if numbers and len(numbers[0]) == 4 else order
    if len(numbers) == 3:
        named = []
    elif named:  # 11-Jan-27 is never year first, unless that is the only way
        places = "yd" if len(numbers) == 2 and len(numbers[0]) == 4 else "dy"[: len(numbers)]
    elif len(numbers) == 2 and not any(len(word) == 1 for word in words):  # not a week or quarter, as in 27-W03
        places = places.replace("y", "")
    if len(places) != len(numbers) or not numbers:
        return None
    parts = dict(zip(places, numbers, strict=True))
    if len(parts.get("y", "00")) not in (2, 4) or len(parts["d"]) > 2 or len(parts.get("m", "")) > 2:
        return None
    years = [int(parts["y"]) + 2000 * (len(parts["y"]) == 2)] if "y" in parts else range(near.year - 1, near.year + 2)
    dates = []
    for year in years:
        with suppress(ValueError):
            dates.append(datetime.date(year, named[0] if named else int(parts["m"]), int(parts["d"])))
    return min((date for date in dates if date.year >= 1900), key=lambda date: abs(date - near), default=None)


def _counted_date(number: float) -> datetime.date | None:
    """A spreadsheet's serial number, a Unix time, or digits run together as in 20270131."""
    if _SERIALS[0] <= number <= _SERIALS[1]:
        return _SPREADSHEET + datetime.timedelta(int(number))
    for low, high, day in _CLOCKS:
        if low <= number <= high:
            return _UNIX + datetime.timedelta(number // day)
    if len(digits := f"{number:.0f}") in (8, 14) and digits.startswith(("19", "20")):
        with suppress(ValueError):
            return datetime.date.fromisoformat(digits[:8])
    return None
