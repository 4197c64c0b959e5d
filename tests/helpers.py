"""Studies and files for the tests."""

from pathlib import Path

import pytest

from kbandit import LogEntry, parse_study

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


def real_file(name):
    if not (REAL_DATA / name).exists():
        pytest.skip("the real experiment files are not part of the project")
    return REAL_DATA / name


def document(variances=(1.0, 1.0), strategy=None, analysis=None, **experiment):
    """10,000 items, so that the scale is 100 and a standard difference 0.01. A variance of 0 makes the arm known."""
    arms = [{"known": True} if each == 0 else {} if each is None else {"variance": each} for each in variances]
    return {
        "experiment": {"items": 10_000, "batches": 20} | experiment,
        "arms": [{"name": f"arm {index}"} | arm for index, arm in enumerate(arms)],
        "strategies": strategy if isinstance(strategy, list) else [{"kind": "bather"} | (strategy or {})],
        "analysis": {"runs": 20_000} | (analysis or {}),
    }


def study(*arguments, **keywords):
    return parse_study(document(*arguments, **keywords))


def binary_study(strategy=None, analysis=None, arms=2, **experiment):
    return study((None,) * arms, strategy, analysis, **{"outcome": "binary", "baseline": 0.03} | experiment)


def log_of(*rows):
    """Each row is a batch, an arm's number, items and a total."""
    return [LogEntry(batch=batch, arm=f"arm {arm}", items=items, total=total) for batch, arm, items, total in rows]
