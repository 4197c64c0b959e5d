"""The report on a plan: one page for whoever approves it, and the details for a reviewer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...analysis.at_truth import operating_characteristics
from ...analysis.result import Result
from ...analysis.same_truth import AtTruth
from ...analysis.strategy_result import StrategyResult
from ...study.model import Study
from ...study.units import Units
from ...words import counted, day_text, listed
from ...workers import Workers
from ..charts.boundary import boundary_chart, decision_map
from ..charts.compare import regret_chart
from ..display import Display
from ..endings import ending_charts, ending_table
from ..tables import comparison as tables
from ..tables.metrics import planned_metrics_table
from ..tables.plan import plan_table
from ..text.headlines import opening_text
from .parts import Part, narrowed
from .risks import cost_part, cost_summary, truth_of

_SUMMARY_ROWS = 12


def plan_summary(result: Result, plan: StrategyResult, guardrails: Part) -> tuple[Part, ...]:
    """The decision asked for, what is measured, what it may cost, and what will be done when."""
    table, study = plan_table(plan.policy, result.units), result.study
    is_shown = len(table.rows) <= _SUMMARY_ROWS and bool(result.units.timetable or plan.policy.boundary(result.units))
    steps = plan.instructions + " The plan's table is in the full report." * (len(table.rows) > _SUMMARY_ROWS)
    if is_shown and plan.policy.boundary(result.units):
        opening = "" if plan.policy.traits.one_armed else opening_text(plan, result.units)  # that rule says its own
        steps = f"{opening} {plan.brief_instructions}".strip()
    about_plan = tuple(each for each in result.warnings if each not in result.notes)
    return (
        Part(
            "The decision asked for",
            _decision(result, plan),
            paragraphs=tuple(filter(None, [hypothesis_text(study), study.notes])),
            tables=(planned_metrics_table(study),),
        ),
        cost_summary(result, plan),
        Part("The plan", paragraphs=(steps,), tables=(table,) * is_shown),
        guardrails,
        Part("Take note" * bool(about_plan), cautions=about_plan),
    )


def hypothesis_text(study: Study) -> str:
    """The study's own words or, without any, what the test is set up to find."""
    if study.hypothesis:
        return f"Hypothesis: {study.hypothesis}"
    units = Units.of(study)
    challenger = units.arms[1] if len(units.arms) == 2 else "a challenger"
    today = f", about {units.level_text(units.baseline)} today" * bool(units.baseline)
    margin = f", by more than {units.worthwhile_text}" * bool(units.worthwhile)
    return f"Hypothesis: {challenger} {'raises' if units.sign > 0 else 'lowers'} the {units.level_name}{today}{margin}."


def plan_details(
    result: Result, plan: StrategyResult, compared: Sequence[AtTruth], guardrails: Part, workers: Workers, is_past: bool
) -> tuple[Part, ...]:
    """If the plan `is_past`, the summary is about its result, so the plan's own warnings are given here."""
    units, display, policy = result.units, Display.of(result), plan.policy
    mapped = policy.traits.mapped_batches if not policy.boundary(units) or plan.by_variance else range(0)
    maps = [decision_map(policy, display, mapped[len(mapped) // 2])] if mapped else []
    maps = [each for each in maps if each.heat and np.ptp(each.heat.values) != 0]  # one colour says nothing
    whole = Part(
        f"The {'locked ' * plan.locked}plan: {plan.name}",
        paragraphs=(plan.brief_instructions,),
        charts=(boundary_chart(plan, units), *maps),
        tables=narrowed(plan_table(policy, units)),
    )
    found = operating_characteristics(result, policy, workers)
    ending = Part(
        "How it ends, by the true difference",
        charts=ending_charts(result, display, plan, found)[:1],
        tables=narrowed(ending_table(result, display, found)),
    )
    cost = cost_part(result, plan, compared, workers, found)
    cost = replace(cost, cautions=result.warnings if is_past else result.notes)
    cost = replace(cost, heading="What it was expected to cost" if is_past else "What it can cost, in full")
    about = (
        f"Losses ({display.loss_unit}) are over {units.horizon_text}, against always using the best arm. Each "
        "strategy's worst loss is at the true difference that is worst for it. Bands are two errors wide each way."
    )
    ranked = [tables.worst_cases(result, display), tables.variance_uses(result, display)]
    ranked += [] if result.ranking else [tables.curves(result, display)]
    comparison = Part(
        "The strategies, each at its worst",
        paragraphs=(about,),
        charts=(regret_chart(result, display),),
        tables=narrowed(*ranked),
    )
    return (
        whole,
        cost,
        *[guardrails] * bool(result.study.guardrails.given),
        ending,
        *_side_by_side(result, plan, compared),
        comparison,
    )


def _decision(result: Result, plan: StrategyResult) -> str:
    if result.ranking and not result.best:  # none keeps the guardrails
        return f"There is no plan to approve yet. {result.answer}"
    units, calendar = result.units, result.study.calendar
    first, *others = units.arms
    arms = f"{listed(others)} against {first}" if len(others) <= 4 else f"{len(others)} arms against {first}"
    span, kept = f"on {units.item.counted(units.items)}", f"{units.rollout:,} more {units.item.many}"
    if units.timetable and calendar:
        start, end = (day_text(units.timetable.date(day), with_year=True) for day in (0, calendar.days - 1))
        span = f"from {start} to {end} at the latest, on about {units.item.counted(units.items)}"
        if calendar.rollout_days and not result.study.experiment.rollout_items:
            kept = counted(calendar.rollout_days, "more day")
    return (
        f"Approve a test of {arms} {span}{f', and keeping its winner for {kept}' * bool(units.rollout)}. "
        f"The {'locked ' * plan.locked}plan is {plan.headline}."
    )


def _side_by_side(result: Result, plan: StrategyResult, compared: Sequence[AtTruth]) -> tuple[Part, ...]:
    if not compared:
        return ()
    display = Display.of(result)
    about = (
        f"All at one truth: {truth_of(result, plan)}. Losses ({display.loss_unit}) are over "
        f"{result.units.horizon_text}. The lift's bias is how far the last arm's pooled mean less the first's lies "
        f"above the true difference, in {display.difference_unit}; a verdict allows for it."
    )
    table = tables.at_one_truth(result, display, compared)
    return (Part("The strategies at the same true difference", paragraphs=(about,), tables=narrowed(table)),)
