"""A data file's first rows and its summary, as tables."""

from collections.abc import Sequence

from ..data.grid import Cell
from ..data.summary import Summary
from ..data.table import cell_text
from ..words import figure
from .text_table import TextTable


def arms_table(summary: Summary) -> TextTable:
    """Each arm's items, mean and variance."""

    def shown(value: float | None, digits: int) -> str:
        return "not enough data" if value is None else figure(value, digits)

    rows = tuple((arm.name, f"{arm.items:,}", shown(arm.mean, 9), shown(arm.variance, 6)) for arm in summary.arms)
    return TextTable(("Arm", "Items", "Mean", "Variance"), rows, (0,))


def preview_table(header: tuple[str, ...], rows: Sequence[Sequence[Cell]]) -> TextTable:
    """The cells as they are in the file."""
    return TextTable(header, tuple(tuple(map(cell_text, row)) for row in rows), tuple(range(len(header))))
