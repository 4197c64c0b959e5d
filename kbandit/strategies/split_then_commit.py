"""The arms share each batch evenly, and one is dropped once it trails by enough."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..policies.elimination import Elimination, Leaning
from ..solvers.crossing import NEVER
from ..study.fields import Flag, Number
from ..study.model import Study
from .base import Scheduled
from .design import Design
from .elimination_search import Comparing, best_eliminations

_FARTHEST = 100  # standard errors; the exact method follows every path within


class SplitThenCommit(Comparing, Scheduled):
    label: ClassVar[str] = "Split, then commit"
    phrase: ClassVar[str] = "split-then-commit"
    rank: ClassVar[int] = 0

    kind: Literal["split-then-commit"] = "split-then-commit"
    boundary: tuple[Annotated[Number, Field(ge=0, le=_FARTHEST)], ...] | None = Field(
        None,
        title="Your own boundary",
        description="The lead in standard errors that decides, at each look. Empty finds the best",
    )

    favour_leader: Flag = Field(
        False, title="Favour the leader", description="With three or more arms, give more to those that are ahead"
    )

    def name_in(self, study: Study) -> str:
        return super().name_in(study) + ", favouring the leader" * self.favour_leader

    def check(self, study: Study) -> None:
        super().check(study)
        if self.favour_leader and len(study.arms) < 3:
            raise InputError(
                "is for three or more arms; with two, minimax on the best sizes does that", ("favour_leader",)
            )
        if self.favour_leader and (study.guardrails.control_share or (study.arms[0].is_known and self.trust_baseline)):
            raise InputError("does not go with a control_share, or with a baseline that is trusted", ("favour_leader",))
        if self.boundary is None:
            return
        if self.schedule == "optimal":
            raise InputError("is for the given batch sizes; remove it, or the optimal schedule", ("boundary",))
        if len(self.boundary) != (looks := len(study.sizes) - 1):
            raise InputError(f"has {len(self.boundary)} leads, but needs one at each of {looks} looks", ("boundary",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit, share = self.bandit(evaluation), evaluation.study.guardrails.control_share
        kind = Leaning if self.favour_leader else Elimination
        if self.boundary is None:
            return best_eliminations(evaluation, bandit, self.schedule == "optimal", kind)
        return iter([Design(kind(bandit, np.array([NEVER, *self.boundary]), None, share))])
