"""Studies and files for the tests."""

import datetime
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from kbandit import LogEntry, parse_study
from kbandit.study.file import to_document
from kbandit.study.log import ExportedDay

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


def codes(notes):
    return [note.code for note in notes]


START = datetime.date(2027, 1, 11)  # a Monday


def dated_study(variances=(1.0, 1.0), strategy=None, calendar=None, analysis=None, **experiment):
    """Four weeks of 1,000 items a day, in four batches."""
    described = document(variances, strategy, analysis, **{"batches": 4} | experiment)
    del described["experiment"]["items"]
    return parse_study(described | {"calendar": {"start": START, "days": 28, "traffic": 1000} | (calendar or {})})


def day(number):
    return START + datetime.timedelta(number)


def days_log(*rows):
    """Each row is a day's number, an arm's number, items and a total."""
    return [
        LogEntry(date=day(number), arm=f"arm {arm}", items=items, total=total) for number, arm, items, total in rows
    ]


@contextmanager
def reserved_elsewhere(path):
    """Another process is saving this study, and is killed at the end."""
    code = "import sys; from kbandit.files import reserved\nwith reserved(sys.argv[1]): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline()
        try:
            yield
        finally:
            other.kill()


def with_tables(setting, **tables):
    return parse_study(to_document(setting) | tables)


def rate_study(boundary, arms=2, **calendar):
    """A rate of 5% and 8,000 items a day, with a look each Monday at these bounds."""
    calendar = {"traffic": 8000, "changes": [day(7 * (week + 1)) for week in range(len(boundary))]} | calendar
    strategy = {"kind": "split-then-commit", "boundary": boundary}
    return dated_study((None,) * arms, strategy, calendar, batches=None, outcome="binary", baseline=0.05)


def counts_log(*days):
    """As an export of counts gives it. Each day, from the first, has each arm's items and successes."""
    return [
        ExportedDay(date=day(number), arm=f"arm {arm}", items=items, total=total, is_late=True)
        for number, arms in enumerate(days)
        for arm, (items, total) in enumerate(arms)
    ]
