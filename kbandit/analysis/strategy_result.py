"""What is known about one strategy: its rule, its figures and its certificate."""

import datetime
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, TypeVar

from ..evaluation.figures import Atom, Average, Curve, Distribution, Figures, Worst
from ..policies.base import Policy
from ..policies.description import Rule
from ..strategies.base import Strategy
from ..strategies.design import Design, VarianceUse
from .json_values import plain

Value = TypeVar("Value")


class _From(Generic[Value]):
    """A field of the JSON, read from the part that holds it."""

    def __init__(self, path: str) -> None:
        self._read = attrgetter(path)

    def __get__(self, result: object, owner: type) -> Value:
        return self if result is None else self._read(result)  # type: ignore[return-value]


@dataclass(frozen=True)
class StrategyResult:
    """Every field of the JSON is also an attribute."""

    name: str
    settings: Strategy
    design: Design
    rule: Rule
    figures: Figures
    warnings: tuple[str, ...] = ()
    published: float | None = None
    coin_free: "StrategyResult | None" = None
    locked: bool = False
    """Whether this is the study's stored rule."""
    colour: int = 0
    breaks: tuple[str, ...] = ()
    """A sentence for each guardrail that it does not keep."""

    kind = _From[str]("settings.kind")
    batch_sizes = _From[tuple[int, ...]]("rule.batch_sizes")
    headline = _From[str]("rule.headline")
    instructions = _From[str]("rule.instructions")
    a = _From[tuple[float, ...] | None]("rule.a")
    test_items = _From[int | None]("rule.test_items")
    boundary = _From[tuple[float | None, ...] | None]("rule.boundary")
    lower_boundary = _From[tuple[float | None, ...] | None]("rule.lower_boundary")
    start_probability = _From[float | None]("rule.start_probability")
    change_dates = _From[tuple[datetime.date, ...] | None]("rule.change_dates")
    method = _From[str]("figures.method")
    runs = _From[int | None]("figures.runs")
    curve = _From[Curve]("figures.curve")
    by_variance = _From[tuple[Curve, ...] | None]("figures.by_variance")
    worst = _From[Worst | None]("figures.worst")
    worst_with_drift = _From[Worst | None]("figures.worst_with_drift")
    average = _From[Average | None]("figures.average")
    drift_proof = _From[bool]("design.policy.traits.is_drift_proof")
    outlook = _From[Distribution | None]("figures.distribution")
    prior = _From[tuple[Atom, ...] | None]("design.certificate.prior")
    lower_bound = _From[float | None]("design.certificate.lower_bound")
    criterion = _From[str | None]("design.certificate.criterion")
    bayes_risk = _From[float | None]("design.certificate.bayes_risk")
    bayes_risk_error = _From[float | None]("design.certificate.bayes_risk_error")
    variance_uses = _From[tuple[VarianceUse, ...] | None]("design.certificate.variance_uses")
    remark = _From[str | None]("design.certificate.remark")

    @property
    def policy(self) -> Policy:
        return self.design.policy

    @property
    def followable(self) -> "StrategyResult":
        """Nobody is told to toss a coin over whether to experiment."""
        return self.coin_free or self

    @property
    def harm_chance(self) -> float | None:
        """The largest chance that a harmful arm ends as the winner, where the study sets a `harm`."""
        return self.figures.harm.value if self.figures.harm else None

    @property
    def judged_loss(self) -> float | None:
        """The worst case, under the trial drift too if one can mislead it."""
        plain = self.followable
        found = [
            worst.regret for worst in (plain.worst, None if plain.drift_proof else plain.worst_with_drift) if worst
        ]
        return max(found, default=None)

    def loss_by(self, goal: str) -> float:
        """What strategies are ranked by, under a study's goal."""
        average = self.followable.average
        return average.regret if goal == "average" and average else self.judged_loss or 0.0

    def to_json(self) -> dict[str, Any]:
        """One of the `strategies` that `kbandit run --json` prints."""
        forwarded = [name for name, member in vars(StrategyResult).items() if isinstance(member, _From)]
        found = {name: getattr(self, name) for name in ("name", *forwarded, "harm_chance", "published", "warnings")}
        found |= {"coin_free": self.coin_free and self.coin_free.to_json(), "locked": self.locked or None}
        found |= {"breaks": self.breaks or None}
        return {name: plain(value) for name, value in found.items() if value is not None}
