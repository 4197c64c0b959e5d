"""Good priors for the relative game, from a rough copy of it with fewer looks and coarser grids."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...arrays import Floats
from ...generators import last
from ..game import Game, Standing
from .mesh import OneArmed
from .rule import StoppingRule

Reply = Callable[[OneArmed, float, float | None, Floats], tuple[StoppingRule, Floats]]
"""(problem, resolution, the first look's boundary if it is given, prior) → the Bayes rule and its losses."""

_RESOLUTION, _GAP, _ROUNDS, _CORRECTIONS = 0.75, 0.003, 60, 4
_OPEN = 1.01  # of the lower bound: a worst case above this is worth another way of seeking
_FIRST_BOUNDS, _FIRST_CLOSE = (-1.5, 0.0), 0.03  # standard errors


class Guide:
    def __init__(self, problem: OneArmed, reply: Reply, idle: Floats | None, trace: Floats) -> None:
        self._problem, self._idle, self._trace = problem.thinned(), idle, trace
        self._reply = partial(reply, self._problem, _RESOLUTION)
        self.first: float | None = None
        """The first look's boundary, once the real game is to keep to one."""

    def queries(self, real: Game[StoppingRule], starts: list[Floats]) -> Iterator[Floats]:
        """For the `real` game. The rough one is corrected each time by what that made of the last."""
        rough, found = self._solved(None, starts)
        yield found.rule_prior
        if found.upper > _OPEN * found.lower and not self._problem.freedom[0]:
            yield found.prior
            self.first, rough, found = self._with_best_first(found)
            yield found.rule_prior
        for _ in range(_CORRECTIONS):
            tried = rough.correct_by(real)
            if np.allclose(better := self._play(rough, [tried]).rule_prior, tried):
                return
            yield better

    def _play(self, game: Game[StoppingRule], queries: list[Floats]) -> Standing[StoppingRule]:
        return last(game.play(queries, self._idle, _GAP, _ROUNDS, self._trace))

    def _solved(self, first: float | None, queries: list[Floats]) -> tuple[Game[StoppingRule], Standing[StoppingRule]]:
        game = Game(partial(self._reply, first), is_discrete=first is None)
        return game, self._play(game, queries)

    def _with_best_first(
        self, free: Standing[StoppingRule]
    ) -> tuple[float, Game[StoppingRule], Standing[StoppingRule]]:
        """Before the variance can be seen, a prior's best boundary may leap from near to far, and the best single rule
        lie between. With that boundary given, nothing leaps.
        """
        from scipy.optimize import minimize_scalar

        error, tried = self._problem.times[0] ** -0.5, list[tuple[float, Game[StoppingRule], Standing[StoppingRule]]]()

        def worst(score: float) -> float:
            start = tried[-1][2] if tried else free
            tried.append((score * error, *self._solved(score * error, [start.rule_prior])))
            return tried[-1][2].upper

        if worst(free.rule.looks[0].bound(1) / error) > _OPEN * free.lower:
            minimize_scalar(worst, bounds=_FIRST_BOUNDS, method="bounded", options={"xatol": _FIRST_CLOSE})
        return min(tried, key=lambda each: each[2].upper)
