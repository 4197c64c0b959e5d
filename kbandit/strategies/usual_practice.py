"""The adaptive rules in common use, for comparison."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..policies.base import Policy
from ..policies.common_rules import Index, PeriodThompson, Thompson
from ..study.fields import Real
from ..study.model import Study
from ..study.schedule import daily_timetable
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

    def name_in(self, study: Study) -> str:
        return self.label if study.calendar else super().name_in(study)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        return iter([Design(self.policy(evaluation))]) if evaluation.study.calendar else super().designs(evaluation)

    def policy(self, evaluation: Evaluation) -> Policy:
        """On a calendar it updates daily, as that takes nobody's time."""
        study, floor = evaluation.study, min(_GROWTHBOOK_FLOOR, 0.5 / evaluation.bandit.arms)
        if calendar := study.calendar:
            days = len(daily_timetable(study.experiment, calendar, study.guardrails.least_days).change_days)
            experiment = study.experiment.model_copy(update={"batches": days + 1})
            daily = study.model_copy(update={"experiment": experiment, "calendar": calendar.on_any_day})
            evaluation = replace(evaluation, study=daily)
        return PeriodThompson(evaluation.distrusting, floor, samples_variance=True, is_daily=bool(calendar))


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
