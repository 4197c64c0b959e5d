"""Finished batches from a file or the clipboard."""

import datetime

from ..errors import InputError
from ..study import limits
from ..study.log import LOG_COLUMNS, LogEntry
from ..words import inert, rounded
from .checks.totals import is_footer
from .parse.dates import Order, Period, is_date, naming_cells, read_dates
from .parse.number_column import NumberColumn
from .parse.numbers import Mark, is_number
from .sources.formats import pasted_table
from .sources.grid import Cell
from .sources.header import with_columns
from .sources.table import Table, cell_text, is_empty, key_of

_TITLES = {
    "batch": ("batch", "round", "update", "day", "week"),
    "arm": ("arm", "variant", "variation", "group"),
    "items": ("items", "n", "count", "visitors", "users"),
    "total": ("total", "yes count", "successes", "conversions", "clicks", "sum"),
    "mean": ("mean", "average"),
    "variance": ("variance",),
    "sd": ("sd", "std", "stdev", "stddev", "standard deviation"),
    "date": ("date", "day"),
    "part": ("part",),
}
_WHOLE = {"batch": (0, limits.BATCH_NUMBER), "items": (0, limits.ITEMS), "part": (1, limits.BATCHES)}


def read_log(
    table: Table,
    decimal: Mark | None = None,
    whole_totals: bool = False,
    period: Period | None = None,
    order: Order | None = None,
) -> list[LogEntry]:
    """Columns batch or date, arm, items, and total or mean; variance or sd, and part, are optional.

    An empty total is still awaited. `whole_totals` says that the totals count successes.
    """
    table = with_columns(table, [_TITLES["batch"] + _TITLES["date"], _TITLES["arm"], _TITLES["items"]])
    places = _places(table)
    columns = {key: NumberColumn(table, places[key], decimal, whole=True) for key in _WHOLE if key in places}
    for key in (key for key in ("total", "mean", "variance", "sd") if key in places):
        among = columns["items"] if whole_totals and key == "total" else None
        columns[key] = NumberColumn(table, places[key], decimal, among=among)
    rows = table.rows([column.index for key, column in columns.items() if key != "batch"], 2 * limits.LOG_ROWS + 1)
    entries = [(row, cells) for row, cells in rows if _is_entry(table, cells, places)]
    if len(entries) > limits.LOG_ROWS or len(rows) > 2 * limits.LOG_ROWS:  # each entry may have a total below it
        reason = f"has over {limits.LOG_ROWS:,} rows; give one row for each batch and arm"
        raise InputError(reason, source=table.source)
    for column in columns.values():
        column.settle_mark([cells[column.index] for _, cells in entries])
    log = {row: _entry(table, row, cells, places, columns) for row, cells in entries}
    return _with_dates(table, table.header[places.get("date", 0)], log, period or Period(datetime.date.today()), order)


def pasted_log(text: str, whole_totals: bool = False, period: Period | None = None) -> list[LogEntry]:
    """Cells copied without their header are taken as batch or date, arm, items, total, variance, date and part."""
    table = pasted_table(text)
    first = [cell_text(cell) for cell in next(row for row in table.grid.head if not is_empty(row))]
    titles = list(LOG_COLUMNS)
    if first[0].isdecimal() or (any(map(is_number, first[2:3])) and (is_date(first[0]) or not first[0])):
        titles = ["date", *titles[1:5]] if is_date(first[0]) else titles
        table = pasted_table((table.grid.delimiter or ",").join(titles) + "\n" + text)
    return read_log(table, whole_totals=whole_totals, period=period)


def _places(table: Table) -> dict[str, int]:
    """A column serves once, so a day is the batch's number unless another column is, or it holds dates."""
    places: dict[str, int] = {}
    for key, titles in _TITLES.items():
        free = [index for index in map(table.find, titles) if index is not None and index not in places.values()]
        places |= {key: free[0]} if free else {}
    if "batch" in places and any(is_date(cell_text(row[places["batch"]])) for row in table.first_rows[:1]):
        places.setdefault("date", places.pop("batch"))
    for key in ("date" if "date" in places else "batch", "arm", "items", "mean" if "mean" in places else "total"):
        if key not in places:
            table.column(key)
    return places


def _is_entry(table: Table, cells: tuple[Cell, ...], places: dict[str, int]) -> bool:
    when = places["batch" if "batch" in places else "date"]
    if "batch" in places and is_number(cells[when]):
        return True
    is_header = key_of(cells[when]) == key_of(table.header[when])
    return not (is_header or any(map(is_footer, cells)) or cell_text(cells[0]).startswith(("```", "# ")))


def _entry(
    table: Table, row: int, cells: tuple[Cell, ...], places: dict[str, int], columns: dict[str, NumberColumn]
) -> LogEntry:
    table.check_width(row, cells)
    found = {key: column.read(row, cells[column.index]) for key, column in columns.items()}
    arm, date = (_text(cells[places[key]]) if key in places else "" for key in ("arm", "date"))
    needed, whole = {"items"} if date else {"items", "batch"}, {}
    for key, (least, most) in _WHOLE.items():
        if (value := found.get(key)) is not None and value.is_integer() and least <= value <= most:
            whole[key] = int(value)
        elif key not in places and key in needed:
            raise table.fault(row, "needs a date")
        elif value is not None or key in needed:
            typed = cell_text(cells[places[key]])
            raise table.fault(row, f"{key} must be a whole number from {least} to {most:,}, not {typed!r}")
    mean, sd = found.get("mean"), found.get("sd")
    total = found.get("total", mean and rounded(mean * whole["items"], 12))
    variance = found.get("variance")
    variance = sd and rounded(sd * abs(sd), 15) if variance is None else variance
    if not arm or max(len(arm), len(date)) > limits.NAME_LENGTH:
        raise table.fault(row, f"needs an arm's name; it and the date may have {limits.NAME_LENGTH} characters")
    if (variance or 0) < 0:
        raise table.fault(row, "a variance or sd cannot be negative")
    if max(abs(total or 0), variance or 0) > limits.MAGNITUDE:
        raise table.fault(row, "the total or the variance is too large")
    return LogEntry(arm=arm, total=total, variance=variance, date=date or None, **whole)


def _with_dates(
    table: Table, title: str, log: dict[int, LogEntry], period: Period, order: Order | None
) -> list[LogEntry]:
    """Written year first, where they say when a row was. Beside a batch and without a calendar, they are any text."""
    rows = {entry.date: row for row, entry in reversed(log.items()) if entry.date}
    if all(entry.batch is not None for entry in log.values()) and not (period.days and all(map(is_date, rows))):
        return list(log.values())
    with naming_cells(rows, title, table.source):
        dates = read_dates(sorted(rows, key=rows.__getitem__), period, order)
    return [
        entry.model_copy(update={"date": dates[entry.date].isoformat()}) if entry.date else entry
        for entry in log.values()
    ]


def _text(cell: Cell) -> str:
    """Without the apostrophe that an export puts before what a spreadsheet would take for a formula."""
    text = cell_text(cell)
    return text[1:] if text and inert(text[1:]) == text else text
