"""Charts of the two searches for a saddle point: the minimax game, and tuning Bather's a."""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import gaps_to_best
from ..solvers.bather import Bather
from ..strategies.bather_methods import A_BOUNDS, Method
from ..strategies.evaluation import Evaluation
from ..strategies.result import Curve, StrategyResult
from ..words import figure, percent
from ..workers import Workers
from .chart import INK, Chart, Heat, Line, Mark
from .compare import curve_line, loss_label
from .result import Result
from .tables import Display

_SURFACE_ROWS, _SURFACE_COLUMNS = 15, 121
_LABELLED_WEIGHT = 0.08


def is_bather(strategy: StrategyResult) -> bool:
    return strategy.a is not None


def _x_label(result: Result, display: Display) -> str:
    return f"True lead of “{result.study.arms[-1].name}” ({display.difference_unit})"


def contest_charts(result: Result, display: Display, strategy: StrategyResult) -> tuple[Chart, Chart]:
    """The rule's loss with the worst prior on it, and the two bounds."""
    contest, prior, units = strategy.design.contest, strategy.design.prior, result.units
    assert contest
    assert prior
    x_unit, loss_unit = units.difference / display.difference, units.scale / display.loss
    x = np.linspace(contest.rows[-1][0], contest.rows[-1][-1], 401)
    rows = np.array([np.interp(x, *_through_zero(*pair)) for pair in zip(contest.rows, contest.losses, strict=True)])
    flat = len(contest.levels) == 1
    heights = np.interp(prior.means, x, rows[0]) * loss_unit if flat else prior.variances * units.variance
    marks = tuple(
        Mark(
            mean * x_unit,
            height,
            percent(weight, 2) * bool(weight > _LABELLED_WEIGHT),
            INK if flat else 0,
            6 + 22 * weight**0.5,
        )
        for mean, height, weight in zip(prior.means, heights, prior.weights, strict=True)
    )
    title = "The rule's loss, and the worst prior's points"
    if flat:
        line = Line(x * x_unit, rows[0] * loss_unit, "", strategy.colour)
        surface = Chart(
            title, _x_label(result, display), loss_label(display), (line,), marks, y_range=(0, 1.2 * line.y.max())
        )
    else:
        variances = np.linspace(contest.levels[0], 1, 25)
        values = np.array([np.interp(variances, contest.levels, column) for column in rows.T]) * loss_unit
        heat = Heat(x * x_unit, variances * units.variance, values, loss_label(display))
        surface = Chart(
            title, _x_label(result, display), "True variance", (), marks, heat, _padded(heat.x), _padded(heat.y)
        )
    rounds = np.arange(1.0, len(contest.lowers) + 1)
    upper, lower = np.array(contest.uppers) * loss_unit, np.array(contest.lowers) * loss_unit
    lines = (
        Line(rounds, upper, "This rule's worst case", strategy.colour, "linked"),
        Line(rounds, lower, "No rule can beat", INK, "linked"),
    )
    gap = (
        f"The bounds are {percent(round(max(upper[-1] / lower[-1] - 1, 0), 5), 2)} apart"
        if lower[-1] > 0
        else "The bounds"
    )
    return surface, Chart(gap, "Round of the search", loss_label(display), lines, whole_x=True)


def _padded(values: Floats) -> tuple[float, float]:
    """The worst prior's points often lie on the edges."""
    return values[0] - 0.06 * np.ptp(values), values[-1] + 0.06 * np.ptp(values)


def _through_zero(means: Floats, losses: Floats) -> tuple[Floats, Floats]:
    place = np.searchsorted(means, 0)
    return np.insert(means, place, 0), np.insert(losses, place, 0)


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
    return (preview() if preview else evaluation.sketch(rule, 3)).curve


