"""An even split to the end, which every other strategy should beat."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from ..solvers.bandit import gaps_to_best
from ..solvers.corridor import NEVER, Elimination
from ..solvers.simulation import Estimate
from ..study.model import Study
from .base import Strategy
from .design import Design
from .evaluation import Evaluation
from .result import Figures


class EqualSplit(Strategy):
    label: ClassVar[str] = "Equal split"
    rank: ClassVar[int] = 2

    kind: Literal["equal-split"] = "equal-split"

    def has_exact_method(self, study: Study) -> bool:
        return True

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit = evaluation.bandit
        policy = Elimination(bandit, np.full(len(bandit.sizes), NEVER))

        def exact() -> Figures:
            """Whatever the outcomes and the world, the loss is the average gap."""
            low, high = bandit.span
            leader = bandit.arms - 1 if high >= -low else 0
            worst = policy.terrain.means((np.arange(bandit.arms) != leader) * max(high, -low))
            regret = gaps_to_best(np.vstack([evaluation.means, worst])).mean(axis=1)
            wanted = worst if evaluation.study.analysis.worst_case else None
            return evaluation.figures(policy, Estimate(regret, np.zeros(len(regret))), wanted, gaussian=False)

        known = None if evaluation.study.analysis.method == "simulate" else exact
        yield Design(
            policy, "an equal split", "Split every batch evenly among all arms, to the end.", exact=known, preview=known
        )
