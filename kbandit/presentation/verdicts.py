"""A verdict's lifts as a table."""

from ..monitoring.verdict import Interval, Lift, Verdict
from ..words import figure
from .text_table import TextTable

_SMALLEST_SHOWN_P = 0.0001


def lifts_table(verdict: Verdict) -> TextTable:
    """Columns that no lift fills are left out."""
    units = verdict.history.units
    title = f"Lift over {units.arms[0]}{' (points)' * units.is_binary}"

    def row(lift: Lift) -> dict[str, str]:
        own = None if lift.estimate is None else Interval(lift.estimate, lift.low or 0, lift.high or 0)
        p_value = "" if lift.p_value is None else figure(max(lift.p_value, _SMALLEST_SHOWN_P), 2)
        return {
            "Arm": lift.arm,
            title: _signed(own.estimate * units.shown_per_unit) if own else "none",
            "95% interval": _ends(own.times(units.shown_per_unit)) if own else "",
            "p-value": "< " * bool(own and (lift.p_value or 0) < _SMALLEST_SHOWN_P) + p_value,
            "Relative (%)": _whole(lift.relative.times(100)) if lift.relative else "",
            f"Worth {f'({units.currency})' * bool(units.currency)}".strip(): _whole(lift.worth) if lift.worth else "",
        }

    return TextTable.of([row(lift) for lift in verdict.lifts], "Arm")


def worth_text(verdict: Verdict) -> str:
    """What the money column is for, if there is one."""
    units = verdict.history.units
    over = f"the roll-out's {units.rollout:,} items" if units.rollout else f"{units.items:,} more items"
    return f"Worth is the gain over {over}." if any(lift.worth for lift in verdict.lifts) else ""


def _signed(value: float) -> str:
    return "+" * (value > 0) + figure(value, 2)


def _ends(interval: Interval) -> str:
    return f"{_signed(interval.low)} to {_signed(interval.high)}"


def _whole(interval: Interval) -> str:
    return f"{_signed(interval.estimate)} ({_ends(interval)})"
