"""Twenty running tests at once, and a year of days with five metrics. In CPU time, with everything imported."""

import datetime
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import kbandit
from kbandit.study.file import to_document

from .timing import Rows, best_time, duration

_START, _TESTS = datetime.date(2027, 1, 11), 20
_COUNTS = {"date": "day", "arm": "page", "count": "visitors", "outcome": "orders"}
_METRICS = [
    {"name": "revenue", "outcome": "revenue"},
    {"name": "order value", "outcome": "revenue", "per": "orders"},
    {"name": "refund rate", "outcome": "refunds", "per": "orders", "better": "lower", "tolerance": 0.02},
    {"name": "sessions", "outcome": "sessions"},
]


def locked(days: int, every: int) -> kbandit.Study:
    """Its bounds are wide, so that every look is taken."""
    changes = [_START + datetime.timedelta(day) for day in range(every, days, every)]
    study = {
        "experiment": {"outcome": "binary", "baseline": 0.05},
        "calendar": {"start": _START, "days": days, "traffic": 4000, "changes": changes},
        "arms": [{"name": "current"}, {"name": "new"}],
        "strategies": [{"kind": "split-then-commit", "boundary": [4.0] * (len(changes) - 1) + [0.0]}],
        "analysis": {"runs": 1000},
    }
    return kbandit.lock(kbandit.parse_study(study))


def running(path: Path, plan: kbandit.Study, days: int, seed: int, has_metrics: bool = False) -> Path:
    """Writes the study and an export of so many days of counts."""
    random, rows = np.random.default_rng(seed), ["day,page,visitors,orders,revenue,refunds,sessions"]
    for date in (_START + datetime.timedelta(day) for day in range(days)):
        for arm in ("current", "new"):
            orders = random.binomial(visitors := random.poisson(2000), 0.05)
            others = (
                f"{random.gamma(4 * orders, 15):.2f},{random.binomial(orders, 0.06)},{random.poisson(3 * visitors)}"
            )
            rows.append(f"{date},{arm},{visitors},{orders},{others}")
    path.with_suffix(".csv").write_text("\n".join(rows))
    tables = {"export": {"file": path.with_suffix(".csv").name, **_COUNTS}, "metrics": _METRICS * has_metrics}
    kbandit.save_study(kbandit.parse_study(to_document(plan) | tables), path)
    return path


def _followed(path: Path, today: datetime.date, concludes: bool) -> object:
    study = kbandit.load_study(path)
    results = kbandit.read_export(study, folder=path.parent, today=today)
    return (kbandit.conclude if concludes else kbandit.advise)(study, results, today=today)


def measure() -> Rows:
    year = locked(371, 7)
    with tempfile.TemporaryDirectory() as folder:
        for name, plan, days in (("four weeks", locked(42, 7), 28), ("a year", year, 364)):
            files = [running(Path(folder, f"{days}-{seed}.toml"), plan, days, seed) for seed in range(_TESTS)]
            work = partial(kbandit.today, files, today=_START + datetime.timedelta(days))
            assert {each.state for each in work()} <= {"running", "change"}
            yield f"`today`, {_TESTS} exports of {name} of days", duration(best_time(work, time.process_time, 2)), "2 s"
        path = running(Path(folder, "metrics.toml"), year, 364, 0, has_metrics=True)
        for command in ("advise", "conclude"):
            followed = partial(_followed, path, _START + datetime.timedelta(364), command == "conclude")
            seconds = best_time(followed, time.process_time)
            yield f"`{command}`, a year of days with five metrics", duration(seconds), "0.5 s"
