"""Metrics that do not decide, and the guards among them."""

import numpy as np
import pytest

from benchmarks.guards import guarded_study, played_log, trial
from kbandit import advise, amend, conclude, load_study, read_export, run, save_study
from kbandit.monitoring.following import rule_of
from kbandit.monitoring.metrics import planned_edge
from kbandit.solvers.inference import repeated_edge
from tests.data.daily import shop, write
from tests.helpers import codes, day, study, with_tables

REFUNDS = {"name": "refund rate", "outcome": "refunds", "per": "orders", "better": "lower", "tolerance": 0.02}
UNITS = {"date": "day", "arm": "arm", "outcome": "y"}


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(days, lift, refunds, metric=REFUNDS, today=None):
    """A study with its results saved. Arm B has this `lift`, and this rate of `refunds` against 6%."""
    random, rows = np.random.default_rng(3), []
    for at in range(days):
        for arm, mean, rate in (("A", 10, 0.06), ("B", 10 + lift, refunds)):
            orders = random.poisson(1, 300)
            columns = random.normal(mean, 5, 300).round(2), orders, random.binomial(orders, rate)
            rows += [(at, arm, *each) for each in zip(*columns, strict=True)]
    study = shop(amounts=True, metrics=[metric])
    results = read_export(study, write("days.csv", rows, "day,arm,y,orders,refunds"), **UNITS, today=day(today or days))
    return results.kept_in(study), np.array([row[2:] for row in rows], float).reshape(days, 2, 300, 3)


def test_a_broken_guard_holds_between_looks_until_its_arm_is_withdrawn():
    study, _ = read(4, 0.0, 0.16)
    advice = advise(study, today=day(4))
    assert (codes(advice.holds), advice.shares["B"], advice.next_date) == (["guard-broken"], 0.5, day(7))
    verdict = conclude(amend(study, reason="refunds", drop="B", today=day(4)), today=day(4))
    assert (verdict.winner, verdict.holds, verdict.metrics[0].lifts[0].status) == ("A", (), "broken")


def test_a_broken_guard_stops_a_roll_out_until_it_is_accepted():
    study, _ = read(7, 1.0, 0.16)
    assert conclude(study, today=day(7)).winner is None
    verdict = conclude(amend(study, reason="returns cost little", accept=True, today=day(7)), today=day(7))
    assert verdict.answer.startswith("“B” is the winner, but the guard on “refund rate” is broken.")
    assert "accepting that “B” breaks the guard on “refund rate”" in verdict.amendments[0].change


def test_a_guard_never_holds_the_decision_that_drops_its_arm():
    advice = advise(read(7, -1.0, 0.16)[0], today=day(7))
    assert (advice.holds, advice.committed, advice.shares["A"]) == ((), True, 1)


@pytest.mark.parametrize(
    ("tolerance", "status", "opening"), [(0.05, "kept", "."), (0.002, "unclear", ", but the guard")]
)
def test_a_guard_is_judged_by_its_interval_from_the_log_alone(tolerance, status, opening, tmp_path):
    study, data = read(7, 1.0, 0.06, REFUNDS | {"tolerance": tolerance})
    save_study(study, "shop.toml")
    (tmp_path / "days.csv").unlink()
    verdict = conclude(load_study("shop.toml"), today=day(7))
    (lift,), (orders, refunds) = verdict.metrics[0].lifts, data.transpose(3, 1, 0, 2).reshape(3, 2, -1)[1:]
    rates = refunds.sum(axis=1) / orders.sum(axis=1)
    error = (
        ((refunds - rates[:, None] * orders) / orders.mean(axis=1)[:, None]).var(axis=1, ddof=1).sum() / 2100
    ) ** 0.5
    assert (lift.status, lift.levels) == (status, pytest.approx(rates))
    assert (lift.estimate, lift.high) == pytest.approx((rates[1] - rates[0], lift.estimate + 2.241 * error), rel=2e-3)
    assert verdict.answer.startswith(f"“B” is the winner{opening}")


