"""Several results side by side."""

from collections.abc import Sequence
from dataclasses import astuple

from ..analysis.result import Result
from .charts.chart import INK, Chart, Mark
from .charts.compare import curve_line, difference_label
from .display import Display
from .tables.comparison import drift_cell
from .tables.text_table import TextTable
from .text.inputs import stated_inputs


def scenario_chart(results: Sequence[tuple[str, Result]], display: Display) -> Chart:
    """Each result's recommended strategy. The first is the present one."""
    lines, marks = [], []
    for place, (name, result) in enumerate(results):
        strategy, colour = result.lead, place - 1 if place else INK
        lines.append(curve_line(strategy.curve, display, f"{name}: {strategy.name}", colour))
        if (worst := strategy.plain_worst) and worst.on_curve:
            text = display.loss_figure(worst.regret, worst.error)
            marks.append(Mark(worst.difference / display.difference, worst.regret / display.loss, text, colour))
    top = 1.15 * max(float(line.y.max()) for line in lines) or 1
    x_label = difference_label(results[0][1], display)
    return Chart(
        "The best strategy of each scenario", x_label, display.loss_label, tuple(lines), tuple(marks), y_range=(0, top)
    )


def scenario_table(results: Sequence[tuple[str, Result]]) -> TextTable:
    """The outcomes, then every input that differs."""
    columns = [_outcomes(result) for _, result in results]
    inputs = [stated_inputs(result) for _, result in results]
    differing = [
        key
        for key in dict.fromkeys(key for each in inputs for key in each)
        if len({each.get(key) for each in inputs}) > 1
    ]
    rows = [(key, *(column[key] for column in columns)) for key in columns[0] if any(column[key] for column in columns)]
    rows += [(key, *(each.get(key, "–") for each in inputs)) for key in differing]
    return TextTable(("", *(name for name, _ in results)), tuple(rows), (0,))


def _outcomes(result: Result) -> dict[str, str]:
    best = result.best if result.is_final else None
    worst, played = (best.plain_worst, best.outlook) if best else (None, None)
    return {
        "Best strategy": best.name if best else "…",
        "Losses are over": result.units.horizon_text,
        "Expected loss, at worst": result.units.loss_text(worst.regret, worst.error) if worst else "…",
        "With drift": drift_cell(best, Display.of(result)) if best else "",
        "Bad luck, 1 time in 20": result.units.loss_figure(*astuple(played.loss_percentiles[95])) if played else "",
    }
