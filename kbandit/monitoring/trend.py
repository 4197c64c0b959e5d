"""The lift period by period, and whether it fades or grows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Counts, Floats
from ..notes import Note, Option
from .history import History
from .holds import Inspection
from .scatter import is_lopsided
from .suspects import FEWEST_PERIODS

_TREND_PERIODS, _MOST_TYPED = 5, 10
_CLEAR = 2.6  # standard errors, for the better of two shapes: about 1 steady lift in 50
_NOVELTY = 2.0  # periods in which a novelty falls to a third


@dataclass(frozen=True)
class LiftByPeriod:
    """One arm's mean less the first's, in the user's units, in each period that compared them."""

    arm: int
    times: Counts
    lifts: Floats
    errors: Floats
    levels: Floats
    is_suspect: np.ndarray


def inspection_of(history: History, arm: int | None = None) -> Inspection:
    """Of what the verdict on this arm rests on or, without one, of the latest comparison among the arms still in."""
    clock = history.clock
    assert clock
    compared = history.as_compared(arm) if arm else history.as_decided()
    look = clock.now(history.looks[-1]) if compared is history else compared.looks[-1]
    is_live = np.isin(np.arange(len(history.study.arms)), [0, arm]) if arm else compared.latest.active[0] > 0
    return history.inspections.of(look, is_live)


def lift_by_period(history: History, arm: int) -> LiftByPeriod:
    """Up to the look at which the arm and the first parted."""
    inspection = inspection_of(history, arm)
    assert history.clock
    sizes = inspection.periods.items.sum(axis=1)
    # Where few items are new, a day's late outcomes are set against all the items so far.
    so_far = history.clock.is_late and is_lopsided(sizes) and not history.clock.left_out
    found = inspection.periods.differences(arm, so_far)
    times = inspection.periods.times[found.periods]
    is_suspect = np.isin(times, [each.time for each in inspection.suspects])
    return LiftByPeriod(arm, times, found.values, found.errors, found.levels, is_suspect)


def period_notes(history: History) -> list[Note]:
    """Of suspect periods that hold nothing, and of a lift that changes."""
    assert history.clock
    if len(history.clock.observations) < FEWEST_PERIODS:
        return []
    inspection, held = inspection_of(history), {time for hold in history.holds for time in hold.periods}
    notes = _trend_notes(history)
    if suspects := [each for each in inspection.suspects if each.time not in held]:
        text = "Some results look odd: {faults}. No decision so far turns on that. If it is a fault, {mend}."
        typed = " ".join(history.clock.typed(each.time) for each in suspects[:_MOST_TYPED])
        mend = Note("leave-out", "leave it out (amend {option})", option=Option("leave-out", typed))
        notes.insert(0, Note("odd-periods", text, faults=inspection.faults_text(suspects), mend=mend))
    return notes


def _trend_notes(history: History) -> list[Note]:
    """For the challenger whose lift changes most clearly, if any does."""
    assert history.clock
    if len(history.clock.observations) < _TREND_PERIODS:
        return []
    found = [lift_by_period(history, arm) for arm in range(1, len(history.study.arms))]
    scores = [_trend_score(each) for each in found]
    if max(scores) < _CLEAR + np.log(len(found)) / 3:
        return []
    clearest, units = found[int(np.argmax(scores))], history.units
    kept = _kept(clearest)
    third = max(len(kept) // 3, 1)
    early, late = (
        float(np.average(clearest.lifts[part], weights=clearest.errors[part] ** -2))
        for part in (kept[:third], kept[-third:])
    )
    text = (
        "The lift of {arm} {moves} over time: from {early} at first to {late} lately. The verdict is an average over "
        "the test, and may not be what the roll-out gets. A novelty needs a longer test, with its first days left out."
    )
    shown = [units.signed_figure(each) + units.points for each in (early, late)]
    moves = "fades" if units.sign * (late - early) < 0 else "grows"
    return [Note("lift-changes", text, arm=units.arms[clearest.arm], moves=moves, early=shown[0], late=shown[1])]


def _kept(found: LiftByPeriod) -> Counts:
    """The places of the periods that are not suspect. Odd first periods stay, as a strong novelty makes them so."""
    return np.flatnonzero(~found.is_suspect | np.logical_and.accumulate(found.is_suspect))


def _trend_score(found: LiftByPeriod) -> float:
    """Of a straight line, or a start that dies away. A lift that only keeps step with the level is steady."""
    if len(kept := _kept(found)) < _TREND_PERIODS:
        return 0.0
    times, weights, levels = found.times[kept] - found.times[kept[0]], 1 / found.errors[kept], found.levels[kept]
    values, scores = found.lifts[kept] * weights, []
    for steady in (np.ones(len(kept)), levels)[: 1 + bool((levels > 0).all())]:
        left = [
            _squares_left(values, weights, steady, *shape) for shape in ((), (times,), (np.exp(-times / _NOVELTY),))
        ]
        scatter = max(min(left[1:]) / (len(kept) - 2), 1)
        scores.append(np.sqrt(max(left[0] - min(left[1:]), 0) / scatter))
    return float(min(scores))


def _squares_left(values: Floats, weights: Floats, *columns: np.ndarray) -> float:
    design = np.column_stack(columns) * weights[:, None]
    design /= np.abs(design).max(axis=0)
    return float(((values - design @ np.linalg.lstsq(design, values)[0]) ** 2).sum())
