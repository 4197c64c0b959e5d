"""Results as tables of text, the same in the window and on the command line."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..data.summary import Summary
from ..data.table import Cell, cell_text
from ..strategies.result import Measured, Outlook, StrategyResult
from ..study.model import LogEntry
from ..words import figure, listed, percent
from .result import Result

_NUMBER = re.compile(r"-?[\d,.]+(e[-+]\d+)?%?")


@dataclass(frozen=True)
class TextTable:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    text_columns: tuple[int, ...] = ()
    """The others hold numbers."""

    @classmethod
    def of(cls, rows: Sequence[dict[str, str]], *text_titles: str) -> "TextTable":
        """From rows keyed by title, without the columns that are empty throughout."""
        header = tuple(title for title in (rows[0] if rows else ()) if any(row[title] for row in rows))
        cells = tuple(tuple(row[title] for title in header) for row in rows)
        return cls(header, cells, tuple(index for index, title in enumerate(header) if title in text_titles))

    def delimited(self, delimiter: str = ",", decimal_mark: str = ".") -> str:
        """For a spreadsheet: numbers lose their thousands separators, and no text can run as a formula."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(inert, self.header))
        for row in self.rows:
            writer.writerow(
                cell.replace(",", "").replace(".", decimal_mark)
                if index not in self.text_columns and _NUMBER.fullmatch(cell)
                else inert(cell)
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


def with_alternatives(result: Result) -> list[StrategyResult]:
    """Each strategy, followed by its coin-free form if it has one."""
    pairs = ((each, each.coin_free and replace(each.coin_free, colour=each.colour)) for each in result.strategies)
    return [each for pair in pairs for each in pair if each]


def method_text(strategy: StrategyResult) -> str:
    return f"{strategy.runs:,} runs" if strategy.runs else strategy.method


def worst_cases(result: Result, display: Display) -> TextTable:
    """Columns that no strategy fills are left out."""

    def loss(value: float | None, digits: int = 4) -> str:
        return "" if value is None else figure(value / display.loss, digits)

    rows = []
    for strategy in with_alternatives(result):
        worst, drifted = strategy.worst, strategy.worst_with_drift
        rows.append(
            {
                "Strategy": strategy.name,
                "Worst loss": loss(worst.regret) if worst else "…" if result.study.analysis.worst_case else "",
                "± error": loss(worst.error, 2) if worst else "",
                "Published": loss(strategy.published),
                "With drift": loss(drifted.regret) if drifted else "",
                "Worth": result.units.money_text(worst.regret) if worst and result.units.value_per_unit else "",
                "Lower bound": loss(strategy.lower_bound),
                "Bayes risk": loss(strategy.bayes_risk),
                "Method": method_text(strategy),
                "Worst when": result.worst_text(worst) + " (edge)" * worst.at_limit if worst else "",
            }
        )
    return TextTable.of(rows, "Strategy", "Method", "Worst when")


def outlooks(result: Result, display: Display, found: Sequence[tuple[str, Outlook]] | None = None) -> TextTable:
    """By default each strategy's, at its own worst case."""
    if found is None:
        found = [(each.name, each.outlook) for each in with_alternatives(result) if each.outlook]

    def measured(value: Measured | None, unit: float) -> str:
        if value is None:
            return ""
        digits = (
            min(max(math.ceil(math.log10(abs(value.value) / value.error)), 1), 3) if value.value and value.error else 3
        )
        return figure(value.value / unit, digits) + (
            f" ± {figure(value.error / unit, 1)}" if value.error > 1e-6 * abs(value.value) else ""
        )

    rows = [
        {
            "Strategy": name,
            "True difference": figure(outlook.difference / display.difference),
            **{
                f"Loss, {level}th pct": measured(loss, display.loss) for level, loss in outlook.loss_percentiles.items()
            },
            "Ends on a worse arm, %": measured(outlook.wrong_winner, 0.01),
            "Bias of observed lift": measured(outlook.lift_bias, display.difference),
            **{
                f"Items on “{arm.name}”": measured(items, 1)
                for arm, items in zip(result.study.arms, outlook.items, strict=True)
            },
        }
        for name, outlook in found
    ]
    return TextTable.of(rows, "Strategy")


def variance_uses(result: Result, display: Display) -> TextTable:
    rows = [
        {
            "Strategy": strategy.name,
            "How the variance is handled": use.approach,
            "Worst loss": figure(use.worst / display.loss, 4),
            "Worst loss, scaled to the largest variance": figure(use.worst_relative / display.loss, 4),
        }
        for strategy in result.strategies
        for use in strategy.variance_uses or ()
    ]
    return TextTable.of(rows, "Strategy", "How the variance is handled")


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


def allocation(items: dict[str, int], probabilities: dict[str, float]) -> TextTable:
    rows = tuple((name, f"{count:,}", percent(round(probabilities[name], 4))) for name, count in items.items())
    return TextTable(("Arm", "Items", "Expected share"), rows, (0,))


def next_batch_text(batch: int, items: dict[str, int]) -> str:
    parts = [f"{count:,} to “{name}”" for name, count in items.items() if count]
    return f"Batch {batch}: give {listed(parts)}." if parts else "The experiment is finished."


def chances_text(items: dict[str, int], probabilities: dict[str, float]) -> str:
    """Empty unless the batch went whole to an arm that was drawn by lot."""
    if sum(map(bool, items.values())) != 1 or max(probabilities.values()) > 0.9995:
        return ""
    chances = [f"{percent(round(chance, 3))} for “{name}”" for name, chance in probabilities.items()]
    return f"The chances were {listed(chances)}."


def log(entries: Sequence[LogEntry]) -> TextTable:
    rows = tuple(
        tuple("" if value is None else value if isinstance(value, str) else f"{value:.15g}" for _, value in entry)
        for entry in entries
    )
    return TextTable(tuple(LogEntry.model_fields), rows, (1,))
