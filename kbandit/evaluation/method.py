"""The one choice between exact and simulated figures."""

from collections.abc import Sequence

from ..policies.base import Policy, search_space
from ..policies.exact.base import ExactRegret
from ..solvers.peaks import Peak, highest
from ..solvers.simulation import Estimate
from ..solvers.worst_case import Measure
from . import exact, simulated
from .context import Evaluation
from .figures import Figures

PATIENCE = {"auto": 0.24, "exact": 48.0}
"""The seconds that a pass may take, by the method asked for. A simulation takes about ten of the shorter."""
_SKETCH_SECONDS = 0.04  # a frame or two
# The variance of a rate must barely change across the peak, and the smallest batch must hold many events.
_STEADY_EVENTS, _SKEWED_EVENTS, _BATCH_EVENTS = 1e4, 1e6, 1000


def trusts_gaussian(evaluation: Evaluation, policy: Policy) -> bool:
    """Whether figures that take batch totals as Gaussian may be reported."""
    bandit, asked = policy.bandit, evaluation.study.analysis.method
    if asked != "auto" or (rates := bandit.challenger_rates) is None:
        return asked != "simulate"
    spread = rates.variance
    stated = [evaluation.units.variance * variance for variance in bandit.variances if variance]
    steady = bandit.items * spread >= _SKEWED_EVENTS * (1 - 2 * rates.base) ** 2 + _STEADY_EVENTS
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
    """Rough regret for searches and surfaces. A simulation gets the share `effort` of the final curve's cost."""
    method = exact_method(evaluation, policy)
    return exact.measure(method, method.rough) if method else simulated.probe(evaluation, policy, effort)


def sketch(evaluation: Evaluation, policy: Policy, detail: float = 1, known: Measure | None = None) -> Figures:
    """The curve alone, in about `detail` × 5 ms if simulated. `known` is exact regret that is at hand already."""
    method = exact_method(evaluation, policy)
    if method is None or method.seconds > _SKETCH_SECONDS:
        return simulated.sketch(evaluation, policy, detail)
    found: Estimate = (known or exact.measure(method, method.rough))(evaluation.means)
    return Figures(method.name, evaluation.curve(policy, found))


def goal_loss(evaluation: Evaluation, policy: Policy, effort: float, peaks: Sequence[Peak] | None = None) -> float:
    """Roughly what the study wants kept low: the worst regret, or its average. Known `peaks` stand in for a climb."""
    method, space = exact_method(evaluation, policy), search_space(policy)
    measure = (
        exact.measure(method.smooth, method.smooth.rough) if method else simulated.probe(evaluation, policy, effort)
    )
    if points := evaluation.goal_points:
        return float(points[1] @ measure(points[0]).regret)
    heights = [space.summits(ridge)[0].regret for ridge in space.scan(measure, 0.25)]
    if peaks is None:
        peaks = rival_peaks(evaluation, policy, effort) if space.bandit.arms > 2 else []
    peaks = [peak for peak in peaks if not peak.is_on_ridge]
    return max(*heights, space.height_along(measure, peaks) if peaks else 0)


def rival_peaks(evaluation: Evaluation, policy: Policy, effort: float, known: Sequence[Peak] = ()) -> list[Peak]:
    """Where this rule or a similar one may lose most, but for those places that are `known`."""
    measure = rough_measure(evaluation, policy, effort)
    return highest(search_space(policy).peaks(lambda _: measure, 0.25), known)
