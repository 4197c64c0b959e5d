"""A result's figures as tables."""

import math
from collections.abc import Sequence

from ..analysis.answer import worst_text
from ..analysis.result import Result
from ..evaluation.figures import Distribution, Measured
from ..study.units import Units
from ..whatif.replay import Replayed
from ..words import figure
from .display import Display
from .text_table import TextTable


def worst_cases(result: Result, display: Display) -> TextTable:
    """Columns that no strategy fills are left out."""

    def loss(value: float | None, digits: int = 4) -> str:
        return "" if value is None else figure(value / display.loss, digits)

    rows = []
    for strategy in result.with_alternatives:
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
                "Method": f"{strategy.runs:,} runs" if strategy.runs else strategy.method,
                "Worst when": worst_text(result.study, worst) + (" (edge)" if worst.at_limit else "") if worst else "",
            }
        )
    return TextTable.of(rows, "Strategy", "Method", "Worst when")


def distributions(
    result: Result, display: Display, found: Sequence[tuple[str, Distribution]] | None = None
) -> TextTable:
    """By default each strategy's, at its own worst case."""
    if found is None:
        found = [(each.name, own) for each in result.with_alternatives if (own := each.figures.distribution)]

    rows = [
        {
            "Strategy": name,
            "True difference": figure(played.difference / display.difference),
            "Wrong winner, %": _measured(played.wrong_winner, 0.01),
            **{f"{level}th pct loss": _measured(loss, display.loss) for level, loss in played.loss_percentiles.items()},
            "Lift bias": _measured(played.lift_bias, display.difference),
            **{
                f"Items on “{arm.name}”": _measured(items, 1)
                for arm, items in zip(result.study.arms, played.items, strict=True)
            },
        }
        for name, played in found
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


def replay_table(found: tuple[Replayed, ...], units: Units) -> TextTable:
    def cells(loss: Measured) -> tuple[str, str]:
        return figure(loss.value, 4), figure(loss.error if loss.error > 1e-7 * loss.value else 0, 2)

    rows = tuple((each.name, *cells(each.replayed), *cells(each.predicted), f"{each.runs:,}") for each in found)
    header = ("Strategy", f"Replayed loss ({units.loss_unit})", "± error", "Predicted loss", "± error", "Replays")
    return TextTable(header, rows, (0,))


def _measured(found: Measured | None, unit: float) -> str:
    """With no more digits than its error allows."""
    if found is None:
        return ""
    value, error = found.value / unit, found.error / unit
    digits = min(max(math.ceil(math.log10(abs(value) / error)), 1), 3) if value and error else 3
    return figure(value, digits) + (f" ± {figure(error, 1)}" if error > 1e-6 * abs(value) else "")
