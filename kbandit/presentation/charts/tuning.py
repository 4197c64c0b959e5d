"""Charts of the search for Bather's a."""

import numpy as np

from ...analysis.result import Result
from ...analysis.strategy_result import StrategyResult
from ...analysis.surface import Surface, a_range
from ...evaluation.figures import Curve
from ...policies.base import search_space
from ...solvers.bandit import gaps_to_best
from ..display import Display
from .chart import INK, Chart, Heat, Line, Mark, padded
from .compare import curve_line, lead_label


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
    x_unit, loss_unit = display.standard_difference, display.standard_loss
    tried = np.array([move.tried[arms - 1] for move in moves])
    leads = np.array([gaps_to_best(-move.peak.gaps)[:-1].min() - move.peak.gaps[-1] for move in moves]) * x_unit
    if search_space(strategy.policy).is_symmetric:
        leads = np.abs(leads)
    a_label = "Exploration a" + (f" of “{result.study.arms[-1].name}”" if len(set(strategy.a)) > 1 else "")
    name, span = "saddle" if moves else "worst case", np.array(strategy.policy.bandit.span) * x_unit
    path = [Line(leads, tried, "The search's path", INK, "linked")] if moves else []
    against_a = [Line(tried, np.array([move.peak.regret for move in moves]) * loss_unit, "", INK, "points")]
    curves = [curve_line(strategy.curve, display, f"a = {strategy.a[-1]:.4g}", strategy.colour)]
    heat, on_surface, on_line = None, [], []
    if surface:
        heat = Heat(surface.differences * x_unit, surface.a, surface.regret * loss_unit, display.loss_label)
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
