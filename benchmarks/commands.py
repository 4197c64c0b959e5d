"""Each command from start to exit, on a small input and on a large one."""

import compileall
import datetime
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from kbandit.resources import EXAMPLES

import kbandit

from .timing import Rows, best_time, duration

_COLUMNS = ["--arm", "arm", "--outcome", "order"]
_DAILY = ["--date", "date", "--count", "visitors", *_COLUMNS]


def _write_items(path: Path, rows: int, arms: int) -> None:
    random = np.random.default_rng(1)
    table = np.column_stack([random.integers(arms, size=rows), random.random(rows) < 0.04])
    np.savetxt(path, table, "arm %d,%d", header="arm,order", comments="")


def _write_days(path: Path, days: int) -> None:
    random, start = np.random.default_rng(1), datetime.date(2027, 1, 11)
    rows = (
        f"{start + datetime.timedelta(day)},{arm},5300,{random.binomial(5300, 0.03)}"
        for day in range(days)
        for arm in ("current", "new")
    )
    path.write_text("\n".join(["date,arm,visitors,order", *rows]))


def measure() -> Rows:
    compileall.compile_dir(Path(kbandit.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as folder:
        _write_items(Path(folder, "small.csv"), 2000, 2)
        _write_items(Path(folder, "large.csv"), 2_000_000, 12)
        _write_days(Path(folder, "days.csv"), 12)
        Path(folder, "dated.toml").write_bytes((EXAMPLES / "checkout-calendar.toml").read_bytes())
        small, large = ([name, *_COLUMNS] for name in ("small.csv", "large.csv"))
        days = ["dated.toml", "days.csv", *_DAILY, "--today", "2027-01-24"]
        for name, words, target in (
            ("2,000 rows", ["summarize", *small], "0.3 s"),
            ("2 million rows of 12 arms", ["summarize", *large], ""),
            ("2 arms, K = 7", ["plan", *small, "--items", "2e5", "--batches", "7", "--save", "small.toml"], ""),
            ("12 arms, K = 30", ["plan", *large, "--items", "5e6", "--batches", "30", "--save", "large.toml"], ""),
            ("12 arms", ["prior", *large], ""),
            ("2 arms", ["replay", "small.toml", *small], ""),
            ("12 arms", ["replay", "large.toml", *large], ""),
            ("2 arms, 10 points", ["sweep", "small.toml", "--vary", "batches=2:11:10", "--output", "sweep.csv"], ""),
            ("a calendar", ["run", "dated.toml"], ""),
            ("a calendar", ["lock", "dated.toml", "--force"], ""),
            ("a locked study", ["advise", "dated.toml", "--today", "2027-01-11"], "0.3 s"),
            ("12 days of an export", ["advise", *days], ""),
            ("12 days of an export", ["conclude", *days], ""),
            ("a PDF with the verdict", ["report", *days, "--output", "report.pdf"], ""),
        ):
            command = [sys.executable, "-m", "kbandit", *words]
            work = partial(subprocess.run, command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
            yield f"`{words[0]}`, {name}", duration(best_time(work, repeats=7 if target else 1)), target
