"""Finished batches from a file or the clipboard."""

from ..errors import InputError
from ..study import limits
from ..study.sections import LogEntry
from ..words import rounded
from .columns import NumberColumn
from .formats import pasted_table
from .numbers import Mark
from .table import Table, cell_text

_TITLES = {
    "batch": ("batch", "round", "update", "day", "week"),
    "arm": ("arm", "variant", "variation", "group"),
    "items": ("items", "n", "count", "visitors", "users"),
    "total": ("total", "yes count", "successes", "conversions", "clicks", "sum"),
    "mean": ("mean", "average"),
    "variance": ("variance",),
}


def read_log(table: Table, decimal: Mark | None = None, whole_totals: bool = False) -> list[LogEntry]:
    """Columns batch, arm, items, and total or mean; variance is optional. An empty total is still awaited."""
    places = {
        key: next((index for title in titles if (index := table.find(title)) is not None), None)
        for key, titles in _TITLES.items()
    }
    for key in ("batch", "arm", "items", "mean" if places["total"] is None and places["mean"] is not None else "total"):
        if places[key] is None:
            table.column(key)
    whole = {"batch": True, "items": True, "total": whole_totals}
    columns = {
        key: NumberColumn(table, index, decimal, whole.get(key, False))
        for key, index in places.items()
        if index is not None and key != "arm"
    }
    log = []
    for row, cells in table.rows():
        arm = cell_text(cells[places["arm"] or 0])
        if cell_text(cells[0]).casefold() in ("total", "sum", "```"):
            continue
        found = {key: column.read(row, cells[column.index]) for key, column in columns.items()}
        for key, most in (("batch", limits.BATCH_NUMBER), ("items", limits.ITEMS)):
            if (value := found[key]) is None or not (value.is_integer() and 0 <= value <= most):
                typed = cell_text(cells[columns[key].index])
                raise table.fault(row, f"{key} must be a whole number from 0 to {most:,}, not {typed!r}")
        items, mean, variance = int(found["items"] or 0), found.get("mean"), found.get("variance")
        total = found.get("total", mean and rounded(mean * items, 12))
        if not 0 < len(arm) <= limits.NAME_LENGTH:
            raise table.fault(row, f"needs an arm's name, of at most {limits.NAME_LENGTH} characters")
        if (variance or 0) < 0:
            raise table.fault(row, "a variance cannot be negative")
        if abs(total or 0) > limits.MAGNITUDE:
            raise table.fault(row, "the total is too large")
        log.append(LogEntry(batch=int(found["batch"] or 0), arm=arm, items=items, total=total, variance=variance))
        if len(log) > limits.LOG_ROWS:
            raise InputError(
                f"has over {limits.LOG_ROWS:,} rows; give one row for each batch and arm", source=table.source
            )
    return log


def pasted_log(text: str, whole_totals: bool = False) -> list[LogEntry]:
    """Cells copied without their header are taken as batch, arm, items, total and variance."""
    table = pasted_table(text)
    if table.header[0].isdecimal():
        table = pasted_table(
            (table.delimiter or ",").join(["batch", "arm", "items", "total", "variance"]) + "\n" + text
        )
    return read_log(table, whole_totals=whole_totals)
