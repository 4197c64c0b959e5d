"""Minimax by column generation: the analyst against nature, over a grid of possible truths.

A linear programme mixes the rules found so far, and its dual is a prior whose Bayes rule becomes the next column.
Any prior's Bayes risk is a lower bound, and any single rule's worst loss an upper bound. A mixture of rules is not
something to hand to a user, so every third query is the same mixture of their priors: near the saddle its Bayes rule
does what the mixture does. The only coin left is the one over whether to experiment at all.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

Rule = TypeVar("Rule")

_SMALLEST_WEIGHT = 1e-9
_NEGLIGIBLE_GAP = 1e-6  # of the scale; the grids cannot tell less
_COIN_MUST_GAIN = 4e-4
_FEW_TRUTHS = 300  # a programme over more is quicker when it leaves out those that lose far less than the worst
_NEARLY_BINDING = 0.8
_NOTHING = 1e-10  # in the programme, whose numbers are about 1
_STUCK = 0.95  # of the gap between the bounds
_RUINOUS = 1e3  # times the best rule's worst loss: larger entries defeat the programme's tolerances, and teach no more
_STEP_LENGTHS = (0.5, 0.2, 0.5, 0.05, 1.0)


@dataclass(frozen=True)
class Standing(Generic[Rule]):
    """The best bounds so far."""

    prior: Floats
    lower: float
    rule: Rule
    rule_prior: Floats
    """The prior whose Bayes rule that is."""
    start: float
    """The chance of following `rule` rather than staying idle."""
    losses: Floats
    """The loss of the rule with its coin, at each truth."""

    @property
    def upper(self) -> float:
        return float(self.losses.max())


class Game(Generic[Rule]):
    def __init__(self, reply: Callable[[Floats], tuple[Rule, Floats]], is_discrete: bool = False) -> None:
        """`reply` gives a prior's Bayes rule and that rule's loss at each truth.

        Among rules that are `discrete` none need do what a mixture does, so that game ends once its value is known.
        """
        self._reply, self._is_discrete = reply, is_discrete
        self._shift: Floats | float = 0.0
        self._priors: list[Floats] = []
        self._columns: list[Floats] = []
        self._binding: NDArray[np.bool_] | bool = False
        self._offered: tuple[Rule, Floats] | None = None

    def offer(self, rule: Rule, losses: Floats) -> None:
        """A good rule that was found in another way. It competes with each Bayes rule, and may end the game at once."""
        self._offered = rule, losses

    def correct_by(self, dearer: "Game[Rule]") -> Floats:
        """Shift all losses to agree with that game's at its latest prior, which this one has tried too. Gives it."""
        prior = dearer._priors[-1]
        change = dearer._columns[-1] - self._columns[np.abs(self._priors - prior).sum(axis=1).argmin()]
        self._columns, self._shift = [column + change for column in self._columns], self._shift + change
        return prior

    def play(
        self,
        queries: Iterable[Floats],
        idle: Floats | None,
        gap: float,
        rounds: int,
        trace: Floats | float = 0.0,
        patience: float = math.inf,
    ) -> Iterator[Standing[Rule]]:
        """From the given priors until the bounds are within `gap` of each other, or the rounds run out.

        `idle` is the loss of not experimenting, if that is allowed. Columns are kept, so that a second game with
        another `idle` starts well informed. `trace` is added to every prior that the game itself proposes. It also ends
        after `patience` rounds that hardly bring the bounds closer.
        """
        best: Standing[Rule] | None = None
        self._is_settled, widths, given = False, [], iter(queries)
        for turn in range(rounds):
            if (query := next(given, None)) is None and best:
                query = self._next_query(best, idle, gap, turn, trace)
            if query is None:
                return
            query = np.where(query > _SMALLEST_WEIGHT, query, 0)
            query /= query.sum()
            rule, losses = self._reply(query)
            self._priors.append(query)
            self._columns.append(losses := losses + self._shift)
            found = _standing(query, rule, losses, idle)
            if self._offered and not best:
                best = replace(_standing(query, *self._offered, idle), lower=found.lower)
            low = best if best and best.lower >= found.lower else found
            best = replace(
                best if best and best.upper <= found.upper * (1 + 1e-6) else found, prior=low.prior, lower=low.lower
            )
            yield best
            widths.append(best.upper - best.lower)
            is_stuck = turn >= patience and widths[-1] > _STUCK * widths[turn - int(patience)]
            if is_stuck or widths[-1] <= best.lower * gap + _NEGLIGIBLE_GAP:
                return

    def _next_query(
        self, best: Standing[Rule], idle: Floats | None, gap: float, turn: int, trace: Floats | float
    ) -> Floats | None:
        mixture, worst, value = self._mix([*self._columns, *([] if idle is None else [idle])], gap)
        mixture = mixture[: len(self._columns)]
        if self._is_discrete and value <= best.lower * (1 + gap / 2):
            if self._is_settled:
                return None
            self._is_settled = True  # the mixture of priors gets one last try
        if np.count_nonzero(mixture) > 1 and (turn % 3 == 2 or value <= best.lower * (1 + gap / 2)):
            merged = mixture @ (priors := np.array(self._priors)) / mixture.sum()
            if (np.abs(merged - priors) > 1e-9 + 1e-6 * priors).any(axis=1).all():
                return merged
        # The programme's prior overshoots, as it knows only the rules tried so far.
        length = _STEP_LENGTHS[turn % len(_STEP_LENGTHS)]
        return length * worst + (1 - length) * best.prior + trace

    def _mix(self, columns: list[Floats], gap: float) -> tuple[Floats, Floats, float]:
        """`best_mixture` over the truths that matter. Those that it loses more at are added, and it is solved again."""
        table = np.array(columns)
        rows = _tops(columns[-1]) | _tops(self._columns[-1]) | self._binding | (table.shape[1] <= _FEW_TRUTHS)
        while True:
            mixture, weights, value = best_mixture(list(table[:, rows]))
            losses = mixture @ table
            if not (missed := (losses > value * (1 + gap / 10)) & _tops(losses) & ~rows).any():
                break
            rows |= missed | np.roll(missed, 1) | np.roll(missed, -1)
        worst = np.zeros(len(rows))
        worst[rows], self._binding = weights, rows & (losses > _NEARLY_BINDING * value)
        return mixture, worst, value


