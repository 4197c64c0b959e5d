"""The study that the window, the command line and Python share."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from ..errors import InputError
from ..registry import Registry
from ..words import listed
from . import limits
from .calendar import Calendar
from .checks import check_study
from .experiment import Experiment
from .fields import Flag, Positive, Section, Text
from .guardrails import Guardrails
from .locked_plan import LABELS, LockedPlan, PlanConflict, compare
from .log import KeptDecision, LogEntry
from .schedule import Schedule, schedule_of
from .sections import Analysis, Arm, Export

FORMAT = 1
BOOKKEEPING = ("title", "notes", "log", "plan", "export", "decisions", "scenarios")
"""The keys that are no input to making a rule."""


class StrategySettings(Section):
    """The keys that all strategies have. Subclassing with a `kind` makes that kind known to study files."""

    kinds: ClassVar[Registry["StrategySettings"]] = Registry("kbandit.strategies")

    kind: str
    name: Text | None = Field(None, title="Name", description="How this strategy is labelled")
    published: Positive | None = None
    """A worst regret from the literature, in √(DN), to show beside ours."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            cls.kinds.add(kind, cls)

    def check(self, study: "Study") -> None:
        """Raise an InputError if these settings do not fit the study. Its key is relative to this strategy."""


def _as_its_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if not (isinstance(kind := value.get("kind"), str) and (model := StrategySettings.kinds.find(kind))):
        kinds = StrategySettings.kinds.every()
        problem = "is missing" if kind is None else f"{kind!r} is not a kind of strategy"
        raise InputError(f"{problem}; the kinds are {listed(list(kinds), len(kinds))}", ("kind",))
    return model.model_validate(value)


class Scenario(Section):
    name: Text = Field(min_length=1)
    hidden: Flag = False
    study: "Study"


class Study(Section):
    """Shaped like the study file, and frozen."""

    format: Literal[1] = 1
    title: Text = Field("", title="Title")
    notes: str = Field("", max_length=2000, title="Notes", description="Shown under the answer and in the report")
    experiment: Experiment
    calendar: Calendar | None = None
    guardrails: Guardrails = Guardrails.model_construct()
    arms: tuple[Arm, ...] = Field(min_length=2, max_length=limits.ARMS)
    strategies: tuple[Annotated[SerializeAsAny[StrategySettings], BeforeValidator(_as_its_kind)], ...] = Field(
        (), max_length=limits.STRATEGIES
    )
    """If there are none, all that apply are compared."""
    analysis: Analysis = Analysis.model_construct()
    plan: LockedPlan | None = None
    export: Export | None = None
    decisions: tuple[KeptDecision, ...] = Field((), max_length=limits.DAYS)
    log: tuple[LogEntry, ...] = Field((), max_length=limits.LOG_ROWS)
    scenarios: tuple[Scenario, ...] = Field((), max_length=limits.SCENARIOS)

    @property
    def inputs(self) -> str:
        """Equal for studies whose figures are equal."""
        return self.model_dump_json(exclude=set(BOOKKEEPING)) + (self.plan.checksum if self.plan else "")

    @property
    def rule_inputs(self) -> str:
        """Equal for studies in which a strategy makes the same rule. A misstated variance is a surprise to it."""
        unused: Any = dict.fromkeys((*BOOKKEEPING, "strategies"), True) | {"analysis": {"true_variance_ratio"}}
        return self.model_dump_json(exclude=unused) + (self.plan.checksum if self.plan else "")

    @property
    def schedule(self) -> Schedule:
        return schedule_of(self.experiment, self.calendar, self.guardrails.least_days)

    @property
    def items(self) -> int:
        """N: the experiment's own, without the roll-out."""
        return self.schedule.items

    @property
    def rollout(self) -> int:
        """The items that the winner serves after the experiment."""
        return self.schedule.sizing.rollout

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the batches as given. The last takes in the roll-out."""
        return self.schedule.sizes

    @property
    def is_delayed(self) -> bool:
        return bool(self.calendar.delay_days if self.calendar else self.experiment.delay)

    @property
    def is_still(self) -> bool:
        return not (self.experiment.trend or self.experiment.cycle or self.is_delayed)

    @property
    def coin_seed(self) -> int:
        return self.plan.seed if self.plan else self.analysis.seed

    @property
    def baseline_variance(self) -> float:
        """Of the error in a known arm's mean, in the solvers' units."""
        first, horizon = self.arms[0], self.items + self.rollout
        past = (self.variance_range(first)[1] or self.largest_variance) / self.largest_variance
        return past * horizon / first.known_from if first.known_from else 0.0

    def is_locked_to(self, strategy: StrategySettings) -> bool:
        """Whether the locked rule was made from these settings."""
        if not self.plan:
            return False
        labels = set(LABELS)
        return strategy.model_dump(exclude=labels) == _as_its_kind(self.plan.strategy).model_dump(exclude=labels)

    def variance_range(self, arm: Arm) -> tuple[float, float]:
        """The lowest and highest variance of one item. Only a known arm may have none, and then this is (0, 0)."""
        baseline = self.experiment.baseline
        variance = arm.variance or (baseline * (1 - baseline) if self.experiment.is_binary else 0.0)
        return (variance[0], variance[1]) if isinstance(variance, tuple) else (variance, variance)

    @property
    def unknown_arms(self) -> tuple[Arm, ...]:
        return tuple(arm for arm in self.arms if not arm.is_known)

    @property
    def largest_variance(self) -> float:
        return max(self.variance_range(arm)[1] for arm in self.unknown_arms)

    @property
    def lowest_variance_share(self) -> float:
        """The bottom of the last arm's variance range over its top."""
        low, high = self.variance_range(self.arms[-1])
        return low / high

    @property
    def standard_difference(self) -> float:
        """√(D/N): the unit of the papers' d."""
        return math.sqrt(self.largest_variance / self.items)

    @property
    def largest_difference(self) -> float:
        hoped_for = min(0.2 * abs(self.experiment.baseline), 0.2 * math.sqrt(self.largest_variance))
        return self.experiment.largest_difference or max(10 * self.standard_difference, hoped_for)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_plan()
        check_study(self)
        return self

    def _check_plan(self) -> None:
        if not self.plan:
            return
        self.plan.check({"experiment": self.experiment, "calendar": self.calendar}, self.arms)
        compare(Guardrails.model_validate(self.plan.guardrails or {}), self.guardrails, ("guardrails",))
        if self.strategies and not any(map(self.is_locked_to, self.strategies)):
            planned = self.plan.strategy
            for index, strategy in enumerate(self.strategies):
                if strategy.kind == planned["kind"]:
                    compare(_as_its_kind(planned), strategy, ("strategies", index))
            raise PlanConflict(f"the locked plan's own strategy, {planned['kind']}, is gone", ("strategies",))
