"""The report on a plan: one page for whoever approves it, and the details for a reviewer."""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.answer import range_text, worst_text
from ..analysis.result import Result
from ..analysis.same_truth import AtTruth
from ..analysis.strategy_result import StrategyResult
from ..evaluation.figures import Distribution
from ..study.units import Units
from ..words import counted, day_text, figure, listed, percent, rounded
from ..workers import Workers
from . import tables
from .chart import Chart
from .compare import curve_line, difference_label, regret_chart
from .decision_map import decision_map
from .display import Display
from .plan_charts import boundary_chart
from .plan_table import plan_table
from .report_parts import KeyFigure, Part, narrowed

_BAD_LUCK = 95  # the percentile that "1 time in 20" stands for
_SUMMARY_ROWS = 10


def plan_summary(result: Result, plan: StrategyResult, compared: Sequence[AtTruth]) -> tuple[Part, ...]:
    """The decision asked for, what it may cost, and what will be done when."""
    table = plan_table(plan.policy, result.units)
    is_shown = len(table.rows) <= _SUMMARY_ROWS and bool(result.units.timetable or plan.policy.boundary(result.units))
    where = "" if len(table.rows) <= _SUMMARY_ROWS else " The plan's table is in the full report."
    notes = tuple(filter(None, [result.study.notes]))
    return (
        Part("The decision asked for", _decision(result, plan), paragraphs=notes),
        replace(_cost(result, plan, compared), charts=(_loss_chart(result, plan),)),
        Part("The plan", paragraphs=(plan.instructions + where,), tables=(table,) * is_shown),
        Part("Guardrails", paragraphs=(_guardrails(result, plan),)),
        Part(cautions=result.warnings),
    )


