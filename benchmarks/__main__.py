"""Runs the named benchmarks, or all, and prints a Markdown table for each."""

import os
import sys
from importlib import import_module

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would count as our CPU time

BENCHMARKS = ("simulation", "one_armed", "two_armed", "planning", "reading", "window")

for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n## {name}\n\n| Measure | Result | Target |\n|---|---|---|")
    for cells in import_module(f"benchmarks.{name}").measure():
        print(f"| {' | '.join(cells)} |", flush=True)
