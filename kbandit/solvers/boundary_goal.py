"""What a search for a boundary lowers, and the descent to the best settings of any one layout of its lines."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ..arrays import Floats
from ..workers import Workers
from .crossing import RunningMean, Sloped
from .descent import Heights, Point, descend
from .priors import Prior
from .probits import Harm, least_rise, probit_slope
from .sparing import PRICE, weights_below_zero

Layout = Callable[[Floats], tuple[Floats, Floats]]
"""From settings to [line, look] the times, what is seen, the bounds and the shifts; and a row of slopes for each."""

_MOST_STEPS, _PICTURES = 200, (6, 20, 60)  # and the steps after which the plan so far is shown
_SETTLED, _ROUGHLY_SETTLED = 1.5e-5, 2e-4  # of the loss: what a further step must promise
_HOPE = 2.0  # times a step's promise: what all further steps may gain
_AIM = 5e-5  # probits within the guardrail, so that a search which has nearly settled keeps it
_TIE_BREAK = 0.002  # of the average loss: where the first batch fixes the worst case, it picks the sensible rule
_STIFFNESS = 0.16  # of a line's bends, for each look squared


@dataclass(frozen=True)
class Found:
    """Lines that keep the guardrail."""

    lines: Floats
    loss: float
    point: Point | None = None
    """Where the search ended, if it has."""


@dataclass(frozen=True)
class Goal:
    """The worst regret at the differences or, given a prior, the mean.

    With a `ceiling` it is the mean regret below zero, among plans with no regret over that.
    """

    process: RunningMean
    differences: Floats
    workers: Workers
    prior: Prior | None
    harm: Harm | None
    is_rough: bool
    ceiling: float | None = None

    @property
    def settled(self) -> float:
        """The least gain that is worth a step, as a share of the loss."""
        return _ROUGHLY_SETTLED if self.is_rough else _SETTLED * (0.3 if self.ceiling else 1)

    @cached_property
    def below_zero(self) -> Floats:
        return weights_below_zero(self.differences)

    @cached_property
    def _at(self) -> Callable[[Floats], Sloped]:
        return self.process.with_slopes(self.differences, self.harm.gap if self.harm else 0.0)

    def axes(self, spread: Floats, curvature: float) -> Floats:
        """A first guess at how the loss curves, from [line, look, setting] and its log's curvature along a whole line.

        Rough lines are held to be dear, as a look that is thrown far from its neighbours has no slope to come back by.
        """
        looks = spread.shape[1] or 1
        lines, bends = np.concatenate(spread), np.concatenate(np.diff(spread[:, :-1], 2, axis=1))
        table = (lines.T @ lines / looks + _STIFFNESS * looks * bends.T @ bends) * curvature
        return np.linalg.inv(np.linalg.cholesky(table * (PRICE if self.ceiling else 1))).T

    def improving(
        self, layout: Layout, x: Floats, limits: Floats, axes: Floats, to_beat: float = math.inf
    ) -> Iterator[Found]:
        """Better and better lines. Given a loss `to_beat`, only the last, unless there is no hope of that."""
        lines, is_fresh = layout(x)[0], to_beat == math.inf
        if not lines.size:
            regret = self.process.regret(lines[0], lines[1], lines[2], self.differences)
            yield Found(lines, float(self._losses(regret).max()))
            return
        floor = 0.1 * (self._losses(self._at(lines).regret).max() if is_fresh else to_beat) or 1.0
        heights, rise = self._heights(layout, floor), np.arange(len(x)) == len(x) - 1

        def kept(x: Floats, found: Floats) -> tuple[Floats, float]:
            if found[-1] > _AIM and len(x):
                x = x + rise * least_rise(lambda height: _AIM - heights(x + rise * height)[0][-1])
                found = heights(x)[0]
            return x, math.exp(found[:-1].max()) - floor

        if is_fresh or not len(x):
            x, loss = kept(x, heights(x)[0])
            yield Found(layout(x)[0], loss)
        best = None
        for step, point in enumerate(islice(descend(heights, x, limits, axes), _MOST_STEPS * bool(len(x)))):
            best = best if best and best.height(point.weights[-1]) < point.height() else point
            if point.height() - _HOPE * max(point.promise, 0) > math.log(to_beat + floor):
                return
            if point.promise < self.settled:
                break
            if is_fresh and step in _PICTURES:
                x, loss = kept(best.x, best.heights)
                yield Found(layout(x)[0], loss)
        if best:
            x, loss = kept(best.x, best.heights)
            yield Found(layout(x)[0], loss, best)

    def pulls(self, found: Found) -> Floats:
        """[line, look] the log loss's slopes in the times and in what is seen, while the bounds follow."""
        assert found.point
        moves = np.eye(found.lines.size, found.lines.size // 2)
        slopes = self._heights(lambda _: (found.lines, moves), 0.1 * found.loss)(found.point.x)[1]()
        return (found.point.weights @ slopes).reshape(2, -1)

    def _losses(self, regret: Floats) -> Floats:
        """From regrets by difference, or their slopes. With a ceiling, the last is the mean below zero."""
        if self.prior:
            return (self.prior.weights @ regret)[None]
        if self.ceiling:
            return np.concatenate([regret, (self.below_zero @ regret)[None]])
        return regret + regret.sum(axis=0) * (_TIE_BREAK / len(regret))

    def _heights(self, layout: Layout, floor: float) -> Heights:
        """Logs, in which a loss far above the rest does not throw the first steps; and the guardrail's breach."""
        harm, ceiling = self.harm, self.ceiling

        def heights(x: Floats) -> tuple[Floats, Callable[[], Floats]]:
            self.workers.check()
            lines, by_settings = layout(x)
            regret, chance, along = self._at(lines)
            losses = np.maximum(self._losses(regret), 0) + floor
            found = np.empty(len(losses) + 1)
            found[:-1], found[-1] = np.log(losses), _AIM - harm.room_at(chance) if harm else -1
            if ceiling:  # it stands in for the last loss, whose price is put on all
                price, found[-2] = PRICE * (found[-2] - math.log(ceiling + floor)), math.log(ceiling + floor)
                found[:-1] += price

            def slopes() -> Floats:
                of_regret, of_chance = along(by_settings)
                tilts = np.empty((len(found), by_settings.shape[1]))
                tilts[:-1] = self._losses(of_regret) / losses[:, None]
                tilts[-1] = of_chance * probit_slope(chance) if harm else 0
                if ceiling:
                    tilts[-2] *= PRICE
                    tilts[:-2] += tilts[-2]
                return tilts

            return found, slopes

        return heights
