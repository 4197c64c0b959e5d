"""Choosing batch sizes and dates, and the best of all plans."""

from functools import partial
from types import ModuleType

from kbandit import Workers, parse_study, run
from kbandit.generators import last
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.plans import many_arms, two_arms

from .studies import document
from .timing import Rows, best_time, duration


def _bounds(solver: ModuleType, bandit: Bandit, worlds: list[bool]) -> None:
    for is_steady in worlds:
        last(solver.bounds(bandit, is_steady, Workers(1)))


def measure() -> Rows:
    for name, variances, kind, target in (
        ("one-armed minimax", [0, 1], "minimax", "5 s"),
        ("split-then-commit", [1, 1], "split-then-commit", "5 s"),
        ("Bather's rule", [1, 1], "bather", ""),
    ):
        for largest_gap in (10, 400):
            study = parse_study(document(variances, [{"kind": kind, "schedule": "optimal"}], largest_gap, batches=14))
            yield (
                f"Best sizes for {name}, K = 14, range {largest_gap}",
                duration(best_time(partial(run, study), repeats=2)),
                target,
            )
    best = {"schedule": "optimal"}
    for lowest, batches in ((0.25, 5), (0.25, 20), (0.01, 10), (0.01, 40)):
        described = document([0, [lowest, 1]], [best | {"kind": "minimax"}], 1000, items=10**12, batches=batches)
        seconds = best_time(partial(run, parse_study(described)), repeats=1)
        yield f"Best sizes at N = 10¹², range 10⁶, a variance of {lowest} to 1, K = {batches}", duration(seconds), "5 s"
    for is_steady in (False, True):
        bandit, world = Bandit((1.0, 1.0), (10**5,) * 7, 10), "a steady world" if is_steady else "any drift"
        work = partial(_bounds, two_arms, bandit, [is_steady])
        yield f"The bound over all plans, K = 7, {world}", duration(best_time(work)), "0.3 s"
        study = parse_study(document([1, 1], [best | {"kind": "minimax"}], batches=7, stable=is_steady))
        yield f"The best of all plans, K = 7, {world}", duration(best_time(partial(run, study), repeats=1)), "3 s"
    for arms, batches, gap in ((3, 5, 10), (8, 8, 20), (20, 3, 300), (100, 10_000, 100)):
        work = partial(_bounds, many_arms, Bandit((1.0,) * arms, (10**5,) * batches, gap), [False, True])
        yield f"The bound for {arms} arms, K = {batches:,}, both worlds", duration(best_time(work)), "0.3 s"
    year = {"calendar": {"start": "2027-01-11", "days": 365, "traffic": 5000}}
    for arms in (2, 4):
        described = document([1] * arms, [best | {"kind": "split-then-commit"}], batches=11, items=365 * 5000) | year
        seconds = best_time(partial(run, parse_study(described)), repeats=1)
        yield f"A year of daily changes, 10 looks, {arms} arms", duration(seconds), "5 s"
