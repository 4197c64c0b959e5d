"""Two arms' figures from an exact regret curve, and when such a curve may be reported."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, World
from ..solvers.grids import dense_grid, summit
from ..solvers.policy import Policy
from ..solvers.refinement import refined
from ..solvers.simulation import Estimate
from ..solvers.two_armed.lattice import Lattice, has_lattice
from .evaluation import Evaluation
from .result import Figures

_TOLERANCE = 1e-5

RegretCurve = Callable[[Floats], Floats]
"""Two arms' regret at each standard difference."""


def trusts_gaussian(evaluation: Evaluation, bandit: Bandit) -> bool:
    """Whether figures from the Gaussian model should be reported, where a strategy has them."""
    method, rates = evaluation.study.analysis.method, bandit.rates
    if method != "auto" or rates is None:
        return method != "simulate"
    spread = rates.base * (1 - rates.base)
    stated = evaluation.units.variance * np.array(bandit.variances)[int(bandit.has_known_arm) :]
    # The variance must barely change across the peak, and the smallest batch must hold many events.
    steady = bandit.items * spread >= 1e6 * (1 - 2 * rates.base) ** 2 + 1e4
    return steady and min(bandit.sizes) * spread >= 1000 and bool(np.allclose(stated, spread, rtol=1e-4, atol=0))


def figures(
    evaluation: Evaluation,
    policy: Policy,
    curves: Callable[[float], RegretCurve],
    resolutions: Sequence[float],
    guide: RegretCurve | None = None,
) -> Figures:
    """Two arms' figures, from ever finer curves until two agree. A quick `guide` may locate the peak."""
    made = dict(zip(resolutions, evaluation.workers.map(curves, resolutions[:2]), strict=False))
    worst = worst_means(policy.bandit, guide or made[resolutions[1]]) if evaluation.study.analysis.worst_case else None
    points = np.append(evaluation.leads, [] if worst is None else worst[1])
    regret, error = refined(
        lambda resolution: (made.get(resolution) or curves(resolution))(points), lambda x: x, resolutions, _TOLERANCE
    )
    return evaluation.figures(policy, Estimate(regret, error), worst)


def preview(evaluation: Evaluation, policy: Policy, curve: RegretCurve) -> Figures:
    regret = curve(evaluation.leads)
    return evaluation.figures(policy, Estimate(regret, np.zeros(len(regret))), None)


def worst_means(bandit: Bandit, curve: RegretCurve) -> Floats:
    grid = dense_grid(bandit.span, 2.0, 2)
    regret = curve(grid) * (1 + 1e-7 * np.sign(grid))  # of two equal peaks, the one on the right
    return np.array([0, summit(grid, regret)[0]])


@lru_cache(maxsize=8)
def lattice_of(bandit: Bandit) -> Lattice | None:
    return Lattice.of(replace(bandit, world=World())) if has_lattice(bandit.sizes) else None


def with_rounding_error(figures: Figures, lattice: Lattice) -> Figures:
    curve, worst, share = figures.curve, figures.worst, lattice.rounding_error
    worst = worst and replace(worst, error=worst.error + share * worst.regret)
    return replace(figures, curve=replace(curve, error=curve.error + share * curve.regret), worst=worst)
