"""Charts of the minimax game: the rule's loss with the worst prior on it, and the two bounds."""

import numpy as np

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...solvers.priors import Prior
from ...strategies.design import GameRecord
from ...words import percent
from ..display import Display
from .chart import INK, Chart, Heat, Line, Mark, padded
from .compare import lead_label

_LABELLED_WEIGHT = 0.08


def game_charts(result: Result, display: Display, strategy: StrategyResult) -> tuple[Chart, Chart]:
    """For a strategy whose design has a game."""
    game, prior = strategy.design.game, strategy.design.prior
    assert game
    assert prior
    losses = _loss_chart(game, prior, display, lead_label(result, display), strategy.colour)
    return losses, _bounds_chart(game, display, strategy.colour)


def _loss_chart(game: GameRecord, prior: Prior, display: Display, x_label: str, colour: int) -> Chart:
    title, is_flat = "The rule's loss, and the worst prior's points", len(game.levels) == 1
    means = np.linspace(game.rows[-1][0], game.rows[-1][-1], 401)
    rows = [game.regret(np.outer(means, [0, 1]), level).regret for level in range(len(game.levels))]
    x, losses = means * display.standard_difference, np.array(rows) * display.standard_loss
    heights = np.interp(prior.means, means, losses[0]) if is_flat else prior.variances * display.units.variance
    marks = tuple(
        Mark(mean, height, _weight_text(weight), INK if is_flat else 0, 6 + 22 * weight**0.5)
        for mean, height, weight in zip(prior.means * display.standard_difference, heights, prior.weights, strict=True)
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
