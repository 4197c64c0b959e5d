"""What a rule knows in the middle of an experiment, and what it decides, for many runs at once.

Arrays are [run, arm] and in standard units, with counts as shares of all the items. They are stored by arm, as NumPy
is slow along a short last axis.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats
from ..solvers.probits import Harm
from .strata import Strata

Learning = Literal["nothing", "batches", "items", "opening"]
"""Where a rule gets its variances: it is told them, or uses batch totals, all items, or each arm's first batch."""


class _Record:
    def but(self, **changes: object) -> Self:
        """`dataclasses.replace` for plain fields, in a tenth of the time. A long test makes hundreds of these."""
        vars(other := object.__new__(type(self))).update(vars(self), **changes)
        return other


@dataclass(frozen=True)
class Decision(_Record):
    """The next batch of each run."""

    items: Counts
    shares: Floats
    active: Floats
    """0 for an arm that has been dropped for good."""
    place: int = 0
    """Which of the planned batches this is, from 0."""
    look: Literal["taken", "awaited", "none"] = "none"
    """Whether a look that can drop an arm was due, and if so whether its outcomes were in."""
    key: int = 0
    """The seed of the coins that were tossed."""
    path: Counts | None = None
    """[run] in a plan that branches, the branch taken."""
    limits: tuple[float, float] | None = None
    """For a decision on an amendment's record: the leads between which it went on, in standard errors."""

    @property
    def is_final(self) -> NDArray[np.bool_]:
        """Whether one arm has been chosen for good."""
        return self.active.sum(axis=1) == 1


@dataclass(frozen=True)
class Statistics(_Record):
    """The sufficient statistics. Every change makes a new one, so that a history is a list of them."""

    items: int
    """The size of the whole experiment."""
    handed: Counts
    """[run] the items given out so far."""
    given: Floats
    seen: Floats
    """The items whose outcomes are in."""
    mean: Floats
    spread: Floats
    """One item's standard deviation, as the rule believes; 0 for a known arm."""
    active: Floats
    squares: Floats
    """The sum of squares that the variance is learnt from, with its degrees of `freedom`."""
    freedom: Floats
    known_mean: Floats
    """[run] what the rule takes a known arm's mean to be."""
    learning: Learning = "nothing"
    floor: float = 0.0
    """An estimate from the opening batch is at least this share of the stated variance."""
    batches: int = 0
    looks: int = 0
    """The place in the plan of the last look that was taken."""
    awaited: float = 0.0
    """Outcomes that should be in by now, and are not."""
    unneeded: float = 0.0
    """A known arm's outcomes that were never logged."""
    pace: float = 1.0
    """On a calendar, the items seen over those forecast. A rule made for the forecast keeps its standard scores."""
    keeps_dates: bool = False
    """On a calendar, where each batch ends on its planned day however late it began."""
    harm: Harm | None = None
    """In a real experiment, the guardrail that must hold even with less information than planned."""
    strata: Strata | None = None
    """The outcomes batch by batch, which are kept only for a single run."""
    summand: Callable[[Floats, Floats, Floats | float], Floats] | None = None
    """For a rule with statistics of its own: what a period's items, means and sums of squares add to its `sums`."""
    sums: Floats = field(default_factory=lambda: np.zeros(()))
    path: Counts | None = None
    """[run] in a plan that branches, the branch that the last decision took."""

    @classmethod
    def start(cls, runs: int, items: int, spreads: Floats) -> Self:
        """Before the first batch."""
        zeros, handed = np.zeros((runs, len(spreads)), order="F"), np.zeros(runs, np.int64)
        strata = Strata.empty(len(spreads)) if runs == 1 else None
        return cls(
            items, handed, zeros, zeros, zeros, zeros + spreads, zeros + 1, zeros, zeros, zeros[:, 0], strata=strata
        )

    def after(self, decision: Decision | None, counts: Counts) -> Self:
        """Once a batch has been given out, in these `counts`, which need not be the decided ones."""
        return self.but(
            handed=self.handed + counts.sum(axis=1),
            given=self.given + counts / self.items,
            active=decision.active if decision else self.active,
            batches=self.batches + 1,
            path=decision.path if decision else self.path,
            looks=decision.place if decision and decision.look == "taken" else self.looks,
        )

    def receiving(self, counts: Counts, mean: Floats, within: Floats | float) -> Self:
        """With the outcomes of so many items: their mean, and their sum of squares about it or NaN."""
        share = counts / self.items
        seen, step = self.seen + share, mean - self.mean
        weight = np.divide(share, seen, out=np.zeros_like(seen), where=share > 0)
        spread, squares, freedom = self.spread, self.squares, self.freedom
        if self.learning == "opening":
            estimate = np.maximum(within / np.maximum(counts - 1, 1), self.floor * spread**2)
            spread = np.where((self.seen == 0) & (counts > 1) & (spread > 0), np.sqrt(estimate), spread)
        elif self.learning != "nothing":
            squares, freedom = squares + self.seen * weight * step**2, freedom + (self.seen > 0) * (counts > 0)  # (12)
            if self.learning == "items":
                squares, freedom = squares + np.nan_to_num(within), freedom + np.maximum(counts - 1, 0)
        strata = self.strata and self.strata.adding(counts[0], mean[0], (within + np.zeros(mean.shape))[0])
        sums, mean = (
            self.sums + self.summand(share, mean, within) if self.summand else self.sums,
            self.mean + weight * step,
        )
        return self.but(seen=seen, mean=mean, spread=spread, squares=squares, freedom=freedom, strata=strata, sums=sums)

    def needs_squares(self, counts: Counts) -> NDArray[np.bool_]:
        """Whether the rule would learn each arm's variance from the spread among so many further items."""
        is_first = (self.seen == 0) & (self.learning == "opening")
        return (counts > 1) & (self.spread > 0) & (is_first | (self.learning == "items"))

    @property
    def estimate(self) -> Floats:
        """Each arm's variance as learnt so far, or else as the rule was told."""
        return np.divide(self.squares, self.freedom, out=self.spread**2, where=self.freedom > 0)

    def believed(self) -> Floats:
        """Mean, seen, given, spread and active as the kernel takes them: a known arm is seen, at its known mean."""
        state = np.array([self.mean, self.seen, self.given, self.spread, self.active], order="C")
        if self.spread[0, 0] == 0:
            state[0, :, 0], state[1, :, 0] = self.known_mean, 1
        return state

    def first_run(self) -> tuple[Floats, Floats]:
        """Each arm's believed mean and its standard error, which is infinite before any outcome."""
        mean, seen, _, spread, _ = self.believed()[:, 0]
        return mean, np.divide(spread, np.sqrt(seen), out=np.full(len(seen), np.inf), where=seen > 0)


