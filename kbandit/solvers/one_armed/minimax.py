"""The minimax stopping rule (8), between two bounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...arrays import Floats
from ...workers import Workers
from ..crossing import NEVER, RunningMean
from ..game import Game, Standing, best_mixture
from ..priors import Prior
from . import bayes
from .box import Box
from .either_variance import regret_at
from .guide import Guide
from .mesh import OneArmed
from .regret import Regrets
from .rule import StoppingRule

# The search aims well inside the promised 0.5% and 2%, which leaves room for the grids' errors.
_GAP, _GAP_LEARNING_VARIANCE, _RELATIVE_GAP = 0.0005, 0.003, 0.006
_ROUNDS, _FEWEST_ROUNDS, _MOST_WORK = 160, 40, 200_000
# Rounds over a wide range are slow, and seldom better the rule that the search began with. It gives up on that once so
# many truths in all have been tried without either bound moving.
_PATIENCE = 25_000
_REVEALING_FREEDOM, _TRACE = 120, 0.001
_GUIDED_LOOKS, _GUIDED_LOOKS_FROM_ITEMS = 14, 40  # from so many on, a rough game saves more than it costs
_STUCK_FOR = 12  # rounds
_NUDGE = 0.05  # standard errors
_FIRST_PRIOR = Prior(np.array([1.7, -2.7]), np.ones(2), np.array([0.39, 0.61]))  # any start would do; this is near


def first_prior(box: Box, scores: Floats | None, coin: bool) -> Floats:
    """The prior under which no small change to a rule would gain. If the rule is the best, that prior is the worst.

    `scores` are the rule's bounds, in standard errors below the baseline. Without them, this is a guess.
    """
    if scores is None:
        return box.placed(_FIRST_PRIOR, [-1])
    times, scores = box.problem.times[scores < NEVER], scores[scores < NEVER]
    process = RunningMean.of(box.problem.bandit, False)
    nudged = scores + _NUDGE * np.vstack([np.eye(len(scores)), -np.eye(len(scores))])
    ends = sorted({0, len(box.levels) - 1})
    rows = np.isin(box.variances, box.levels[ends])
    columns = np.hstack(
        [regret_at(process, box.levels[level], times, times, nudged, box.rows[level]) for level in ends]
    )
    weights = np.zeros(len(box.means))
    weights[rows] = best_mixture([*columns, *[box.idle_losses[rows]] * coin])[1]
    return weights


@dataclass(frozen=True)
class Position:
    """Where the search stands."""

    box: Box
    standing: Standing[StoppingRule]

    @property
    def rule(self) -> StoppingRule:
        return replace(self.standing.rule, start=self.standing.start)

    @property
    def prior(self) -> Prior:
        return Prior.of(self.box.means, self.box.variances, self.standing.prior)


class Search:
    def __init__(self, box: Box, workers: Workers, resolution: float = 2, scores: Floats | None = None) -> None:
        """`resolution` is for priors of one variance; the others are solved at 1. `scores` are those of a
        rule that is already near the best, as `first_prior` takes them.
        """
        self.box, self._workers, self._resolution = box, workers, resolution
        self._guide: Guide | None = None
        self._game = Game(lambda prior: self._reply(box.problem, 1, self._guide.first if self._guide else None, prior))
        self._is_revealed = box.problem.freedom.max(initial=0) > _REVEALING_FREEDOM
        self._scores = scores
        if scores is not None:
            offered = StoppingRule.above(box.problem, -scores / box.problem.times**0.5)
            self._game.offer(offered, box.losses(Regrets(offered, workers)))
        self.last: Position | None = None
        self.top: Search | None = None
        if len(box.levels) > 1:
            # The largest variance is usually the worst, and its game is far cheaper: it gives the first priors to try.
            # Those that are to be joined by other variances must balance on the same grid.
            largest = Box(replace(box.problem, lowest_variance=1.0))
            self.top = Search(largest, workers, 1 if self._is_revealed else resolution, scores)

    def positions(self, coin: bool, gap: float = _GAP) -> Iterator[Position]:
        """`coin` allows a toss over whether to try the new arm at all."""
        box, rounds, trace = self.box, _ROUNDS, np.zeros(1)
        if not self.top:
            queries = [first_prior(box, self._scores, coin)]
        else:
            for position in self.top.positions(
                coin, _GAP if self._scores is None and not box.relative else _GAP_LEARNING_VARIANCE
            ):
                yield position
            found = position.standing
            worst, served = (Prior.of(position.box.means, 1.0, each) for each in (found.prior, found.rule_prior))
            queries = [box.placed(worst, [-1]), box.placed(served, [-1])]
            if self._scores is not None and not box.relative:
                queries.insert(1, first_prior(box, self._scores, coin))
            if self._is_revealed:
                # Where the data soon reveal the variance, a prior's Bayes rule is reckless at any variance that the
                # prior neglects. A trace of weight there, at that variance's own scale, is enough to tame it.
                everywhere = box.placed(served, range(len(box.levels)))
                trace = _TRACE * everywhere
                queries.append(everywhere if box.relative else queries[-1] + trace)
            gap = _GAP_LEARNING_VARIANCE
            # A round with the sum of squares grows as batches^1.5, and a search must end within minutes.
            rounds = min(rounds, max(_FEWEST_ROUNDS, round(_MOST_WORK / len(box.problem.bandit.sizes) ** 1.5)))
        patience = rounds if self._scores is None else len(queries) + _PATIENCE // len(box.means)
        idle = box.idle_losses if coin else None
        if self.top and box.relative:
            standings = self._relative(queries[1:], idle, rounds, trace, found.start < 1)
        else:
            standings = self._game.play(queries, idle, gap, rounds, trace, patience)
        for standing in standings:
            self.last = Position(box, standing)
            yield self.last

    def _relative(
        self, queries: list[Floats], idle: Floats | None, rounds: int, trace: Floats, is_coin_likely: bool
    ) -> Iterator[Standing[StoppingRule]]:
        """A coin would patch any rule that is not quite the best, so it is tried last, and only if it can gain."""
        for standing in self._closing(queries, idle if is_coin_likely else None, rounds, trace):
            lower = standing.lower if idle is None else min(standing.lower, float(standing.prior @ idle))
            yield replace(standing, lower=lower)
        if lower < standing.lower:
            yield from self._closing([standing.rule_prior], idle, rounds, trace)

    def _closing(
        self, queries: list[Floats], idle: Floats | None, rounds: int, trace: Floats
    ) -> Iterator[Standing[StoppingRule]]:
        """With few looks a guide saves nothing, and is called on only if the game gets stuck."""
        best: Standing[StoppingRule] | None = None
        problem, self._guide = self.box.problem, None
        play = partial(self._game.play, idle=idle, gap=_RELATIVE_GAP, rounds=rounds, trace=trace, patience=_STUCK_FOR)
        if len(problem.times) < (_GUIDED_LOOKS_FROM_ITEMS if problem.from_items else _GUIDED_LOOKS):
            for best in play(queries):
                queries = [best.rule_prior]
                yield best
        if not best or (len(problem.times) and best.upper > best.lower * (1 + 2 * _RELATIVE_GAP)):
            self._guide = Guide(problem, self._reply, idle, trace)
            for standing in play(self._guide.queries(self._game, queries)):
                # A reply whose first boundary is given bounds nothing from below.
                best = best or standing
                low = standing if self._guide.first is None and standing.lower > best.lower else best
                high = standing if standing.upper < best.upper else best
                yield (best := replace(high, prior=low.prior, lower=low.lower))
        if best and problem.from_items:
            yield self._smoothed(best)

    def _smoothed(self, standing: Standing[StoppingRule]) -> Standing[StoppingRule]:
        """A rule that can tell the box's variances apart misjudges those between. Spreading its prior may mend that."""
        box, finer = self.box, replace(self.box, fineness=2)
        prior = box.for_bayes(Prior.of(box.means, box.variances, standing.rule_prior))
        ratios = (box.levels[1] / box.levels[0]) ** np.linspace(-0.4, 0.4, 5)[:, None]
        points = (prior.means * ratios**0.5, prior.variances * ratios, np.tile(prior.weights, len(ratios)))
        spread = bayes.solve(box.problem, Prior.of(*map(np.ravel, points)), self._workers).rule

        def losses(rule: StoppingRule, over: Box) -> Floats:
            return standing.start * over.losses(Regrets(rule, self._workers)) + (1 - standing.start) * over.idle_losses

        if losses(spread, finer).max() >= losses(standing.rule, finer).max():
            return standing
        return replace(standing, rule=spread, losses=losses(spread, box))

    def _reply(
        self, problem: OneArmed, resolution: float, first: float | None, weights: Floats
    ) -> tuple[StoppingRule, Floats]:
        box, workers = self.box, self._workers
        prior = box.for_bayes(Prior.of(box.means, box.variances, weights))
        finer = 1 if np.ptp(prior.variances) else self._resolution
        rule = bayes.solve(problem, prior, workers, resolution * finer, first=first).rule
        return rule, box.losses(Regrets(rule, workers, resolution))
