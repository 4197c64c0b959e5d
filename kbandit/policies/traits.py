"""What the rest of kbandit may know of a policy, in place of asking which kind it is."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .statistics import Decision, Statistics

if TYPE_CHECKING:
    from ..solvers.one_armed.mesh import OneArmed


@dataclass(frozen=True)
class Traits:
    """Facts about a rule that no data change. The defaults promise nothing."""

    is_drift_proof: bool = False
    """The rule compares arms only within batches, so that no common drift can mislead it."""
    ignores_drift: bool = False
    """A drift leaves the regret exactly as it is. That is more to ask, as moving a rate also moves its variance."""
    keeps_proportions: bool = False
    """The arms that are still in keep the same fixed proportions, and are compared only with each other."""
    splits_unevenly: bool = False
    """The arms go on side by side, in shares that follow the data."""
    opens_with_each_arm: bool = False
    """Each unknown arm gets a whole batch before any decision: the bandit's `opening_batches`."""
    ignores_variances: bool = False
    """The variances in a log do not move its decisions, unless its statistics are `learning` from single items."""
    least_first_share: float = 0.0
    """The share that the first arm is sure to keep until the experiment ends."""
    branches: bool = False
    """Its sizes follow the data, so it has no place to go on from at another length."""
    is_outdated: bool = False
    """Its strategy now makes another rule, so an amendment must keep this one and only move its looks."""
    updates_itself: bool = False
    """A tool runs it every day, so it does not keep to the days on which the study allows a change."""
    complexity: int = 3
    """How hard the rule is to run, from 0 to 4: no look, one look, a boundary, moving splits, or moving dates too."""
    arm_classes: Sequence[Hashable] | None = None
    """Equal for arms that the rule treats alike. By default those are the arms of equal variance."""
    mapped_batches: range = range(0)
    """The numbers of finished batches after which the rule has a `decision_map`."""
    one_armed: "OneArmed | None" = None
    """The problem that the rule solves, if it judges one arm's mean and variance against a known arm."""


@dataclass(frozen=True)
class Simulated:
    """Order the outcomes by their estimate, and play the rule to find its law. For two arms with uneven splits."""

    is_pooled: bool
    """Whether the estimate pools all batches, which needs stable conditions, or compares within them."""


@dataclass(frozen=True)
class Stagewise:
    """Order the outcomes by the look at which the test ended. For rules that go on between two bounds."""

    continuation: Callable[[Statistics, Decision], tuple[float, float] | None]
    """The last arm's leads between which a decision went on: infinite without a look, None if no bounds tell it."""


@dataclass(frozen=True)
class Pooled:
    """An always-valid interval on the arms' plain means, as whole batches leave nothing to compare within them."""


@dataclass(frozen=True)
class Joint:
    """For three or more arms: plain lifts, with intervals that all reach as many standard errors as the rule needs."""

    seen: tuple[float, ...]
    """The shares of all items that the rule's decisions see. Empty if none can change a sample's size."""
    follows_variances: bool = True
    """Whether the rule goes by the variances observed, and not those planned."""
    cost: float = 1.0
    """Of playing one arm for one batch, over that of split-then-commit."""


VerdictMethod = Simulated | Stagewise | Pooled | Joint
