"""What is known about one strategy, in the user's units."""

from dataclasses import dataclass

from ..arrays import Floats


@dataclass(frozen=True)
class Curve:
    """Expected loss while the last arm is better than all the others by each difference."""

    difference: Floats
    regret: Floats
    error: Floats
    """The standard error of a simulation, or the estimated numerical error."""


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


@dataclass(frozen=True)
class Atom:
    """One point of a prior."""

    difference: float
    weight: float
    means: tuple[float, ...]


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
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Draft:
    """A strategy's result so far. The last draft is final."""

    result: StrategyResult
    fraction: float
    stage: str
