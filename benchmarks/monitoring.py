"""Advice and verdicts on a locked study."""

from functools import partial

import numpy as np

from kbandit import LogEntry, advise, conclude, lock, parse_study

from .studies import document
from .timing import Rows, best_time, duration


def measure() -> Rows:
    for name, kind in (("split-then-commit", "split-then-commit"), ("the best of all plans", "minimax")):
        locked = lock(parse_study(document([1, 1], [{"kind": kind, "schedule": "optimal"}], batches=7, stable=False)))
        random = np.random.default_rng(1)
        log: list[LogEntry] = []
        while not (advice := advise(locked, log)).finished:
            log += [
                LogEntry(batch=advice.batch, arm=arm, items=items, total=random.normal(0, items**0.5))
                for arm, items in advice.next.items()
            ]
        yield (
            f"Advice after {advice.batch - 1} batches of {name}",
            duration(best_time(partial(advise, locked, log))),
            "20 ms",
        )
        yield "Its verdict", duration(best_time(partial(conclude, locked, log))), "100 ms"
