"""The lift in each day or batch, which shows a fault or a fading novelty."""

import numpy as np

from ...monitoring.history import History
from ...monitoring.trend import lift_by_period
from .boundary import date_ticks
from .chart import INK, Chart, Line

_Z_95 = 1.96
_MOST_TICKS = 5


def period_chart(history: History, arm: int) -> Chart | None:
    """Of one arm against the first. None unless two periods or more compared them."""
    found, units = lift_by_period(history, arm), history.units
    is_known = np.isfinite(found.lifts) & np.isfinite(found.errors)
    if is_known.sum() < 2:
        return None
    times, lifts = found.times.astype(float), found.lifts * units.shown_per_unit
    margins, first, last = _Z_95 * found.errors * units.shown_per_unit, int(times[0]), int(times[-1])
    room = max(0.5, 0.08 * (last - first))
    x_range = (first - room, last + room)
    lines = [Line(np.array(x_range), np.zeros(2), "", INK, "dotted")]
    for is_suspect, name in enumerate(("", "Looks wrong")):
        if (own := is_known & (found.is_suspect == is_suspect)).any():
            # A NaN after each bar lifts the pen.
            bars = (lifts[own, None] + margins[own, None] * np.array([-1, 1, np.nan])).ravel()
            lines.append(Line(times[own].repeat(3), bars, "", is_suspect))
            lines.append(Line(times[own], lifts[own], name, is_suspect, "points"))
    days = list(range(first, last + 1, (last - first) // _MOST_TICKS + 1))
    return Chart(
        f"{units.arms[arm]} by {'day' if history.dates else 'batch'}, with 95% intervals",
        "Day" if history.dates else "Batch",
        f"Lift ({'points' if units.is_binary else units.difference_unit})",
        tuple(lines),
        x_range=x_range,
        x_ticks=date_ticks(history.dates.timetable, days) if history.dates else (),
        whole_x=True,
    )
