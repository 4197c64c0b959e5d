"""A result's figures as tables."""

import math
from collections.abc import Sequence
from functools import partial

from ...analysis.answer import bound_for, worst_text
from ...analysis.result import Result
from ...analysis.same_truth import AtTruth
from ...analysis.strategy_result import StrategyResult
from ...evaluation.figures import Distribution, Measured, Worst
from ...study.units import Units
from ...whatif.replay import Replayed
from ...words import figure, small_chance, to_its_error
from ..display import Display
from .text_table import TextTable


def worst_cases(result: Result, display: Display, shown: Sequence[StrategyResult] = ()) -> TextTable:
    """A row for each strategy that is `shown`, by default all, at its own worst case. Empty columns are left out."""
    rows, loss = [], partial(_loss_cell, display)
    for strategy in shown or result.with_alternatives:
        worst = strategy.plain_worst
        pending = "…" if result.study.analysis.worst_case else ""
        rows.append(
            {
                "Strategy": strategy.name,
                "Worst loss": loss(worst.regret, worst.error) if worst else pending,
                "± error": _error(worst.error / display.loss, worst.regret / display.loss) if worst else "",
                "Average loss": loss(average.regret, average.error) if (average := strategy.average) else "",
                "Harm wins": _chance_cell(strategy.harm_chance),
                "Useless change": _chance_cell(strategy.false_win_chance),
                "Guardrails": "not kept" * bool(strategy.breaks),
                "Published": loss(strategy.published),
                "With drift": drift_cell(strategy, display),
                "Scaled worst": loss(scaled.regret) if (scaled := strategy.worst) and scaled.unscaled else "",
                "Floor for its kind": loss(strategy.lower_bound),
                "Bayes risk": loss(strategy.bayes_risk),
                "Worst when": _worst_when(result, display, worst) if worst else "",
                "Method": f"{strategy.runs:,} runs" if strategy.runs else strategy.method,
            }
        )
    if least := bound_for(result.study, result.lead, result.least_possible):
        name = "The least possible" + ", ignoring guardrails" * bool(result.study.guardrails.given)
        rows.append(dict.fromkeys(rows[0], "") | {"Strategy": name, "Worst loss": loss(least)})
    return TextTable.of(rows, "Strategy", "Guardrails", "Method", "Worst when")


def _chance_cell(chance: float | None) -> str:
    return "" if chance is None else small_chance(chance)


def drift_cell(strategy: StrategyResult, display: Display) -> str:
    """Even a drift-proof plan can lose a little more, as a rate's variance moves with the rate."""
    still, drifted = strategy.plain_worst, strategy.worst_with_drift
    if not (still and drifted):
        return ""
    before, after = (_loss_cell(display, each.regret, each.error) for each in (still, drifted))
    agree = before == after or abs(drifted.regret - still.regret) <= still.error + drifted.error
    return "the same" if strategy.drift_proof and agree else after


def _loss_cell(display: Display, loss: float | None, error: float = 0.0) -> str:
    """The papers' figures are compared to a digit more than an analyst needs."""
    return "" if loss is None else display.loss_figure(loss, error, 4 if display.scale == "standard" else 3)


def _error(error: float, value: float) -> str:
    """An error that is too small to touch the digits on show is only said to be so."""
    least = 10.0 ** (math.floor(math.log10(value)) - 3) if value > 0 else 0
    return f"< {figure(least)}" if error < least else to_its_error(error, 0, 1)


def _worst_when(result: Result, display: Display, worst: Worst) -> str:
    text = worst_text(result.study, worst)
    if display.is_relative and len(result.study.arms) == 2:
        text = display.truth_text(worst.difference)
    return text + " (the limit)" * worst.at_limit


def _single_runs(result: Result, display: Display, played: Distribution, is_brief: bool = False) -> dict[str, str]:
    items = list(zip(result.study.arms, played.items, strict=True))
    levels = {50: "Median loss", 90: "Bad luck, 1 in 10", 95: "Bad luck, 1 in 20"}
    return {
        **{levels[level]: _measured(loss, display.loss) for level, loss in played.loss_percentiles.items()},
        "Lift bias": _measured(played.lift_bias, display.difference),
        **{f"{result.units.item.title} on “{arm.name}”": _measured(count, 1) for arm, count in items[is_brief:]},
    }


def distributions(result: Result, display: Display) -> TextTable:
    """Single experiments of each strategy, at a difference that is hard for it."""
    rows = [
        {"Strategy": each.name, "True difference": figure(played.difference / display.difference)}
        | _single_runs(result, display, played)
        for each in result.with_alternatives
        if (played := each.outlook)
    ]
    return TextTable.of(rows, "Strategy")


def at_one_truth(result: Result, display: Display, compared: Sequence[AtTruth], is_brief: bool = False) -> TextTable:
    """Every strategy's expected loss and single experiments, at the same true difference.

    A brief table leaves out the first arm's items, which are all the rest.
    """
    rows = [
        {
            "Strategy": each.strategy.name,
            "Expected loss": _measured(each.loss, display.loss),
            "Best arm missed, %": _measured(each.runs.wrong_winner, 0.01),
        }
        | _single_runs(result, display, each.runs, is_brief)
        for each in compared
    ]
    return TextTable.of(rows, "Strategy")


def variance_uses(result: Result, display: Display) -> TextTable:
    rows = [
        {
            "Strategy": strategy.name,
            "How the variance is handled": use.approach,
            "Worst loss": _loss_cell(display, use.worst),
            "Worst loss, scaled to the largest variance": _loss_cell(display, use.worst_relative),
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
        points = list(zip(strategy.curve.regret / display.loss, strategy.curve.error / display.loss, strict=True))
        columns.append([to_its_error(value, error, 4) for value, error in points])
        columns.append([_error(error, value) for value, error in points])
    return TextTable(tuple(header), tuple(zip(*columns, strict=True)))


def replay_table(found: tuple[Replayed, ...], units: Units) -> TextTable:
    def cells(loss: Measured) -> tuple[str, str]:
        error = loss.error if loss.error > 1e-7 * loss.value else 0
        return figure(loss.value * units.worth, 4), figure(error * units.worth, 2)

    rows = tuple((each.name, *cells(each.replayed), *cells(each.predicted), f"{each.runs:,}") for each in found)
    header = ("Strategy", f"Replayed loss ({units.loss_unit})", "± error", "Predicted loss", "± error", "Replays")
    return TextTable(header, rows, (0,))


def _measured(found: Measured | None, unit: float) -> str:
    """A figure and its error, with no more digits than its error allows."""
    if found is None:
        return ""
    value, error = found.value / unit, found.error / unit
    value *= abs(value) >= error / 2
    is_felt = error > 1e-3 * abs(value)
    return to_its_error(value, error) + f" ± {to_its_error(error, 0, 1)}" * is_felt
