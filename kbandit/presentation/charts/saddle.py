"""Charts of the search for a saddle point: any plan against the bound, the minimax game, and Bather's a."""

from dataclasses import replace

import numpy as np

from ...analysis.bather_surface import Surface, a_range
from ...analysis.closing import Closing
from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...arrays import Floats
from ...evaluation.figures import Curve
from ...policies.base import search_space
from ...solvers.bandit import gaps_to_best
from ...solvers.priors import Prior
from ...strategies.design import GameRecord
from ...words import percent
from ..display import Display
from .chart import INK, Chart, Heat, Line, Mark, padded, path_style
from .compare import curve_line, lead_label

_LABELLED_WEIGHT = 0.08


def closing_charts(result: Result, display: Display, strategy: StrategyResult, closing: Closing) -> tuple[Chart, Chart]:
    """Any plan's loss with the bound's prior on it, and the two bounds so far."""
    worst = strategy.worst.regret / result.units.scale if strategy.worst else np.nan
    # A draft that loses less than the plan broke a guardrail, or was measured with luck.
    uppers = [each for each in closing.drafts if each > worst] + [worst] * (closing.is_done or not closing.drafts)
    lowers = np.array(closing.bounds if is_bounded(result, strategy, closing) else [])
    lowers = np.unique(
        np.maximum.accumulate(lowers).clip(max=lowers[-1] if closing.is_done and len(lowers) else np.inf)
    )
    bounds = _bounds_chart(np.unique(np.minimum.accumulate(uppers or [worst]))[::-1], lowers, display, strategy.colour)

    curve, x_label = curve_line(strategy.curve, display, "", strategy.colour), lead_label(result, display)
    if len(result.study.arms) > 2 and (is_ahead := curve.x >= display.lifts(0.0)).sum() > 1:
        # The prior has one good arm, and never one bad one.
        assert curve.margin is not None
        curve = replace(curve, x=curve.x[is_ahead], y=curve.y[is_ahead], margin=curve.margin[is_ahead])
        x_label = f"True lead of one arm ({display.difference_unit})"
    ends = curve.x[[0, -1]]
    # The names give the figures as Plan does.
    found = [(strategy.worst.regret, strategy.worst.error) if strategy.worst else None]
    found += [(each * result.units.scale, 0.0) for each in lowers[-1:]]
    levels = [
        Line(ends, np.full(2, each.y[-1]), f"{each.name}: {display.loss_figure(*loss)}", each.colour, "dotted")
        for each, loss in zip(bounds.lines, found, strict=True)
        if loss
    ]
    marks: tuple[Mark, ...] = ()
    if closing.prior and len(lowers):
        heights = np.interp(display.lifts(closing.prior.means), curve.x, curve.y)
        marks = _prior_marks(closing.prior, heights, display, INK)
    top = 1.2 * max(each.y.max() for each in (curve, *levels) if np.isfinite(each.y).all())
    title = "The plan's loss" + ", and the worst prior's points" * bool(marks)
    return Chart(title, x_label, display.loss_label, (curve, *levels), marks, None, padded(ends), (0, top or 1)), bounds


def is_bounded(result: Result, strategy: StrategyResult, closing: Closing) -> bool:
    """Whether a bound covers the plan. Few events can beat one that is for Gaussian totals."""
    return bool(closing.bounds and strategy.worst and closing.bounds[-1] * result.units.scale <= strategy.worst.regret)


def game_charts(result: Result, display: Display, strategy: StrategyResult) -> tuple[Chart, Chart]:
    """The rule's loss with the worst prior on it, and the two bounds, for a strategy whose design has a game."""
    game, prior = strategy.design.game, strategy.design.prior
    assert game
    assert prior
    losses = _loss_chart(game, prior, display, lead_label(result, display), strategy.colour)
    uppers, lowers = np.minimum.accumulate(game.uppers), np.array(game.lowers)
    return losses, _bounds_chart(uppers, lowers, display, strategy.colour, "Floor for its kind")


def _loss_chart(game: GameRecord, prior: Prior, display: Display, x_label: str, colour: int) -> Chart:
    title, is_flat = "The rule's loss, and the worst prior's points", len(game.levels) == 1
    means = np.linspace(game.rows[-1][0], game.rows[-1][-1], 401)
    rows = [game.regret(np.outer(means, [0, 1]), level).regret for level in range(len(game.levels))]
    x, losses = display.lifts(means), np.array(rows) * display.standard_loss
    heights = np.interp(prior.means, means, losses[0]) if is_flat else prior.variances * display.units.variance
    marks = _prior_marks(prior, heights, display, INK if is_flat else 0)
    if is_flat:
        line = Line(x, losses[0], "", colour)
        return Chart(title, x_label, display.loss_label, (line,), marks, y_range=(0, 1.2 * line.y.max()))
    variances = np.linspace(game.levels[0], 1, 25)
    values = np.array([np.interp(variances, game.levels, column) for column in losses.T])
    heat = Heat(x, variances * display.units.variance, values, display.loss_label)
    return Chart(title, x_label, "True variance", (), marks, heat, padded(heat.x), padded(heat.y))


def _prior_marks(prior: Prior, heights: Floats, display: Display, colour: int) -> tuple[Mark, ...]:
    return tuple(
        Mark(mean, height, percent(weight, 2) if weight > _LABELLED_WEIGHT else "", colour, 6 + 22 * weight**0.5)
        for mean, height, weight in zip(display.lifts(prior.means), heights, prior.weights, strict=True)
    )


def _bounds_chart(uppers: Floats, lowers: Floats, display: Display, colour: int, floor: str = "Best possible") -> Chart:
    """A search that has ended stays level while the other goes on."""
    rounds = np.arange(max(len(uppers), len(lowers), 2))
    lines = tuple(
        Line(
            (rounds + 1).astype(float),
            values[rounds.clip(max=len(values) - 1)] * display.standard_loss,
            name,
            ink,
            path_style(len(rounds)),
        )
        for values, name, ink in ((uppers, "Worst case", colour), (lowers, floor, INK))
        if len(values)
    )
    title = "The search's bounds"
    if len(lowers) and lowers[-1] > 0:
        title = f"The bounds are {percent(round(max(uppers[-1] / lowers[-1] - 1, 0), 5), 2)} apart"
    return Chart(title, "Round of the search", display.loss_label, lines, whole_x=True)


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
    peaks = [move.peak for move in moves if move.peak]
    leads = display.lifts(np.array([gaps_to_best(-peak.gaps)[:-1].min() - peak.gaps[-1] for peak in peaks]))
    if search_space(strategy.policy).is_symmetric:
        leads = np.abs(leads)
    a_label = "Exploration a" + (f" of “{result.study.arms[-1].name}”" if len(set(strategy.a)) > 1 else "")
    name, span = "saddle" if moves else "worst case", display.lifts(np.array(strategy.policy.bandit.span))
    path = [Line(leads, tried, "The search's path", INK, "linked")] if moves else []
    against_a = [Line(tried, np.array([peak.regret for peak in peaks]) * loss_unit, "", INK, "points")]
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
