"""Large data files, against DuckDB alone for the same sums."""

import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb

import kbandit
from kbandit.data.sources.engine import literal

from .timing import Rows, duration, peak_memory

_ROWS = 10**7
_REPEATS = 3
_TARGET = "1.5×"
_UNIFORM = "(hash(id, 'outcome') % 1000000007 + 1) / 1000000008"
_YES_NO, _AMOUNTS = f"({_UNIFORM} < 0.03)::INT", f"round(-20 * ln({_UNIFORM}), 6)"


def measure() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for name, outcome in (("yes/no", _YES_NO), ("all different", _AMOUNTS)):
            _write(path, outcome, _ROWS)
            yield f"{_ROWS:,} rows of CSV, outcomes {name}", _against_duckdb(path), _TARGET
        for rows in (_ROWS // 10, _ROWS):
            _write(path, _AMOUNTS, rows)
            _, megabytes = peak_memory(f"kbandit.summarize({str(path)!r}, 'arm', 'outcome')")
            yield f"Peak memory, {rows:,} rows, all different", f"{megabytes:.0f} MB", "bounded"
        for name, file, options in (
            ("CSV with quoted arms", "rows.csv", "(FORCE_QUOTE (arm))"),
            ("gzipped CSV", "rows.csv.gz", ""),
            ("Parquet", "rows.parquet", ""),
        ):
            _write(path := Path(folder, file), _AMOUNTS, _ROWS, options)
            yield f"The same amounts as {name}", _against_duckdb(path), _TARGET


def _write(path: Path, outcome: str, rows: int, options: str = "") -> None:
    columns = f"id, if(hash(id) % 2 = 0, 'current', 'new') AS arm, {outcome} AS outcome"
    with duckdb.connect() as connection:
        connection.execute(f"COPY (SELECT {columns} FROM range({rows}) AS rows(id)) TO {literal(str(path))} {options}")


def _against_duckdb(path: Path) -> str:
    """The two take turns, so that a busy spell on the machine slows both."""

    def alone() -> list[float]:
        sums = "count(outcome), avg(outcome), var_samp(outcome)"
        with duckdb.connect() as connection:
            found = connection.execute(f"SELECT {sums} FROM {literal(str(path))} GROUP BY arm ORDER BY arm").fetchall()
        return [figure for arm in found for figure in arm]

    def ours() -> list[float]:
        arms = sorted(kbandit.summarize(path, "arm", "outcome").arms, key=lambda arm: arm.name)
        return [figure or 0 for arm in arms for figure in (arm.items, arm.mean, arm.variance)]

    theirs, own = math.inf, math.inf
    for _ in range(_REPEATS):
        (seconds, expected), (own_seconds, found) = _timed(alone), _timed(ours)
        theirs, own = min(theirs, seconds), min(own, own_seconds)
        assert all(math.isclose(*pair) for pair in zip(found, expected, strict=True)), (found, expected)
    return f"{own / theirs:.2f}× ({duration(own)} against {duration(theirs)})"


def _timed(work: Callable[[], list[float]]) -> tuple[float, list[float]]:
    start = time.process_time()
    found = work()
    return time.process_time() - start, found
