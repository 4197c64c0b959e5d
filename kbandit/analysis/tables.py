"""Results as tables of text, the same in the window and on the command line."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..data.summary import Summary
from ..data.table import Cell, cell_text
from ..words import figure
from .result import Result

_NUMBER = re.compile(r"-?[\d,.]+(e[-+]\d+)?%?")


@dataclass(frozen=True)
class TextTable:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: tuple[int, ...] = ()
    """The others hold numbers."""

    def delimited(self, delimiter: str = ",") -> str:
        """For a spreadsheet: numbers lose their thousands separators, and no text can run as a formula."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(inert, self.header))
        for row in self.rows:
            writer.writerow(
                cell.replace(",", "") if index not in self.text_columns and _NUMBER.fullmatch(cell) else inert(cell)
                for index, cell in enumerate(row)
            )
        return out.getvalue()


def inert(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@dataclass(frozen=True)
class Display:
    """The units in which a result is shown: divide a difference or a loss by these."""

    difference: float
    difference_unit: str
    loss: float
    loss_unit: str

    @classmethod
    def of(cls, result: Result, standard: bool = False) -> "Display":
        units = result.units
        if standard:
            return cls(units.difference, "√(D/N)", units.scale, "√(DN)")
        if units.is_binary:
            return cls(0.01, "percentage points", 1.0, units.loss_unit)
        return cls(1.0, f"{units.loss_unit} per item", 1.0, units.loss_unit)


def worst_cases(result: Result, display: Display) -> TextTable:
    rows = []
    for strategy in result.strategies:
        method = f"{strategy.runs:,} simulated runs" if strategy.runs else strategy.method
        figures = ("…", "", "") if result.study.analysis.worst_case else ("not asked", "", "")
        if worst := strategy.worst:
            place = result.worst_text(strategy) + " (edge of range)" * worst.at_limit
            figures = (figure(worst.regret / display.loss, 4), figure(worst.error / display.loss, 2), place)
        rows.append((strategy.name, *figures, method))
    header = ("Strategy", "Worst expected loss", "± error", "Worst when", "Method")
    return TextTable(header, tuple(rows), (0, 3, 4))


def curves(result: Result, display: Display) -> TextTable:
    header = [f"Difference ({display.difference_unit})"]
    columns = [[figure(value / display.difference, 4) for value in result.strategies[0].curve.difference]]
    for strategy in result.strategies:
        header += [strategy.name, "± error"]
        columns.append([figure(value / display.loss, 4) for value in strategy.curve.regret])
        columns.append([figure(value / display.loss, 2) for value in strategy.curve.error])
    return TextTable(tuple(header), tuple(zip(*columns, strict=True)))


def arms(summary: Summary) -> TextTable:
    def shown(value: float | None, digits: int) -> str:
        return "not enough data" if value is None else figure(value, digits)

    rows = tuple((arm.name, f"{arm.items:,}", shown(arm.mean, 9), shown(arm.variance, 6)) for arm in summary.arms)
    return TextTable(("Arm", "Items", "Mean", "Variance"), rows, (0,))


def preview(header: tuple[str, ...], rows: Sequence[Sequence[Cell]]) -> TextTable:
    return TextTable(header, tuple(tuple(map(cell_text, row)) for row in rows), tuple(range(len(header))))
