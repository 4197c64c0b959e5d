"""The chart that compares strategies."""

from collections.abc import Sequence

import numpy as np

from ...analysis.answer import bound_for, worst_text
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...evaluation.figures import Curve
from ...words import figure
from ..display import Display
from .chart import INK, Chart, Line, LineStyle, Mark

_BAND_ERRORS = 2
_CROWD = 3  # with more strategies than this, only the best is labelled and the axis stays near it


def difference_label(result: Result, display: Display) -> str:
    arms = result.study.arms
    rivals = f"“{arms[0].name}”" if len(arms) == 2 else "the other arms"
    return f"How much better “{arms[-1].name}” truly is than {rivals} ({display.difference_unit})"


def curve_line(curve: Curve, display: Display, name: str, colour: int, style: LineStyle = "solid") -> Line:
    order = np.argsort(curve.difference)
    x, y = curve.difference[order] / display.difference, curve.regret[order] / display.loss
    style = "linked" if style == "solid" and len(x) <= 12 else style
    return Line(x, y, name, colour, style, _BAND_ERRORS * curve.error[order] / display.loss)


def _lines(strategy: StrategyResult, display: Display, is_alternative: bool, after_opening: bool) -> list[Line]:
    curve, colour = strategy.curve, strategy.colour
    name = strategy.name + (f", variance {figure(curve.variance)}" if curve.variance else "")
    name += " (breaks a guardrail)" * bool(strategy.breaks)
    lines = [curve_line(curve, display, name, colour, "dashed" if is_alternative else "solid")]
    styles: tuple[LineStyle, ...] = ("dashed", "dotted")
    for other, style in zip(() if is_alternative else strategy.by_variance or (), styles, strict=False):
        lines.append(curve_line(other, display, f"… variance {figure(other.variance or 0)}", colour, style))
    if after_opening and curve.after_opening is not None:
        later = Curve(curve.difference, curve.after_opening, curve.error)
        lines.append(curve_line(later, display, "… after the opening", colour, "dotted"))
    return lines


def featured(result: Result) -> list[StrategyResult]:
    """What a comparison opens with: the recommendation and the usual practice, or all of a list that lacks that."""
    kinds = [each.kind for each in result.study.strategies]
    if kinds and (len(kinds) <= _CROWD or result.study.experiment.practice not in kinds):
        return result.with_alternatives
    wanted = (result.lead, result.practice and result.practice.followable)
    return [each for each in result.with_alternatives if any(one and one.design is each.design for one in wanted)]


def regret_chart(
    result: Result, display: Display, after_opening: bool = False, shown: Sequence[StrategyResult] = ()
) -> Chart:
    """The loss curves of the strategies that are `shown`, by default all."""
    shown = shown or result.with_alternatives
    lines: list[Line] = []
    marks: list[Mark] = []
    tops, crowded, best = [], len({each.colour for each in shown}) > _CROWD, result.best
    for index, strategy in enumerate(shown):
        is_alternative = any(each.settings is strategy.settings for each in shown[:index])
        own = _lines(strategy, display, is_alternative, after_opening)
        lines += own
        tops.append(float(own[0].y.max()))
        worst, x, labelled = (
            strategy.plain_worst,
            own[0].x,
            not crowded or bool(best and best.design is strategy.design),
        )
        if worst is None:
            continue
        loss = display.loss_figure(worst.regret, worst.error)
        height, text = worst.regret / display.loss, f"worst: {loss}"
        if worst.on_curve or worst.variance:
            place = worst.difference / display.difference
            marks.append(Mark(place, height, text if labelled else "", strategy.colour, below=crowded))
        elif labelled:
            lines.append(Line(x[[0, -1]], np.full(2, height), "", strategy.colour, "dashed"))
            text = f"worst of all: {loss}, with {worst_text(result.study, worst)}"
            marks.append(Mark(float(x[0] + x[-1]) / 2, height, text, strategy.colour, size=0))
        tops[-1] = max(tops[-1], height) if labelled else tops[-1]
    if least := bound_for(result.study, result.lead, result.least_possible):
        ends = np.array([lines[0].x[0], lines[0].x[-1]])
        unguarded = ", ignoring guardrails" * bool(result.study.guardrails.given)
        name = f"The least possible worst case{unguarded}: {display.loss_figure(least)}"
        lines.append(Line(ends, np.full(2, least / display.loss), name, INK, "dotted"))
    # An equal split can lose a hundred times more than the rest, and would flatten them.
    top = max(top for top in tops if top <= 4 * min(tops) or not crowded)
    top = max([top, *(mark.y for mark in marks if mark.text)])
    return Chart(
        f"Expected loss over {result.units.horizon_text}",
        difference_label(result, display),
        display.loss_label,
        tuple(lines),
        tuple(marks),
        y_range=(0, 1.12 * top or 1),
    )


def lead_label(result: Result, display: Display) -> str:
    return f"True lead of “{result.study.arms[-1].name}” ({display.difference_unit})"