@dataclass(frozen=True)
class Step:
    """What was known before a batch, and what was decided. After the last batch there is no decision."""

    known: Statistics
    decision: Decision | None = None

    @property
    def active(self) -> Floats:
        """The arms that are still in after this step."""
        return (self.decision or self.known).active

    @property
    def names_winner(self) -> NDArray[np.bool_]:
        """[run] whether one arm is chosen for good, or is given the whole of the last batch."""
        if (decision := self.decision) is None:
            return np.zeros(len(self.known.handed), bool)
        is_last = self.known.handed + decision.items >= self.known.items
        if decision.look == "awaited" or not np.count_nonzero(is_last):
            return decision.is_final
        return decision.is_final | (is_last & (decision.shares.max(axis=1) == 1))

    @property
    def chosen(self) -> int | None:
        """The arm that a single run names as its winner, if it names one."""
        if not (self.decision and self.names_winner[0]):
            return None
        return int((self.decision.active if self.decision.is_final[0] else self.decision.shares)[0].argmax())


def pair_sums(variances: Floats, items: Floats, means: Floats, _: object = None) -> Floats:
    """[2, run] what one period tells of two arms' difference: its information, and that times the difference seen."""
    products = items[:, 0] * items[:, 1]
    informations = products / np.maximum(variances[0] * items[:, 1] + variances[1] * items[:, 0], 1e-300)
    return np.array([informations, np.where(products > 0, informations * (means[:, 1] - means[:, 0]), 0)])


def period_sums(weight: Floats, items: Floats, means: Floats) -> Floats:
    """[3, run, arm] what one period of this [run, 1] weight adds to means that weigh periods, and not items."""
    weights = weight * (items > 0)
    return np.array([weights, weights * means, weights**2 / np.maximum(items, 1e-300)])


def by_periods(known: Statistics) -> Statistics:
    """The statistics with the means that `period_sums` give, each from as many items as would be as precise."""
    if not known.sums.ndim:
        return known
    weights, totals, doubts = known.sums[:3]
    return known.but(mean=totals / np.maximum(weights, 1e-300), seen=weights**2 / np.maximum(doubts, 1e-300))
