"""Intervals must hold, and be no wider than they need. A width is over that of a fixed sample's plain interval."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import asos
from benchmarks.coverage import (
    FROM_DAY_7,
    LATE,
    LEADS,
    SETTINGS,
    SPLIT,
    coverage,
    coverage_in,
    on_calendar,
    relative_coverage,
    trials,
)
from benchmarks.harm import RULES, chance_of_harm, guarded_gap
from benchmarks.worlds import World
from kbandit import parse_study
from tests.helpers import binary_study, document, real_file, study

BEST = SPLIT | {"schedule": "optimal"}


@pytest.mark.parametrize(
    ("setting", "trend"),
    [
        (study((1.0, 0.4), BEST, batches=5), 50),
        (binary_study(BEST, items=100_000, batches=4), 10),
        (study((0, 1.0), {"kind": "minimax", "schedule": "optimal", "coin": False}, batches=4, stable=True), 0),
    ],
    ids=["amounts", "rates", "known arm"],
)
def test_two_armed_intervals_hold_95_times_in_100(setting, trend):
    found = coverage(setting, LEADS, 300, trend)
    assert 0.92 < found.held < 0.98
    assert found.width < 1.3


@pytest.mark.parametrize(
    "setting",
    [
        study((1.0, 0.3), BEST | {"kind": "minimax"}, batches=3),
        parse_study(document(strategy=BEST, batches=3) | {"guardrails": {"control_share": 0.1}}),
    ],
    ids=["best of all plans", "holdback"],
)
def test_intervals_of_rules_with_uneven_splits_hold_95_times_in_100(setting, monkeypatch):
    monkeypatch.setattr("kbandit.monitoring.ordering._RUNS", 3000)
    found = coverage(setting, LEADS, 200, 50)
    assert 0.91 < found.held < 0.99
    assert found.width < 1.3


@pytest.mark.parametrize(
    ("setting", "trend", "widest"),
    [
        (study((1.0,) * 5, BEST, batches=4), 50, 1.4),
        (study((1.0,) * 3, {"kind": "test-then-roll"}), 50, 1.2),
        (binary_study({"kind": "thompson"}, arms=3, items=100_000, batches=5), 10, 1.5),
        (study((1.0, 1.0), {"kind": "greedy"}, batches=6, stable=True), 0, 2.0),
    ],
    ids=["five arms", "one look", "thompson", "whole batches"],
)
def test_all_intervals_hold_together_under_any_rule(setting, trend, widest):
    found = coverage(setting, [0, 3, 8], 120, trend)
    assert found.held > 0.92
    assert found.width < widest


@pytest.mark.parametrize(
    ("name", "runs", "least", "widest"),
    [
        ("Late orders, 10% holdback", 24, 0.85, 1.15),
        ("Late orders, 3 arms", 16, 0.85, 1.3),
        ("Returning users", 4, 0.75, 1.15),
        ("Looks missed by 3 days, then saved", 24, 0.85, 1.15),
        ("No variance given, twice the plan's", 24, 0.85, 1.3),
        ("No variance given, half the plan's", 12, 0.85, 1.3),
        ("Roll-out at half the rate", 12, 0.85, 1.15),
    ],
)
def test_intervals_hold_where_the_world_breaks_the_model(name, runs, least, widest):
    found, _ = coverage_in(SETTINGS[name].study(), SETTINGS[name].world, runs)
    assert found.held >= least
    assert 0.97 < found.width < widest  # so few runs would not show a narrow interval by its coverage


def test_late_orders_give_one_verdict_from_daily_counts_running_totals_and_the_log():
    locked, truths = on_calendar(0.05, {"control_share": 0.1}), [np.array([0.05, 0.056])]
    logged, *exported = (
        next(trials(locked, replace(LATE, source=source), truths)).verdict
        for source in ("log", "counts", "running totals")
    )
    assert logged.winner == "B"
    assert [each.lifts for each in exported] == [logged.lifts] * 2


def test_a_doubled_rate_gets_the_interval_of_a_ratio():
    found = relative_coverage(on_calendar(0.02, FROM_DAY_7, traffic=1000), 1.0, 150)
    assert found.held >= 0.88
    assert 0.97 < found.width < 1.15


def test_the_harm_guardrail_holds_on_a_tenth_of_the_traffic():
    locked = on_calendar(None, {"harm": guarded_gap()}, **RULES["Split-then-commit, one look"])
    assert 0.02 < chance_of_harm(locked, World(traffic=0.1), 150) < 0.1


@pytest.mark.parametrize("metric", [asos.RATE, asos.AMOUNT])
def test_real_running_totals_decide_on_the_files_own_difference(metric):
    series = asos.read_series(real_file("asos_digital_experiments_dataset.csv"), metric)
    # The first two have days without new users, and the second has no variances for the amount.
    outcomes = [*(asos.with_one_look(series[each]) for each in ("591c2c", "3b4300")), asos.day_by_day(series["d6e1d7"])]
    assert len(series) == 78
    assert [(each.decides, abs(each.plain_gap) < 0.01) for each in outcomes] == [(True, True)] * 3
    assert all(each.is_close for each in outcomes[:2])  # only several looks call for an allowance for stopping
