"""A verdict in a few sentences."""

from collections.abc import Sequence

from ..study.units import Units
from ..words import day_text, listed, percent, rounded
from .history import History
from .stated_lifts import Lift, MetricLifts


def headline_lift(units: Units, winner: int | None, lifts: Sequence[Lift]) -> Lift:
    """The lift that the answer is about: the winner's, or else that of the best challenger that has one."""
    measured = [lift for lift in lifts if lift.estimate is not None]
    return (
        lifts[winner - 1]
        if winner
        else max(measured, key=lambda lift: units.sign * (lift.estimate or 0), default=lifts[0])
    )


def _opening(history: History, metrics: Sequence[MetricLifts]) -> str:
    units, winner, amendments = history.units, history.winner, history.study.amendments
    opening = "The plan has not decided yet, so these figures are interim."
    if history.holds:
        opening = f"{history.held_text} These figures are interim."
    elif winner is not None and history.deciding is not None:
        resumes = history.looks[history.deciding].resumes if history.looks else None
        gone = listed([units.arms[arm] for arm in amendments[resumes].withdrawn]) if resumes is not None else ""
        opening = f"{units.arms[winner]} is the winner{f', by the withdrawal of {gone}' * bool(gone)}."
    elif winner is not None:
        opening = f"{units.arms[winner]} is the winner."
    doubts = [
        f"“{each.name}” is {status}"
        for each in metrics
        if winner and (status := each.lifts[winner - 1].status) in ("unclear", "broken")
    ]
    if doubts:
        opening = f"{opening.removesuffix('.')}, but the guard on {listed(doubts)}."
    if earlier := next((each for each in amendments if each.reached and each.reached.winner != winner), None):
        assert earlier.reached
        named = units.arms[earlier.reached.winner]
        opening += f" Before the amendment of {day_text(earlier.date)}, the plan had named {named}."
    return opening


def answer_of(history: History, lifts: Sequence[Lift], metrics: Sequence[MetricLifts], has_lift: bool = True) -> str:
    """The verdict in a few sentences, one of which gives the lift if it `has_lift`."""
    units, winner, opening = history.units, history.winner, _opening(history, metrics)
    measured = [arm for arm, lift in enumerate(lifts, 1) if lift.estimate is not None]
    lift, first = headline_lift(units, winner, lifts), units.arms[0]
    if lift.estimate is None or lift.low is None or lift.high is None:
        return f"{opening} {lift.reason}"
    size, side = units.difference_text(rounded(abs(lift.estimate), 2)), "higher" if lift.estimate > 0 else "lower"
    relative = f" ({percent(abs(lift.relative.estimate), 2)})" if lift.relative else ""
    compared = f"{size}{relative} {side} than" if lift.estimate else "the same as"
    ends = " to ".join(map(units.signed_figure, (lift.low, lift.high)))
    figures = f"The {units.level_name} of “{lift.arm}” is {compared} that of {first}, with a 95% interval of {ends}."
    parts = [opening, figures] if has_lift else [opening]
    parts += [f"A change pays from a lift of {units.worthwhile_text}."] * bool(units.worthwhile)
    even = units.sign * units.worthwhile
    rivals = [units.arms[arm] for arm in ([winner] if winner else measured) if _spans(lifts[arm - 1], even)]
    if winner is not None and rivals:
        which = "its interval includes" if winner or len(lifts) == 1 else f"the intervals of {listed(rivals)} include"
        which = "the interval includes" if even and len(lifts) == 1 else which
        parts.append(
            f"{units.arms[winner]} is the best bet, but {which} {'that' if even else 'zero'}: these plans are made to "
            "lose little, not to reach significance."
        )
    return " ".join(parts)


def _spans(lift: Lift, value: float) -> bool:
    return (lift.low or 0) <= value <= (lift.high or 0)
