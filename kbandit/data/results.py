"""Finished batches from a file or the clipboard."""

from ..errors import InputError
from ..study import limits
from ..study.sections import LogEntry
from ..words import inert, rounded
from .columns import NumberColumn
from .formats import pasted_table
from .grid import Cell
from .header import with_columns
from .numbers import Mark, is_number
from .table import Table, cell_text, is_empty, key_of
from .totals import is_footer

_TITLES = {
    "batch": ("batch", "round", "update", "day", "week"),
    "arm": ("arm", "variant", "variation", "group"),
    "items": ("items", "n", "count", "visitors", "users"),
    "total": ("total", "yes count", "successes", "conversions", "clicks", "sum"),
    "mean": ("mean", "average"),
    "variance": ("variance",),
    "sd": ("sd", "std", "stdev", "stddev", "standard deviation"),
    "date": ("date", "day"),
}


def read_log(table: Table, decimal: Mark | None = None, whole_totals: bool = False) -> list[LogEntry]:
    """Columns batch, arm, items, and total or mean; variance or sd, and date, are optional.

    An empty total is still awaited. `whole_totals` says that the totals count successes.
    """
    table = with_columns(table, [_TITLES[key] for key in ("batch", "arm", "items")])
    places = _places(table)
    columns = {key: NumberColumn(table, places[key], decimal, whole=True) for key in ("batch", "items")}
    for key in (key for key in ("total", "mean", "variance", "sd") if key in places):
        among = columns["items"] if whole_totals and key == "total" else None
        columns[key] = NumberColumn(table, places[key], decimal, among=among)
    rows = table.rows([column.index for key, column in columns.items() if key != "batch"], 2 * limits.LOG_ROWS + 1)
    entries = [(row, cells) for row, cells in rows if _is_entry(table, cells, places["batch"])]
    if len(entries) > limits.LOG_ROWS or len(rows) > 2 * limits.LOG_ROWS:  # each entry may have a total below it
        reason = f"has over {limits.LOG_ROWS:,} rows; give one row for each batch and arm"
        raise InputError(reason, source=table.source)
    for column in columns.values():
        column.settle_mark([cells[column.index] for _, cells in entries])
    return [_entry(table, row, cells, places, columns) for row, cells in entries]


def pasted_log(text: str, whole_totals: bool = False) -> list[LogEntry]:
    """Cells copied without their header are taken as batch, arm, items, total, variance and date."""
    table = pasted_table(text)
    if cell_text(next(row for row in table.grid.head if not is_empty(row))[0]).isdecimal():
        table = pasted_table((table.grid.delimiter or ",").join(LogEntry.model_fields) + "\n" + text)
    return read_log(table, whole_totals=whole_totals)


def _places(table: Table) -> dict[str, int]:
    """A column serves once, so a day is the batch's number unless another column is."""
    places: dict[str, int] = {}
    for key, titles in _TITLES.items():
        free = [index for index in map(table.find, titles) if index is not None and index not in places.values()]
        places |= {key: free[0]} if free else {}
    for key in ("batch", "arm", "items", "mean" if "mean" in places else "total"):
        if key not in places:
            table.column(key)
    return places


def _is_entry(table: Table, cells: tuple[Cell, ...], batch: int) -> bool:
    if is_number(cells[batch]):
        return True
    is_header = key_of(cells[batch]) == key_of(table.header[batch])
    return not (is_header or any(map(is_footer, cells)) or cell_text(cells[0]).startswith(("```", "# ")))


def _entry(
    table: Table, row: int, cells: tuple[Cell, ...], places: dict[str, int], columns: dict[str, NumberColumn]
) -> LogEntry:
    table.check_width(row, cells)
    found = {key: column.read(row, cells[column.index]) for key, column in columns.items()}
    for key, most in (("batch", limits.BATCH_NUMBER), ("items", limits.ITEMS)):
        if (value := found[key]) is None or not (value.is_integer() and 0 <= value <= most):
            typed = cell_text(cells[places[key]])
            raise table.fault(row, f"{key} must be a whole number from 0 to {most:,}, not {typed!r}")
    items, mean, sd = int(found["items"] or 0), found.get("mean"), found.get("sd")
    total = found.get("total", mean and rounded(mean * items, 12))
    variance = found.get("variance")
    variance = sd and rounded(sd * abs(sd), 15) if variance is None else variance
    arm, date = (_text(cells[places[key]]) if key in places else "" for key in ("arm", "date"))
    if not arm or max(len(arm), len(date)) > limits.NAME_LENGTH:
        raise table.fault(row, f"needs an arm's name; it and the date may have {limits.NAME_LENGTH} characters")
    if (variance or 0) < 0:
        raise table.fault(row, "a variance or sd cannot be negative")
    if max(abs(total or 0), variance or 0) > limits.MAGNITUDE:
        raise table.fault(row, "the total or the variance is too large")
    batch = int(found["batch"] or 0)
    return LogEntry(batch=batch, arm=arm, items=items, total=total, variance=variance, date=date or None)


def _text(cell: Cell) -> str:
    """Without the apostrophe that an export puts before what a spreadsheet would take for a formula."""
    text = cell_text(cell)
    return text[1:] if text and inert(text[1:]) == text else text
