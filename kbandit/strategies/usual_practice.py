"""The adaptive rules in common use, for comparison."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..policies.index import Index, Thompson
from ..study.fields import Real
from ..study.model import Study
from .base import Strategy
from .design import Design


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
        yield Design(Thompson(evaluation.bandit, self.floor))


class _IndexStrategy(Strategy):
    kind: Literal["greedy", "ucb", "ocucb"]

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        yield Design(Index(evaluation.bandit, self.kind))


class Greedy(_IndexStrategy):
    label: ClassVar[str] = "Greedy"
    kind: Literal["greedy"] = "greedy"


class Ucb(_IndexStrategy):
    label: ClassVar[str] = "Textbook UCB"
    kind: Literal["ucb"] = "ucb"


class Ocucb(_IndexStrategy):
    label: ClassVar[str] = "Horizon-aware UCB"
    kind: Literal["ocucb"] = "ocucb"
