"""An even split to the end, which every other strategy should beat."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np

from ..evaluation.context import Evaluation
from ..policies.elimination import EvenSplit
from ..solvers.crossing import NEVER
from ..study.model import Study
from .base import Strategy
from .design import Design


class EqualSplit(Strategy):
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
