"""A policy's figures from its recursion, on ever finer grids until two agree."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ..arrays import Floats
from ..policies.base import Policy, search_space
from ..policies.exact.base import ExactRegret
from ..solvers.grids import refined
from ..solvers.peaks import Peak
from ..solvers.simulation import Estimate
from ..solvers.worst_case import Measure, ParameterSpace
from .context import Evaluation
from .figures import Figures

SPACING = 0.02
"""The step of the scan for the worst case. A parabola through such points is within 1e-7 of the peak's height."""
_CLOSE = 0.99  # the search's grid is good to far less than 1%, so lower peaks cannot be the worst
_VARIANCE_CURVES = 3  # the ends of the range and its middle
_GAUSSIAN_MODEL_ERROR = 1e-3  # what yes/no outcomes may differ by, where the automatic method trusts the model


def measure(method: ExactRegret, resolution: float) -> Measure:
    return lambda means: Estimate(method.regret(means, resolution, 1.0), np.zeros(len(means)))


def _close_peaks(space: ParameterSpace, method: ExactRegret, powers: list[float]) -> list[list[Peak]]:
    """The candidates for the worst case of regret × varianceᵖ, for each power. Their scans share the recursions."""
    scanned: dict[tuple[float, bytes], Floats] = {}

    def weighted(power: float, variance: float, means: Floats) -> Estimate:
        if (key := (variance, means.tobytes())) not in scanned:
            scanned[key] = method.regret(means, method.searching, variance)
        return Estimate(variance**power * scanned[key], np.zeros(len(means)))

    def close(power: float) -> list[Peak]:
        peaks = space.peaks(lambda variance: partial(weighted, power, variance), SPACING, method.lowest_variance)
        return [peak for peak in peaks if peak.regret >= _CLOSE * peaks[0].regret]

    return list(map(close, powers))


def figures(evaluation: Evaluation, policy: Policy, method: ExactRegret, relative: bool) -> Figures:
    """The curves and, if the study asks for it, the worst case.

    Under the `relative` criterion that is in the true variance's own scale, and the plain one comes with it.
    """
    space, workers, count = search_space(policy), evaluation.workers, len(evaluation.means)
    levels = np.geomspace(1, method.lowest_variance, _VARIANCE_CURVES if method.lowest_variance < 1 else 1).tolist()
    powers = [-0.5, 0.0] if relative and len(levels) > 1 else [0.0]
    method.prepare(method.resolutions[:2])
    contests = _close_peaks(space, method, powers) if evaluation.study.analysis.worst_case else []
    peaks = list(chain(*contests))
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
    worsts, first = [], count * len(levels)
    for power, rivals in zip(powers, contests, strict=True):
        own = slice(first, first := first + len(rivals))
        losses, doubts = (each[own] * variances[own] ** power for each in (regret, error))
        top = int((losses >= losses.max() * (1 - 1e-7)).argmax())  # the first of equals lies on the user's curve
        variance = rivals[top].variance if len(levels) > 1 else None
        worsts.append(evaluation.worst(policy, space.means(rivals[top].gaps), losses[top], doubts[top], variance))
    return replace(found, worst=replace(worsts[0], unscaled=worsts[1]) if len(worsts) > 1 else worsts[0])
