"""Where a plan decides: its boundary over its dates or batches, and its map of one look."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from ...analysis.strategy_result import StrategyResult
from ...policies.base import Policy
from ...study.calendar import Timetable
from ...study.units import Units
from ...words import date_text
from ..display import Display
from ..tables.plan import as_lifts
from .chart import Chart, Heat, Line, LineStyle, batch_chart, path_style

_DAYS_A_YEAR = 365


def date_ticks(timetable: Timetable, days: list[int]) -> tuple[tuple[float, str], ...]:
    """Ticks for an axis that counts days from the start."""
    with_year = max(days, default=0) > _DAYS_A_YEAR
    return tuple((float(day), date_text(timetable.date(day), with_year)) for day in dict.fromkeys(days))


def boundary_chart(strategy: StrategyResult, units: Units, relative: bool = False) -> Chart:
    """The boundary, as a lift over the baseline if `relative`; or the batch sizes of a rule without one."""
    sizes, boundary, timetable = strategy.batch_sizes, strategy.policy.boundary(units), units.timetable
    if boundary is None:
        return _sizes_chart(strategy, units)
    looks, x_range = np.arange(1.0, len(sizes)), (0.5, len(sizes) - 0.5)
    if timetable:
        days = timetable.days_of(sizes)
        looks, x_range = np.array(days[1:], float), (-0.1 * days[-1], 1.1 * days[-1])
    sides = as_lifts(boundary, units) if relative else boundary.lines
    if list(sides) == [""] and len(units.arms) == 2:  # one margin serves both arms
        sides = {f"Roll out {units.arms[1]}": sides[""], f"Keep {units.arms[0]}": -sides[""]}
    styles: tuple[LineStyle, ...] = (path_style(len(sizes)), "dashed", "dotted")
    lines = [Line(np.array(x_range), np.full(2, 0 if relative else boundary.neutral), style="dotted")]
    for (name, heights), style in zip(sides.items(), cycle(styles)):
        looked = np.isfinite(heights)
        lines.append(Line(looks[looked], heights[looked], name, strategy.colour, style))
    chart = batch_chart(boundary.title, "Lift (%)" if relative else boundary.label, lines, x_range)
    return replace(chart, x_label="Date of the look", x_ticks=date_ticks(timetable, days)) if timetable else chart


def _sizes_chart(strategy: StrategyResult, units: Units) -> Chart:
    """The batch sizes without the roll-out, which would dwarf the rest."""
    sizes, timetable = np.array(strategy.batch_sizes, float), units.timetable
    sizes[-1] -= units.rollout
    batches, x_range = np.arange(1.0, len(sizes) + 1), (0.5, len(sizes) + 0.5)
    bars, y_range = Line(batches, sizes, "", strategy.colour, "bars"), (0, 1.1 * sizes.max())
    items = units.item.title
    chart = Chart(f"{items} between two looks", "Batch", items, (bars,), x_range=x_range, y_range=y_range, whole_x=True)
    if not timetable:
        return chart
    dates = date_ticks(timetable, timetable.days_of(strategy.batch_sizes))
    return replace(chart, x_label="From", x_ticks=tuple((place + 1.0, text) for place, (_, text) in enumerate(dates)))


def decision_map(policy: Policy, display: Display, done: int) -> Chart:
    """What a two-armed rule decides after `done` batches, which is one of its `mapped_batches`."""
    found = policy.decision_map(done, display.units)
    heat = Heat(found.x, display.lifts(found.leads), found.shares, palette="choice")
    return Chart(found.title, found.x_label, f"{found.lead_label} ({display.difference_unit})", heat=heat)
