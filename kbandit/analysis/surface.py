"""Bather's regret as its a varies."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..solvers.bather import Bather
from ..strategies import by_recursion, by_simulation
from ..strategies.bather_methods import Method
from ..strategies.bather_tuning import A_BOUNDS
from ..strategies.evaluation import Evaluation
from ..strategies.result import Curve, StrategyResult
from ..workers import Workers
from .result import Result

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


def _scaled(strategy: StrategyResult, a: float) -> Bather:
    rule = strategy.design.policy
    assert isinstance(rule, Bather)
    return replace(rule, a=np.clip(rule.a * a / rule.a[-1], *A_BOUNDS))


def curve_at(result: Result, strategy: StrategyResult, a: float, workers: Workers) -> Curve:
    """Within a frame or two: exact where the rule is, and otherwise a short simulation."""
    evaluation, rule = Evaluation(result.study, workers), _scaled(strategy, a)
    preview = Method.of(evaluation, rule).preview
    return (preview() if preview else by_simulation.sketch(evaluation, rule, 3)).curve


def fill_surface(result: Result, strategy: StrategyResult, workers: Workers) -> Generator[Surface, None, Surface]:
    evaluation, bandit = Evaluation(result.study, workers), strategy.design.policy.bandit
    a, x = np.linspace(*a_range(strategy), _SURFACE_ROWS), np.linspace(*bandit.span, _SURFACE_COLUMNS)
    surface = Surface(a, x, np.full((len(x), len(a)), np.nan), np.full(len(a), np.nan))
    for row in sorted(range(len(a)), key=lambda row: abs(row - len(a) // 2 + 1)):
        rule, regret, worst = _scaled(strategy, a[row]), surface.regret.copy(), surface.worst.copy()
        if made := Method.of(evaluation, rule).curve:
            regret[:, row] = (curve := made())(x)
            worst[row] = curve(by_recursion.worst_means(bandit, curve)[1:])[0]
        else:
            measure = partial(by_simulation.probe, evaluation, rule, effort=1 / 16)
            points = np.unique(np.append(x[::4], 0))
            regret[:, row] = np.interp(x, points, measure(bandit.along_curve(points)).regret)
            ridges = rule.terrain.scan(measure)
            worst[row] = max(ridge.regret.max() for ridge in ridges)
        yield (surface := replace(surface, regret=regret, worst=worst))
    return surface
