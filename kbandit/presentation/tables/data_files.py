"""A data file's first rows, its summary and its days, as tables."""

import datetime
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...data.sources.grid import Cell
from ...data.sources.table import cell_text
from ...data.summary import Summary
from ...words import Noun, counted, day_text, figure, percent
from .text_table import TextTable

if TYPE_CHECKING:  # `summarize` needs no study
    from ...study.experiment import Experiment
    from ...study.log import LogEntry


def arms_table(summary: Summary, item: Noun | None = None) -> TextTable:
    """Each arm's items, mean and variance."""

    def shown(value: float | None, digits: int) -> str:
        return "not enough data" if value is None else figure(value, digits)

    rows = tuple((arm.name, f"{arm.items:,}", shown(arm.mean, 6), shown(arm.variance, 4)) for arm in summary.arms)
    return TextTable(("Arm", (item or Noun()).title, "Mean", "Variance"), rows, (0,))


def preview_table(header: tuple[str, ...], rows: Sequence[Sequence[Cell]]) -> TextTable:
    """The cells as they are in the file."""
    return TextTable(header, tuple(tuple(map(cell_text, row)) for row in rows), tuple(range(len(header))))


def days_table(log: Sequence["LogEntry"], experiment: "Experiment") -> TextTable:
    """An export's rows for each day or batch and arm, the latest first."""
    is_binary = experiment.is_binary

    def cells(entry: "LogEntry") -> tuple[str, ...]:
        mean = (entry.total or 0) / max(entry.items, 1)
        shown = "" if not entry.items else percent(mean) if is_binary else figure(mean, 4)
        results = ("awaited", "") if entry.total is None else (figure(entry.total, 9), shown)
        return entry.date or str(entry.batch), entry.arm, f"{entry.items:,}", *results

    latest_first = sorted(log, key=lambda entry: (entry.date or "", entry.batch or 0), reverse=True)
    header = (
        "Day" if all(entry.date for entry in log) else "Batch",
        "Arm",
        experiment.noun.title,
        *(("Yes count", "Rate") if is_binary else ("Total", "Mean")),
    )
    return TextTable(header, tuple(map(cells, latest_first)), (0, 1))


def days_text(log: Sequence["LogEntry"], item: Noun) -> str:
    """How much a log of days, or of batches, holds."""
    items = item.counted(sum(entry.items for entry in log))
    if not all(entry.date for entry in log):
        return f"{items} in {counted(len({entry.batch for entry in log}), 'batch', 'batches')}."
    dates = sorted({entry.date or "" for entry in log})
    span = " to ".join(map(_day, dict.fromkeys(dates[:1] + dates[-1:])))
    return f"{items} on {counted(len(dates), 'day')}: {span}."


def _day(date: str | None) -> str:
    return day_text(datetime.date.fromisoformat(date or ""), with_year=True)