def _tops(losses: Floats) -> NDArray[np.bool_]:
    return (losses >= np.append(losses[1:], 0)) & (losses > np.append(0, losses[:-1]))


def _standing(prior: Floats, rule: Rule, losses: Floats, idle: Floats | None) -> Standing[Rule]:
    if idle is None:
        return Standing(prior, float(prior @ losses), rule, prior, 1.0, losses)
    lower, start = min(float(prior @ losses), float(prior @ idle)), best_coin(losses, idle)
    return Standing(prior, lower, rule, prior, start, start * losses + (1 - start) * idle)


def best_mixture(columns: Sequence[Floats]) -> tuple[Floats, Floats, float]:
    """Of rules with these losses: the weights whose worst loss is least, the prior that is worst, and that loss."""
    table = np.array(columns).T
    (truths, rules), unit = table.shape, table.max(axis=0).min()
    # The most that can be held of the rules while no loss exceeds 1. In this form, holding nothing is a feasible start.
    # The simplex method on Tucker's tableau takes a tenth of the time that SciPy needs to set such a programme up.
    tableau, names = np.ones((truths + 1, rules + 1)), np.arange(rules + truths)
    tableau[:-1, :-1], tableau[-1], tableau[-1, -1] = np.minimum(table / unit, _RUINOUS), -1, 0
    for _ in range(20 * (rules + 5)):
        gains = tableau[-1, :-1]
        if gains.min() > -_NOTHING:
            break
        column = int((gains / np.abs(tableau[:, :-1]).max(axis=0)).argmin())
        entering = tableau[:, column].copy()
        row = int((entering[:-1] / (np.maximum(tableau[:-1, -1], 0) + _NOTHING)).argmax())
        tableau[:, column], tableau[row, column] = 0, 1
        leaving = tableau[row] / entering[row]
        tableau -= entering[:, None] * leaving
        tableau[row], names[column], names[rules + row] = leaving, names[rules + row], names[column]
    held, prices = np.zeros((2, rules + truths))
    held[names[rules:]], prices[names[:rules]] = np.maximum(tableau[:-1, -1], 0), np.maximum(tableau[-1, :-1], 0)
    return held[:rules] / held[:rules].sum(), prices[rules:] / prices[rules:].sum(), unit / tableau[-1, -1]


def best_coin(losses: Floats, idle: Floats) -> float:
    """The chance of experimenting that has the least worst loss; 1 unless a coin gains visibly."""
    if losses.max() <= idle[losses.argmax()]:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        worst = (middle * losses + (1 - middle) * idle).argmax()
        low, high = (low, middle) if losses[worst] > idle[worst] else (middle, high)
    return low if (low * losses + (1 - low) * idle).max() < losses.max() * (1 - _COIN_MUST_GAIN) else 1.0
