"""A sweep's findings as a chart, a table and a sentence."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Floats
from ..study.file import Document
from ..study.units import Units
from ..whatif.fewest_updates import MOST_UPDATES, least_loss
from ..whatif.settings import LENGTHS, SETTINGS
from ..whatif.sweep import Found, Point
from ..words import figure, to_its_error
from .charts.chart import INK, Chart, Heat, Line, Mark
from .tables.text_table import TextTable

_HORIZON_SETTINGS = {*LENGTHS, "traffic", "rollout-days", "rollout-items"}


def shown_value(name: str, value: float, units: Units) -> float:
    return value * SETTINGS[name].shown_per_unit(units)


def loss_name(document: Document) -> str:
    """What the losses of a sweep over this document are."""
    scaled = [each.get("criterion") == "relative" for each in document["strategies"]]
    return "worst scaled loss" if all(scaled) else "worst loss" + ", scaled for relative rules" * any(scaled)


def _places(axes: Mapping[str, Sequence[float]]) -> list[Floats]:
    """Where each setting's values are drawn: to scale, or in logs, along a line; one cell apart on a map."""
    if len(axes) == 2:
        return [np.arange(float(len(values))) for values in axes.values()]
    ((name, values),) = axes.items()
    return [np.log(values) if SETTINGS[name].geometric and min(values) > 0 else np.array(values, float)]


def point_near(axes: Mapping[str, Sequence[float]], x: float, y: float) -> Point:
    """The point of the sweep that is drawn nearest to a place on its chart."""
    clicks = zip(axes.items(), _places(axes), (x, y), strict=False)
    return {name: values[int(np.abs(places - click).argmin())] for (name, values), places, click in clicks}


def sweep_chart(
    axes: Mapping[str, Sequence[float]],
    found: Sequence[Found],
    units: Units,
    colours: Sequence[int],
    loss: str,
    limit: float | None = None,
) -> Chart:
    names, places, label = list(axes), _places(axes), f"{loss.capitalize()} ({units.loss_unit})"
    ticks = [
        tuple(zip(where.tolist(), (figure(shown_value(name, value, units)) for value in axes[name]), strict=True))
        for name, where in zip(names, places, strict=True)
    ]
    losses = np.full((*map(len, places), len(colours), 2), np.nan)
    for point, findings in found:
        cell = tuple(list(axes[name]).index(point[name]) for name in names)
        losses[cell][: len(findings)] = np.array([(each.worst_regret, each.error) for each in findings], float)
    losses, limit = losses * units.worth, limit and limit * units.worth
    horizon = "each point's own test and roll-out" if _HORIZON_SETTINGS & set(names) else units.horizon_text
    title, x_label = f"The worst case over {horizon}; click a point to load it", SETTINGS[names[0]].label_in(units)
    if len(names) == 2:
        heat = Heat(places[0], places[1], np.fmin.reduce(losses[..., 0], axis=-1), label)
        return Chart(title, x_label, SETTINGS[names[1]].label_in(units), heat=heat, x_ticks=ticks[0], y_ticks=ticks[1])
    titles = [each.strategy for each in found[0][1]] if found else []
    lines = [
        Line(places[0], losses[:, index, 0], name, colours[index], "linked", 2 * losses[:, index, 1])
        for index, name in enumerate(titles)
    ]
    pad = 0.04 * np.ptp(places[0]) or 1
    x_range = (places[0].min() - pad, places[0].max() + pad)
    if limit:
        lines.append(Line(np.array(x_range), np.full(2, limit), "Your limit", INK, "dashed"))
    best = np.nan_to_num(np.fmin.reduce(losses[..., 0], axis=-1))
    top = 1.12 * max(min(np.nan_to_num(losses[..., 0]).max(), 4 * best.max()), limit or 0) or 1
    marks = tuple(
        Mark(x, y, to_its_error(y, 0), size=0) for x, y in zip(places[0], best, strict=True) if y and len(titles) == 1
    )
    return Chart(title, x_label, label, tuple(lines), marks, x_range=x_range, y_range=(0, top), x_ticks=ticks[0])


def sweep_table(found: Sequence[Found], units: Units, loss: str) -> TextTable:
    rows = [
        {SETTINGS[name].label_in(units): figure(shown_value(name, value, units), 6) for name, value in point.items()}
        | {
            "Strategy": each.strategy,
            loss.capitalize(): ""
            if each.worst_regret is None
            else units.loss_figure(each.worst_regret, each.error or 0, 4),
            "± error": "" if each.error is None else units.loss_figure(each.error, 0, 1),
            "Failed because": each.failure or "",
        }
        for point, findings in found
        for each in findings
    ]
    return TextTable.of(rows, "Strategy", "Failed because")


def fewest_text(batches: int | None, found: Sequence[Found], limit: float, units: Units, loss: str) -> str:
    within = f"the {loss} over {units.horizon_text} within {units.loss_text(limit)}"
    if batches:
        return f"The fewest looks that keep {within}: {batches - 1}."
    least = min(least_loss(findings) for _, findings in found)
    tail = f"; the least found is {units.loss_figure(least)}" if np.isfinite(least) else ""
    return f"No number of looks up to {MOST_UPDATES - 1} keeps {within}{tail}."
