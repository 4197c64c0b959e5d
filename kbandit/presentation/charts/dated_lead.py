"""A real experiment day by day, drawn into its plan's boundary."""

from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...monitoring.history import History
from ...policies.statistics import Statistics, Step
from .boundary import date_ticks
from .chart import INK, Chart, Line, LineStyle, Mark, path_style


def dated_lead_chart(history: History) -> Chart:
    """Each point is what a look on that date would see. A rule without a boundary gets each arm's mean so far."""
    units, policy, timetable = history.units, history.policy, history.units.timetable
    assert timetable
    planned, delay = timetable.days_of(policy.bandit.sizes), timetable.calendar.delay_days
    daily = history.daily if history.upcoming else history.daily[: max(history.times[-1] - delay, 0) + 1]
    days = np.arange(len(daily)) + delay
    style = path_style(len(daily))

    def line(x: object, heights: Floats, name: str, colour: int, style: LineStyle) -> Line:
        places = np.array(x, float)[: len(heights)]
        shown = np.isfinite(heights[: len(places)])
        return Line(places[shown], heights[: len(places)][shown], name, colour, style)

    title, boundary = "The real lead against the boundary", policy.boundary(units)
    if (path := policy.path(_as_if_taken(history), units)) and (so_far := policy.path(list(map(Step, daily)), units)):
        looks = [*history.times, *(day for day in planned if day > history.times[-1])]
        label, sides = path.label, [line(looks, side, "", 1, "dashed") for side in path.boundary]
        names = [path.boundary_name, ""]
        lines = [line(days, so_far.values, path.name, 0, style)]
    elif boundary and not policy.bandit.has_known_arm:
        effects, is_even = np.array([_effects(history, known) for known in daily]), len(boundary.lines) == 1
        leads = np.fmax.reduce(effects, axis=1, keepdims=True) - effects if is_even else effects - effects[:, :1]
        label = ("Behind the leader" if is_even else f"Lead over {units.arms[0]}") + f" ({units.difference_unit})"
        label += ", net of the worthwhile lift" * bool(units.worthwhile)
        sides = [line(planned[1:], side, "", INK, "dashed") for side in boundary.lines.values()]
        names = [name or "Dropped beyond" for name in boundary.lines]
        lines = [line(days, each, units.arms[arm], arm, style) for arm, each in enumerate(leads.T)][not is_even :]
    else:
        title, label, sides, names = "Each arm so far", "Rate (%)" if units.is_binary else "Mean", [], []
        means = np.array([np.where(known.seen[0] > 0, known.mean[0], np.nan) for known in daily])
        levels = units.levels(means) * units.shown_per_unit
        lines = [line(days, each, units.arms[arm], arm, style) for arm, each in enumerate(levels.T)]
    marks = [Mark(x, y, "", side.colour, 7) for side in sides for x, y in zip(side.x, side.y, strict=True)]
    sides = [replace(side, name=name) for side, name in zip(sides, names, strict=False)]
    end = max(planned[-1], int(days[-1]), 1)
    ticks = date_ticks(timetable, sorted({*planned, *history.times, end}))
    return Chart(
        title,
        "Date of the look",
        label,
        (*sides, *lines),
        tuple(marks),
        x_range=(-0.1 * end, 1.16 * end),
        x_ticks=ticks,
    )


def _as_if_taken(history: History) -> tuple[Step, ...]:
    """The steps, such that a held look still shows its boundary. A plan that branches has none until it is taken."""
    *earlier, last = history.steps
    if not (history.holds and last.decision and last.decision.look == "awaited" and last.decision.path is None):
        return history.steps
    return *earlier, Step(last.known, replace(last.decision, look="taken"))


def _effects(history: History, known: Statistics) -> Floats:
    """As shown, with each day's level taken out. NaN for an arm that is dropped or not yet seen."""
    assert known.strata
    effects = known.strata.effects(np.maximum(history.policy.spreads**2, 1e-12))[0]
    scale = history.units.difference * history.units.shown_per_unit
    return np.where((known.seen[0] > 0) & (known.active[0] > 0), effects * scale, np.nan)
