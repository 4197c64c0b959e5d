"""The one-armed recursion: its budgets, its NumPy twin, and its growth with K."""

from functools import partial

from kbandit import Workers, parse_study, run, run_live
from kbandit.study.file import Document
from tests.twins.one_armed import grid_risk

from .studies import design, document
from .timing import Rows, best_time, duration, peak_memory

_TWO = [(1.65, 1.0, 0.38), (-2.5, 1.0, 0.62)]
_FOUR = [(1.5, 1.0, 0.2), (-2.5, 1.0, 0.3), (0.8, 0.25, 0.2), (-1.2, 0.25, 0.3)]
_UNKNOWN = [0, [0.25, 1.0]]
_RELATIVE = [{"kind": "minimax", "criterion": "relative"}]


def _bayes(prior: list[tuple[float, float, float]]) -> list[Document]:
    return [{"kind": "bayes", "prior": [{"difference": m / 1000, "variance": v, "weight": w} for m, v, w in prior]}]


def measure() -> Rows:
    for name, described, target in (
        ("Known variance, Bayes", document([0, 1], _bayes(_TWO), 5), "20 ms"),
        ("Known variance, minimax", document([0, 1], [{"kind": "minimax"}], 5), "1 s"),
        ("Unknown variance, Bayes, 4 points", document(_UNKNOWN, _bayes(_FOUR), 5), "1 s"),
        ("Unknown variance, Bayes, uniform prior", document(_UNKNOWN, [{"kind": "bayes"}], 5), "1 s"),
        ("Unknown variance, minimax", document(_UNKNOWN, [{"kind": "minimax"}], 5), "30 s"),
        ("Unknown variance, relative minimax", document(_UNKNOWN, _RELATIVE, 5), "30 s"),
    ):
        solving, whole = (
            best_time(partial(design, described)),
            best_time(partial(run, parse_study(described)), repeats=2),
        )
        yield f"{name}, K = 50", f"{duration(solving)} (whole run {duration(whole)})", target

    with Workers() as workers:
        study = parse_study(document(_UNKNOWN, _RELATIVE, 5))
        yield "First picture of that search", duration(best_time(lambda: next(run_live(study, workers)))), "0.3 s"

    four = document(_UNKNOWN, _bayes(_FOUR), 5)
    risk, ours = (design(four).certificate.bayes_risk or 0) / 1000, best_time(partial(design, four))
    fineness = next(each for each in (1, 1.5, 2, 2.5, 3, 4, 6) if abs(grid_risk(_FOUR, 50, each) - risk) < 1e-4)
    twin = best_time(partial(grid_risk, _FOUR, 50, fineness), repeats=1)
    yield (
        "NumPy twin of the 4-point solve, on its coarsest grid within 10⁻⁴",
        f"{duration(twin)}: ours is {twin / ours:.0f}× faster",
        "20×",
    )

    for name, strategies, batches, target in (
        *(("Bayes, 4 points", _bayes(_FOUR), batches, "1 GB") for batches in (50, 150, 500)),
        ("minimax", [{"kind": "minimax"}], 500, ""),
        ("relative minimax", _RELATIVE, 500, ""),
    ):
        described = document(_UNKNOWN, strategies, 5, batches=batches)
        seconds, megabytes = peak_memory(f"kbandit.run(kbandit.parse_study({described}))")
        yield f"Unknown variance, {name}, whole run, K = {batches}", f"{duration(seconds)}, {megabytes:.0f} MB", target
