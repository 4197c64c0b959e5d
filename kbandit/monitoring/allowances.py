"""What a lift allows for besides its rule: a ramp's tilt, an earlier verdict, and the winner's luck."""

import math
from dataclasses import replace

from ..solvers.inference import Inference
from ..solvers.many_arms import LargestError
from ..study.units import LEVEL
from .history import History
from .lifts import Measured, lift_of
from .standings import Standings
from .trend import inspection_of

_TILT_DOUBT = 1.25  # the late share and the lag are only roughly fitted


def over_first(history: History, arm: int, law: LargestError | None, standings: Standings) -> Measured | None:
    """The arm's lift over the first, with every allowance."""
    found = lift_of(history, arm, law)
    return found and less_luck(_with_earlier(history, arm, _with_tilt(history, arm, law, found)), standings, arm, 0)


def less_luck(found: Measured, standings: Standings, arm: int, other: int) -> Measured:
    """With three or more arms, the estimate allows for the best-looking one's having been picked."""
    now, corrected = found.inference, float(standings.corrected[arm] - standings.corrected[other])
    if math.isnan(corrected):
        return found
    corrected *= abs(corrected) > LEVEL * found.variance**0.5
    return replace(found, inference=replace(now, estimate=min(max(corrected, now.low), now.high)))


def _with_tilt(history: History, arm: int, law: LargestError | None, found: Measured) -> Measured:
    """After a ramp with late outcomes, the interval also reaches to where the lift would be without their tilt."""
    if not (history.clock and history.clock.is_late):
        return found
    inspection = inspection_of(history, arm)
    carried = inspection.carryovers(history.phases.within(len(inspection.periods.times))).get(arm)
    if carried is None:
        return found
    now, shift = found.inference, -_TILT_DOUBT * history.units.sign * carried.tilt * found.variance**0.5
    low, high = now.low + min(shift, 0), now.high + max(shift, 0)
    p_value = max(now.p_value, (lift_of(history, arm, law, tested=-shift) or found).inference.p_value)
    is_reversed = now.estimate * (now.estimate + shift) <= 0
    return replace(found, inference=Inference(now.estimate, low, high, 1.0 if is_reversed else p_value))


def _with_earlier(history: History, arm: int, found: Measured) -> Measured:
    """A reopened test's interval takes in those that it had given, or a second try could replace an unwelcome one."""
    units, looks = history.units, history.as_compared(arm).looks
    reopened = [look.resumes for look in looks if look.resumes is not None]
    for reached in (history.study.amendments[number].reached for number in reopened):
        if reached and arm <= len(reached.lifts) and (old := reached.lifts[arm - 1]):
            now, ends = found.inference, [end * units.sign / units.difference for end in old[:2]]
            wider = replace(now, low=min(now.low, *ends), high=max(now.high, *ends), p_value=max(now.p_value, old[2]))
            found = replace(found, inference=wider)
    return found
