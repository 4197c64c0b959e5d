"""The end of a report: all that a reviewer needs to make its figures again."""

from ...about import version
from ...analysis.answer import range_text
from ...analysis.result import Result
from ...words import figure
from ..tables.text_table import TextTable
from ..text.inputs import stated_inputs
from .parts import Part


def method_parts(result: Result) -> tuple[Part, ...]:
    """The inputs, the assumptions, the method, the seed and the version."""
    units = result.units
    derived = {units.item.title: f"{units.items:,}", f"{units.item.title} in the roll-out": f"{units.rollout:,}"}
    stated = {name: value for name, value in stated_inputs(result).items() if not name.startswith("Item")}
    inputs = TextTable(("Input", "Value"), tuple((derived | stated).items()), (0, 1))
    return (
        Part("Inputs and assumptions", paragraphs=(_assumptions(result),), tables=(inputs,)),
        Part("Method and error", paragraphs=_methods(result)),
    )


def _assumptions(result: Result) -> str:
    units = result.units
    outcomes = " yes/no events" if units.is_binary else ", with Gaussian batch totals and the stated variances"
    world = "Means stay the same throughout, and a batch's outcomes are in before the next is given out."
    if not result.study.is_still:
        world = "Any trend, weekly swing and delay that are listed below are included."
    if result.drift:
        trend = units.difference_text(result.drift)
        world += f" Strategies are also measured under a common trend of {trend}, up or down."
    return (
        f"{units.item.title} are assigned at random, and their outcomes are independent{outcomes}. Losses are over "
        f"{units.horizon_text}. The worst case holds {range_text(result.study)}. {world}"
    )


def _methods(result: Result) -> tuple[str, ...]:
    plan = result.study.plan
    locked = (
        f" The plan was locked by version {plan.version} with seed {plan.seed}, and its checksum is {plan.checksum}."
        if plan
        else ""
    )
    return (
        "For a figure from runs, the error is the standard error of a simulation; a worst case is measured on runs "
        "that its search never saw. For an exact figure, it is the difference between two grids of the recursion. A "
        f"lower bound is the Bayes risk of the worst prior found. Dividing a loss by {figure(result.scale, 6)} gives "
        "the units of the papers.",
        f"The figures were made by {version()} with seed {result.study.analysis.seed}.{locked}",
        "A. V. Kolnogorov, Gaussian one-armed bandit with both unknown parameters, Siberian Electronic Mathematical "
        "Reports 19(2), 2022. S. V. Garbar and A. V. Kolnogorov, Customization of J. Bather UCB strategy for a "
        "Gaussian multi-armed bandit.",
    )
