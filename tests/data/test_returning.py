"""Units that come back, against plain loops over the rows."""

import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from kbandit import load_study
from kbandit.data.aggregate import visits
from tests.data.daily import UNITS, saved, shop, write
from tests.helpers import START, day

HEADER = "day,arm,user,y"


def played(rates, splits, days, amounts=False, seed=0):
    """Rows of visits. `splits` gives the arms that are served from each day on; a few users stray by mistake."""
    random, rows, arm_of = np.random.default_rng(seed), [], {}
    for at in range(days):
        live = splits[max(start for start in splits if start <= at)]
        returning = random.integers(len(arm_of), size=150).tolist() if at else []
        for user in [*range(len(arm_of), len(arm_of) + 200), *returning]:
            if arm_of.get(user, "-") not in live or random.random() < 0.02:
                arm_of[user] = live[random.integers(len(live))]
            outcome = int(random.random() < rates[arm_of[user]]) * (int(random.integers(1, 30)) if amounts else 1)
            rows.append((at, arm_of[user], f"u{user}", outcome))
    return [rows[place] for place in random.permutation(len(rows))]


def units(rows, before, changes, cap):
    """The outcomes of the units of each first day and arm, from the rows before a day."""
    by_user, found = defaultdict(list), defaultdict(list)
    for at, arm, user, outcome in sorted(row for row in rows if row[0] < before):
        by_user[user].append((at, arm, outcome))
    for own in by_user.values():
        first, arm, _ = own[0]
        crossed = next((at for at, other, _ in own if other != arm), None)
        if crossed is None or any(first < change <= crossed for change in changes):
            found[first, arm].append(min(sum(outcome for *_, outcome in own), cap))
    return found


def assert_log_is(expected, on, amounts):
    rows = {((row.day - START).days, row.arm): row.as_of(on) for row in load_study("shop.toml").log}
    for cell, values in expected.items():
        assert (rows[cell].items, rows[cell].total) == (len(values), pytest.approx(sum(values))), cell
        assert not amounts or rows[cell].variance == pytest.approx(statistics.variance(values))


def figures(verdict):
    return {key: verdict[key] for key in ("winner", "lifts", "arms")}


@pytest.mark.parametrize(("amounts", "cap"), [(False, 1), (True, 10**6), (True, 20)])
def test_each_look_sees_outcomes_only_up_to_its_date(run, monkeypatch, amounts, cap):
    monkeypatch.setattr(visits, "_ROWS_AT_ONCE", 2000)
    shop(amounts=amounts)
    rows, capped = played({"A": 0.1, "B": 0.2}, {0: "AB", 7: "B"}, 14, amounts), ["--cap", "20"] * (cap == 20)
    early = run("conclude", write("days.csv", [row for row in rows if row[0] < 7], HEADER), *UNITS, *capped)
    assert early["winner"] == "B"
    run("advise", write("days.csv", rows, HEADER), *UNITS, *capped, "--save", today=14)
    assert_log_is(units(rows, 7, [7], cap), day(7), amounts)
    assert_log_is(units(rows, 14, [7], cap), None, amounts)
    later = run("conclude", today=14)
    Path("days.csv").unlink()
    assert figures(early) == figures(later) == figures(run("conclude", today=14))


def test_three_arms_with_a_change_at_each_look(run):
    shop("ABC")
    rows = played({"A": 0.02, "B": 0.2, "C": 0.215}, {0: "ABC", 7: "BC", 14: "C"}, 17, seed=1)
    file = write("days.csv", rows, HEADER)
    assert run("advise", file, *UNITS, today=7)["shares"] == {"A": 0, "B": 0.5, "C": 0.5}
    warnings = run("advise", file, *UNITS, "--save", today=17)["warnings"]
    for before in (7, 14, 17):
        assert_log_is(units(rows, before, [7, 14], 1), day(before), False)
    left_out = len({row[2] for row in rows}) - sum(map(len, units(rows, 17, [7, 14], 1).values()))
    assert any(f"more than one arm: {left_out} units" in each for each in warnings)


def test_without_a_calendar_later_visits_do_not_move_the_verdict(run):
    shop(calendar=False)
    rows = played({"A": 0.1, "B": 0.25}, {0: "AB", 5: "B"}, 12)
    early = run("conclude", write("days.csv", [row for row in rows if row[0] < 5], HEADER), *UNITS, today=5)
    run("advise", write("days.csv", rows, HEADER), *UNITS, "--save", today=12)
    assert early["winner"] == "B"
    assert_log_is(units(rows, 12, [5], 1), None, False)
    assert figures(run("conclude", today=12)) == figures(early)


def test_a_unit_whose_first_row_lacks_its_outcome_is_not_lost(run):
    shop()
    rows = [(0, "A", "a", 1), (0, "B", "b", ""), (1, "B", "b", 1), (1, "A", "c", 0)]
    run("advise", write("days.csv", rows, HEADER), *UNITS, "--save", today=2)
    assert saved()[0, "B"] == (1, 1)


def test_rows_of_counts_are_added_to_their_units_first_day(run):
    shop()
    rows = [(0, "A", "a", 1, 5), (0, "B", "b", 0, 3), (1, "B", "b", 2, 4), (1, "A", "c", 0, 2), (1, "B", "d", 1, 1)]
    run("advise", write("days.csv", rows, HEADER + ",n"), *UNITS, "--count", "n", "--save", today=2)
    assert saved() == {(0, "A"): (5, 1), (0, "B"): (7, 2), (1, "A"): (2, 0), (1, "B"): (1, 1)}


@pytest.mark.parametrize("calendar", [None, False])
@pytest.mark.parametrize("is_kept", [lambda at, user: at > 1, lambda at, user: at > 0 or user[-1] in "123"])
def test_a_rolling_export_is_refused(run, calendar, is_kept):
    shop(calendar=calendar)
    rows = played({"A": 0.1, "B": 0.1}, {0: "AB"}, 5)
    run("advise", write("days.csv", [row for row in rows if row[0] < 3], HEADER), *UNITS, "--save", today=3)
    rolling = write("days.csv", [row for row in rows if is_kept(row[0], row[2])], HEADER)
    assert "export every row from the start of Mon 11 Jan" in run.refusal(rolling, today=5)
