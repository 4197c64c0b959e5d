"""Several metrics and the join of events, against DuckDB alone on one thread, and against tea-tasting."""

import datetime
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

import kbandit
from kbandit.data.sources.engine import literal

from .timing import Rows, duration, peak_memory

_UNITS, _VISITS, _VISITORS, _ORDERS = 5 * 10**6, 10**7, 4 * 10**6, 10**6
_REPEATS = 2
_TARGET = "1.5×"
_START, _TODAY = datetime.date(2027, 1, 11), datetime.date(2027, 2, 15)
_ARM = "if(hash(unit) % 2 = 0, 'current', 'new') AS arm"
_OTHERS = [
    {"name": "orders", "outcome": "orders"},
    {"name": "order value", "outcome": "revenue", "per": "orders"},
    {"name": "refund rate", "outcome": "refunds", "per": "orders"},
    {"name": "sessions", "outcome": "sessions"},
]
_COLUMNS = ["revenue", "earlier", "orders", "refunds", "sessions"]
_PAIRS = [("revenue", "earlier"), ("revenue", "orders"), ("refunds", "orders")]

_Work = Callable[[], float]
"""Reads the files, and returns the mean revenue of a unit."""


def measure() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        yield from _metrics(Path(folder, "units.csv"))
        yield from _join(Path(folder, "visits.csv"), Path(folder, "orders.csv"))


def _metrics(path: Path) -> Rows:
    columns = f"""unit, DATE '{_START}' + (unit * 28 // {_UNITS})::INT AS day, {_ARM},
        greatest((hash(unit, 1) % 20)::INT - 16, 0) AS orders, orders * (hash(unit, 2) % 9000) / 100 AS revenue,
        (orders > 0 AND hash(unit, 3) % 10 = 0)::INT AS refunds, 1 + hash(unit, 4) % 9 AS sessions,
        round(revenue / 2 + hash(unit, 5) % 5000 / 100, 2) AS earlier"""
    _write(path, f"SELECT {columns} FROM range({_UNITS}) AS units(unit)")
    for name, is_five in (("one metric", False), ("five metrics", True)):
        sums = [f"sum({each}), var_samp({each})" for each in _COLUMNS[: 5 if is_five else 1]]
        sums += [f"covar_samp({one}, {other})" for one, other in _PAIRS if is_five]
        alone = _alone(f"SELECT count(*), {', '.join(sums)} FROM {literal(str(path))} GROUP BY day, arm")
        ours = _ours(path, _OTHERS * is_five, None, **({"before": "earlier"} if is_five else {}))
        own, theirs, peer = _best(ours, alone, _tea_tasting(path, is_five))
        yield f"{_UNITS:,} units, {name}, against DuckDB", _against(own, theirs), _TARGET
        yield "The same against tea-tasting", _against(own, peer), ""
    yield "Peak memory, five metrics", _memory(str(path), _OTHERS, None, before="earlier"), "bounded"


def _join(visits: Path, orders: Path) -> Rows:
    def rows(count: int, seed: int) -> str:
        # Odd seconds, since kbandit takes midnight for a day without a time.
        time = f"TIMESTAMP '{_START}' + to_seconds(step * 28 * 43200 // {count} * 2 + 1)"
        return f"(SELECT hash(step, {seed}) % {_VISITORS} AS unit, {time} AS day FROM range({count}) AS steps(step))"

    _write(visits, f"SELECT *, {_ARM} FROM {rows(_VISITS, 1)}")
    _write(orders, f"SELECT *, hash(unit, day) % 9000 / 100 AS revenue FROM {rows(_ORDERS, 2)}")
    alone = _alone(f"""
        WITH exposed AS (SELECT unit, min(day) AS first, min(arm) AS arm FROM {literal(str(visits))} GROUP BY unit),
        spent AS (
            SELECT unit, sum(revenue) AS revenue FROM {literal(str(orders))} JOIN exposed USING (unit)
            WHERE day >= first AND day::DATE <= first::DATE + 5 GROUP BY unit
        )
        SELECT count(*), sum(coalesce(revenue, 0)), var_samp(coalesce(revenue, 0))
        FROM exposed LEFT JOIN spent USING (unit) WHERE first::DATE < DATE '{_START}' + 23 GROUP BY first::DATE, arm""")
    own, theirs = _best(_ours(visits, [], 5, id="unit", events=str(orders)), alone)
    yield f"{_VISITS:,} visits joined with {_ORDERS:,} orders, against DuckDB", _against(own, theirs), ""
    yield "Peak memory of that join", _memory(str(visits), [], 5, id="unit", events=str(orders)), "bounded"


def _memory(*arguments: object, **options: str) -> str:
    _, megabytes = peak_memory(f"from {__name__} import _ours\n_ours(*{arguments!r}, **{options!r})()")
    return f"{megabytes:.0f} MB"


def _write(path: Path, query: str) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"COPY ({query}) TO {literal(str(path))}")


def _alone(query: str) -> _Work:
    def work() -> float:
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.execute("SET enable_progress_bar = false")
            rows = connection.execute(query).fetchall()
        return float(sum(row[1] for row in rows) / sum(row[0] for row in rows))

    return work


def _ours(path: Path, metrics: list[dict[str, str]], window: int | None, **options: Any) -> _Work:
    study = kbandit.parse_study(
        {
            "experiment": {"batches": 1},
            "calendar": {"start": _START, "days": 28, "traffic": _UNITS // 28, "window_days": window},
            "arms": [{"name": name, "variance": 2500.0} for name in ("current", "new")],
            "strategies": [{"kind": "split-then-commit"}],
            "metrics": metrics,
        }
    )

    def work() -> float:
        log = kbandit.read_export(study, path, today=_TODAY, date="day", arm="arm", outcome="revenue", **options).log
        return sum(row.total or 0 for row in log) / sum(row.items for row in log if row.total is not None)

    return work


def _tea_tasting(path: Path, is_five: bool) -> _Work:
    """Through Polars, which reads the file lazily. It gives each arm's figures, and not each day's."""
    import polars
    import tea_tasting as tt

    others = {each["name"]: tt.RatioOfMeans(each["outcome"], each.get("per")) for each in _OTHERS * is_five}
    experiment = tt.Experiment({"revenue": tt.Mean("revenue", "earlier" if is_five else None), **others}, variant="arm")

    def work() -> float:
        found = experiment.analyze(polars.scan_csv(path))["revenue"]
        return float(found.control + found.treatment) / 2

    return work


def _best(*works: _Work) -> list[float]:
    """Each one's least CPU time. They take turns, so that a busy spell on the machine slows all."""
    best = [math.inf] * len(works)
    for _ in range(_REPEATS):
        means = []
        for place, work in enumerate(works):
            start = time.process_time()
            means.append(work())
            best[place] = min(best[place], time.process_time() - start)
        # tea-tasting's is the mean of two arms that are only nearly of one size.
        assert math.isclose(*means[:2]) and math.isclose(means[0], means[-1], rel_tol=1e-4), means
    return best


def _against(own: float, theirs: float) -> str:
    return f"{own / theirs:.2f}× ({duration(own)} against {duration(theirs)})"
