"""Rows that were loaded twice, and files that overlap."""

import duckdb
import numpy as np
import pytest

from kbandit import read_export
from tests.data.daily import added_up, cells, counts, shop, write
from tests.helpers import codes, day

pytestmark = pytest.mark.usefixtures("run")
COLUMNS = {"date": "day", "arm": "arm", "count": "n", "outcome": "y"}


def read(files, **options):
    found = read_export(shop(), files, today=day(14), **options or COLUMNS)
    return cells(found.log), codes(found.warnings)


def by_country(random, items, countries=20):
    return [(*row, f"country {at}") for at in range(countries) for row in counts(random, range(3), items=items)]


@pytest.mark.parametrize("index", ["", "Unnamed: 0", "__index_level_0__"])
@pytest.mark.parametrize("is_parquet", [False, True])
def test_large_rows_count_once_whatever_their_row_number(random, small_pieces, index, is_parquet):
    rows = counts(random, range(7))
    loaded = [(*row, at) for at, row in enumerate(rows + rows[4:8] + rows[4:6])]
    file = write("days.csv", loaded, f"day,arm,n,y,{index}")
    if is_parquet:
        duckdb.sql(
            f"COPY (SELECT {'*' if index else 'day, arm, n, y'} FROM 'days.csv') TO '{(file := 'days.parquet')}'"
        )
    assert read(file) == (added_up(rows), ["repeated-rows"])


def test_a_wide_row_repeats_if_every_arm_does():
    rows = [(0, 40, 3, 45, 2), (1, 41, 3, 44, 2), (1, 41, 3, 44, 2), (2, 4000, 90, 44, 2), (2, 4000, 90, 45, 2)]
    found = read(
        write("days.csv", rows, "day,n_A,y_A,n_B,y_B"), date="day", count=["n_A", "n_B"], outcome=["y_A", "y_B"]
    )
    assert [found[0][at, "A"] for at in range(3)] == [(40, 3), (41, 3), (8000, 180)]


@pytest.mark.parametrize("items", [8, 200])
def test_a_day_of_many_small_segments_counts_once(random, items):
    rows = by_country(random, items)
    loaded = rows + [row for row in rows if row[0] == 1]
    assert read(write("days.csv", loaded, "day,arm,n,y,country")) == (added_up(rows), ["repeated-rows"])


def test_one_segment_among_many_counts_once(random):
    rows = by_country(random, 200)
    assert read(write("days.csv", rows + rows[:6], "day,arm,n,y,country")) == (added_up(rows), ["repeated-rows"])


def test_a_small_arm_goes_with_the_rest_of_its_day():
    rows = [(0, "A", 4000, 400), (0, "B", 12, 1), (1, "A", 4100, 400), (1, "B", 15, 1)]
    assert read(write("days.csv", rows + rows[:2])) == (added_up(rows), ["repeated-rows"])


@pytest.mark.parametrize(("items", "hours"), [(1, 4), (3, 200), (20, 24), (150, 24)])
def test_rows_that_agree_by_chance_all_count(items, hours):
    random = np.random.default_rng(items)
    rows = [row for _ in range(hours) for row in counts(random, range(14), items=items)]
    assert len(set(rows)) < len(rows)
    filled = {cell: figures for cell, figures in added_up(rows).items() if figures[0]}
    assert read(write("days.csv", rows)) == (filled, [])


def test_segments_with_the_same_figures_both_count(random):
    rows = [(*row, device) for row in counts(random, range(3)) for device in ("phone", "desk")]
    assert read(write("days.csv", rows, "day,arm,n,y,device"))[0] == added_up(rows)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "earlier",
    [
        lambda rows: rows,
        lambda rows: rows[:14],
        lambda rows: [(at, arm, n - 9, y - 4) for at, arm, n, y in rows[:14]],
        lambda rows: [(at, arm, n, y - 4) for at, arm, n, y in rows[8:14]],
        lambda rows: rows[:12] + [(at, arm, n // 3, y // 3) for at, arm, n, y in rows[12:14]],
    ],
    ids=["a copy", "fewer days", "restated", "orders restated", "part of a day"],
)
def test_files_that_overlap_count_once(random, earlier, order):
    rows = counts(random, range(10))
    assert read([write("a.csv", earlier(rows)), write("b.csv", rows)][::order]) == (added_up(rows), ["overlap"])


def test_of_the_same_days_with_restated_orders_the_file_named_last_counts(random):
    rows = counts(random, range(7))
    files = [write("a.csv", [(at, arm, n, y - 3) for at, arm, n, y in rows]), write("b.csv", rows)]
    assert read(files) == (added_up(rows), ["overlap"])


def test_files_that_meet_on_a_day_take_the_whole_of_it(random):
    rows = counts(random, range(10))
    files = [write("a.csv", [*rows[:8], (4, "A", 90, 9), (4, "B", 95, 7)]), write("b.csv", rows[8:])]
    assert read(files) == (added_up(rows), ["overlap"])


@pytest.mark.parametrize("has_quotas", [False, True])
def test_a_file_for_each_country_adds_up(random, has_quotas):
    parts = [[(at, arm, 4000 if has_quotas else n, y) for at, arm, n, y in counts(random, range(7))] for _ in range(3)]
    files = [write(f"{at}.csv", rows) for at, rows in enumerate(parts)]
    assert read(files) == (added_up(row for rows in parts for row in rows), [])


def test_a_country_that_lags_a_day_still_adds_up(random):
    parts = {"DE": counts(random, range(7), items=90_000), "FR": counts(random, range(6), items=90_000)}
    files = [write(f"{key}.csv", [(*row, key) for row in rows], "day,arm,n,y,country") for key, rows in parts.items()]
    assert read(files) == (added_up(parts["DE"] + parts["FR"]), [])


@pytest.mark.parametrize(("end", "start"), [(1500, 600), (1350, 1200), (1350, 1350), (1200, 1200)])
def test_units_in_files_that_overlap_or_are_cut_within_a_day(random, end, start):
    users = random.integers(900, size=2100).tolist()
    rows = [(at // 300, "AB"[user % 2], user, int(random.integers(9))) for at, user in enumerate(users)]

    def log(*parts):
        files = [write(f"{at}.csv", part, "day,arm,user,y") for at, part in enumerate(parts)]
        found = read_export(shop(amounts=True), files, today=day(7), date="day", arm="arm", id="user", outcome="y")
        return found.log

    assert log(rows[:end], rows[start:]) == log(rows)


def test_days_in_a_column_titled_like_row_numbers_still_tell_rows_apart():
    rows = [(0, "A", 4000, 400), (0, "B", 4100, 390), (1, "A", 4000, 400), (1, "B", 4050, 380)]
    file = write("days.csv", rows + rows[3:], "index,arm,n,y")
    assert read(file, **COLUMNS | {"date": "index"}) == (added_up(rows), ["repeated-rows"])
