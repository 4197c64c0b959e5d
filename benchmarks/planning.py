"""Choosing batch sizes, and a whole recommendation."""

from functools import partial

from kbandit.resources import FIRST_EXAMPLE

from kbandit import load_study, parse_study, run
from kbandit.study.file import to_document

from .studies import document
from .timing import Rows, best_time, duration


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
    first = to_document(load_study(FIRST_EXAMPLE))
    arms = [{"name": str(arm)} for arm in range(34)]
    rare = first["experiment"] | {"batches": 40, "baseline": 0.006}
    for name, described in (
        ("All nine strategies of the first example, with drift", first),
        ("All eight for 4 arms", first | {"arms": arms[:4]}),
        ("All eight for 34 arms, 40 batches and a rate of 0.6%", first | {"arms": arms, "experiment": rare}),
    ):
        yield name, duration(best_time(partial(run, parse_study(described)), repeats=1)), ""