def fill_surface(result: Result, strategy: StrategyResult, workers: Workers) -> Generator[Surface, None, Surface]:
    evaluation, bandit = Evaluation(result.study, workers), strategy.design.policy.bandit
    a, x = np.linspace(*a_range(strategy), _SURFACE_ROWS), np.linspace(*bandit.span, _SURFACE_COLUMNS)
    surface = Surface(a, x, np.full((len(x), len(a)), np.nan), np.full(len(a), np.nan))
    for row in sorted(range(len(a)), key=lambda row: abs(row - len(a) // 2 + 1)):
        rule, regret, worst = _scaled(strategy, a[row]), surface.regret.copy(), surface.worst.copy()
        if made := Method.of(evaluation, rule).curve:
            regret[:, row] = (curve := made())(x)
            worst[row] = curve(evaluation.summit(bandit, curve)[1:])[0]
        else:
            points = np.unique(np.append(x[::4], 0))
            regret[:, row] = np.interp(x, points, evaluation.probe(rule, bandit.along_curve(points), 1 / 16).regret)
            ridges = rule.terrain.scan(lambda means, rule=rule: evaluation.probe(rule, means, 1 / 16))  # type: ignore[misc]
            worst[row] = max(ridge.regret.max() for ridge in ridges)
        yield (surface := replace(surface, regret=regret, worst=worst))
    return surface


def tuning_charts(
    result: Result,
    display: Display,
    strategy: StrategyResult,
    surface: Surface | None,
    dragged: tuple[float, Curve] | None,
) -> tuple[Chart, Chart, Chart]:
    """The surface with the search's path, the worst case against a, and the curve at the dragged a."""
    assert strategy.a
    units, arms, moves, worst = result.units, len(strategy.a), strategy.design.moves, strategy.worst
    x_unit, loss_unit = units.difference / display.difference, units.scale / display.loss
    tried = np.array([move.tried[arms - 1] for move in moves])
    leads = np.array([gaps_to_best(-move.peak.gaps)[:-1].min() - move.peak.gaps[-1] for move in moves]) * x_unit
    if strategy.design.policy.terrain.is_symmetric:
        leads = np.abs(leads)
    a_label = "Exploration a" + f" of “{result.study.arms[-1].name}”" * (len(set(strategy.a)) > 1)
    name, x_range = "saddle" if moves else "given a", tuple(np.array(strategy.design.policy.bandit.span) * x_unit)
    path = [Line(leads, tried, "The search's path", INK, "linked")] if moves else []
    against_a = [Line(tried, np.array([move.peak.regret for move in moves]) * loss_unit, "", INK, "points")]
    curves = [curve_line(strategy.curve, display, f"a = {strategy.a[-1]:.4g}", strategy.colour)]
    heat = (
        Heat(surface.differences * x_unit, surface.a, surface.regret * loss_unit, loss_label(display))
        if surface
        else None
    )
    if surface:
        against_a.append(Line(surface.a, surface.worst * loss_unit, "", strategy.colour))
    if dragged:
        path.append(Line(np.array(x_range), np.full(2, dragged[0]), "", INK, "dashed"))
        curves.append(curve_line(dragged[1], display, f"a = {dragged[0]:.3g}", INK, "dashed"))
    on_surface = (
        (Mark(worst.difference / display.difference, strategy.a[-1], name, strategy.colour, 14),) if worst else ()
    )
    on_line = (
        (Mark(strategy.a[-1], worst.regret / display.loss, figure(worst.regret / display.loss, 4), strategy.colour),)
        if worst
        else ()
    )
    low, high = a_range(strategy)
    top = 1.25 * max(float(curves[0].y.max()), float(np.nanmax(heat.values)) if heat else 0)
    return (
        Chart(
            "Loss over a and the truth",
            _x_label(result, display),
            a_label,
            tuple(path),
            on_surface,
            heat,
            x_range,
            (low / 2, high + low / 2),
        ),
        Chart("Worst case against a", a_label, "Worst loss", tuple(against_a), on_line, x_range=(0, high)),
        Chart("The curve at one a", "True lead", "Expected loss", tuple(curves), y_range=(0, top)),
    )
