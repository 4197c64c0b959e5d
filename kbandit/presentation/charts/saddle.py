"""Charts of the search for a saddle point: the minimax game, and the tuning of Bather's a."""

import numpy as np

from ...analysis.bather_surface import Surface, a_range
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...evaluation.figures import Curve
from ...policies.base import search_space
from ...solvers.bandit import gaps_to_best
from ...solvers.priors import Prior
from ...strategies.design import GameRecord
from ...words import percent
from ..display import Display
from .chart import INK, Chart, Heat, Line, Mark, padded
from .compare import curve_line, lead_label

_LABELLED_WEIGHT = 0.08


def game_charts(result: Result, display: Display, strategy: StrategyResult) -> tuple[Chart, Chart]:
    """The rule's loss with the worst prior on it, and the two bounds, for a strategy whose design has a game."""
    game, prior = strategy.design.game, strategy.design.prior
    assert game
    assert prior
    losses = _loss_chart(game, prior, display, lead_label(result, display), strategy.colour)
    return losses, _bounds_chart(game, display, strategy.colour)


def _loss_chart(game: GameRecord, prior: Prior, display: Display, x_label: str, colour: int) -> Chart:
    title, is_flat = "The rule's loss, and the worst prior's points", len(game.levels) == 1
    means = np.linspace(game.rows[-1][0], game.rows[-1][-1], 401)
    rows = [game.regret(np.outer(means, [0, 1]), level).regret for level in range(len(game.levels))]
    x, losses = display.lifts(means), np.array(rows) * display.standard_loss
    heights = np.interp(prior.means, means, losses[0]) if is_flat else prior.variances * display.units.variance
    marks = tuple(
        Mark(mean, height, _weight_text(weight), INK if is_flat else 0, 6 + 22 * weight**0.5)
        for mean, height, weight in zip(display.lifts(prior.means), heights, prior.weights, strict=True)
    )
    if is_flat:
        line = Line(x, losses[0], "", colour)
        return Chart(title, x_label, display.loss_label, (line,), marks, y_range=(0, 1.2 * line.y.max()))
    variances = np.linspace(game.levels[0], 1, 25)
    values = np.array([np.interp(variances, game.levels, column) for column in losses.T])
    heat = Heat(x, variances * display.units.variance, values, display.loss_label)
    return Chart(title, x_label, "True variance", (), marks, heat, padded(heat.x), padded(heat.y))


def _bounds_chart(game: GameRecord, display: Display, colour: int) -> Chart:
    rounds = np.arange(1.0, len(game.lowers) + 1)
    upper, lower = np.array([game.uppers, game.lowers]) * display.standard_loss
    lines = (
        Line(rounds, upper, "Worst case", colour, "linked"),
        Line(rounds, lower, "No rule can beat", INK, "linked"),
    )
    title = "The search's bounds"
    if lower[-1] > 0:
        title += f" are {percent(round(max(upper[-1] / lower[-1] - 1, 0), 5), 2)} apart"
    return Chart(title, "Round of the search", display.loss_label, lines, whole_x=True)


def _weight_text(weight: float) -> str:
    return percent(weight, 2) if weight > _LABELLED_WEIGHT else ""


def tuning_charts(
    result: Result,
    display: Display,
    strategy: StrategyResult,
    surface: Surface | None,
    dragged: tuple[float, Curve] | None,
) -> tuple[Chart, Chart, Chart]:
    """The surface with the search's path, the worst case against a, and the curve at the dragged a."""
    assert strategy.a
    arms, moves, worst = len(strategy.a), strategy.design.moves, strategy.worst
    loss_unit = display.standard_loss
    tried = np.array([move.tried[arms - 1] for move in moves])
    leads = display.lifts(np.array([gaps_to_best(-move.peak.gaps)[:-1].min() - move.peak.gaps[-1] for move in moves]))
    if search_space(strategy.policy).is_symmetric:
        leads = np.abs(leads)
    a_label = "Exploration a" + (f" of “{result.study.arms[-1].name}”" if len(set(strategy.a)) > 1 else "")
    name, span = "saddle" if moves else "worst case", display.lifts(np.array(strategy.policy.bandit.span))
    path = [Line(leads, tried, "The search's path", INK, "linked")] if moves else []
    against_a = [Line(tried, np.array([move.peak.regret for move in moves]) * loss_unit, "", INK, "points")]
    curves = [curve_line(strategy.curve, display, f"a = {strategy.a[-1]:.4g}", strategy.colour)]
    heat, on_surface, on_line = None, [], []
    if surface:
        heat = Heat(display.lifts(surface.differences), surface.a, surface.regret * loss_unit, display.loss_label)
        against_a.append(Line(surface.a, surface.worst * loss_unit, "", strategy.colour))
    if dragged:
        path.append(Line(span, np.full(2, dragged[0]), "", INK, "dashed"))
        curves.append(curve_line(dragged[1], display, f"a = {dragged[0]:.3g}", INK, "dashed"))
    if worst:
        loss = worst.regret / display.loss
        on_surface.append(Mark(worst.difference / display.difference, strategy.a[-1], name, strategy.colour, 14))
        on_line.append(Mark(strategy.a[-1], loss, display.loss_figure(worst.regret, worst.error, 4), strategy.colour))
    low, high = a_range(strategy)
    top = 1.25 * max(float(curves[0].y.max()), float(np.nanmax(heat.values)) if heat else 0)
    title, x_label, y_range = "Loss over a and the truth", lead_label(result, display), (low / 2, high + low / 2)
    return (
        Chart(title, x_label, a_label, tuple(path), tuple(on_surface), heat, padded(span), y_range),
        Chart("Worst case against a", a_label, "Worst loss", tuple(against_a), tuple(on_line), x_range=(0, high)),
        Chart("The curve at one a", "True lead", "Expected loss", tuple(curves), y_range=(0, top)),
    )
