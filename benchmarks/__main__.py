"""Runs the named benchmarks, or all those of speed, and prints a Markdown table for each.

`coverage`, `many_arms`, `harm`, `holds`, `amendments` and `guards` take minutes each, and run only when they are named.
"""

import os
import subprocess
import sys
from importlib import import_module

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would count as our CPU time

BENCHMARKS = (
    "answers",
    "corners",
    "simulation",
    "one_armed",
    "two_armed",
    "planning",
    "monitoring",
    "today",
    "commands",
    "reading",
    "metrics_speed",
    "lists",
    "window",
)

names = sys.argv[1:] or BENCHMARKS
if len(names) > 1:  # a process each, so that none inherits another's libraries and memory
    for name in names:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
else:
    print(f"\n## {names[0]}\n\n| Measure | Result | Target |\n|---|---|---|")
    for cells in import_module(f"benchmarks.{names[0]}").measure():
        print(f"| {' | '.join(cells)} |", flush=True)
