"""Clocks."""

import time
from collections.abc import Callable, Iterator

Rows = Iterator[tuple[str, str, str]]
"""What was measured, the result, and its target."""


def best_time(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter, repeats: int = 3) -> float:
    seconds = []
    for _ in range(repeats):
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
