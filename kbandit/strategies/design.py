"""A rule as a strategy has made it, before its final figures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..arrays import Floats
from ..solvers.policy import Policy
from ..solvers.priors import Prior
from ..solvers.tuning import Move
from .result import Figures


@dataclass(frozen=True)
class Contest:
    """A minimax search so far, in standard units: the best rule's loss over the grid, and the bounds round by round."""

    levels: Floats
    rows: list[Floats]
    losses: list[Floats]
    lowers: tuple[float, ...]
    uppers: tuple[float, ...]


@dataclass(frozen=True)
class Design:
    policy: Policy
    headline: str
    instructions: str
    fraction: float = 1.0
    """Of the designing."""
    stage: str = "Planning"
    exact: Callable[[], Figures] | None = None
    """Computes the final figures without simulation. None if they should be simulated."""
    preview: Callable[[], Figures] | None = None
    """Quick figures to show meanwhile. None for a short simulation."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of the StrategyResult."""
    coin_free: "Design | None" = None
    prior: Prior | None = None
    moves: tuple[Move, ...] = ()
    contest: Contest | None = None
