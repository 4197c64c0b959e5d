"""What a report says that a plan can cost, and what its guardrails promise."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ...analysis.answer import range_text, worst_text
from ...analysis.beside_practice import false_wins_text, protected_text
from ...analysis.result import Result
from ...analysis.same_truth import AtTruth, in_a_close_race
from ...analysis.strategy_result import StrategyResult
from ...evaluation.distribution import is_all_at_edge
from ...evaluation.figures import OperatingCharacteristics
from ...whatif.guardrail_costs import guardrail_costs
from ...workers import Workers
from ..charts.compare import regret_chart
from ..display import Display, chance_text
from ..endings import harm_text
from ..tables.guardrails import costs_table, costs_text
from ..tables.text_table import Headline
from ..text.headlines import headlines, loss_meaning
from .parts import Part

_NOTABLE_CHANCE = 0.02


def cost_summary(result: Result, plan: StrategyResult) -> Part:
    """The few figures that whoever approves the plan must weigh."""
    display = Display.of(result)
    if not (plan.worst and plan.outlook):
        return Part("What it can cost", paragraphs=(result.answer,))
    figures = _figures(result, display, plan, with_floor=False)
    said = filter(None, [loss_meaning(result, display), _protected(result, display, plan)])
    return Part("What it can cost", figures=figures, paragraphs=(" ".join(said),))


def _figures(result: Result, display: Display, plan: StrategyResult, with_floor: bool) -> tuple[Headline, ...]:
    assert plan.outlook
    title, chance = f"Chance of {_mistake(result, plan.outlook.difference)}", plan.outlook.wrong_winner.value
    figures = headlines(result if with_floor else replace(result, least_possible=None), display, plan)
    figures.insert(2, Headline(title, chance_text(chance), f"If {truth_of(result, plan)}.", ""))
    return tuple(figures)


def _protected(result: Result, display: Display, plan: StrategyResult) -> str:
    if not (result.protected and result.practice and plan is result.best):
        return ""
    goal, practice = result.study.experiment.goal, result.practice.followable
    return protected_text(goal, practice, result.protected, display.loss_text)


def cost_part(
    result: Result,
    plan: StrategyResult,
    compared: Sequence[AtTruth],
    workers: Workers,
    endings: OperatingCharacteristics | None = None,
) -> Part:
    """What the plan can cost, in full; in money, where the study sets a value. `endings` are the plan's."""
    display, practice = Display.of(result), result.practice
    shown = [plan, practice.followable] if practice and practice.followable.design is not plan.design else [plan]
    chart = regret_chart(result, display, shown=shown)
    if chart.y_range:  # a page's chart is low, and the highest mark has a label above it
        chart = replace(chart, y_range=(0, 1.15 * chart.y_range[1]))
    if not (plan.worst and plan.outlook):
        return Part("What it can cost", paragraphs=(result.answer,), charts=(chart,))
    truth = truth_of(result, plan)
    said = [
        f"A loss is what you give up over {result.units.horizon_text}, against using the best arm from the start.",
        f"A change counts as a cost of {result.units.worthwhile_text} on each {result.units.item.one}."
        * bool(result.units.worthwhile),
        f"The expected loss is an average over luck, and not a cap. It is at most "
        f"{display.loss_text(plan.worst.regret, plan.worst.error)} "
        f"{range_text(result.study)}, and is highest with {worst_text(result.study, plan.worst)}.",
    ]
    if len(shown) > 1:
        ours, theirs = (next(each for each in compared if each.strategy.design is one.design) for one in shown)
        is_at_worst = not is_all_at_edge(result.units, plan.worst) and math.isclose(
            plan.outlook.difference, plan.worst.difference, rel_tol=0.01
        )
        said.append(
            f"{'There' if is_at_worst else f'If {truth}'}, “{shown[1].name}” would lose "
            f"{display.loss_text(theirs.loss.value, theirs.loss.error)} against this plan's "
            f"{display.loss_text(ours.loss.value, ours.loss.error)}."
        )
        said += [false_wins_text(plan, shown[1]), _protected(result, display, plan)]
    notable = max(2 * plan.outlook.wrong_winner.value, _NOTABLE_CHANCE)
    if notable < 1 and (close := in_a_close_race(result, plan, workers, endings)).wrong_winner.value > notable:
        unlucky = close.loss_percentiles[95]
        said.append(
            f"A closer race goes wrong more often: if {display.truth_text(close.difference)}, the chance of "
            f"{_mistake(result, close.difference)} is {chance_text(close.wrong_winner.value)}, and 1 time in 20 the "
            f"loss reaches {display.loss_text(unlucky.value, unlucky.error)}."
        )
    return Part(
        "What it can cost",
        figures=_figures(result, display, plan, with_floor=True),
        paragraphs=(" ".join(filter(None, said)),),
        charts=(chart,),
    )


def _mistake(result: Result, difference: float) -> str:
    """What a wrong winner amounts to at this true difference."""
    if len(result.study.arms) > 2:
        return "missing the best arm"
    if result.units.standard_lead(difference) > 0:
        return "missing a better arm"
    return "shipping a worse arm" if difference < 0 else "shipping an arm that does not pay"


def truth_of(result: Result, plan: StrategyResult) -> str:
    """The truth behind the plan's single runs, such as "“new” is 0.2 points better"."""
    assert plan.worst
    assert plan.outlook
    if is_all_at_edge(result.units, plan.worst) or (len(result.study.arms) == 2 and not plan.worst.variance):
        return Display.of(result).truth_text(plan.outlook.difference)
    return worst_text(result.study, plan.worst, " is")


def guardrails_parts(result: Result, plan: StrategyResult, workers: Workers) -> tuple[Part, Part]:
    """Each guardrail with its price, and any that the plan does not keep: in brief, and in full."""
    display, costs = Display.of(result), guardrail_costs(result.study, workers, result)
    if not (costs or plan.breaks or plan.harm_chance):
        return (Part("Guardrails", paragraphs=("None are set.",)),) * 2
    harm, table = harm_text(result, display, plan), costs_table(result, display, costs)
    said = " ".join(filter(None, [harm, costs_text(result) * bool(costs)]))
    whole = Part("Guardrails", paragraphs=(said,), cautions=plan.breaks, tables=(table,) * bool(costs))
    return replace(whole, paragraphs=(), tables=(table.with_columns([0, 1]),)) if costs else whole, whole
