"""The adaptive rules in common use, for comparison."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Literal, Self

from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..policies.base import Policy
from ..policies.common_rules import Index, PeriodThompson, Thompson
from ..study.fields import Real
from ..study.model import Study
from .base import Scheduled
from .design import Design
from .sizes import with_best_sizes

_GROWTHBOOK_FLOOR = 0.01


class _Rival(Scheduled):
    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        is_wanted = cls.model_fields["kind"].default in (study.experiment.practice, "growthbook")
        return super().suggested(study) if is_wanted else None

    @abstractmethod
    def policy(self, evaluation: Evaluation) -> Policy:
        """On the study's own batches."""

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        policy = self.policy(evaluation)
        return with_best_sizes(evaluation, policy) if self.schedule == "optimal" else iter([Design(policy)])


class GrowthBookBandit(_Rival):
    label: ClassVar[str] = "GrowthBook's bandit"
    is_rival: ClassVar[bool] = True

    kind: Literal["growthbook"] = "growthbook"

    def policy(self, evaluation: Evaluation) -> Policy:
        return PeriodThompson(evaluation.distrusting, min(_GROWTHBOOK_FLOOR, 0.5 / evaluation.bandit.arms))


class ThompsonSampling(_Rival):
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

    def policy(self, evaluation: Evaluation) -> Policy:
        return Thompson(evaluation.bandit, self.floor)


class _IndexStrategy(_Rival):
    kind: Literal["greedy", "ucb", "ocucb"]

    def policy(self, evaluation: Evaluation) -> Policy:
        return Index(evaluation.bandit, self.kind)


class Greedy(_IndexStrategy):
    label: ClassVar[str] = "Greedy"
    kind: Literal["greedy"] = "greedy"


class Ucb(_IndexStrategy):
    label: ClassVar[str] = "Textbook UCB"
    kind: Literal["ucb"] = "ucb"


class Ocucb(_IndexStrategy):
    label: ClassVar[str] = "Horizon-aware UCB"
    kind: Literal["ocucb"] = "ocucb"
