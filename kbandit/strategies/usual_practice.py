"""The adaptive rules in common use, for comparison."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from .. import words
from ..errors import InputError
from ..solvers.practice import Index, Thompson
from ..study.fields import Real
from ..study.model import Study
from .base import Strategy
from .design import Design
from .evaluation import Evaluation


class ThompsonSampling(Strategy):
    label: ClassVar[str] = "Thompson sampling"

    kind: Literal["thompson"] = "thompson"
    floor: Real = Field(
        0.0,
        ge=0,
        le=0.5,
        title="Least share",
        description="Every arm gets at least this share of a batch, such as 0.01",
    )

    def check(self, study: Study) -> None:
        super().check(study)
        if self.floor * len(study.arms) >= 1:
            raise InputError(f"must be less than 1/{len(study.arms)} with {len(study.arms)} arms", ("floor",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        floor = f", but give each at least {words.percent(self.floor)}" if self.floor else ""
        instructions = (
            f"Run {words.batch_sizes(evaluation.bandit.sizes)}. Split the first evenly, and each later one by the "
            f"arms' chances of being best{floor}."
        )
        yield Design(Thompson(evaluation.bandit, self.floor), self.label, instructions)


class _IndexStrategy(Strategy):
    score: ClassVar[str]
    kind: Literal["greedy", "ucb", "ocucb"]

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        policy = Index(evaluation.bandit, self.kind)
        opening = "Give each arm one batch" if policy.opening_shares.any() else "Split the first evenly"
        score = self.score.replace("±", "+" if evaluation.units.sign > 0 else "−")
        instructions = (
            f"Run {words.batch_sizes(policy.bandit.sizes)}. {opening}. Then give each whole batch to the arm with the "
            f"best {score}; arms that tie share it."
        )
        yield Design(policy, f"the {self.label} rule", instructions)


class Greedy(_IndexStrategy):
    label: ClassVar[str] = "Greedy"
    score: ClassVar[str] = "mean so far"
    kind: Literal["greedy"] = "greedy"


class Ucb(_IndexStrategy):
    label: ClassVar[str] = "Textbook UCB"
    score: ClassVar[str] = "mean ± √(2 × variance × log(batches so far) / the arm's items)"
    kind: Literal["ucb"] = "ucb"


class Ocucb(_IndexStrategy):
    label: ClassVar[str] = "Horizon-aware UCB"
    score: ClassVar[str] = "mean ± √(3 × variance × log(2 × all items / items by that batch's end) / the arm's items)"
    kind: Literal["ocucb"] = "ocucb"
