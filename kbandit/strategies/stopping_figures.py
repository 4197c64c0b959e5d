"""A one-armed stopping rule's exact figures, and the grids that they are refined on."""

from dataclasses import replace

import numpy as np

from ..solvers.one_armed.box import Box
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.regret import Regrets
from ..solvers.one_armed.trial import Trial
from ..solvers.refinement import refined
from ..solvers.simulation import Estimate
from .evaluation import Evaluation
from .result import Curve, Figures

_RESOLUTIONS, _RESOLUTIONS_WITH_SCATTER = (2.0, 3.0, 6.0), (1.0, 1.5, 2.25, 3.4, 5.0)
_MOST_WORK = 50_000  # batches^1.5 × resolution³, as a pass with the scatter grows
TOLERANCE = 1e-4
_VARIANCE_CURVES = 3


def resolutions(problem: OneArmed, with_scatter: bool) -> tuple[float, ...]:
    """With hundreds of batches the finest grids would take minutes; the error then says what was reached."""
    if not with_scatter:
        return _RESOLUTIONS
    affordable = sum(len(problem.bandit.sizes) ** 1.5 * each**3 <= _MOST_WORK for each in _RESOLUTIONS_WITH_SCATTER)
    return _RESOLUTIONS_WITH_SCATTER[: max(affordable, 2)]


def exact_figures(evaluation: Evaluation, policy: Trial, relative: bool) -> Figures:
    rule, workers, units = policy.rule, evaluation.workers, evaluation.units
    box, differences = Box(rule.problem, relative, fineness=2), evaluation.means[:, 1]
    levels = np.geomspace(1, rule.problem.lowest_variance, _VARIANCE_CURVES if len(box.levels) > 1 else 1)
    peaks = []
    if evaluation.study.analysis.worst_case:
        regrets = Regrets(rule, workers, 1 if rule.uses_scatter else 2)
        peaks = box.peaks(regrets, box.losses(regrets))
    rows = [differences] * len(levels) + [np.array([mean]) for mean, _ in peaks]
    variances = np.append(levels, [variance for _, variance in peaks])
    regret, error = refined(
        lambda resolution: np.concatenate(Regrets(rule, workers, resolution).over(rows, variances)),
        lambda regret: regret,
        resolutions(rule.problem, rule.uses_scatter),
        TOLERANCE,
    )
    count, on_curves = len(differences), len(differences) * len(levels)
    found, worst, variance = Estimate(regret[:count], error[:count]), None, 1.0
    if peaks:
        weights = box.weight(variances[len(levels) :])
        losses, doubts = regret[on_curves:] * weights, error[on_curves:] * weights
        top = int(losses.argmax())
        found = Estimate(np.append(found.regret, losses[top]), np.append(found.error, doubts[top]))
        worst, variance = np.array([0, peaks[top][0]]), peaks[top][1]
    figures = evaluation.figures(policy, found, worst)
    if len(levels) == 1:
        return figures
    parts = (units.scale * part[:on_curves].reshape(-1, count) for part in (regret, error))
    curves = tuple(
        Curve(evaluation.differences, losses, errors, variance=float(level * units.variance))
        for losses, errors, level in zip(*parts, levels, strict=True)
    )
    if at := figures.worst:
        at = replace(at, variance=variance * units.variance, on_curve=at.on_curve and variance == 1)
    return replace(figures, curve=curves[0], worst=at, by_variance=curves[1:])
