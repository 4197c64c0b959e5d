"""What is known about one strategy: its rule, its figures and its certificate."""

import datetime
from dataclasses import dataclass, field
from typing import Any

from ..evaluation.figures import Atom, Average, Curve, Distribution, Worst
from ..policies.base import Policy
from ..strategies.base import Strategy
from ..strategies.design import Design, VarianceUse
from ..study.model import Study
from .json_values import plain


@dataclass(frozen=True, kw_only=True)
class StrategyResult:
    """The fields of the JSON, in its order. Those of a `Rule`, `Figures` or `Certificate` are explained there.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> plan = kbandit.run(study).best
    >>> plan.kind, plan.batch_sizes, plan.boundary, plan.drift_proof
    ('split-then-commit', (28000, 28000, 56000), (2.0, 0.0), True)
    """

    name: str
    kind: str
    batch_sizes: tuple[int, ...]
    headline: str
    instructions: str
    a: tuple[float, ...] | None
    test_items: int | None
    boundary: tuple[float | None, ...] | None
    lower_boundary: tuple[float | None, ...] | None
    start_probability: float | None
    change_dates: tuple[datetime.date, ...] | None
    method: str
    runs: int | None
    curve: Curve
    by_variance: tuple[Curve, ...] | None
    worst: Worst | None
    worst_with_drift: Worst | None
    average: Average | None
    drift_proof: bool
    outlook: Distribution | None
    prior: tuple[Atom, ...] | None
    lower_bound: float | None
    criterion: str | None
    bayes_risk: float | None
    bayes_risk_error: float | None
    variance_uses: tuple[VarianceUse, ...] | None
    remark: str | None
    harm_chance: float | None
    """The largest chance that a harmful arm ends as the winner, where the study sets a `harm`."""
    false_win_chance: float | None
    """The chance that a challenger ends as the winner while all arms are equal."""
    false_win_error: float | None
    published: float | None
    warnings: tuple[str, ...]
    coin_free: "StrategyResult | None" = None
    locked: bool = False
    """Whether this is the study's stored rule."""
    breaks: tuple[str, ...]
    """A sentence for each guardrail that the rule does not keep."""

    # The JSON leaves out what `repr` does.
    settings: Strategy = field(repr=False)
    design: Design = field(repr=False)
    is_gaussian: bool = field(repr=False)
    beside_table: str | None = field(default=None, repr=False)
    when_worse: float | None = field(default=None, repr=False)
    colour: int = field(default=0, repr=False)

    @property
    def policy(self) -> Policy:
        return self.design.policy

    @property
    def brief_instructions(self) -> str:
        """For where the plan's table is shown too."""
        return self.instructions if self.beside_table is None else self.beside_table

    @property
    def followable(self) -> "StrategyResult":
        """The form to recommend: without the coin, as nobody should be told to toss one over whether to experiment."""
        return self.coin_free or self

    @property
    def plain_worst(self) -> Worst | None:
        """The worst case that can be held against another strategy's: never scaled, whatever the criterion."""
        return self.worst and (self.worst.unscaled or self.worst)

    @property
    def judged_loss(self) -> float | None:
        """The worst case, under the trial drift too if one can mislead it."""
        plan = self.followable
        found = [
            each.regret for each in (plan.plain_worst, None if plan.drift_proof else plan.worst_with_drift) if each
        ]
        return max(found, default=None)

    def suits(self, study: Study) -> bool:
        """Whether the rule can be followed on the counts by day that a study on a calendar is likely to get."""
        return not study.calendar or study.calendar.by_exposure or self.policy.traits.keeps_proportions

    def assumes_steady(self, study: Study) -> bool:
        """Whether it is held against the bound for a steady world, and not against that for any drift."""
        return study.experiment.stable or not self.drift_proof

    def figure_for(self, goal: str) -> Average | Worst | None:
        """The expected loss that a study's goal is about, with its error."""
        return self.average if goal == "average" and self.average else self.worst

    def loss_by(self, goal: str) -> float:
        """The loss that strategies are ranked by, under a study's goal."""
        average = self.followable.average
        return average.regret if goal == "average" and average else self.judged_loss or 0.0

    def to_json(self) -> dict[str, Any]:
        """One of the `strategies` that `kbandit run --json` prints."""
        found = plain(self) | ({"coin_free": self.coin_free.to_json()} if self.coin_free else {})
        return {name: value for name, value in found.items() if value or name not in ("locked", "breaks")}
