"""The study that the window, the command line and Python share, and the checks that its tables fit one another."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from ..errors import InputError, Key
from ..notes import Amount, Note
from ..registry import Registry
from ..words import figure, fold, listed
from . import limits
from .amendments import Amendment, check_amendments
from .calendar import Calendar
from .experiment import Experiment
from .fields import Flag, Positive, Section, Text
from .guardrails import Guardrails
from .locked_plan import LABELS, LockedPlan, PlanConflict, compare
from .log import KeptDecision, LogEntry
from .metrics import Metric
from .priors import PriorFamily, PriorPoint
from .schedule import Schedule, schedule_of
from .sections import Analysis, Arm, Export

FORMAT = 1
BOOKKEEPING = (
    "title",
    "hypothesis",
    "notes",
    "metrics",
    "log",
    "plan",
    "export",
    "decisions",
    "amendments",
    "scenarios",
)
"""The keys that are no input to making a rule."""
_WORTHWHILE, _MOST_WORTHWHILE = ("experiment", "worthwhile"), 0.95  # of the largest difference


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
    """Shaped like the study file, and frozen.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> study.calendar.days, study.items, study.arms[1].name
    (28, 112000, 'new')
    """

    format: Literal[1] = 1
    title: Text = Field("", title="Title")
    hypothesis: str = Field(
        "", max_length=500, title="Hypothesis", description="What you expect, and why. It opens the page to sign"
    )
    notes: str = Field("", max_length=2000, title="Notes", description="Shown under the answer and in the report")
    experiment: Experiment
    calendar: Calendar | None = None
    guardrails: Guardrails = Guardrails.model_construct()
    arms: tuple[Arm, ...] = Field(min_length=2, max_length=limits.ARMS)
    strategies: tuple[Annotated[SerializeAsAny[StrategySettings], BeforeValidator(_as_its_kind)], ...] = Field(
        (), max_length=limits.STRATEGIES
    )
    """If there are none, all that apply are compared."""
    metrics: tuple[Metric, ...] = Field((), max_length=limits.METRICS)
    analysis: Analysis = Analysis.model_construct()
    plan: LockedPlan | None = None
    export: Export | None = None
    decisions: tuple[KeptDecision, ...] = Field((), max_length=limits.DAYS)
    amendments: tuple[Amendment, ...] = Field((), max_length=limits.AMENDMENTS)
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
        is_daily = bool(self.plan and self.plan.rule.get("is_daily"))
        return schedule_of(self.experiment, self.calendar, self.guardrails.least_days, is_daily)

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
    def withdrawn(self) -> list[int]:
        """The places of the arms that amendments took out."""
        return [arm for each in self.amendments for arm in each.withdrawn]

    @property
    def lifted(self) -> set[str]:
        """The kinds of hold that amendments have accepted."""
        return {kind for each in self.amendments for kind in each.lifted}

    @property
    def arm_places(self) -> dict[str, int]:
        """By each arm's folded name."""
        return {fold(arm.name): place for place, arm in enumerate(self.arms)}

    @property
    def first_plan(self) -> tuple[int, int]:
        """The items and the number of arms as they were planned before any results had been seen."""
        for each in self.amendments:
            if each.replaced and each.after_results:
                return each.items_before, len(each.replaced["arms"])
        return self.items, len(self.arms)

    @property
    def coin_seed(self) -> int:
        return self.plan.seed if self.plan else self.analysis.seed

    @property
    def baseline_variance(self) -> float:
        """Of the error in a known arm's mean, in the solvers' units."""
        first, horizon = self.arms[0], self.items + self.rollout
        past = self.planned_variance(first) / self.largest_variance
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

    def planned_variance(self, arm: Arm) -> float:
        """The top of its range. A known arm without one is taken to vary as much as any other."""
        return self.variance_range(arm)[1] or self.largest_variance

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
        paying = 2 * self.experiment.worthwhile
        return self.experiment.largest_difference or max(10 * self.standard_difference, hoped_for, paying)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_plan()
        _check_study(self)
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


def _check_study(study: Study) -> None:
    """Raise an InputError about the first way in which the tables do not fit together. Each checks its own keys."""
    study.guardrails.check_dates(study.calendar)
    schedule_of(study.experiment, study.calendar, study.guardrails.least_days)
    _check_arms(study)
    for index, metric in enumerate(study.metrics):
        if any(metric.name == other.name for other in study.metrics[:index]):
            raise InputError(f"two metrics are called {metric.name!r}; rename one", ("metrics", index, "name"))
    check_amendments(study.amendments, [arm.name for arm in study.arms])
    if study.guardrails.harm is not None:
        check_difference(study, -study.guardrails.harm, ("guardrails", "harm"))
    if study.experiment.prior:
        check_prior(study, study.experiment.prior, ("experiment", "prior"))
    for index, kept in enumerate(study.decisions):
        shares = kept.shares
        if not study.calendar or (
            shares is not None and (len(shares) != len(study.arms) or abs(sum(shares) - 1) > 1e-6)
        ):
            raise InputError("needs a calendar, and a share for each arm that add up to 1", ("decisions", index))
    check_difference(study, study.experiment.worthwhile, _WORTHWHILE)
    if study.experiment.worthwhile > (most := _MOST_WORTHWHILE * study.largest_difference):
        words = "can be at most {most}, or no lift in the range would pay for a change; widen the largest difference"
        raise InputError(Note("not-worthwhile", words, most=Amount(most)), _WORTHWHILE)
    low, high = (study.standard_difference * limits.STANDARD_DIFFERENCE**power for power in (-1, 1))
    if not low <= study.largest_difference <= high:
        raise InputError(
            f"must be between {figure(low)} and {figure(high)} for these items and variances",
            ("experiment", "largest_difference"),
        )
    for key in ("trend", "cycle"):
        if abs(getattr(study.experiment, key)) > (most := limits.STANDARD_DRIFT * study.standard_difference):
            raise InputError(_within(most), ("experiment", key))
    _check_analysis(study)
    for index, strategy in enumerate(study.strategies):
        try:
            strategy.check(study)
        except InputError as error:
            inside = not error.key or error.key[0] not in type(study).model_fields
            raise InputError(error.reason, ("strategies", index, *error.key) if inside else error.key) from None


