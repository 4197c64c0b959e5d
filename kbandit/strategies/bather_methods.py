"""Which method evaluates Bather's rule, and tuning its a and batch sizes by that method."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np

from ..arrays import Floats
from ..solvers.bandit import Bandit, World
from ..solvers.bather import Bather
from ..solvers.schedule import as_share, growing_times
from ..solvers.simulation import Estimate
from ..solvers.tuning import EXACT_ROUNDS, NOISY_ROUNDS, Move, Tuner, shared_directions
from ..solvers.two_armed.lattice import Lattice, LatticeRule, has_lattice
from ..solvers.two_armed.limit import limit_curves
from . import by_recursion, by_simulation
from .by_recursion import RegretCurve
from .evaluation import Evaluation
from .result import Figures

A_BOUNDS = (0.001, 100.0)
RESOLUTIONS = (0.85, 1.05, 1.6, 2.5)
_SKETCH_WORK, _QUICK_WORK, _MOST_WORK = 2.5e6, 1.5e7, 3e9  # Lattice.work: about 40 ms, 0.25 s and a minute a pass
_LIMIT_STEPS, _ROUGH_LIMIT_STEPS = [350, 700, 1400], [100, 200]


@lru_cache(maxsize=8)
def lattice_of(bandit: Bandit) -> Lattice | None:
    return Lattice.of(replace(bandit, world=World())) if has_lattice(bandit.sizes) else None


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


def with_rounding_error(figures: Figures, lattice: Lattice) -> Figures:
    curve, worst, share = figures.curve, figures.worst, lattice.rounding_error
    worst = worst and replace(worst, error=worst.error + share * worst.regret)
    return replace(figures, curve=replace(curve, error=curve.error + share * curve.regret), worst=worst)


def tune(evaluation: Evaluation, start: Bather, free_a: bool, free_sizes: bool) -> Iterator[tuple[Bather, Move]]:
    """The settings are each arm's a and then, if the sizes are free, the three numbers that shape them."""
    bandit, arms = start.bandit, start.bandit.arms
    openings, batches = arms - bandit.has_known_arm, len(bandit.sizes)

    def build(settings: Floats, digits: int = 15) -> Bather:
        rule = replace(start, a=np.array([float(f"{a:.{digits}g}") for a in settings[:arms]]) if free_a else start.a)
        if not free_sizes:
            return rule
        opened, last, bend = as_share(settings[arms]), as_share(settings[arms + 1]), settings[arms + 2]
        times = np.append(
            opened / openings * np.arange(1, openings), growing_times(opened, last, bend, batches - openings)
        )
        return replace(rule, bandit=replace(bandit, sizes=evaluation.sizing.sizes(times)))

    # A known arm has no bonus, so its a merely follows another arm's.
    spreads = np.array(bandit.variances) + 1j * np.array(start.stated_variances)
    spreads[0] = spreads[0] or spreads[1]
    directions, settings = shared_directions(spreads)[: arms * free_a], start.a
    low, high = np.full(arms, A_BOUNDS[0]), np.full(arms, A_BOUNDS[1])
    if free_sizes:
        opened = min(0.6 * arms**0.8 / bandit.reach, openings / batches, 0.5)
        settings = np.append(settings, [opened / (1 - opened), max(0.4 * (batches - openings), 2 * opened), 1.3])
        directions = np.vstack([np.pad(directions, [(0, 0), (0, 3)]), np.eye(arms + 3)[arms:] * [[0.5], [0.8], [0.4]]])
        low, high = np.append(low, [1e-12, 1e-6, 0.3]), np.append(high, [1e3, 1e5, 8])

    @lru_cache(maxsize=16)
    def curve(*trial: float) -> RegretCurve:
        made = Method.of(evaluation, build(np.array(trial))).curve
        assert made
        return made()

    def exact_gauge(trials: Floats, means: Floats, effort: float) -> list[Estimate]:
        regrets = evaluation.workers.map(lambda trial: curve(*trial)(means[:, 1] - means[:, 0]), trials)
        return [Estimate(regret, np.zeros(len(means))) for regret in regrets]

    is_exact = not free_sizes and Method.of(evaluation, start).curve is not None
    gauge, opening = (
        exact_gauge if is_exact else by_simulation.gauge(evaluation, build),
        start.opening_shares * (not free_sizes),
    )
    tuner = Tuner(start.terrain, gauge, directions, opening, (low, high))
    rounds = EXACT_ROUNDS if is_exact else NOISY_ROUNDS[:1] * free_sizes + NOISY_ROUNDS
    for move in tuner.search(settings, rounds, 0.04 if is_exact else 0.15):
        yield build(move.settings, 4 if is_exact else 3), move