def test_loosening_a_guard_once_there_are_results_goes_on_the_record():
    study = with_tables(read(7, 1.0, 0.16)[0], metrics=[REFUNDS | {"tolerance": 0.5}])
    verdict = conclude(study, read_export(study, today=day(7)), today=day(7))
    assert (verdict.followed, "guards-changed" in codes(verdict.warnings)) == (False, True)
    verdict = conclude(amend(study, reason="finance agreed", today=day(7)), today=day(7))
    assert verdict.amendments[0].change == "The guard on “refund rate” was changed from a tolerance of 0.02 to 0.5."
    assert (verdict.followed, codes(verdict.warnings)) == (False, [])


def test_a_metric_that_the_log_lacks_has_a_reason_and_leaves_its_guard_unclear():
    study = with_tables(read(7, 1.0, 0.06)[0], metrics=[REFUNDS | {"name": "new"}])
    (lift,) = conclude(study, today=day(7)).metrics[0].lifts
    assert (lift.estimate, lift.status, lift.reason.startswith("The log does not have")) == (None, "unclear", True)


def test_a_guard_on_daily_counts_takes_its_error_from_the_days():
    random = np.random.default_rng(1)
    refunds = random.binomial(4000, [0.01, 0.02], (7, 2))
    rows = [
        (at, arm, 4000, 400 + at + 60 * side, refunds[at, side]) for at in range(7) for side, arm in enumerate("AB")
    ]
    study = shop(metrics=[{"name": "refunds", "outcome": "refunds", "better": "lower", "tolerance": 0.001}])
    results = read_export(study, write("days.csv", rows, "day,arm,n,y,refunds"), **UNITS, count="n", today=day(7))
    verdict, gaps = conclude(study, results, today=day(7)), np.diff(refunds)[:, 0] / 4000
    (lift,) = verdict.metrics[0].lifts
    assert (codes(verdict.holds), lift.estimate) == (["guard-broken"], pytest.approx(gaps.mean()))
    assert 4 < (lift.high - lift.estimate) / (gaps.std(ddof=1) / 7**0.5) < 5.5  # Student's t on 6 degrees of freedom


@pytest.mark.parametrize(
    ("variance", "code", "length"), [(0.05, "guard-length", "8 days"), (0.5, "guard-too-short", "80 days")]
)
def test_the_plan_says_whether_a_guard_can_be_settled(variance, code, length):
    (note,) = (
        each for each in run(shop(amounts=True, metrics=[REFUNDS | {"variance": variance}])).warnings if "guard" in each
    )
    assert (note.code, f"about {length} of results" in note) == (
        code,
        True,
    )  # 4·variance·(3.083/0.02)² items, 600 a day


@pytest.mark.parametrize("looks", [1, 4, 28, 120])
def test_the_repeated_edge_is_crossed_no_more_often_than_stated(looks):
    walks = np.random.default_rng(looks).normal(size=(40_000, looks)).cumsum(axis=1) / np.arange(1, looks + 1) ** 0.5
    assert 0.012 < (walks > repeated_edge(0.025, looks)).any(axis=1).mean() < 0.027
    assert repeated_edge(0.025, looks) < 1.6 * 1.96


def test_a_metrics_interval_holds_at_all_looks_when_the_first_is_very_early():
    ends = np.geomspace(1000, 1e9, 100).round()
    rule = {"kind": "split-then-commit", "boundary": [3.0] * 98 + [0.0]}
    setting = study(strategy=rule, items=10**9, batches=np.diff(ends, prepend=0).astype(int).tolist())
    steps = np.random.default_rng(1).normal(size=(20_000, 99)) * np.diff(ends[:-1], prepend=0) ** 0.5
    scores = np.abs(steps.cumsum(axis=1)) / ends[:-1] ** 0.5
    assert 0.02 < (scores > planned_edge(setting, rule_of(setting).policy)).any(axis=1).mean() < 0.05


def test_intervals_cover_after_a_stop_on_a_metric_that_they_follow():
    study, random = guarded_study(4), np.random.default_rng(0)
    held, covered, widths = zip(*(trial(study, played_log(random, 0.05)) for _ in range(25)), strict=True)
    assert (sum(held) <= 3, np.mean(covered) > 0.9, 1.1 < np.median(widths) < 1.3) == (True, True, True)