def check_difference(study: Study, difference: float, key: Key) -> None:
    """Refuse a true difference that no arm could have."""
    experiment = study.experiment
    rate = experiment.baseline + experiment.sign * difference
    if experiment.is_binary and not -1e-12 <= rate <= 1 + 1e-12:
        raise InputError(f"{figure(difference)} would make a rate of {figure(rate)}, outside 0 to 1", key)
    if abs(difference) > (most := limits.STANDARD_DIFFERENCE * study.standard_difference):
        raise InputError(_within(most), key)


def check_prior(study: Study, prior: PriorFamily | tuple[PriorPoint, ...], key: Key = ("prior",)) -> None:
    """Refuse a prior that does not fit these arms."""
    own = study.variance_range(study.arms[-1])[1]
    if isinstance(prior, PriorFamily):
        check_difference(study, prior.mean, (*key, "mean"))
        if prior.sd and not 1e-6 <= prior.sd / study.standard_difference <= limits.STANDARD_DIFFERENCE:
            raise InputError("is too far from the differences that this study can show", (*key, "sd"))
        variances = [prior.scale / prior.shape] if prior.scale and prior.shape else []
    else:
        if not any(point.weight for point in prior):
            raise InputError("needs a point with a positive weight", key)
        for index, point in enumerate(prior):
            check_difference(study, point.difference, (*key, index, "difference"))
        variances = [point.variance for point in prior if point.variance and point.variance != own]
    if variances and (not study.arms[0].is_known or study.experiment.is_binary):
        raise InputError("can vary the variance only for a known first arm and a continuous outcome", key)
    if any(not 1 / limits.UNKNOWN_VARIANCE_RATIO <= each / own <= limits.UNKNOWN_VARIANCE_RATIO for each in variances):
        raise InputError(f"has a variance over {limits.UNKNOWN_VARIANCE_RATIO:,.0f} times off the arm's", key)
    if variances and len(study.sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
        raise InputError(f"can vary the variance only up to {limits.UNKNOWN_VARIANCE_BATCHES - 1:,} looks", key)


def _check_analysis(study: Study) -> None:
    analysis, experiment = study.analysis, study.experiment
    for difference in analysis.differences or ():
        check_difference(study, difference, ("analysis", "differences"))
    _check_means(study)
    is_exact, ratio_key = analysis.method in ("exact", "limit"), ("analysis", "true_variance_ratio")
    if is_exact and not study.is_still:
        raise InputError("a trend, cycle or delay needs simulation; use auto", ("analysis", "method"))
    if analysis.true_variance_ratio != 1 and experiment.is_binary:
        raise InputError("a rate fixes its own variance, so vary the baseline instead", ratio_key)
    if analysis.true_variance_ratio != 1 and is_exact:
        raise InputError("needs simulation; use auto", ratio_key)


def _check_means(study: Study) -> None:
    key, rows, experiment = ("analysis", "means"), study.analysis.means or (), study.experiment
    if rows and len(study.analysis.differences or rows) != len(rows):
        raise InputError("needs a row for each of the differences, which place the rows on the curve", key)
    for row in rows:
        if len(row) != len(study.arms):
            raise InputError(f"has a row of {len(row)} means for {len(study.arms)} arms; give one for each", key)
        if study.arms[0].is_known and row[0] != experiment.baseline:
            raise InputError("the known arm's mean must be the baseline", key)
        for mean in row:
            check_difference(
                study, experiment.sign * (mean - (experiment.baseline if experiment.is_binary else row[0])), key
            )


def _check_arms(study: Study) -> None:
    for index, arm in enumerate(study.arms):
        if any(arm.name == other.name for other in study.arms[:index]):
            raise InputError(f"two arms are called {arm.name!r}; rename one", ("arms", index, "name"))
        if arm.is_known and index:
            raise InputError("only the first arm can be known; put this one first", ("arms", index, "known"))
        if not arm.is_known and not study.variance_range(arm)[1]:
            raise InputError("is needed when the outcome is continuous", ("arms", index, "variance"))
        if study.experiment.is_binary and isinstance(arm.variance, tuple):
            raise InputError("follows from the rate when the outcome is binary; remove it", ("arms", index, "variance"))
    first, lowest = study.arms[0], min(study.variance_range(arm)[0] for arm in study.unknown_arms)
    ratio = study.planned_variance(first) / lowest
    if first.known_from and first.known_from < (least := (study.items + study.rollout) * ratio / limits.BASELINE_ERROR):
        reason = f"is too few to call the arm known in this experiment; it takes {math.ceil(least):,}, so run both arms"
        raise InputError(reason, ("arms", 0, "known_from"))
    smallest = max(study.largest_variance / limits.VARIANCE_RATIO, 1 / limits.MAGNITUDE)
    for index, arm in enumerate(study.arms):
        if 0 < study.variance_range(arm)[0] < smallest:
            raise InputError(f"must be at least {figure(smallest)}", ("arms", index, "variance"))


def _within(most: float) -> Note:
    return Note("out-of-range", "must be within ±{most} for these items and variances", most=Amount(most))
