"""A policy's operating characteristics, in the user's units."""

from dataclasses import dataclass, field

from ..arrays import Floats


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
    """The largest expected loss over the range, and the truth at which it is met."""

    regret: float
    error: float
    difference: float
    """The last arm's lead over the best of the others."""
    at_limit: bool
    means: tuple[float, ...]
    """Each arm's true mean or rate."""
    on_curve: bool
    variance: float | None = None
    if_wider: float | None = None
    """If the worst case lies at the range's edge: the regret at twice that difference."""
    unscaled: "Worst | None" = None
    """Under the relative criterion, which scales `regret` up to the largest variance: the plain worst case."""


@dataclass(frozen=True)
class Atom:
    """One point of a prior."""

    difference: float
    weight: float
    means: tuple[float, ...]
    variance: float | None = None


@dataclass(frozen=True)
class Measured:
    """A simulated figure and its standard error."""

    value: float
    error: float

    @classmethod
    def of(cls, runs: Floats) -> "Measured":
        """The mean of independent runs. Its error is exactly 0 if they are all equal."""
        return cls(float(runs.mean()) + 0.0, float((runs - runs[0]).std(ddof=1) / len(runs) ** 0.5))


@dataclass(frozen=True)
class LeastPossible:
    """What no plan with as many batches can get its worst case under, if the batches' totals are Gaussian."""

    any_drift: float
    steady: float | None
    """If the arms' common level is known not to move. None where it is not worked out."""
    error: float
    """The numerical error, which has been taken off already."""


@dataclass(frozen=True)
class Average:
    """The expected loss over the study's prior."""

    regret: float
    error: float


@dataclass(frozen=True)
class OperatingCharacteristics:
    """How an experiment ends while the last arm is better than all the others by each difference."""

    difference: Floats
    winning: Floats
    """[difference, arm] the chance that the arm ends as the winner."""
    items: Floats
    """The expected items until one arm is chosen for good; all the experiment's if none is."""
    runs: int | None
    """The runs simulated at each difference; None if the figures are exact."""


@dataclass(frozen=True)
class Distribution:
    """Single runs of the experiment at one set of true means."""

    difference: float
    runs: int
    loss_percentiles: dict[int, Measured]
    wrong_winner: Measured
    """The chance of ending on a worse arm."""
    items: tuple[Measured, ...]
    lift_bias: Measured | None
    """How far the last arm's observed lead over the first lies above the true one, on average."""
    dropped: Floats = field(repr=False)
    """[batch] the chance that an arm has been dropped by then."""


@dataclass(frozen=True)
class Figures:
    """All that evaluating a policy finds."""

    method: str
    curve: Curve
    worst: Worst | None = None
    runs: int | None = None
    by_variance: tuple[Curve, ...] | None = None
    worst_with_drift: Worst | None = None
    outlook: Distribution | None = None
    """Single runs at the worst case or, if that is far out, at a difference that is hard to detect."""
    average: Average | None = None
    harm: Measured | None = None
    """The largest chance that a harmful arm ends as the winner."""
    false_win: Measured | None = None
    """The chance that a challenger ends as the winner while all arms are equal."""
    when_worse: float | None = None
    """The mean loss where the challengers are worse, in standard units and to a few per cent: enough to rank by."""
    is_gaussian: bool = False
    """Whether the figures come from a recursion that takes batch totals as Gaussian."""
