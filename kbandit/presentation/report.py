"""What a report says, apart from how it looks."""

import math
from dataclasses import dataclass
from datetime import date

from ..about import version
from ..analysis.answer import range_text
from ..analysis.result import Result
from ..words import figure
from . import tables
from .chart import Chart
from .compare import regret_chart
from .decision_map import decision_map
from .display import Display
from .inputs import stated_inputs
from .plan_charts import boundary_chart
from .plan_table import plan_table
from .text_table import TextTable

_WIDEST_TABLE = 7


@dataclass(frozen=True)
class Part:
    heading: str
    paragraphs: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    tables: tuple[TextTable, ...] = ()


@dataclass(frozen=True)
class Report:
    title: str
    stamp: str
    answer: str
    warnings: tuple[str, ...]
    parts: tuple[Part, ...]


def report_of(result: Result) -> Report:
    study, display, lead = result.study, Display.of(result), result.lead
    mapped = lead.policy.mapped_batches if not lead.policy.boundary(result.units) or lead.by_variance else range(0)
    charts = (decision_map(lead.policy, display, mapped[len(mapped) // 2]),) if mapped else ()
    compared = [tables.worst_cases(result, display), tables.variance_uses(result, display)]
    if not result.best:
        compared.append(tables.curves(result, display))
    plan = Part(
        f"The {'locked ' * lead.locked}plan: {lead.name}",
        (lead.instructions,),
        (boundary_chart(lead, result.units), *charts),
        (plan_table(lead.policy, result.units),),
    )
    about = (
        f"Losses are in {display.loss_unit} over {result.units.horizon_text}, against always using the best arm. "
        "Bands are two errors wide each way."
    )
    comparison = Part("The comparison", (about,), (regret_chart(result, display),), _narrow(*compared))
    about = (
        "Single experiments at each strategy's worst case or, where that is the range's edge, at a difference that is "
        "hard to detect. The observed lift is the last arm's mean less the first's; its bias and the true difference "
        f"are in {display.difference_unit}."
    )
    luck = Part("Bad luck, wrong winners and bias", (about,), tables=_narrow(tables.distributions(result, display)))
    inputs = TextTable(("Input", "Value"), tuple(stated_inputs(result).items()), (0, 1))
    parts = (
        plan,
        comparison,
        *([luck] if luck.tables else []),
        Part("Inputs and assumptions", _assumptions(result), tables=(inputs,)),
        Part("Method and error", _methods(result)),
    )
    stamp = f"{date.today().isoformat()} · {version()} · seed {study.analysis.seed}"
    notes = tuple(filter(None, (study.notes, *result.warnings)))
    return Report(study.title or "Experiment plan", stamp, result.answer, notes, parts)


def _narrow(*wide: TextTable) -> tuple[TextTable, ...]:
    """Cut to fit a page, each piece keeping the first column."""
    pieces = []
    for table in wide:
        others = range(1, len(table.header))
        count = math.ceil(len(others) / (_WIDEST_TABLE - 1))
        for piece in range(count):
            own = [index for index in others if (index - 1) * count // len(others) == piece]
            pieces.append(table.with_columns([0, *own]))
    return tuple(pieces)


def _assumptions(result: Result) -> tuple[str, ...]:
    units = result.units
    outcomes = (
        "independent yes/no events"
        if units.is_binary
        else "independent, with Gaussian batch totals and the stated variances"
    )
    world = "Means stay the same throughout, and a batch's outcomes are in before the next is given out."
    if not result.study.is_still:
        world = "The trend, weekly swing and delay below are included."
    if result.drift:
        trend = units.difference_text(result.drift)
        world += f" Strategies are ranked by the worse of that and a common trend of {trend}, up or down."
    return (
        f"Items are assigned at random, and their outcomes are {outcomes}. The worst case holds "
        f"{range_text(result.study)}. {world}",
    )


def _methods(result: Result) -> tuple[str, ...]:
    return (
        "For a figure from runs, the error is the standard error of a simulation; a worst case is measured on runs "
        "that its search never saw. For an exact figure, it is the difference between two grids of the recursion. A "
        f"lower bound is the Bayes risk of the worst prior found. Dividing a loss by {figure(result.scale, 6)} gives "
        "the units of the papers.",
        "A. V. Kolnogorov, Gaussian one-armed bandit with both unknown parameters, Siberian Electronic Mathematical "
        "Reports 19(2), 2022. S. V. Garbar and A. V. Kolnogorov, Customization of J. Bather UCB strategy for a "
        "Gaussian multi-armed bandit.",
    )
