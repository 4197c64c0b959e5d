"""The two-armed recursion, its limit and the saddle searches."""

from functools import partial

import numpy as np

from kbandit import Workers, parse_study, run
from kbandit.evaluation.context import Evaluation
from kbandit.evaluation.evaluate import evaluate
from kbandit.generators import last
from kbandit.solvers.two_armed.lattice import Lattice
from kbandit.strategies.bather import BatherStrategy
from tests.twins.two_armed import bather_regret

from .studies import document
from .timing import Rows, best_time, duration, peak_memory

_CURVE = np.linspace(0, 15, 26)
_FIXED = [{"kind": "bather", "a": 0.3}]
_ONLY_CURVE = {"differences": (_CURVE / 1000).tolist(), "worst_case": False}


def measure() -> Rows:
    study = parse_study(document([1, 1], _FIXED, 15) | {"analysis": _ONLY_CURVE})
    rule = BatherStrategy(a=0.3).rule(study)
    with Workers() as workers:

        def exact() -> np.ndarray:
            return last(evaluate(Evaluation(study, workers), rule, False, False))[0].curve.regret / 1000

        regret, ours = exact(), best_time(exact, repeats=30)
        simulation = rule.simulation(rule.bandit.along_curve(_CURVE))
        simulated = best_time(partial(simulation.estimate, 400_000, 1, workers))
    yield "Exact 26-point curve with its error, K = 50", duration(ours), "20 ms"
    yield (
        "The same by 400,000 simulated runs",
        f"{duration(simulated)}: exact is {simulated / ours:.0f}× faster",
        "faster",
    )
    twin = partial(bather_regret, rule.bandit.sizes, (1, 1), (0.3, 0.3), _CURVE, extent=6.5)
    step = next(
        each for each in (0.02, 0.016, 0.012, 0.008, 0.006, 0.004, 0.002) if np.abs(twin(each) - regret).max() < 1e-5
    )
    seconds = best_time(partial(twin, step))
    yield (
        "NumPy twin, on its coarsest grid within 10⁻⁵",
        f"{duration(seconds)}: ours is {seconds / ours:.0f}× faster",
        "",
    )

    limit = document([1, 1], [{"kind": "bather", "a": 1 / 3, "opening": 5000}], 15, batches=1982)
    for name, described, target in (
        ("Saddle, variances 1 and 1/4", document([1, 0.25], [{"kind": "bather"}], 15), "1 s"),
        ("Two-armed minimax", document([1, 1], [{"kind": "minimax"}]), ""),
        ("The limit curve", limit | {"analysis": {"method": "limit"}}, "3 s"),
        ("Saddle, 8 equal arms", document([1] * 8, [{"kind": "bather"}]), "20 s"),
        (
            "Saddle, 8 arms of different variances",
            document(np.linspace(1, 0.3, 8).tolist(), [{"kind": "bather"}]),
            "20 s",
        ),
    ):
        yield f"{name}, whole run", duration(best_time(partial(run, parse_study(described)), repeats=2)), target

    for batches in (125, 250, 500):
        described = document([1, 1], _FIXED, 15, batches=batches) | {"analysis": _ONLY_CURVE | {"method": "exact"}}
        lattice = Lattice.of(BatherStrategy().rule(parse_study(described)).bandit)
        seconds, megabytes = peak_memory(f"kbandit.run(kbandit.parse_study({described}))")
        each = f"{1e9 * seconds / lattice.grid_points:.0f} ns a grid point"
        yield (
            f"Exact curve, K = {batches} ({len(lattice.times):,} nodes)",
            f"{duration(seconds)}, {each}, {megabytes:.0f} MB",
            "as the lattice",
        )
