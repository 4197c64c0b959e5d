"""Whole answers from `kbandit.run`, against any git revision: `make benchmark ONLY=answers AGAINST=revision`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from .timing import Rows, duration

ROOT = Path(__file__).parents[1]
FIRST_RELEASE = "9dd2806"

# Each study is new to its process, so no cache helps. A first, other one takes the imports out of the time.
_TIMED = """
import json, sys, time, kbandit
for described in json.loads(sys.argv[1]):
    study, start = kbandit.parse_study(described), time.process_time()
    kbandit.run(study, 1)
print(time.process_time() - start)
"""


def _study(arms: int, variance: Any = None, first: dict[str, Any] | None = None, **experiment: Any) -> dict[str, Any]:
    rest = {"variance": variance} if variance else {}
    listed = [{"name": str(arm)} | (first if first and not arm else rest) for arm in range(arms)]
    return {"experiment": experiment | ({} if variance else {"outcome": "binary"}), "arms": listed}


STUDIES = {
    "2 arms, a rate, K = 7": _study(2, items=200_000, batches=7, baseline=0.03),
    "2 arms, amounts, K = 12": _study(2, 900.0, items=60_000, batches=12, baseline=14.0),
    "5 arms, a rate, K = 8": _study(5, items=750_000, batches=8, baseline=0.06),
    "5 arms, amounts, K = 10": _study(5, 25.0, items=40_000, batches=10, baseline=2.0),
    "20 arms, a rate, K = 24": _study(20, items=3_000_000, batches=24, baseline=0.02),
    "20 arms, amounts, K = 30": _study(20, 4.0, items=500_000, batches=30, baseline=1.0),
    "A known arm, unknown variance, K = 8": _study(2, [100.0, 400.0], {"known": True}, items=9000, batches=8),
}


def built(revision: str) -> Path:
    """A folder from which that revision can be imported."""
    commit = subprocess.check_output(["git", "rev-parse", revision], cwd=ROOT, text=True).strip()
    if not (folder := ROOT / "build" / "revisions" / commit).exists():
        source = f"git+{ROOT.as_uri()}@{commit}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, source], check=True)
    return folder


def seconds(study: dict[str, Any], folder: Path | None) -> float:
    warm_up = _study(2, 1.0, items=999, batches=3) | {"analysis": {"runs": 100}}
    environment = os.environ | ({"PYTHONPATH": str(folder)} if folder else {})
    command = [sys.executable, "-P", "-c", _TIMED, json.dumps([warm_up, study])]
    return float(subprocess.check_output(command, env=environment))


def measure() -> Rows:
    folder, ratios = built(os.environ.get("AGAINST") or FIRST_RELEASE), []
    for name, study in STUDIES.items():
        turns = [(seconds(study, folder), seconds(study, None)) for _ in range(3)]  # a busy spell slows both
        before, now = map(min, zip(*turns, strict=True))
        ratios.append(before / now)
        yield name, f"{duration(now)} against {duration(before)}: {before / now:.2g}×", "2×"
    yield "Geometric mean", f"{geometric_mean(ratios):.2g}×", "4×"
