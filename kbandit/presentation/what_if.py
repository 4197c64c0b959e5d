"""A what-if as small charts, their captions and a table."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..analysis.answer import range_text
from ..arrays import Floats
from ..study.model import Study
from ..study.units import Units
from ..whatif.nearby import Alternative, Varied, WhatIf
from ..whatif.settings import LENGTHS, SETTINGS
from ..words import figure, rounded, to_its_error
from .charts.chart import INK, Chart, Line, Mark, padded
from .display import Display, chance_text
from .tables.text_table import TextTable

Measure = Literal["loss", "wrong_winner", "decision_time"]

_LINE, _TODAY = 0, 1  # colours
_HEADROOM = 1.3  # for the highest point's label


@dataclass(frozen=True)
class Panel:
    setting: str
    chart: Chart
    caption: str


def measure_labels(units: Units) -> dict[Measure, str]:
    return {
        "loss": "Loss",
        "wrong_winner": "Chance of a wrong winner",
        "decision_time": f"{'Days' if units.timetable else units.item.title} to a decision",
    }


def meaning_text(found: WhatIf, display: Display, measure: Measure) -> str:
    """What the figures are, and what is the same for all of them."""
    units, study = display.units, found.study
    if measure != "loss":
        time = f"The expected {'days of average traffic' if units.timetable else units.item.many} until a decision"
        what = "The chance of ending on a worse arm" if measure == "wrong_winner" else time
        return f"{what}, if {display.truth_text(found.difference)}."
    how = "on average" if study.experiment.goal == "average" else f"at worst {range_text(study)}"
    scaled = " scaled up to the largest variance," * found.is_scaled
    return f"{display.loss_label} over {units.horizon_text},{scaled} {how}."


def caption_of(found: WhatIf, varied: Varied, units: Units) -> str:
    """What else moves with the setting, or how much of it is enough."""
    if failed := next((each for each in varied.points if each.failure), None):
        return f"Not at {varied.text(failed.value, units)}: {failed.failure}."
    if not varied.keeps_horizon:
        is_length = varied.setting in LENGTHS
        more = f"More {units.item.many} put more at stake."
        return "With no roll-out, each loss covers only that test." if is_length else more
    caveat = varied.nearby.caveat(found.study)
    if caveat or not varied.nearby.is_effort or any(each.is_pending for each in varied.points):
        return caveat
    enough = min(varied.good_values)
    words = "Still falling at" if enough == varied.points[-1].value else "Little is gained past"
    return (
        f"{words} {varied.text(enough, units)}.{' A longer test has a shorter roll-out.' * (varied.setting in LENGTHS)}"
    )


def taken_text(varied: Varied, value: float, before: Study, after: Study) -> str:
    """All that a click has changed."""
    units = Units.of(after)
    parts = [f"{SETTINGS[varied.setting].title(units)}: now {varied.text(value, units, with_unit=False)}."]
    if varied.setting in LENGTHS and before.rollout:
        parts.append(f"The loss covers {units.horizon_text}.")
    if after.experiment.largest_difference != before.experiment.largest_difference:
        parts.append(f"The largest difference is kept at {units.difference_text(after.largest_difference)}.")
    return " ".join([*parts, "Undo puts it back."])


def _places(varied: Varied) -> Floats:
    values = np.array([each.value for each in varied.points], float)
    return np.log(values) if values.min() > 0 and varied.setting != "arms" else values


def value_near(varied: Varied, x: float) -> float:
    """The value that is drawn nearest to a place on its chart."""
    return varied.points[int(np.abs(_places(varied) - x).argmin())].value


def _text(point: Alternative, display: Display, measure: Measure) -> str:
    if (value := getattr(point, measure)) is None:
        return ""
    if measure == "loss":
        return point.loss_text(display.loss)
    return "≈" * point.is_rough + (chance_text(value) if measure == "wrong_winner" else figure(rounded(value, 2)))


def panels(found: WhatIf, display: Display, measure: Measure) -> list[Panel]:
    """A chart for each setting. All have one vertical scale, so that their slopes compare."""
    units, factor = display.units, {"loss": 1 / display.loss, "wrong_winner": 100}.get(measure, 1)
    shown = []
    for name, varied in found.settings.items():
        x, points = _places(varied), varied.points
        y = np.array([getattr(each, measure) for each in points], float) * factor
        errors = np.array([each.error for each in points], float) * factor if measure == "loss" else None
        known = np.isfinite(y)
        lines = [Line(x[known], y[known], "", _LINE, "linked", None if errors is None else 2 * errors[known])]
        if measure == "loss" and not varied.keeps_horizon:
            per_item = y * (units.items + units.rollout) / np.array([each.horizon for each in points])
            lines.append(Line(x[known], per_item[known], style="dotted"))
        marks = [
            Mark(
                place,
                height,
                _text(each, display, measure),
                *((_TODAY, 12) if each.value == varied.today else (INK, 0)),
            )
            for place, height, each in zip(x, y, points, strict=True)
            if np.isfinite(height)
        ]
        marks.sort(key=lambda mark: -mark.size)  # where labels would collide, today's is the one kept
        ticks = tuple((place, _tick(varied, each.value, units)) for place, each in zip(x.tolist(), points, strict=True))
        chart = Chart(
            SETTINGS[name].title(units), "", "", tuple(lines), tuple(marks), x_range=padded(x, 0.16), x_ticks=ticks
        )
        shown.append(Panel(name, chart, caption_of(found, varied, units) if measure == "loss" else ""))
    top = _HEADROOM * max((mark.y for each in shown for mark in each.chart.marks), default=0) or 1
    return [replace(each, chart=replace(each.chart, y_range=(0, top), is_small=True)) for each in shown]


def _tick(varied: Varied, value: float, units: Units) -> str:
    """Short enough for five to fit under a small chart."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value and varied.points[-1].value >= max(size, 1e4):
            return to_its_error(value / size, 0) + letter
    return varied.text(value, units, with_unit=False)


def what_if_table(found: WhatIf, display: Display) -> TextTable:
    labels, units = measure_labels(display.units), display.units
    rows = [
        {
            "Setting": "" if place else SETTINGS[name].title(units),
            "Value": varied.text(each.value, units, with_unit=False),
            "": "today" * (each.value == varied.today),
        }
        | {label: _text(each, display, measure) for measure, label in labels.items()}
        for name, varied in found.settings.items()
        for place, each in enumerate(varied.points)
    ]
    return TextTable.of(rows, "Setting", "")
