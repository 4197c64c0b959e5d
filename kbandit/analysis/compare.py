"""The chart that compares strategies."""

import numpy as np

from ..words import figure
from .chart import Chart, Line, Mark
from .result import Result
from .tables import Display

_BAND_ERRORS = 2


def difference_label(result: Result, display: Display) -> str:
    arms = result.study.arms
    rivals = f"“{arms[0].name}”" if len(arms) == 2 else "the other arms"
    return f"How much better “{arms[-1].name}” truly is than {rivals} ({display.difference_unit})"


def regret_chart(result: Result, display: Display) -> Chart:
    lines, marks, top = [], [], 0.0
    for colour, strategy in enumerate(result.strategies):
        curve, order = strategy.curve, np.argsort(strategy.curve.difference)
        x, y = curve.difference[order] / display.difference, curve.regret[order] / display.loss
        margin = _BAND_ERRORS * curve.error[order] / display.loss
        lines.append(Line(x, y, strategy.name, colour, "solid" if len(x) > 12 else "linked", margin))
        top = max(top, float(y.max()))
        if worst := strategy.worst:
            height = worst.regret / display.loss
            top = max(top, height)
            if worst.on_curve:
                marks.append(Mark(worst.difference / display.difference, height, f"worst: {figure(height)}", colour))
            else:
                lines.append(Line(x[[0, -1]], np.full(2, height), "", colour, "dashed"))
                text = f"worst of all: {figure(height)}, with {result.worst_text(worst)}"
                marks.append(Mark(float(x[0] + x[-1]) / 2, height, text, colour, size=0))
    return Chart(
        "Expected loss against always using the best arm",
        difference_label(result, display),
        f"Expected loss ({display.loss_unit})",
        tuple(lines),
        tuple(marks),
        y_range=(0, 1.12 * top or 1),
    )
