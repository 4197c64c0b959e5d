"""Bather's regret as its a varies."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ..arrays import Floats
from ..evaluation import method
from ..evaluation.context import Evaluation
from ..evaluation.figures import Curve
from ..policies.base import search_space
from ..policies.bather import Bather
from ..workers import Workers
from .result import Result
from .strategy_result import StrategyResult

_SURFACE_ROWS, _SURFACE_COLUMNS = 15, 121


@dataclass(frozen=True)
class Surface:
    """Bather's regret in standard units while every arm's a is scaled together. `a` is the last arm's."""

    a: Floats
    differences: Floats
    regret: Floats
    worst: Floats


def a_range(strategy: StrategyResult) -> tuple[float, float]:
    assert strategy.a
    top = max(2.25 * strategy.a[-1], 0.3)
    return top / _SURFACE_ROWS, top


def curve_at(result: Result, strategy: StrategyResult, a: float, workers: Workers) -> Curve:
    """The regret curve at this a, within a frame or two: exact where the rule is, and otherwise a short simulation."""
    return method.sketch(Evaluation(result.study, workers), _exploring(strategy, a), 3).curve


def fill_surface(result: Result, strategy: StrategyResult, workers: Workers) -> Generator[Surface, None, Surface]:
    """The surface, filled for one a at a time, from the middle outwards."""
    evaluation, bandit = Evaluation(result.study, workers), strategy.policy.bandit
    a, x = np.linspace(*a_range(strategy), _SURFACE_ROWS), np.linspace(*bandit.span, _SURFACE_COLUMNS)
    surface = Surface(a, x, np.full((len(x), len(a)), np.nan), np.full(len(a), np.nan))
    points = np.unique(np.append(x[:: 4 if strategy.runs else 1], 0))
    for row in sorted(range(len(a)), key=lambda row: abs(row - len(a) // 2 + 1)):
        policy, regret, worst = _exploring(strategy, a[row]), surface.regret.copy(), surface.worst.copy()
        measure = method.rough_measure(evaluation, policy, 1 / 16)
        regret[:, row] = np.interp(x, points, measure(bandit.along_curve(points)).regret)
        ridges = search_space(policy).scan(measure, 0.15 if strategy.runs else 0.04)
        worst[row] = max(search_space(policy).summits(ridge)[0].regret for ridge in ridges)
        yield (surface := replace(surface, regret=regret, worst=worst))
    return surface


def _exploring(strategy: StrategyResult, a: float) -> Bather:
    return cast(Bather, strategy.policy).with_exploration(a)  # no other rule's result has an a