def plan_details(
    result: Result, plan: StrategyResult, compared: Sequence[AtTruth], workers: Workers, is_past: bool
) -> tuple[Part, ...]:
    """If the plan `is_past`, the summary is about its result, so what it was expected to cost is given here."""
    units, display, policy = result.units, Display.of(result), plan.policy
    mapped = policy.mapped_batches if not policy.boundary(units) or plan.by_variance else range(0)
    maps = (decision_map(policy, display, mapped[len(mapped) // 2]),) if mapped else ()
    whole = Part(
        f"The {'locked ' * plan.locked}plan: {plan.name}",
        paragraphs=(plan.instructions,),
        charts=(boundary_chart(plan, units), *maps),
        tables=narrowed(plan_table(policy, units)),
    )
    cost = replace(_cost(result, plan, compared), heading="What it was expected to cost", cautions=result.warnings)
    about = (
        f"Losses are in {display.loss_unit} over {units.horizon_text}, against always using the best arm. Each "
        "strategy's worst loss is at the true difference that is worst for it. Bands are two errors wide each way."
    )
    ranked = [tables.worst_cases(result, display), tables.variance_uses(result, display)]
    ranked += [] if result.best else [tables.curves(result, display)]
    comparison = Part(
        "The strategies, each at its worst",
        paragraphs=(about,),
        charts=(regret_chart(result, display),),
        tables=narrowed(*ranked),
    )
    return (whole, *(cost,) * is_past, *_side_by_side(result, plan, compared), comparison)


def _decision(result: Result, plan: StrategyResult) -> str:
    units, calendar = result.units, result.study.calendar
    first, *others = units.arms
    arms = f"{listed(others)} against {first}" if len(others) <= 4 else f"{len(others)} arms against {first}"
    span, kept = f"on {units.items:,} items", f"{units.rollout:,} more items"
    if units.timetable and calendar:
        start, end = (day_text(units.timetable.date(day), with_year=True) for day in (0, calendar.days - 1))
        span = f"from {start} to {end} at the latest, on about {units.items:,} items"
        if calendar.rollout_days and not result.study.experiment.rollout_items:
            kept = counted(calendar.rollout_days, "more day")
    return (
        f"Approve a test of {arms} {span}{f', and keeping its winner for {kept}' * bool(units.rollout)}. "
        f"It follows {plan.headline}{', which is locked' * plan.locked}."
    )


def _cost(result: Result, plan: StrategyResult, compared: Sequence[AtTruth]) -> Part:
    units, worst, runs = result.units, plan.worst, plan.outlook
    if worst is None or runs is None:
        return Part("What it can cost", paragraphs=(result.answer,))
    figures = [
        _loss_figure(units, "Expected loss, at its worst", worst.regret),
        _loss_figure(units, "With bad luck, 1 time in 20, at least", runs.loss_percentiles[_BAD_LUCK].value),
        KeyFigure("Chance of shipping a worse arm", _chance(runs), "at a difference that is hard to detect"),
    ]
    truth = f"with {worst_text(result.study, worst)}"
    risks = f"are for {_truth(result, plan)}" if worst.at_limit else "are for that same difference"
    meaning = (
        f"A loss is what you forgo over {units.horizon_text}, against using the best arm from the start. The expected "
        f"loss is an average over luck, and not a cap. It is no higher than shown {range_text(result.study)}, and is "
        f"highest {truth}. The bad luck and the chance {risks}."
    )
    return Part("What it can cost", figures=tuple(figures), paragraphs=(meaning,))


def _guardrails(result: Result, plan: StrategyResult) -> str:
    rails, units, said = result.study.guardrails, result.units, []
    if rails.least_days:
        said.append(f"The first split stays for at least {counted(rails.least_days, 'day')}.")
    if rails.control_share:
        said.append(f"{units.arms[0]} keeps at least {percent(rails.control_share)} until the test ends.")
    if rails.harm is not None:
        worse = f"{units.difference_text(rails.harm)} or more worse" if rails.harm else "no better"
        said.append(
            f"An arm that is {worse} than {units.arms[0]} is shipped with a chance of at most "
            f"{percent(rails.harm_chance)}."
        )
    return " ".join(said) or "None are set."


def _truth(result: Result, plan: StrategyResult) -> str:
    """That of the plan's single runs."""
    assert plan.worst
    assert plan.outlook
    if not plan.worst.at_limit:
        return worst_text(result.study, plan.worst)
    difference = plan.outlook.difference
    side = "better" if difference > 0 else "worse"
    return f"{result.units.arms[-1]} {side} by {result.units.difference_text(abs(difference))}"


def _loss_figure(units: Units, title: str, loss: float) -> KeyFigure:
    """In money where a value is set."""
    own = f"{figure(rounded(loss, 3))} {units.loss_unit}"
    if not units.value_per_unit:
        return KeyFigure(title, own)
    return KeyFigure(title, f"{figure(rounded(loss * units.value_per_unit, 3))} {units.currency}".strip(), own)


def _chance(runs: Distribution) -> str:
    return percent(rounded(runs.wrong_winner.value, 2)) if runs.wrong_winner.value else f"under 1 in {runs.runs // 3:,}"


def _loss_chart(result: Result, plan: StrategyResult) -> Chart:
    display, units = Display.of(result), result.units
    if units.value_per_unit:
        display = replace(display, loss=1 / units.value_per_unit, loss_unit=units.currency or "money")
    lines = (curve_line(plan.curve, display, "This plan", plan.colour),)
    top = 1.12 * max(float(line.y.max()) for line in lines)
    title = f"Expected loss over {units.horizon_text}"
    return Chart(title, difference_label(result, display), f"Loss ({display.loss_unit})", lines, y_range=(0, top or 1))


def _side_by_side(result: Result, plan: StrategyResult, compared: Sequence[AtTruth]) -> tuple[Part, ...]:
    if not compared:
        return ()
    display = Display.of(result)
    about = (
        f"All at one truth: {_truth(result, plan)}. Losses are in {display.loss_unit} over "
        f"{result.units.horizon_text}. The lift's bias is how far the last arm's pooled mean less the first's lies "
        f"above the true difference, in {display.difference_unit}; a verdict allows for it."
    )
    table = tables.at_one_truth(result, display, compared)
    return (Part("The strategies at the same true difference", paragraphs=(about,), tables=narrowed(table)),)
