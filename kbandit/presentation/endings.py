"""How a plan ends, against the true difference: which arm is rolled out, and when that is decided."""

import numpy as np

from ..analysis.result import Result
from ..analysis.strategy_result import StrategyResult
from ..arrays import Floats
from ..evaluation.figures import OperatingCharacteristics
from ..study.units import Units
from ..words import figure, percent, rounded
from .charts.chart import INK, Chart, Line, Mark
from .charts.compare import lead_label
from .display import Display, chance_text
from .tables.text_table import TextTable

_SETTLED = 0.99  # beyond the differences at which the winner is this sure, nothing more happens
_MOST_ARMS = 6  # of more, the middle ones are alike, and one stands for them
_TABLE_STEPS = (-1, -0.5, -0.2, 0, 0.2, 0.5, 1)


def _arms(units: Units) -> list[int]:
    count = len(units.arms)
    return list(range(count)) if count <= _MOST_ARMS else [0, 1, count - 1]


def _times(found: OperatingCharacteristics, units: Units) -> tuple[Floats, str]:
    """The expected time to a decision, and its unit. Days are those of average traffic."""
    if units.timetable:
        return found.items * units.timetable.calendar.days / units.items, "days"
    return found.items, units.item.many


def _at(found: OperatingCharacteristics, values: Floats, difference: float) -> float:
    order = np.argsort(found.difference)
    return float(np.interp(difference, found.difference[order], values[order]))


def _span(found: OperatingCharacteristics) -> tuple[float, float]:
    """The differences worth showing."""
    unsure = np.abs(found.difference[found.winning[:, -1].clip(1 - _SETTLED, _SETTLED) == found.winning[:, -1]])
    reach = 1.5 * unsure.max() if unsure.any() else np.inf
    return max(found.difference.min(), -reach), min(found.difference.max(), reach)


def ending_charts(
    result: Result, display: Display, strategy: StrategyResult, found: OperatingCharacteristics
) -> tuple[Chart, Chart]:
    """The chance that each arm is rolled out, with any cap on harm, and the expected time to a decision."""
    units, rails, order = result.units, result.study.guardrails, np.argsort(found.difference)
    x, (low, high), (times, _) = found.difference[order] / display.difference, _span(found), _times(found, units)
    lines = tuple(Line(x, 100 * found.winning[order, arm], result.study.arms[arm].name, arm) for arm in _arms(units))
    marks: tuple[Mark, ...] = ()
    if rails.harm is not None and len(units.arms) == 2:
        marks = (Mark(-rails.harm / display.difference, 100 * rails.harm_chance, "your cap", INK, 9),)
        low = min(low, -1.2 * rails.harm)
    x_label, x_range = lead_label(result, display), (low / display.difference, high / display.difference)
    shown_range = x_range if low < high else None
    return (
        Chart("Which arm is rolled out", x_label, "Chance (%)", lines, marks, x_range=shown_range, y_range=(-3, 103)),
        Chart(
            "Expected time to a decision",
            x_label,
            "Days of average traffic" if units.timetable else units.item.title,
            (Line(x, times[order], strategy.name, strategy.colour),),
            x_range=shown_range,
            y_range=(0, 1.08 * times.max() or 1),
        ),
    )


def ending_text(result: Result, found: OperatingCharacteristics, difference: float) -> str:
    """What the `ending_charts` show at one difference, to end a sentence that names it."""
    units, (times, unit) = result.units, _times(found, result.units)
    if not found.difference.min() * (1 + 1e-9) <= difference <= found.difference.max() * (1 + 1e-9):
        return "That is beyond the study's largest difference."
    first, last = (chance_text(_at(found, found.winning[:, arm], difference)) for arm in (0, -1))
    return (
        f"then {units.arms[-1]} is rolled out {last} of the time and {units.arms[0]} {first}. A decision takes "
        f"{figure(rounded(_at(found, times, difference), 2))} {unit} on average."
    )


def ending_table(result: Result, display: Display, found: OperatingCharacteristics) -> TextTable:
    """Which arm wins, and when, at a few of the differences."""
    (low, high), (times, unit) = _span(found), _times(found, result.units)
    wanted = [abs(step) * (low if step < 0 else high) for step in _TABLE_STEPS]
    rows = [
        {lead_label(result, display): figure(found.difference[point] / display.difference)}
        | {f"{result.units.arms[arm]} wins": chance_text(found.winning[point, arm]) for arm in _arms(result.units)}
        | {f"Expected {unit} to decide": figure(rounded(times[point], 2))}
        for point in dict.fromkeys(int(np.abs(found.difference - each).argmin()) for each in wanted)
    ]
    return TextTable.of(rows)


def harm_text(result: Result, display: Display, strategy: StrategyResult) -> str:
    """The plan's chance of harm beside the cap. Empty unless the study caps the chance of harm."""
    rails, harm = result.study.guardrails, strategy.harm_chance
    if rails.harm is None or harm is None:
        return ""
    worse = f"{display.difference_text(rails.harm)} or more worse" if rails.harm else "no better"
    return (
        f"Under this plan an arm that is {worse} than {result.units.arms[0]} is rolled out with a chance of at most "
        f"{percent(harm, 2)}; you allow {percent(rails.harm_chance)}."
    )
