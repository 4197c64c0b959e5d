"""What a report says, apart from how it looks."""

from dataclasses import dataclass
from datetime import date

from ..about import version
from ..words import figure
from . import plans, tables, what_if
from .chart import Chart
from .compare import regret_chart
from .result import Result
from .tables import Display, TextTable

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
    study, display, lead = result.study, Display.of(result), result.best or result.strategies[0]
    mapped = plans.mapped_batches(lead) if not plans.can_stop(lead) or lead.by_variance else range(0)
    charts = (plans.decision_map(result, display, lead, mapped[len(mapped) // 2]),) if mapped else ()
    compared = (tables.worst_cases(result, display), tables.variance_uses(result, display))
    parts = (
        Part(
            f"The plan: {lead.name}",
            (lead.instructions,),
            (plans.boundary_chart(result, lead, raw=False), *charts),
            (plans.plan_table(result, lead),),
        ),
        Part(
            "The comparison",
            (
                f"Losses are in {display.loss_unit}, against always using the best arm. Bands "
                "are two errors wide each way.",
            ),
            (regret_chart(result, display),),
            _narrow(*compared, *([] if result.best else [tables.curves(result, display)])),
        ),
        Part(
            "Bad luck, wrong winners and bias",
            (
                "Single experiments at each strategy's worst case or, where that is the range's "
                "edge, at a difference that is "
                "hard to detect. The observed lift is the last arm's mean less the first's; "
                f"its bias and the true difference are in {display.difference_unit}.",
            ),
            tables=_narrow(tables.outlooks(result, display)),
        ),
        Part("Inputs and assumptions", _assumptions(result), tables=(what_if.input_table(result),)),
        Part("Method and error", _methods(result)),
    )
    stamp = f"{date.today().isoformat()} · {version()} · seed {study.analysis.seed}"
    notes = tuple(filter(None, (study.notes, *result.warnings)))
    return Report(
        study.title or "Experiment plan",
        stamp,
        result.answer,
        notes,
        tuple(part for part in parts if part.paragraphs and (part.tables or part.charts or part is parts[-1])),
    )


def _narrow(*wide: TextTable) -> tuple[TextTable, ...]:
    """Cut to fit a page, each piece keeping the first column."""
    pieces = []
    for table in wide:
        count = -(-(len(table.header) - 1) // (_WIDEST_TABLE - 1))
        for piece in range(count):
            kept = [
                0,
                *(
                    index
                    for index in range(1, len(table.header))
                    if (index - 1) * count // (len(table.header) - 1) == piece
                ),
            ]
            header, *rows = (tuple(row[index] for index in kept) for row in (table.header, *table.rows))
            pieces.append(
                TextTable(
                    header, tuple(rows), tuple(place for place, index in enumerate(kept) if index in table.text_columns)
                )
            )
    return tuple(pieces)


def _assumptions(result: Result) -> tuple[str, ...]:
    experiment, units = result.study.experiment, result.units
    outcomes = (
        "independent yes/no events"
        if units.is_binary
        else "independent, with Gaussian batch totals and the stated variances"
    )
    world = "Means stay the same throughout, and a batch's outcomes are in before the next is given out."
    if not experiment.is_still:
        world = "The trend, weekly swing and delay below are included."
    if result.drift:
        trend = units.difference_text(result.drift)
        world += f" Strategies are ranked by the worse of that and a common trend of {trend}, up or down."
    return (
        f"Items are assigned at random, and their outcomes are {outcomes}. The worst case holds "
        f"{result.range_text}. {world}",
    )


def _methods(result: Result) -> tuple[str, ...]:
    return (
        "For a figure from runs, the error is the standard error of a simulation; a worst case "
        "is measured on runs that its "
        "search never saw. For an exact figure, it is the difference between two grids of the "
        "recursion. A lower bound is "
        f"the Bayes risk of the worst prior found. Dividing a loss by {figure(result.scale, 6)} "
        "gives the units of the papers.",
        "A. V. Kolnogorov, Gaussian one-armed bandit with both unknown parameters, Siberian "
        "Electronic Mathematical Reports "
        "19(2), 2022. S. V. Garbar and A. V. Kolnogorov, Customization of J. Bather UCB strategy for "
        "a Gaussian multi-armed bandit.",
    )
