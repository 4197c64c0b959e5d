"""Ratios, adjustment and further metrics, against plain NumPy."""

from collections import defaultdict

import numpy as np
import pytest

from kbandit import InputError, replay, summarize
from tests.data.daily import COUNTS, UNITS, shop
from tests.data.plain_metrics import assert_summary, packed, reduced, save, saved_rows
from tests.helpers import codes, day, real_file, study

HEADER = "day,user,arm,y,n,x,device"
METRICS = [
    {"name": "orders", "outcome": "n"},
    {"name": "value", "outcome": "y", "per": "n", "before": "x"},
    {"name": "capped", "outcome": "y", "cap": 20},
    {"name": "on phones", "outcome": "y", "per": "*", "where": {"device": "it's a Phone"}},
]
OPTIONS = [{"per": "n"}, {"before": "x"}, {"per": "n", "before": "x"}]


def visits(random, users=60, most=3, days=3):
    """In order of date. A fifth of the users have no earlier value, and the others lack it in some later rows."""
    rows = []
    for user in range(users):
        first, level = int(random.integers(days)), round(random.gamma(3, 4), 2)
        x = np.nan if random.random() < 0.2 else level
        for visit in range(random.integers(most) + 1):
            n, device = int(random.poisson(1.2)), ["desk", "it's a phone"][random.integers(2)]
            y = round(n * (level + random.normal()), 2)
            rows.append((day(first + 2 * visit), f"u{user}", "AB"[user % 2], y, n, np.nan if visit == 1 else x, device))
    return sorted(rows, key=lambda row: row[0])


def by_user(rows):
    found = defaultdict(list)
    for row in rows:
        found[row[1]].append(row)
    return list(found.values())


def total(rows, column):
    return sum(row[column] for row in rows)


def assert_read(files, rows, **options):
    units = by_user(rows) if "id" in options else [[row] for row in rows]
    arms, y = [own[0][2] for own in units], np.minimum([total(own, 3) for own in units], options.get("cap", np.inf))
    n = [total(own, 4) for own in units] if "per" in options else None
    x = [own[0][5] for own in units] if "before" in options else None
    found = summarize(files, "arm", "y", independent="id" not in options, **options)
    assert_summary(found, arms, reduced(arms, y, n, x))


@pytest.mark.parametrize("more", [{}, {"id": "user"}, {"cap": 20}, {"id": "user", "cap": 20}], ids=str)
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_summary_is_of_one_number_for_a_unit(tmp_path, random, options, more):
    assert_read(save(tmp_path / "a.csv", HEADER, rows := visits(random)), rows, **options, **more)


@pytest.mark.parametrize("more", [{}, {"id": "user"}], ids=str)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_pieces_files_and_formats_make_no_difference(tmp_path, random, small_pieces, suffix, more):
    rows = visits(random, users=24)
    files = [save(tmp_path / f"{part}.{suffix}", HEADER, rows[part::2]) for part in range(2)]
    assert_read(files, rows, **OPTIONS[2], **more)


def test_an_earlier_value_that_is_never_given_adjusts_nothing(tmp_path, random):
    rows = [(*row[:5], np.nan, row[6]) for row in visits(random, most=1)]
    found = summarize(save(tmp_path / "a.csv", HEADER, rows), "arm", "y", before="x")
    assert_summary(found, [row[2] for row in rows], [row[3] for row in rows])


@pytest.mark.parametrize("more", [{}, {"id": "user"}], ids=str)
@pytest.mark.parametrize("column", ["n", "x"])
def test_a_bad_cell_in_a_further_column_names_its_row(tmp_path, random, column, more):
    rows = [list(row) for row in visits(random, most=1)]
    rows[40][HEADER.split(",").index(column)] = "many"
    with pytest.raises(InputError, match=f"row 42.*'{column}'.*'many'"):
        summarize(save(tmp_path / "a.csv", HEADER, rows), "arm", "y", **OPTIONS[2], **more)


@pytest.mark.parametrize(("has_id", "window"), [(False, None), (True, None), (True, 2)])
def test_the_log_keeps_every_metric(run, random, has_id, window):
    shop(amounts=True, metrics=METRICS, calendar=window and {"window_days": window})
    rows = visits(random, most=3 if has_id else 1)
    run("advise", save("a.csv", HEADER, rows), *(UNITS if has_id else UNITS[:4] + UNITS[6:]), "--save")
    log, cells = saved_rows(), defaultdict(list)
    for own in by_user(rows):
        cells[(own[0][0] - day(0)).days, own[0][2]].append([r for r in own if (r[0] - own[0][0]).days <= (window or 9)])
    for cell, units in cells.items():
        y, n = ([total(own, column) for own in units] for column in (3, 4))
        x, phones = np.array([own[0][5] for own in units]), [[r for r in own if r[6] != "desk"] for own in units]
        assert (log[cell].items, log[cell].total) == pytest.approx((len(units), sum(y)))
        assert {name: list(figures) for name, figures in log[cell].metrics.items()} == {
            "orders": packed(n),
            "value": packed(np.transpose([y, n, np.nan_to_num(x), ~np.isnan(x)])),
            "capped": packed(np.minimum(y, 20)),
            "on phones": packed([(total(own, 3), len(own)) for own in phones]),
        }


