"""A policy's figures from its recursion, on ever finer grids until two agree."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy, search_space
from ..policies.exact.base import ExactRegret
from ..solvers.grids import refined
from ..solvers.simulation import Estimate
from ..solvers.worst_case import Measure, Peak
from .context import Evaluation
from .figures import Figures

SPACING = 0.02
"""The step of the scan for the worst case. A parabola through such points is within 1e-7 of the peak's height."""
_CLOSE = 0.99  # the search's grid is good to far less than 1%, so lower peaks cannot be the worst
_VARIANCE_CURVES = 3  # the ends of the range and its middle
_GAUSSIAN_MODEL_ERROR = 1e-3  # what yes/no outcomes may differ by, where the automatic method trusts the model


def measure(method: ExactRegret, resolution: float, variance: float = 1.0, relative: bool = False) -> Measure:
    """Under the `relative` criterion, regret is in the true variance's own scale."""
    weight = variance ** (-0.5 * relative)
    return lambda means: Estimate(weight * method.regret(means, resolution, variance), np.zeros(len(means)))


def figures(evaluation: Evaluation, policy: Policy, method: ExactRegret, relative: bool) -> Figures:
    """The curves and, if the study asks for it, the worst case."""
    space, workers, count = search_space(policy), evaluation.workers, len(evaluation.means)
    peaks: list[Peak] = []
    method.prepare(method.resolutions[:2])
    if evaluation.study.analysis.worst_case:
        peaks = space.peaks(
            lambda each: measure(method, method.searching, each, relative), SPACING, method.lowest_variance
        )
        peaks = [peak for peak in peaks if peak.regret >= _CLOSE * peaks[0].regret]
    levels = np.geomspace(1, method.lowest_variance, _VARIANCE_CURVES if method.lowest_variance < 1 else 1).tolist()
    rows = np.vstack([*[evaluation.means] * len(levels), *(space.means(peak.gaps) for peak in peaks)])
    variances = np.append(np.repeat(levels, count), [peak.variance for peak in peaks])
    groups = [np.flatnonzero(variances == each) for each in np.unique(variances)]

    def compute(resolution: float) -> Floats:
        regret = np.empty(len(rows))
        found = workers.map(lambda group: method.regret(rows[group], resolution, variances[group[0]]), groups)
        regret[np.concatenate(groups)] = np.concatenate(list(found))
        return regret

    regret, error = refined(compute, lambda regret: regret, method.resolutions, method.tolerance)
    is_modelled = method.is_gaussian and policy.bandit.rates and evaluation.study.analysis.method == "auto"
    error = error + (method.relative_error + _GAUSSIAN_MODEL_ERROR * bool(is_modelled)) * np.abs(regret)
    shown = [level * evaluation.units.variance if len(levels) > 1 else None for level in levels]
    curves = [
        evaluation.curve(policy, Estimate(regret[first : first + count], error[first : first + count]), variance)
        for first, variance in zip(range(0, len(regret), count), shown, strict=False)
    ]
    found = Figures(method.name, curves[0], by_variance=tuple(curves[1:]) or None, is_gaussian=method.is_gaussian)
    if not peaks:
        return found
    weights = variances[-len(peaks) :] ** (-0.5 * relative)
    losses, doubts = regret[-len(peaks) :] * weights, error[-len(peaks) :] * weights
    top = int((losses >= losses.max() * (1 - 1e-7)).argmax())  # the first of equals lies on the user's curve
    variance = peaks[top].variance if len(levels) > 1 else None
    worst = evaluation.worst(policy, space.means(peaks[top].gaps), losses[top], doubts[top], variance)
    if relative and len(levels) > 1:
        worst = replace(worst, unscaled=figures(evaluation, policy, method, False).worst)
    return replace(found, worst=worst)
