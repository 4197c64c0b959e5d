"""What every kind of strategy provides, and what those that set their own batch sizes share."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..generators import last
from ..policies.base import Policy
from ..policies.description import Rule
from ..study.experiment import split_evenly
from ..study.fields import Size
from ..study.model import StrategySettings, Study
from ..study.units import Units
from ..words import counted
from .design import Design


class Strategy(StrategySettings):
    """A subclass's fields are its keys in the study file and its part of the form."""

    label: ClassVar[str]
    """The kind, in the analyst's words."""
    phrase: ClassVar[str] = ""
    """The `label` within a sentence, if that differs."""
    rank: ClassVar[int] = 5
    """Kinds are offered from the lowest."""
    needs_a_look: ClassVar[bool] = False
    """Whether it changes the split even in a study of one batch."""
    is_rival: ClassVar[bool] = False
    """Whether it joins the usual comparison only to be compared with."""

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        """The settings under which this kind joins a comparison where the study lists none, if it does."""
        if len(study.sizes) == 1 and cls.needs_a_look:
            return None
        try:
            (strategy := cls.model_validate({})).check(study)
        except InputError:
            return None
        return strategy

    def with_keys(self, **keys: object) -> Self:
        """The same settings but for these."""
        return self.model_validate(self.model_dump(exclude_unset=True) | keys)

    def has_exact_method(self, study: Study) -> bool:
        """Whether `method = "exact"` can be granted, which must be known before any rule is made."""
        return False

    def check(self, study: Study) -> None:
        if study.analysis.method == "exact" and not self.has_exact_method(study):
            raise InputError(
                f"there is no exact method here for “{self.title(study)}”; use auto", ("analysis", "method")
            )

    def title(self, study: Study, without_coin: bool = False) -> str:
        """The name of the rule itself, or of its coin-free form."""
        return (self.name or self.name_in(study)) + ", without the coin" * without_coin

    def name_in(self, study: Study) -> str:
        """The rule's name if the user gives none. The study's arms can make it another rule."""
        return self.label

    @abstractmethod
    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        """Yield a rough design within milliseconds, then better ones. The last is the rule."""

    def design(self, evaluation: Evaluation) -> Design:
        """The last of `designs`."""
        return last(self.designs(evaluation))

    def rule_of(self, policy: Policy, units: Units) -> Rule:
        """The policy in words."""
        rule, timetable = policy.describe(units, self.phrase or self.label), units.timetable
        delay = (
            counted(timetable.calendar.delay_days, "day")
            if timetable
            else units.item.counted(policy.bandit.world.delay)
        )
        late = f" Outcomes arrive {delay} late: each decision counts only those that are in."
        dates = tuple(map(timetable.date, timetable.days_of(rule.batch_sizes)[1:])) if timetable else None
        cost = ""
        if units.worthwhile and not rule.includes_worthwhile:
            cost = f" Throughout, count {units.challenger} as {units.worthwhile_text} worse: the worthwhile lift."
        return replace(rule.with_more(cost + late * bool(policy.bandit.world.delay)), change_dates=dates)


class Scheduled(Strategy):
    """A strategy that can choose its own batch sizes."""

    is_sized_by_default: ClassVar[bool] = True
    """Whether it joins a comparison of kbandit's choosing with its best sizes."""

    schedule: Literal["given", "optimal"] = Field(
        "given", title="Batch sizes", description="Keep the experiment's batch sizes, or choose the best with the rule"
    )

    def name_in(self, study: Study) -> str:
        return self.label + (", best sizes" if self.schedule == "optimal" else "")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        found = super().suggested(study)
        return found.with_keys(schedule=cls.suggested_schedule(study)) if found and cls.is_sized_by_default else found

    @classmethod
    def suggested_schedule(cls, study: Study) -> str:
        """Sizes that the user has listed are not ours to change."""
        return "given" if study.schedule.is_listed else "optimal"


class Opened(Scheduled):
    """A strategy that begins with one whole batch for each arm."""

    is_sized_by_default: ClassVar[bool] = False

    opening: Size | None = Field(
        None, title="Opening batch", description="Items in each arm's first batch (M₀); later batches share the rest"
    )

    def sizes(self, study: Study) -> tuple[int, ...]:
        arms = len(study.unknown_arms)
        later = len(study.sizes) - arms
        if later < 0:
            raise InputError(
                f"{self.label} opens with a batch for each arm, so it needs at least {counted(arms - 1, 'look')}",
                ("experiment", "batches"),
            )
        if self.opening is None:
            return study.sizes
        if study.schedule.is_listed or study.calendar or self.schedule == "optimal":
            raise InputError("cannot be set when the batch sizes are listed, dated or optimal", ("opening",))
        if not later:
            raise InputError("needs at least as many looks as arms", ("opening",))
        if self.opening > (most := (study.items - later) // arms):
            raise InputError(f"leaves too few items for the other batches; use at most {most:,}", ("opening",))
        *rest, final = split_evenly(study.items - self.opening * arms, later)
        return (*(self.opening,) * arms, *rest, final + study.rollout)
