"""Exports that date an outcome by the day that it happened."""

from pathlib import Path

import numpy as np
import pytest

from kbandit import load_study
from kbandit.study.log import moments_of
from tests.data.daily import COUNTS, added_up, counts, saved, shop, write

NEW_VISITORS = (300, 200, 2, 0, 1, 40, 0)
SUMMARIES = ("--cumulative", "day", "--arm", "arm", "--count", "n", "--mean", "mean", "--variance", "variance")


def running(rows):
    return [
        (last, arm, *map(sum, zip(*(row[2:] for row in rows if row[1] == arm and row[0] <= last), strict=True)))
        for last, arm, *_ in rows
    ]


@pytest.mark.parametrize("amounts", [False, True])
@pytest.mark.parametrize("is_cumulative", [False, True])
def test_a_day_may_have_more_orders_than_new_visitors(run, random, amounts, is_cumulative):
    shop(amounts=amounts)
    price = 2.25 if amounts else 1
    rows = [(at, arm, n, price * int(random.integers(5, 20))) for at, n in enumerate(NEW_VISITORS) for arm in "AB"]
    file = write("days.csv", running(rows) if is_cumulative else rows)
    run("advise", file, *COUNTS, *["--cumulative", "day"] * is_cumulative, "--save")
    assert saved() == added_up(rows)
    Path(file).unlink()
    means = [sum(row[3] for row in rows if row[1] == arm) / sum(NEW_VISITORS) for arm in "AB"]
    assert run("conclude")["lifts"][0]["estimate"] == pytest.approx(means[1] - means[0])


@pytest.mark.parametrize("seed", range(3))
def test_running_variances_add_back_up_through_the_saved_log(run, seed):
    shop(amounts=True)
    random, spent, rows = np.random.default_rng(seed), {"A": np.empty(0), "B": np.empty(0)}, []
    for at, new in enumerate(NEW_VISITORS):
        for arm in "AB":
            values = np.append(spent[arm], np.zeros(new))
            spent[arm] = values = values + (random.random(len(values)) < 0.2) * random.normal(9, 9, len(values))
            rows.append((at, arm, len(values), values.mean(), values.var(ddof=1)))
    for part in (rows[:8], rows[6:]):  # the second builds on the saved first
        run("advise", write("days.csv", part, "day,arm,n,mean,variance"), *SUMMARIES, "--save")
    log = load_study("shop.toml").log
    assert any(row.sum_of_squares for row in log)
    for at, arm, *figures in rows:
        whole = moments_of([row for row in log if row.arm == arm][: at + 1], False).sum()
        assert [whole.count, whole.mean, whole.squares / (whole.count - 1)] == pytest.approx(figures, rel=1e-10)


@pytest.mark.parametrize(("calendar", "option"), [({"by_exposure": True}, []), (False, ["--by-exposure"])])
def test_by_exposure_a_day_must_fit_its_items(run, calendar, option):
    shop(calendar=calendar)
    file = write("days.csv", [(0, "A", 90, 9), (0, "B", 90, 9), (1, "A", 3, 5), (1, "B", 3, 1)])
    assert "row 4: 5 successes among 3 items" in run.refusal(file, *COUNTS, *option)


def test_by_exposure_is_remembered_and_lets_an_uneven_rule_be_followed(run, random):
    shop(calendar=False, strategy={"kind": "bather"})
    file = write("days.csv", counts(random, range(2), items=300))
    assert "--by-exposure" in run.refusal(file, *COUNTS)
    assert run("advise", file, *COUNTS, "--by-exposure", "--save")["shares"] == run("advise")["shares"]


def test_an_arm_cannot_have_more_successes_than_items_in_all(run):
    shop()
    assert "“A” cannot have 90 successes among 9" in run.refusal(write("days.csv", [(0, "A", 9, 90)]), *COUNTS)
