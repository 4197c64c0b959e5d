"""Clocks."""

import subprocess
import sys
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


def peak_memory(script: str) -> tuple[float, float]:
    """The seconds and peak resident megabytes of a script, in a process of its own. Linux only."""
    timed = f"import time, kbandit.api\nstart = time.perf_counter()\n{script}\n"
    timed += "print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    seconds, kilobytes = subprocess.run([sys.executable, "-c", timed], check=True, capture_output=True).stdout.split()
    return float(seconds), float(kilobytes) / 1000
