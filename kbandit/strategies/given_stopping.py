"""A one-armed stopping rule that the user states, to see what it loses."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..policies.stopping import Stopping
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.rule import StoppingRule
from ..study.fields import Number, Real
from ..study.model import Study
from .base import Strategy
from .design import Design
from .optimal import check_variance_range

Chance = Annotated[Real, Field(ge=0, le=1)]
_FARTHEST_BOUND = 1e12


class GivenStopping(Strategy):
    label: ClassVar[str] = "Your own stopping rule"
    phrase: ClassVar[str] = "given rule"
    rank: ClassVar[int] = 7

    kind: Literal["stopping"] = "stopping"
    totals: tuple[Number, ...] | None = Field(
        None,
        title="Stop at totals",
        description="The new arm's total at each look. Empty is where a change just pays",
    )
    start_chance: Chance = Field(1.0, title="Chance of starting", description="From 0 to 1")
    stop_chance: Chance = Field(1.0, title="Chance of stopping", description="At each look whose total says to stop")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        return None

    def has_exact_method(self, study: Study) -> bool:
        return True

    def check(self, study: Study) -> None:
        if not (len(study.arms) == 2 and study.arms[0].is_known):
            raise InputError("stopping needs two arms, of which the first is known", ("kind",))
        if self.totals is not None and len(self.totals) != (looks := len(study.sizes) - 1):
            raise InputError(f"has {len(self.totals)} totals, but needs one at each of {looks} looks", ("totals",))
        check_variance_range(study)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        units, items = evaluation.units, np.cumsum(evaluation.bandit.sizes[:-1])
        totals = units.levels(np.zeros(len(items)), 1) * items if self.totals is None else np.array(self.totals)
        if units.is_binary:  # a count equal to the bound stops, so the line lies half a success further on
            totals = totals + units.sign * (0.5 - (units.sign * totals) % 1)
        bounds = np.clip(units.standard_means(totals / items, 1), -_FARTHEST_BOUND, _FARTHEST_BOUND)
        problem = OneArmed(evaluation.bandit, evaluation.study.lowest_variance_share)
        rule = StoppingRule.above(problem, bounds, self.start_chance, self.stop_chance)
        yield Design(Stopping.of(rule))
