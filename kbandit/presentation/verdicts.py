"""A verdict's lifts as a table, a chart and headline figures."""

import numpy as np

from ..monitoring.verdict import Interval, Lift, Verdict, headline_lift
from ..words import figure, listed, rounded
from .charts.chart import Chart, Line, Mark, name_tick
from .tables.text_table import Headline, TextTable

_SMALLEST_SHOWN_P = 0.0001
_MOST_LABELLED = 3  # more labels would cover the next lift, and the table has the figures


def lifts_table(verdict: Verdict) -> TextTable:
    """Columns that no lift fills are left out."""
    units = verdict.history.units
    title = f"Lift over {units.arms[0]}{' (points)' * units.is_binary}"

    def row(lift: Lift) -> dict[str, str]:
        own = own_interval(lift)
        p_value = "" if lift.p_value is None else figure(max(lift.p_value, _SMALLEST_SHOWN_P), 2)
        return {
            "Arm": lift.arm,
            title: signed(own.estimate * units.shown_per_unit) if own else "none",
            "95% interval": _ends(own.times(units.shown_per_unit)) if own else "",
            "p-value": "< " * bool(own and (lift.p_value or 0) < _SMALLEST_SHOWN_P) + p_value,
            "Relative (%)": interval_text(lift.relative.times(100)) if lift.relative else "",
            f"Worth {f'({units.currency})' * bool(units.currency)}".strip(): interval_text(lift.worth)
            if lift.worth
            else "",
        }

    return TextTable.of([row(lift) for lift in verdict.lifts], "Arm")


def arms_table(verdict: Verdict) -> TextTable:
    """What the lifts rest on."""
    units = verdict.history.units
    rows = tuple(
        (arm.name, f"{arm.items:,}", "" if arm.mean is None else units.level_text(arm.mean)) for arm in verdict.arms
    )
    return TextTable(("Arm", "Items compared", units.level_name.capitalize()), rows, (0,))


def basis_text(verdict: Verdict) -> str:
    """The `arms_table` as a sentence."""
    arms = [f"{items} items on “{name}” ({mean})" for name, items, mean in arms_table(verdict).rows if mean]
    return f"They rest on {listed(arms, 6)}." if arms else ""


def holdback_text(verdict: Verdict) -> str:
    """The winner against the holdback since the decision, if there is one."""
    lift, units = verdict.holdback, verdict.history.units
    if not (lift and (own := own_interval(lift))):
        return (lift and lift.reason) or ""
    shown = own.times(units.shown_per_unit)
    return (
        f"Since the decision, the lift of “{lift.arm}” over the holdback of {units.arms[0]} is "
        f"{signed(shown.estimate)}{' points' * units.is_binary}, with a 95% interval of {_ends(shown)}. That is a "
        "separate check, and no part of the verdict."
    )


def gap_reasons(verdict: Verdict) -> list[str]:
    """Why lifts have no figure, where the answer does not already say."""
    told = headline_lift(verdict.history.units, verdict.history.winner, verdict.lifts).reason
    return [reason for reason in dict.fromkeys(lift.reason for lift in verdict.lifts) if reason and reason != told]


def worth_text(verdict: Verdict) -> str:
    """What the money column is for, if there is one."""
    units = verdict.history.units
    over = f"the roll-out's {units.rollout:,} items" if units.rollout else f"{units.items:,} more items"
    return f"Worth is the gain over {over}." if any(lift.worth for lift in verdict.lifts) else ""


def interval_chart(verdict: Verdict, relative: bool = False) -> Chart | None:
    """Each lift with its interval, the first on top. None if no lift could be measured."""
    units = verdict.history.units
    relative = relative and any(lift.relative for lift in verdict.lifts)
    rows = -np.arange(float(len(verdict.lifts)))
    y_range, lines, marks = (rows[-1] - 0.7, 0.7), [], []
    for place, (lift, height) in enumerate(zip(verdict.lifts, rows, strict=True), 1):
        if own := lift.relative if relative else own_interval(lift):
            shown = own.times(100 if relative else units.shown_per_unit)
            ends = np.array([shown.low, shown.high])
            lines.append(Line(ends, np.full(2, height), "", place, "dashed" if verdict.interim else "linked"))
            marks.append(Mark(shown.estimate, height, interval_text(shown) * (len(rows) <= _MOST_LABELLED), place, 13))
    if not lines:
        return None
    low, high = min(0, *(line.x[0] for line in lines)), max(0, *(line.x[1] for line in lines))
    return Chart(
        "Interim: each lift so far, with its 95% interval" if verdict.interim else "Each lift, with its 95% interval",
        f"Lift over {units.arms[0]} ({'%' if relative else units.difference_unit})",
        "",
        (Line(np.zeros(2), np.array(y_range), style="dotted"), *lines),
        tuple(marks),
        x_range=(low - 0.08 * (high - low), high + 0.08 * (high - low)),
        y_range=y_range,
        y_ticks=tuple(name_tick(height, lift.arm) for lift, height in zip(verdict.lifts, rows.tolist(), strict=True)),
    )


def verdict_headlines(verdict: Verdict) -> list[Headline]:
    """The winner, and the lift of the winner or else of the best challenger."""
    units = verdict.history.units
    found = [
        Headline(
            "Winner",
            verdict.winner or ("Held" if verdict.holds else "None yet"),
            _course(verdict),
            "The arm that the plan rolls out. It is the best bet, whether or not its interval excludes zero.",
        )
    ]
    lift = headline_lift(units, verdict.history.winner, verdict.lifts)
    if own := own_interval(lift):
        meaning = "The interval allows for the stopping rule and for drift."
        absolute = "points" if units.is_binary else units.difference_unit
        for title, interval, sign, unit, more in (
            (f"Lift of “{lift.arm}”", own.times(units.shown_per_unit), "", absolute, ""),
            ("Relative lift", lift.relative and lift.relative.times(100), "%", "", ""),
            ("Worth", lift.worth, "", units.currency, worth_text(verdict)),
        ):
            if interval:
                shown, detail = signed(interval.estimate) + sign, f"95% interval: {_ends(interval, sign)}"
                title += ", interim" * verdict.interim
                found.append(Headline(title, shown, detail, f"{meaning} {more}".strip(), unit))
    return found


def _course(verdict: Verdict) -> str:
    if any(each.after_results for each in verdict.amendments):
        return f"{'Interim. ' * verdict.interim}Amended after results had been seen."
    if verdict.interim:
        return "All figures are interim."
    return "The plan was followed." if verdict.followed else "With departures from the plan."


def own_interval(lift: Lift) -> Interval | None:
    return None if lift.estimate is None else Interval(lift.estimate, lift.low or 0, lift.high or 0)


def signed(value: float) -> str:
    return "+" * (value > 0) + figure(rounded(value, 3 if abs(value) >= 100 else 2), 2)


def _ends(interval: Interval, sign: str = "") -> str:
    return f"{signed(interval.low)}{sign} to {signed(interval.high)}{sign}"


def interval_text(interval: Interval) -> str:
    return f"{signed(interval.estimate)} ({_ends(interval)})"
