"""Which method evaluates Bather's rule: the recursion, its limit, or simulation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from ..solvers.bather import Bather
from ..solvers.two_armed.lattice import LatticeRule
from ..solvers.two_armed.limit import limit_curves
from . import by_recursion
from .by_recursion import RegretCurve, lattice_of, with_rounding_error
from .evaluation import Evaluation
from .result import Figures

RESOLUTIONS = (0.85, 1.05, 1.6, 2.5)
_SKETCH_WORK, _QUICK_WORK, _MOST_WORK = 2.5e6, 1.5e7, 3e9  # Lattice.work: about 40 ms, 0.25 s and a minute a pass
_LIMIT_STEPS, _ROUGH_LIMIT_STEPS = [350, 700, 1400], [100, 200]


def has_exact_method(rule: Bather, patient: bool) -> bool:
    lattice = lattice_of(rule.bandit) if rule.is_plain_pair else None
    return lattice is not None and lattice.work(rule.bandit.reach) <= (_MOST_WORK if patient else _QUICK_WORK)


@dataclass(frozen=True)
class Method:
    """All three are None where the rule is simulated."""

    exact: Callable[[], Figures] | None = None
    preview: Callable[[], Figures] | None = None
    curve: Callable[[], RegretCurve] | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, evaluation: Evaluation, rule: Bather) -> "Method":
        asked = evaluation.study.analysis.method
        if asked == "limit":
            return cls._limit(evaluation, rule)
        if not (rule.is_plain_pair and by_recursion.trusts_gaussian(evaluation, rule.bandit)):
            return cls()
        lattice = lattice_of(rule.bandit)
        if lattice is None or not has_exact_method(rule, patient=asked == "exact"):
            return cls(
                warnings=("With these batches the exact recursion would be slow, so Bather's rule is simulated.",)
            )
        on_lattice = LatticeRule.bather(lattice, rule.a, rule.stated_variances)
        curves = cache(partial(on_lattice.curve, evaluation.farthest, evaluation.workers))
        rough = partial(curves, RESOLUTIONS[0])

        def exact() -> Figures:
            return with_rounding_error(by_recursion.figures(evaluation, rule, curves, RESOLUTIONS), lattice)

        quick = lattice.work(rule.bandit.reach) <= _SKETCH_WORK
        return cls(exact, (lambda: by_recursion.preview(evaluation, rule, rough())) if quick else None, rough)

    @classmethod
    def _limit(cls, evaluation: Evaluation, rule: Bather) -> "Method":
        @cache
        def rough() -> RegretCurve:
            return limit_curves(rule, evaluation.farthest, _ROUGH_LIMIT_STEPS, evaluation.workers)[0]

        def exact() -> Figures:
            curves = limit_curves(rule, evaluation.farthest, _LIMIT_STEPS, evaluation.workers)
            return replace(
                by_recursion.figures(evaluation, rule, lambda index: curves[int(index)], (0, 1), rough()),
                method="limit",
            )

        return cls(exact, lambda: replace(by_recursion.preview(evaluation, rule, rough()), method="limit"), rough)
