"""A policy as a strategy has made it, with what the search for it found."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..evaluation.figures import Atom
from ..policies.base import Policy
from ..solvers.priors import Prior
from ..solvers.simulation import Estimate
from ..solvers.tuning import Move
from ..study.units import Units
from ..words import figure, percent

PROMISED_GAPS = {"absolute": 0.005, "relative": 0.02}
"""The largest gap between a minimax rule's worst case and its lower bound, by criterion."""


@dataclass(frozen=True)
class VarianceUse:
    """The worst regret, plain and relative, of one way to deal with an unknown variance."""

    approach: str
    worst: float
    worst_relative: float


@dataclass(frozen=True)
class Scope:
    """What a lower bound covers."""

    rivals: str
    """Such as "No rule with these batches"."""
    caveat: str = ""
    """The model that it is for, where the study's world is another."""
    shortfall: str = ""
    """Why the rule cannot be expected to meet it, if there is a reason."""


@dataclass(frozen=True)
class Certificate:
    """What the search proves about the rule, in the user's units."""

    prior: tuple[Atom, ...] | None = None
    """The worst prior that was found."""
    lower_bound: float | None = None
    criterion: str | None = None
    bayes_risk: float | None = None
    bayes_risk_error: float | None = None
    variance_uses: tuple[VarianceUse, ...] | None = None
    remark: str | None = None
    scope: Scope | None = None

    def gap(self, worst: float) -> float:
        """By how much a worst case exceeds the bound, as a share of that; 0 if by no more than is promised."""
        gap = worst / self.lower_bound - 1 if self.lower_bound else 0.0
        return gap if gap > PROMISED_GAPS[self.criterion or "absolute"] else 0.0

    def beside(self, worst: float | None, units: Units) -> "Certificate":
        """The certificate with its remark. A bound for another model is lowered to the rule's `worst` case."""
        if not self.scope or self.lower_bound is None:
            return self
        bound, scope = min(self.lower_bound, np.inf if worst is None else worst), self.scope
        remark = f"{scope.rivals} can promise less than {figure(bound * units.worth, 4)}{scope.caveat}."
        if gap := self.gap(worst or 0):
            remark += f" This one is {percent(gap, 2)} above that{scope.shortfall}."
        return replace(self, lower_bound=bound, remark=remark)


@dataclass(frozen=True)
class GameRecord:
    """A minimax search so far, in standard units: the best rule's loss over the grid, and the bounds round by round."""

    levels: Floats
    rows: list[Floats]
    losses: list[Floats]
    lowers: tuple[float, ...]
    uppers: tuple[float, ...]

    def regret(self, means: Floats, level: int = -1) -> Estimate:
        """The regret as read off the grid, which makes a sketch free."""
        place = np.searchsorted(self.rows[level], 0)
        row, losses = (np.insert(each[level], place, 0) for each in (self.rows, self.losses))
        return Estimate(np.interp(means[:, 1] - means[:, 0], row, losses), np.zeros(len(means)))


@dataclass(frozen=True)
class Design:
    """A policy with what its search found. A strategy yields better and better designs."""

    policy: Policy
    fraction: float = 1.0
    """The share of the designing that is done."""
    stage: str = "Planning"
    certificate: Certificate = Certificate()
    warnings: tuple[str, ...] = ()
    coin_free: "Design | None" = None
    """The best rule that always runs the trial, if this one tosses a coin over it."""
    prior: Prior | None = None
    moves: tuple[Move, ...] = ()
    game: GameRecord | None = None


def in_search(
    policy: Policy,
    before: Design | None,
    levels: Floats,
    rows: list[Floats],
    losses: list[Floats],
    lower: float,
    prior: Prior,
) -> Design:
    """A round's design, whose record goes on from the one before if that was played on the same variances."""
    old = before.game if before and before.game and len(before.game.levels) == len(levels) else None
    lowers, uppers = (old.lowers, old.uppers) if old else ((), ())
    game = GameRecord(levels, rows, losses, (*lowers, lower), (*uppers, float(max(map(np.max, losses)))))
    return Design(policy, 1 - 0.7 / (1 + len(game.lowers) / 10), "Seeking the saddle", prior=prior, game=game)