def test_rows_of_counts_give_each_metric_its_totals(run):
    shop(metrics=[{"name": "value", "outcome": "revenue", "per": "y"}])
    rows = [(day(at), arm, 300 + k, 20 + at + k, 700.5 + k) for at in range(2) for arm in "AB" for k in (0, 7)]
    run("advise", save("a.csv", "day,arm,n,y,revenue", rows), *COUNTS, "--save")
    assert [row.metrics["value"] for row in saved_rows().values()] == [(1408, 47)] * 2 + [(1408, 49)] * 2


@pytest.mark.parametrize("has_id", [False, True])
@pytest.mark.parametrize("options", OPTIONS[:2], ids=str)
def test_a_later_export_moves_no_past_look(run, random, options, has_id):
    shop(amounts=True, metrics=METRICS[:2], strategy={"kind": "split-then-commit", "boundary": [9.0, 0.0]})
    rows = visits(random, users=300, most=3 if has_id else 1, days=12)
    columns = [*(UNITS if has_id else UNITS[:4] + UNITS[6:]), *(f"--{key}={name}" for key, name in options.items())]
    run("advise", save("a.csv", HEADER, early := [row for row in rows if row[0] < day(7)]), *columns, "--save")
    then, units = saved_rows(), by_user(early)
    arms, more = [own[0][2] for own in units], {"n": [total(own, 4) for own in units]}
    more = more if "per" in options else {"x": [own[0][5] for own in units]}
    values = reduced(arms, [total(own, 3) for own in units], **more)
    assert sum(row.total for row in then.values() if row.arm == "B") == pytest.approx(
        values[np.array(arms) == "B"].sum()
    )
    save("a.csv", HEADER, [row for row in rows if row[0] < day(12)])
    assert "restate" not in str(run("advise", "--save", today=12))
    now = saved_rows()
    for cell, row in then.items():
        seen = now[cell].as_of(day(7))
        assert (seen.items, seen.total, seen.variance) == pytest.approx((row.items, row.total, row.variance))
        assert seen.metrics["value"] == pytest.approx(row.metrics["value"], abs=1e-6)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_replay_draws_from_the_reduced_values(tmp_path, random, options):
    file, names = save(tmp_path / "a.csv", HEADER, visits(random, users=600)), {"A": "arm 0", "B": "arm 1"}
    found = summarize(file, "arm", "y", id="user", alias=names, control="arm 0", **options)
    for arm in found.arms:
        values, chances = arm.outcomes
        assert (chances @ values, chances @ (values - arm.mean) ** 2) == pytest.approx((arm.mean, arm.variance), 0.01)
    setting = study([arm.variance for arm in found.arms], {"kind": "split-then-commit"}, {"runs": 2000}, batches=3)
    (each,) = replay(setting, found, threads=1)
    assert each.replayed.value == pytest.approx(each.predicted.value, rel=0.15)


def test_an_adjusted_trial_agrees_with_tea_tasting_and_gbstats():
    file = real_file("actg175.csv")
    arms = {arm.name: arm for arm in summarize(file, "arms", "cd420", before="cd40").arms}
    assert (arms["0"].items, arms["0"].mean, arms["0"].variance) == pytest.approx((532, 334.21448, 10074.043))
    assert (arms["1"].items, arms["1"].mean, arms["1"].variance) == pytest.approx((522, 404.43738, 18380.333))
    old, new = summarize(file, "arms", "cd420", before="cd40", where={"arms": ["0", "1"]}, control="0").arms
    assert new.mean - old.mean == pytest.approx(69.98584)
    error = (old.variance / old.items + new.variance / new.items) ** 0.5
    assert error == pytest.approx((84.40834 - 55.56333) / 2 / 1.9624, rel=1e-4)  # Student's t, as theirs is


def test_a_real_ratio():
    found = summarize(real_file("karlan_list.csv"), "ratio", "amount", per="gave")
    arm = next(arm for arm in found.arms if arm.name == "3")
    assert (arm.items, arm.mean, arm.variance) == pytest.approx((11127, 41.346614, 55404.346))
    assert "skipped-rows" in codes(found.notes)
