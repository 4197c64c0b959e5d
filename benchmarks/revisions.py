"""Timing whole answers here and in any git revision, which `AGAINST=revision` names."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[1]
_LAST_RELEASE = "b55b831"

# Two other studies first take the imports out of the time. No two timed studies share a rule or a bound.
_TIMED = """
import json, sys, tempfile, time, kbandit
def seconds(described, is_report=False):
    study, start = kbandit.parse_study(described), time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        kbandit.write_report(study, folder + "/report.pdf", threads=1) if is_report else kbandit.run(study, 1)
    return time.process_time() - start
studies, is_report = json.loads(sys.argv[1])
for arms, keys in ((2, {}), (3, {"outcome": "binary", "baseline": 0.5})):
    listed = [{"name": str(arm), "variance": 0.25} for arm in range(arms)]
    seconds({"experiment": {"items": 999, "batches": 4} | keys, "arms": listed, "analysis": {"runs": 100}}, is_report)
print(json.dumps([seconds(each, is_report) for each in studies]))
"""


@cache
def _built() -> Path:
    """A folder from which the other revision can be imported."""
    revision = os.environ.get("AGAINST") or _LAST_RELEASE
    commit = subprocess.check_output(["git", "rev-parse", revision], cwd=_ROOT, text=True).strip()
    if not (folder := _ROOT / "build" / "revisions" / commit).exists():
        source = f"git+{_ROOT.as_uri()}@{commit}"
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, source], check=True)
    return folder


def before_and_now(studies: Sequence[dict[str, Any]], is_report: bool = False) -> list[tuple[float, float]]:
    """Each study's CPU seconds on one thread. The two take turns, so that a busy spell slows both."""
    command = [sys.executable, "-P", "-c", _TIMED, json.dumps([studies, is_report])]
    sides = (os.environ | {"PYTHONPATH": str(_built())}, os.environ)
    return list(zip(*(json.loads(subprocess.check_output(command, env=side)) for side in sides), strict=True))
