"""What a policy offers in place of simulation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ...arrays import Floats
from ...solvers.bandit import Bandit, gaps_to_best
from ...workers import Workers


class ExactEndings(NamedTuple):
    """How experiments end at each row of true means. Times are shares of all the items."""

    winning: Floats
    """[row, arm] the chance that the arm wins."""
    time: Floats
    """[row] the expected time until one arm is chosen for good."""
    looks: Floats | None = None
    """The times of the looks, if they are planned in advance."""
    deciding: Floats | None = None
    """[look, row] the chance that this look decides."""

    @classmethod
    def at_looks(cls, winning: Floats, looks: Floats, deciding: Floats, end: float) -> "ExactEndings":
        """From each look's chance of deciding. An experiment that no look decides lasts to the `end`."""
        return cls(winning, looks @ deciding + end * (1 - deciding.sum(axis=0)), looks, deciding)


@dataclass(frozen=True)
class ExactRegret(ABC):
    """A policy's regret by a recursion, on a grid whose fineness is its resolution."""

    name: ClassVar[str] = "exact"
    tolerance: ClassVar[float] = 1e-5
    """Grids are refined until two agree to this share of the scale."""

    workers: Workers

    @abstractmethod
    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        """The regret at rows of true means. `variance` is the last arm's, between `lowest_variance` and 1."""

    @property
    @abstractmethod
    def resolutions(self) -> Sequence[float]:
        """The resolutions for the final figures, from the coarsest."""

    @property
    def is_gaussian(self) -> bool:
        """Whether it takes batch totals as Gaussian, without allowing for that in its error."""
        return True

    @property
    def rough(self) -> float:
        """The resolution for a sketch."""
        return self.resolutions[0]

    @property
    def smooth(self) -> "ExactRegret":
        """A quicker method that is good enough to compare rules by."""
        return self

    @property
    def searching(self) -> float:
        """The resolution that places a peak well enough."""
        return self.resolutions[1]

    @property
    def lowest_variance(self) -> float:
        return 1.0

    @property
    def relative_error(self) -> float:
        """What no refinement removes, as a share of the regret."""
        return 0.0

    @property
    def seconds(self) -> float:
        """Roughly what one pass takes, where that can be long. It is a count of work, never read from a clock."""
        return 0.0

    def prepare(self, resolutions: Sequence[float]) -> None:  # noqa: B027 (most methods have nothing to prepare)
        """Do, side by side, whatever all points at these resolutions share."""

    def endings(self, means: Floats) -> ExactEndings | None:
        """How experiments end at rows of true means, if the recursion tells."""
        return None


@dataclass(frozen=True)
class NearlyGaussian(ExactRegret):
    """Arms compared within batches. With the variance that the true rates have, the skews of two cancel."""

    # Against the binomial, the error falls as the events rise. From so many it is no more than a simulation's.
    error_of_one_event: ClassVar[float] = 0.25
    fewest_events: ClassVar[float] = 50

    bandit: Bandit

    @property
    @abstractmethod
    def first_look(self) -> float:
        """The share of all items that the first look sees on one arm."""

    @property
    def events(self) -> float:
        """The variance of an arm's count at the first look; 0 unless the outcomes are plain yes/no."""
        rates = self.bandit.rates if self.bandit.is_binomial else None
        return self.first_look * self.bandit.items * rates.variance if rates else 0.0

    @property
    def is_gaussian(self) -> bool:
        return self.events < self.fewest_events

    @property
    def relative_error(self) -> float:
        return 0.0 if self.is_gaussian else self.error_of_one_event / self.events


@dataclass(frozen=True)
class AverageGap(ExactRegret):
    """A split that never changes loses the average gap, whatever the outcomes and the world."""

    tolerance = 0.0
    is_gaussian = False
    resolutions = (1, 1)

    shares: Floats

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        return gaps_to_best(means) @ self.shares
