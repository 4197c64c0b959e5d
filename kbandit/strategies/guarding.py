"""Giving the first arm the head start that keeps harmful arms from winning."""

from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist

import numpy as np

from ..arrays import Floats
from ..evaluation.context import Evaluation
from ..evaluation.endings import ROUGH_HARM, harm_chance
from ..evaluation.simulated import SEARCH_STREAM
from ..policies.elimination import Elimination
from ..solvers.probits import Harm, least_rise, probit, probit_slope
from ..study.units import standard_harm

_MOST_STEPS, _NUDGE = 12, 0.05  # standard errors: after so short a step, about a thousandth of a probit is left
_CLOSE = 0.01  # of a probit: a tenth of a point at a chance of 5%


def measured_room(evaluation: Evaluation, policy: Elimination, effort: float = 1) -> float:
    """By how many probits the rule keeps the guardrail, allowing for the error of its measurement."""
    found = harm_chance(evaluation, policy, SEARCH_STREAM, effort)
    limit = evaluation.study.guardrails.harm_chance
    return probit(limit) - probit(found.value + 2.5 * found.error * effort**0.5) if found else 1.0


def guarded(evaluation: Evaluation, policy: Elimination) -> Elimination:
    """The policy, raised until it keeps the guardrail in the study's own world and not only in a search's model."""
    if not (policy.leaves_one_arm and standard_harm(evaluation.study)):
        return policy
    effort = ROUGH_HARM if evaluation.is_rough else 1
    room = cache(lambda height: measured_room(evaluation, policy.raised(height), effort))
    # Two arms' search misses by a hair at most, where its model holds, and each hundredth of a probit costs 0.7%.
    close = _CLOSE / 8 if policy.bandit.arms == 2 and room(0.0) > -_CLOSE / 8 else _CLOSE
    heights = least_rise(room, close) + close * (2.0 ** np.arange(13) - 1)  # with few events, room rises in steps
    return policy.raised(next((each for each in heights.tolist() if room(each) >= 0), heights[0]))


@dataclass(frozen=True)
class HeadStart:
    """A quick stand-in for the guardrail with many arms: each challenger alone must keep a stricter one."""

    harm: Harm | None
    usual: float = 0.0
    """The height that a similar rule needed."""

    @classmethod
    def of(cls, evaluation: Evaluation) -> "HeadStart":
        """The stricter guardrail by Bonferroni's inequality, which `corrected` then eases."""
        harm = standard_harm(evaluation.study)
        return cls(harm and replace(harm, chance=harm.chance / (evaluation.bandit.arms - 1)))

    def given(self, policy: Elimination, tilt: float = 0.0) -> Elimination:
        """The head start grows with the time to the power `tilt`, but the lead that wins never rises."""
        if not (self.harm and policy.leaves_one_arm):
            return policy
        looks = policy.looks
        seen, bounds = policy.timeline.looks[looks], policy.bounds[looks]
        sloped, harm = policy.noisiest_pair.with_slopes(np.empty(0), self.harm.gap), self.harm
        lines, tilted = np.array([seen, seen, bounds, bounds]), (seen / seen[-1]) ** tilt

        def shifts(height: float) -> Floats:
            return np.maximum.accumulate((bounds + height * tilted)[::-1])[::-1] - bounds

        height, moves = self.usual, np.zeros((lines.size, 1))
        for _ in range(_MOST_STEPS):  # of Newton's, as the room is nearly linear
            lines[-1] = shifts(height)
            moves[-len(seen) :, 0] = (shifts(height + _NUDGE) - lines[-1]) / _NUDGE
            found = sloped(lines)
            slope = -found.along(moves)[1][0] * probit_slope(found.harm_chance)
            before, height = height, max(height - harm.room_at(found.harm_chance) / min(max(slope, 0.25), 4), 0)
            if abs(height - before) < _NUDGE:
                break
        every = np.zeros(len(looks))
        every[looks] = shifts(height)
        return replace(policy, shifts=every if height else None)

    def corrected(self, evaluation: Evaluation, policy: Elimination) -> "HeadStart":
        """The stand-in under which a rule like this one just keeps the real guardrail."""
        if not self.harm:
            return self
        chance = NormalDist().cdf(probit(self.harm.chance) + measured_room(evaluation, policy, 1 / 8))
        usual = 0.0 if policy.shifts is None else float(policy.shifts[-1])
        return HeadStart(replace(self.harm, chance=min(chance, 0.5)), usual)
