"""The minimax stopping rule for 0/1 outcomes, between two bounds.

The lower bound holds for every rule with these batches, even one that tosses a coin at a threshold. Ours toss none, so
with very few events the bounds stay some percent apart.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...workers import Workers
from ..game import Game, Standing
from ..schedule import Sizing
from .box import Box
from .count_search import CountSearch
from .counts import CountRecursion, CountRule, Looks
from .minimax import first_prior

_GAP, _ROUNDS = 0.001, 100


class CountMinimax:
    """With a `sizing`, the batch sizes may move from the box's own."""

    def __init__(self, box: Box, sizing: Sizing | None, workers: Workers) -> None:
        self._box, self._sizing, self._workers = box, sizing, workers
        self._recursion = CountRecursion.for_search(box.problem.bandit, box.means)
        self._game = self._game_at(Looks.of(box.problem.bandit))

    def _game_at(self, looks: Looks) -> Game[CountRule]:
        def reply(weights: Floats) -> tuple[CountRule, Floats]:
            self._workers.check()
            rule = self._recursion.bayes(looks, weights)
            return rule, self._recursion.regret(rule)

        return Game(reply, is_discrete=True)

    def always_trying(self, scores: Floats | None) -> Iterator[Standing[CountRule]]:
        """Better and better rules that run the trial. A bound is for the sizes of the rule beside it.

        `scores` are the Gaussian rule's, as `first_prior` takes them.
        """
        for standing in self._game.play([first_prior(self._box, scores, False)], None, _GAP, _ROUNDS):
            yield standing
        search = CountSearch(self._recursion, lambda regret: np.max(regret, axis=-1), self._sizing, self._workers)
        if not (better := list(search.improve(standing.rule))):
            return
        found = replace(standing, rule=better[-1], losses=self._recursion.regret(better[-1]))
        if found.rule.looks == standing.rule.looks:
            yield found
            return
        self._game = self._game_at(found.rule.looks)
        for standing in self._game.play([found.prior], None, _GAP, _ROUNDS):
            yield (
                standing if standing.upper < found.upper else replace(found, prior=standing.prior, lower=standing.lower)
            )

    def tossing(self, plain: Standing[CountRule]) -> Iterator[Standing[CountRule]]:
        """After `always_trying`, which gave `plain`: the rules that may toss a coin over the trial."""
        return self._game.play([plain.prior], self._box.idle_losses, _GAP, _ROUNDS)
