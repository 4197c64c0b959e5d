"""What a report says that a plan can cost, and what its guardrails promise."""

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.answer import range_text, worst_text
from ..analysis.result import Result
from ..analysis.same_truth import AtTruth
from ..analysis.strategy_result import StrategyResult
from ..whatif.guardrail_costs import guardrail_costs
from ..words import counted, percent
from ..workers import Workers
from .compare import regret_chart
from .display import Display, chance_text
from .headlines import Headline, headlines, truth_text
from .report_parts import Part

_COST_ERROR = 0.01  # of the loss: a cost is the difference of two, each simulated to about half this


def cost_part(result: Result, plan: StrategyResult, compared: Sequence[AtTruth]) -> Part:
    """In money, where a value is set."""
    display, practice = _in_money(result), result.practice
    shown = [plan, practice.followable] if practice and practice.followable.design is not plan.design else [plan]
    chart = regret_chart(result, display, shown=shown)
    if chart.y_range:  # a page's chart is low, and the highest mark has a label above it
        chart = replace(chart, y_range=(0, 1.15 * chart.y_range[1]))
    if not (plan.worst and plan.outlook):
        return Part("What it can cost", paragraphs=(result.answer,), charts=(chart,))
    truth = truth_text(result, display, plan.outlook.difference)
    chance = Headline(
        "Chance of shipping a worse arm", chance_text(plan.outlook.wrong_winner.value), f"If {truth}.", ""
    )
    figures = headlines(result, display, plan)
    figures.insert(2, chance)
    said = [
        f"A loss is what you give up over {result.units.horizon_text}, against using the best arm from the start.",
        f"The expected loss is an average over luck, and not a cap. It is no higher than shown "
        f"{range_text(result.study)}, and is highest with {worst_text(result.study, plan.worst)}.",
    ]
    if len(shown) > 1:
        ours, theirs = (next(each for each in compared if each.strategy.design is one.design) for one in shown)
        said.append(
            f"{f'If {truth_of(result, plan)}' if plan.worst.at_limit else 'There'}, “{shown[1].name}” would lose "
            f"{_loss(display, theirs.loss.value, theirs.loss.error)} against this plan's "
            f"{_loss(display, ours.loss.value, ours.loss.error)}."
        )
    return Part("What it can cost", figures=tuple(figures), paragraphs=(" ".join(said),), charts=(chart,))


def truth_of(result: Result, plan: StrategyResult) -> str:
    """That of the plan's single runs, such as "“new” is 0.2 points better"."""
    assert plan.worst
    assert plan.outlook
    if plan.worst.at_limit or (len(result.study.arms) == 2 and not plan.worst.variance):
        return truth_text(result, Display.of(result), plan.outlook.difference)
    return worst_text(result.study, plan.worst).replace("” better", "” is better")


def guardrails_part(result: Result, plan: StrategyResult, workers: Workers) -> Part:
    """Each guardrail with its price, and any that the plan does not keep."""
    study, units, display = result.study, result.units, _in_money(result)
    rails, said = study.guardrails, {}
    if rails.least_days:
        said["least_days"] = f"The first split stays for at least {counted(rails.least_days, 'day')}."
    if rails.control_share:
        said["control_share"] = f"{units.arms[0]} keeps at least {percent(rails.control_share)} until the test ends."
    if rails.harm is not None:
        worse = f"{display.difference_text(rails.harm)} or more worse" if rails.harm else "no better"
        found = "" if plan.harm_chance is None else f" This plan's is {percent(round(plan.harm_chance, 3), 2)}."
        said["harm"] = (
            f"An arm that is {worse} than {units.arms[0]} may be shipped with a chance of at most "
            f"{percent(rails.harm_chance)}.{found}"
        )
    when = "on average" if study.experiment.goal == "average" else "at worst"
    payer = "" if plan.kind == "split-then-commit" else "split-then-commit "
    for each in guardrail_costs(study, workers):
        error = _COST_ERROR * each.loss_without
        price = f"about {_loss(display, each.cost, error)} {when}" if each.cost > error else "next to nothing"
        said[each.guardrail] += f" That costs {payer}{price}."
    return Part("Guardrails", paragraphs=tuple(said.values()) or ("None are set.",), cautions=plan.breaks)


def _in_money(result: Result) -> Display:
    display, units = Display.of(result), result.units
    if not units.value_per_unit:
        return display
    plain = replace(units, value_per_unit=None)  # or each figure would be followed by its worth
    return replace(display, units=plain, loss=1 / units.value_per_unit, loss_unit=units.currency or "in money")


def _loss(display: Display, loss: float, error: float) -> str:
    return f"{display.loss_figure(loss, error)} {display.loss_unit}"
