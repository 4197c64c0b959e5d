"""The metrics that do not decide: their intervals' coverage after a stop on another, and how often a guard holds."""

import datetime

import numpy as np

from kbandit import LogEntry, Study, advise, conclude, lock, parse_study
from kbandit.moments import Moments

from .coverage import with_error
from .timing import Rows
from .worlds import START

_RUNS, _DAYS, _UNITS, _CORRELATION = 400, 28, 300, 0.9
_GUARDS = ("follower", "refund rate", "complaints")


def guarded_study(batches: int) -> Study:
    """Three guards without any tolerance, which is when a harmless arm is likeliest to be held."""
    columns = ({"outcome": "z"}, {"outcome": "refunds", "per": "orders"}, {"outcome": "complaints"})
    return lock(
        parse_study(
            {
                "experiment": {"batches": batches},
                "calendar": {"start": START, "days": _DAYS, "traffic": 2 * _UNITS},
                "arms": [{"name": name, "variance": 1.0} for name in "AB"],
                "metrics": [
                    {"name": name, "better": "lower", "tolerance": 0} | each
                    for name, each in zip(_GUARDS, columns, strict=True)
                ],
                "strategies": [{"kind": "split-then-commit"}],
            }
        )
    )


def played_log(random: np.random.Generator, lift: float) -> list[LogEntry]:
    """Only the metric that decides has a lift. The first guard's noise follows its noise closely."""
    log = []
    for day in range(_DAYS):
        for arm, name in enumerate("AB"):
            noise, own = random.normal(size=(2, _UNITS))
            orders = random.poisson(random.gamma(1, 0.5, _UNITS))
            follower = _CORRELATION * noise + (1 - _CORRELATION**2) ** 0.5 * own
            columns = [follower], [random.binomial(orders, 0.08), orders], [random.random(_UNITS) < 0.02]
            metrics = {guard: _packed(np.array(each, float)) for guard, each in zip(_GUARDS, columns, strict=True)}
            figures = {"items": _UNITS, "total": noise.sum() + arm * lift * _UNITS, "variance": noise.var(ddof=1)}
            log.append(
                LogEntry.model_validate(
                    {"date": START + datetime.timedelta(day), "arm": name, "metrics": metrics} | figures
                )
            )
    return log


def _packed(columns: np.ndarray) -> list[float]:
    zeros, count = np.zeros(len(columns)), np.array(float(columns.shape[1]))
    return list(Moments(count, zeros, columns.sum(axis=1), columns @ columns.T).packed())


def trial(study: Study, log: list[LogEntry]) -> tuple[bool, list[bool], float]:
    """Whether the advice was held by a guard on any day; whether each interval covers; and the first one's width."""
    for day in range(1, _DAYS + 1):
        today = START + datetime.timedelta(day)
        advice = advise(study, log[: 2 * day], today=today)
        is_held = any(getattr(hold, "code", "") == "guard-broken" for hold in advice.holds)
        if advice.committed or is_held:
            break
    verdict = conclude(study, log[: 2 * day], today=today)
    lifts = [metric.lifts[0] for metric in verdict.metrics]
    plain = 2 * 1.96 * (2 / verdict.arms[0].items) ** 0.5
    return (
        is_held,
        [(each.low or 0) <= 0 <= (each.high or 0) for each in lifts],
        ((lifts[0].high or 0) - (lifts[0].low or 0)) / plain,
    )


def measure() -> Rows:
    for batches, lift in ((4, 0.0), (14, 0.03)):
        study, random = guarded_study(batches), np.random.default_rng(batches)
        held, covered, widths = map(
            np.array, zip(*(trial(study, played_log(random, lift)) for _ in range(_RUNS)), strict=True)
        )
        name = f"{batches - 1} looks, lift {lift}"
        yield f"{name}: held by a guard", with_error(held.mean(), _RUNS), "5% or less"
        coverage = "; ".join(
            f"{guard} {with_error(each, _RUNS)}" for guard, each in zip(_GUARDS, covered.mean(axis=0), strict=True)
        )
        yield f"{name}: coverage", coverage, "94% or more"
        yield f"{name}: width over the plain one", f"{widths.mean():.2f}, at most {widths.max():.2f}", "1.6 or less"
