"""The one choice between exact and simulated figures."""

from collections.abc import Iterator
from dataclasses import replace

from ..policies.base import Policy
from ..policies.exact import ExactRegret
from ..solvers.simulation import Estimate
from ..solvers.worst_case import Measure
from . import exact, simulated
from .context import Evaluation
from .distribution import distribution_at, telling_means
from .drift import worst_with_drift
from .figures import Figures

PATIENCE = {"auto": 0.24, "exact": 48.0}
"""The seconds that a pass may take, by the method asked for. A simulation takes about ten of the shorter."""
_SKETCH_SECONDS = 0.04  # a frame or two
# The variance of a rate must barely change across the peak, and the smallest batch must hold many events.
_STEADY_EVENTS, _SKEWED_EVENTS, _BATCH_EVENTS = 1e4, 1e6, 1000


def trusts_gaussian(evaluation: Evaluation, policy: Policy) -> bool:
    """Whether figures that take batch totals as Gaussian may be reported."""
    bandit, asked = policy.bandit, evaluation.study.analysis.method
    if asked != "auto" or bandit.rates is None:
        return asked != "simulate"
    spread = bandit.rates.base * (1 - bandit.rates.base)
    stated = [evaluation.units.variance * variance for variance in bandit.variances if variance]
    steady = bandit.items * spread >= _SKEWED_EVENTS * (1 - 2 * bandit.rates.base) ** 2 + _STEADY_EVENTS
    return steady and min(bandit.sizes) * spread >= _BATCH_EVENTS and all(abs(v / spread - 1) <= 1e-4 for v in stated)


def exact_method(evaluation: Evaluation, policy: Policy) -> ExactRegret | None:
    """The recursion whose figures are to be reported, or None if the policy is to be simulated."""
    asked = evaluation.study.analysis.method
    if asked == "simulate" or policy.bandit.world.variance_ratio != 1:
        return None
    method = policy.exact(evaluation.workers, evaluation.farthest, limit=asked == "limit")
    if method is None or method.seconds > PATIENCE.get(asked, PATIENCE["auto"]):
        return None
    return method if trusts_gaussian(evaluation, policy) or not method.is_gaussian else None


def rough_measure(evaluation: Evaluation, policy: Policy, effort: float) -> Measure:
    """For searches and surfaces. If simulated, at this share of the final curve's cost."""
    method = exact_method(evaluation, policy)
    return exact.measure(method, method.rough) if method else simulated.probe(evaluation, policy, effort)


def sketch(evaluation: Evaluation, policy: Policy, detail: float = 1, known: Measure | None = None) -> Figures:
    """The curve alone, in about `detail` × 5 ms if simulated. `known` is exact regret that is at hand already."""
    method = exact_method(evaluation, policy)
    if method is None or method.seconds > _SKETCH_SECONDS:
        return simulated.sketch(evaluation, policy, detail)
    found: Estimate = (known or exact.measure(method, method.rough))(evaluation.means)
    return Figures(method.name, evaluation.curve(policy, found))


def evaluate(
    evaluation: Evaluation, policy: Policy, relative: bool, with_drift: bool
) -> Iterator[tuple[Figures, float]]:
    """Ever fuller figures, each with the share of the work that is done."""
    # A misstated variance is a surprise, so it enters only here, after the rule has been made.
    policy = policy.in_world(variance_ratio=evaluation.study.analysis.true_variance_ratio)
    method = exact_method(evaluation, policy)
    stages = [(exact.figures(evaluation, policy, method, relative), 1.0)] if method else None
    for figures, fraction in stages or simulated.figures(evaluation, policy):
        yield figures, 0.8 * fraction
    if (worst := figures.worst) and with_drift:
        figures = replace(figures, worst_with_drift=worst_with_drift(evaluation, policy, worst))
    if worst and not evaluation.brief:
        found = distribution_at(evaluation, policy, telling_means(evaluation, worst), worst.variance)
        figures = replace(figures, distribution=found)
    yield figures, 1.0
