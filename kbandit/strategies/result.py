"""What is known about one strategy, in the user's units."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..arrays import Floats
from ..study.model import StrategySettings

if TYPE_CHECKING:
    from .design import Design


@dataclass(frozen=True)
class Curve:
    """Expected loss while the last arm is better than all the others by each difference."""

    difference: Floats
    regret: Floats
    error: Floats
    """The standard error of a simulation, or the estimated numerical error."""
    after_opening: Floats | None = None
    """The regret without that of the opening batches."""
    variance: float | None = None
    """The last arm's true variance, where it is not known."""


@dataclass(frozen=True)
class Worst:
    regret: float
    error: float
    difference: float
    """The last arm's lead over the best of the others."""
    at_limit: bool
    means: tuple[float, ...]
    """Each arm's true mean or rate."""
    on_curve: bool
    variance: float | None = None


@dataclass(frozen=True)
class Atom:
    """One point of a prior."""

    difference: float
    weight: float
    means: tuple[float, ...]
    variance: float | None = None


@dataclass(frozen=True)
class Measured:
    value: float
    error: float


@dataclass(frozen=True)
class Outlook:
    """Single runs of the experiment at one set of true means."""

    difference: float
    runs: int
    loss_percentiles: dict[int, Measured]
    wrong_winner: Measured
    """The chance of ending on a worse arm."""
    items: tuple[Measured, ...]
    lift_bias: Measured | None
    """How far the last arm's observed lead over the first lies above the true one, on average."""


@dataclass(frozen=True)
class VarianceUse:
    """The worst regret, plain and relative, of one way to deal with an unknown variance."""

    approach: str
    worst: float
    worst_relative: float


@dataclass(frozen=True)
class Figures:
    method: str
    curve: Curve
    worst: Worst | None = None
    runs: int | None = None
    by_variance: tuple[Curve, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class StrategyResult:
    kind: str
    name: str
    method: str
    batch_sizes: tuple[int, ...]
    curve: Curve
    worst: Worst | None = None
    headline: str
    """The rule in a few words, to follow "Use"."""
    instructions: str
    runs: int | None = None
    a: tuple[float, ...] | None = None
    prior: tuple[Atom, ...] | None = None
    bayes_risk: float | None = None
    bayes_risk_error: float | None = None
    lower_bound: float | None = None
    criterion: str | None = None
    start_probability: float | None = None
    """The chance that a one-armed rule tries the new arm at all."""
    coin_free: "StrategyResult | None" = None
    boundary: tuple[float | None, ...] | None = None
    """After each batch but the last: the total that a trial must beat, or the standard errors that drop an arm."""
    test_items: int | None = None
    by_variance: tuple[Curve, ...] | None = None
    variance_uses: tuple[VarianceUse, ...] | None = None
    outlook: Outlook | None = None
    worst_with_drift: Worst | None = None
    published: float | None = None
    remark: str | None = None
    warnings: tuple[str, ...] = ()
    colour: int = field(default=0, repr=False)
    design: "Design" = field(repr=False)
    settings: StrategySettings = field(repr=False)

    @property
    def followable(self) -> "StrategyResult":
        """Nobody is told to toss a coin over whether to experiment."""
        return self.coin_free or self

    @property
    def is_one_armed(self) -> bool:
        return self.start_probability is not None

    @property
    def judged_loss(self) -> float | None:
        """What strategies are ranked by."""
        found = [worst.regret for worst in (self.followable.worst, self.followable.worst_with_drift) if worst]
        return max(found, default=None)


@dataclass(frozen=True)
class Draft:
    """A strategy's result so far. The last draft is final."""

    result: StrategyResult
    fraction: float
    stage: str
