"""The path of one experiment up to a batch."""

import numpy as np

from ..arrays import Floats
from ..monitoring.history import History
from .chart import Chart, Heat, Line, LineStyle, batch_chart

_MOST_DOTS = 40  # more would merge into a thick line


def moment_text(history: History, index: int) -> str:
    """When a step is, such as "After batch 2" or "On Thu 14 Jan"."""
    timetable = history.units.timetable
    if not index:
        return "At the start"
    if not timetable:
        return f"After batch {index}"
    day = (
        history.dates.days[index]
        if history.dates
        else timetable.change_after(int(history.steps[index].known.handed[0]))
    )
    return "At the end" if day is None else f"On {timetable.text(day)}"


def path_chart(history: History, index: int) -> Chart:
    """Against the boundary where the rule has one, and otherwise each arm's running mean."""
    units, steps = history.units, history.steps[: index + 1]
    style: LineStyle = "linked" if len(history.steps) < _MOST_DOTS else "solid"
    last = max(len(history.policy.bandit.sizes), index)

    def line(heights: Floats, name: str, colour: int, style: LineStyle) -> Line:
        shown = np.flatnonzero(np.isfinite(heights))
        return Line(shown.astype(float), heights[shown], name, colour, style)

    if path := history.policy.path(steps, units):
        lines = [line(side, path.boundary_name * (not place), 1, "dashed") for place, side in enumerate(path.boundary)]
        lines.append(line(path.values, path.name, 0, style))
        return batch_chart(
            "The path against the boundary", path.label, lines, (-0.2, max(last, len(path.boundary[0])) + 0.2)
        )
    means = np.array(
        [np.where(np.isinf(errors), np.nan, mean) for mean, errors in (s.known.first_run() for s in steps)]
    )
    lines = [line(levels * units.shown_per_unit, "", arm, style) for arm, levels in enumerate(units.levels(means).T)]
    return batch_chart("Each arm's mean so far", "Rate (%)" if units.is_binary else "Mean", lines, (-0.2, last + 0.2))


def allocation_chart(history: History, index: int) -> Chart:
    """Each arm's share of each batch, up to the one after `index`."""
    shares = history.shares
    shares[index + 1 :] = np.nan
    heat = Heat(np.arange(1.0, len(shares) + 1), np.arange(float(shares.shape[1])), shares, palette="share")
    ticks = tuple((float(place), arm.name[:14]) for place, arm in enumerate(history.study.arms))
    return Chart("Who gets each batch", "Batch", "", heat=heat, y_ticks=ticks, whole_x=True)
