"""The path of one experiment up to a batch."""

from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from ...arrays import Floats
from ...monitoring.history import History
from ...policies.statistics import Step
from .chart import Chart, Heat, Line, LineStyle, batch_chart, name_tick, path_style

_MOST_TICKS = 10


def day_by_day(history: History) -> History:
    """One that is followed by dates, with a step for each day's results and no decisions.

    Any other gets one step for each batch: where an amendment decided a batch again, the later.
    """
    if history.dates:
        return replace(history, steps=tuple(map(Step, history.daily)))
    kept = list({done: place for place, done in enumerate(_batches_done(history))}.values())
    if len(kept) == len(history.steps):
        return history
    steps, looks = tuple(history.steps[at] for at in kept), tuple(history.looks[at] for at in kept)
    return replace(history, steps=steps, looks=looks)


def _batches_done(history: History) -> list[int]:
    """At each step. An amendment's step can share its batch with the step before."""
    if history.dates or not history.looks:
        return list(range(len(history.steps)))
    return list(accumulate((int(old != new) for old, new in pairwise(history.times)), initial=0))


def moment_text(history: History, index: int) -> str:
    """When a step of a `day_by_day` history is, and what the plan did then."""
    timetable, when = history.units.timetable, f"At look {index}" if index else "At the start"
    if timetable and history.dates:
        return f"With the results up to {timetable.text(index - 1)}." if index else "Before any results."
    if index >= len(history.policy.bandit.sizes) and index == len(history.steps) - 1:
        when = "At the end"
    elif timetable and index:
        day = timetable.change_after(int(history.steps[index].known.handed[0]))
        when = "At the end" if day is None else f"On {timetable.text(day)}"
    return f"{when}. {history.reason(index)}"


def path_chart(history: History, index: int) -> Chart:
    """Against the boundary where the rule has one, and otherwise each arm's running mean."""
    units, steps = history.units, history.steps[: index + 1]
    style = path_style(len(history.steps))
    done = _batches_done(history)[: index + 1]
    last = max(len(history.policy.bandit.sizes), done[-1])

    def places(count: int) -> Floats:
        """The steps', and then those of the looks to come."""
        return np.append(done, done[-1] + np.arange(1.0, count))[:count]

    def line(heights: Floats, name: str, colour: int, style: LineStyle) -> Line:
        shown = np.flatnonzero(np.isfinite(heights))
        return Line(places(len(heights))[shown], heights[shown], name, colour, "points" if len(shown) == 1 else style)

    if path := history.policy.path(steps, units):
        lines = [line(side, path.boundary_name * (not place), 1, "dashed") for place, side in enumerate(path.boundary)]
        lines.append(line(path.values, path.name, 0, style))
        x_range = (-0.2, max(last, places(len(path.boundary[0]))[-1] + 1) + 0.2)
        return _with_ends(batch_chart("The path against the boundary", path.label, lines, x_range))
    means = np.array(
        [np.where(np.isinf(errors), np.nan, mean) for mean, errors in (s.known.first_run() for s in steps)]
    )
    lines = [line(levels * units.shown_per_unit, "", arm, style) for arm, levels in enumerate(units.levels(means).T)]
    title, label = f"Each arm's {units.level_name} so far", "Rate (%)" if units.is_binary else "Mean"
    return _with_ends(batch_chart(title, label, lines, (-0.2, last + 0.2)))


def _with_ends(chart: Chart) -> Chart:
    """The first and the last places are no looks, and are named where there is room for a tick at each."""
    assert chart.x_range
    last = int(chart.x_range[1])
    names = ["Start", *map(str, range(1, last)), "End"] if last <= _MOST_TICKS else []
    return replace(chart, x_ticks=tuple((float(place), name) for place, name in enumerate(names)))


def allocation_chart(history: History, index: int) -> Chart:
    """Each arm's share of each batch, up to the one after `index`."""
    shares = history.shares
    shares[index + 1 :] = np.nan
    heat = Heat(np.arange(1.0, len(shares) + 1), np.arange(float(shares.shape[1])), shares, palette="share")
    ticks = tuple(name_tick(place, arm.name) for place, arm in enumerate(history.study.arms))
    return Chart("Who gets each batch", "Batch", "", heat=heat, y_ticks=ticks, whole_x=True)
