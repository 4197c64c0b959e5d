"""The tests that analysts really run: for significance, or an even split to the end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..notes import Note
from ..policies.elimination import Elimination, EvenSplit, TestThenRoll
from ..solvers.bandit import Bandit
from ..solvers.crossing import NEVER
from ..solvers.spending import obrien_fleming, signal_for_power
from ..solvers.timeline import Timeline
from ..study.fields import Positive, Real
from ..study.model import Study
from ..words import percent
from .base import Strategy
from .design import Design
from .sizes import with_best_length

_MOST_LOOKS = 20  # more than any protocol has, and the bounds cost the square of their number


class _SignificanceTest(Strategy):
    """A challenger is rolled out only if it is significantly better."""

    rank: ClassVar[int] = 2
    needs_a_look: ClassVar[bool] = True
    is_rival: ClassVar[bool] = True

    level: Real = Field(
        0.05, ge=0.0001, le=0.5, title="Level", description="Two-sided, and shared among the challengers"
    )
    power: Real = Field(0.8, ge=0.5, le=0.999, title="Power", description="The chance of finding the smallest effect")
    smallest_effect: Positive | None = Field(
        None, title="Smallest effect", description="The lift that the test is sized to find. Empty gives the best size"
    )

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2

    def check(self, study: Study) -> None:
        super().check(study)
        if study.schedule.sizing.most_batches < 2 or study.schedule.sizing.last < 2 * len(study.arms):
            raise InputError("there are too few items for a test and a roll-out", ("kind",))
        if self.smallest_effect and self.smallest_effect <= study.experiment.worthwhile:
            raise InputError("must be more than the worthwhile lift, which the test has to beat", ("smallest_effect",))

    def looks(self, study: Study) -> int:
        """The most looks that the test takes."""
        return 1

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit, looks = evaluation.distrusting, self.looks(evaluation.study)
        lag, latest = bandit.world.delay / bandit.items, evaluation.sizing.last / bandit.items

        def build(end: float) -> Elimination:
            times = lag + (end - lag) * np.arange(1, looks + 1) / looks
            return self._policy(evaluation, replace(bandit, sizes=evaluation.even_sizing.sizes(times)))

        if self.smallest_effect is None:
            yield from map(Design, with_best_length(evaluation, build))
            return
        fractions = np.arange(1, looks + 1) / looks
        signal = signal_for_power(fractions, self._critical(fractions, bandit.arms), self.power)
        effect = bandit.signals(np.array([evaluation.units.standard_lead(self.smallest_effect)]))[0]
        needed = lag + (signal / effect) ** 2 * bandit.arms * (bandit.variances[0] + max(bandit.variances[1:]))
        short = Note(
            "test-cut-short",
            "“{name}” needs {needed} for a power of {power}. It is cut to the {room:,} that there is room for.",
            name=self.title(evaluation.study),
            needed=evaluation.units.item.counted(round(needed * bandit.items)),
            power=percent(self.power),
            room=evaluation.sizing.last,
        )
        yield Design(build(min(needed, latest)), warnings=(short,) * bool(needed > latest))

    def _critical(self, fractions: Floats, arms: int) -> Floats:
        return obrien_fleming(tuple(fractions.round(3).clip(1e-3).tolist()), self.level / (arms - 1))

    def _policy(self, evaluation: Evaluation, bandit: Bandit) -> Elimination:
        seen = Timeline.of(bandit).looks
        bounds, shifts, looks = np.full(len(seen), NEVER), np.zeros(len(seen)), np.flatnonzero(seen)
        if len(looks):
            bounds[looks] = self._critical(seen[looks] / seen[-1], bandit.arms)
            bounds[-1], shifts[-1] = 0, bounds[-1]
        kind = TestThenRoll if len(seen) == 2 else Elimination
        return kind(bandit, bounds, shifts, evaluation.study.guardrails.control_share)


class FixedTest(_SignificanceTest):
    label: ClassVar[str] = "Classic fixed test"
    phrase: ClassVar[str] = "a classic fixed test"

    kind: Literal["fixed-test"] = "fixed-test"


class GroupSequential(_SignificanceTest):
    """Evenly spaced looks, with O'Brien–Fleming spending."""

    label: ClassVar[str] = "Group-sequential test"
    phrase: ClassVar[str] = "a group-sequential test"

    kind: Literal["group-sequential"] = "group-sequential"

    def check(self, study: Study) -> None:
        super().check(study)
        if len(study.sizes) < 3:
            raise InputError("needs at least 2 looks; with 1, use fixed-test", ("kind",))

    def looks(self, study: Study) -> int:
        return min(len(study.sizes) - 1, _MOST_LOOKS)


class EqualSplit(Strategy):
    """An even split to the end, which every other strategy should beat."""

    label: ClassVar[str] = "Equal split"
    phrase: ClassVar[str] = "an equal split"
    rank: ClassVar[int] = 2
    is_rival: ClassVar[bool] = True

    kind: Literal["equal-split"] = "equal-split"

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2 or not study.rollout

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit = evaluation.bandit if evaluation.study.experiment.stable else evaluation.distrusting
        share = evaluation.study.guardrails.control_share
        if bandit.rollout and evaluation.sizing.most_batches > 1:  # the winner is picked at the last chance
            sizes = evaluation.sizing.sizes(np.ones(1))
            yield Design(EvenSplit(replace(bandit, sizes=sizes), np.array([NEVER, 0]), None, share))
        else:
            yield Design(EvenSplit(bandit, np.full(len(bandit.sizes), NEVER), None, share))
