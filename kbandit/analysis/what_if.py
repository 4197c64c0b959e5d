"""Charts and tables of sweeps and scenarios."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..study.file import to_document
from ..study.model import BOOKKEEPING
from ..study.units import Units
from ..words import figure, percent
from .chart import INK, Chart, Heat, Line, Mark
from .compare import curve_line, difference_label, loss_label
from .result import Result
from .settings import SETTINGS
from .sweep import Found, least_loss
from .tables import Display
from .text_table import TextTable


def shown_value(name: str, value: float, units: Units) -> float:
    return value * (100 if units.is_binary and SETTINGS[name].is_level else 1)


def setting_label(name: str, units: Units) -> str:
    return SETTINGS[name].label + " (%)" * (units.is_binary and SETTINGS[name].is_level)


def sweep_chart(
    axes: Mapping[str, Sequence[float]],
    found: Sequence[Found],
    units: Units,
    colours: Sequence[int],
    limit: float | None = None,
) -> Chart:
    """Values are drawn one step apart, whatever their spacing, so a place on an axis is an index into its values."""
    names, label = list(axes), f"Worst expected loss ({units.loss_unit})"
    ticks = [
        tuple((float(place), figure(shown_value(name, value, units))) for place, value in enumerate(axes[name]))
        for name in names
    ]
    places = [np.arange(float(len(axes[name]))) for name in names]
    losses = np.full((*map(len, places), len(colours), 2), np.nan)
    for point, findings in found:
        cell = tuple(list(axes[name]).index(point[name]) for name in names)
        losses[cell][: len(findings)] = np.array([(each.worst_regret, each.error) for each in findings], float)
    title, x_label = "The worst case; click a point to load it", setting_label(names[0], units)
    if len(names) == 2:
        heat = Heat(places[0], places[1], np.fmin.reduce(losses[..., 0], axis=-1), label)
        return Chart(title, x_label, setting_label(names[1], units), heat=heat, x_ticks=ticks[0], y_ticks=ticks[1])
    titles = [each.strategy for each in found[0][1]] if found else []
    lines = [
        Line(places[0], losses[:, index, 0], name, colours[index], "linked", 2 * losses[:, index, 1])
        for index, name in enumerate(titles)
    ]
    x_range = (-0.3, len(places[0]) - 0.7)
    if limit:
        lines.append(Line(np.array(x_range), np.full(2, limit), "Your limit", INK, "dashed"))
    best = np.nan_to_num(np.fmin.reduce(losses[..., 0], axis=-1))
    top = 1.12 * max(min(np.nan_to_num(losses[..., 0]).max(), 4 * best.max()), limit or 0) or 1
    marks = tuple(Mark(x, y, figure(y), size=0) for x, y in zip(places[0], best, strict=True) if y and len(titles) == 1)
    return Chart(title, x_label, label, tuple(lines), marks, x_range=x_range, y_range=(0, top), x_ticks=ticks[0])


def sweep_table(found: Sequence[Found], units: Units) -> TextTable:
    rows = [
        {setting_label(name, units): figure(shown_value(name, value, units), 6) for name, value in point.items()}
        | {
            "Strategy": each.strategy,
            "Worst loss": "" if each.worst_regret is None else figure(each.worst_regret, 4),
            "± error": "" if each.error is None else figure(each.error, 2),
            "Failed because": each.failure or "",
        }
        for point, findings in found
        for each in findings
    ]
    return TextTable.of(rows, "Strategy", "Failed because")


def fewest_text(batches: int | None, found: Sequence[Found], limit: float, units: Units) -> str:
    if batches:
        return f"The fewest batches that keep the worst expected loss within {units.loss_text(limit)}: {batches}."
    least = min(least_loss(findings) for _, findings in found)
    tail = f"; the least found is {figure(least)}" if np.isfinite(least) else ""
    return f"No number of batches up to 200 keeps the worst expected loss within {units.loss_text(limit)}{tail}."


def scenario_chart(results: Sequence[tuple[str, Result]], display: Display) -> Chart:
    """Each result's recommended strategy. The first is the present one."""
    lines, marks = [], []
    for place, (name, result) in enumerate(results):
        strategy, colour = result.best or result.strategies[0], place - 1 if place else INK
        lines.append(curve_line(strategy.curve, display, f"{name}: {strategy.name}", colour))
        if (worst := strategy.worst) and worst.on_curve:
            height = worst.regret / display.loss
            marks.append(Mark(worst.difference / display.difference, height, figure(height), colour))
    top = 1.15 * max(float(line.y.max()) for line in lines) or 1
    x_label = difference_label(results[0][1], display)
    return Chart(
        "The best strategy of each scenario", x_label, loss_label(display), tuple(lines), tuple(marks), y_range=(0, top)
    )


def scenario_table(results: Sequence[tuple[str, Result]]) -> TextTable:
    """The outcomes, then every input that differs."""
    columns = [_outcomes(result) for _, result in results]
    inputs = [_stated_inputs(result) for _, result in results]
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
    worst, drifted, outlook = (best.worst, best.worst_with_drift, best.outlook) if best else (None, None, None)
    return {
        "Best strategy": best.name if best else "…",
        "Worst expected loss": figure(worst.regret, 4) if worst else "…",
        "Worst with drift": figure(drifted.regret, 4) if drifted else "",
        "Bad luck (95th percentile)": figure(outlook.loss_percentiles[95].value) if outlook else "",
    }


def input_table(result: Result) -> TextTable:
    return TextTable(("Input", "Value"), tuple(_stated_inputs(result).items()), (0, 1))


def _stated_inputs(result: Result) -> dict[str, str]:
    """Rates in percent, as they are typed."""
    document = to_document(result.study)
    for key in ("baseline", "largest_difference", "trend", "cycle") if result.units.is_binary else ():
        if key in document["experiment"]:
            document["experiment"][key] = percent(document["experiment"][key], 6)
    return dict(_inputs(document))


def _inputs(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, part in value.items():
            if name or key not in ("format", *BOOKKEEPING):
                prefix = "" if name in ("experiment", "analysis") else name
                yield from _inputs(part, f"{prefix} {key.replace('_', ' ')}".strip())
    elif isinstance(value, list) and any(isinstance(part, dict) for part in value):
        for place, part in enumerate(value, 1):
            yield from _inputs(part, f"{ {'arms': 'arm', 'strategies': 'strategy'}.get(name, name) } {place}")
    else:
        parts = value if isinstance(value, list) else [value]
        shown = [
            ("yes" if x else "no")
            if isinstance(x, bool)
            else figure(x, 9)
            if isinstance(x, int | float) and name != "seed"
            else str(x)
            for x in parts
        ]
        yield name.capitalize(), "; ".join(shown)
