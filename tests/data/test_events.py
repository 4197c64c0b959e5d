"""Exposures in one file and outcomes in another, against a plain join."""

import datetime
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from kbandit import summarize
from tests.data.daily import shop
from tests.data.plain_metrics import assert_summary, packed, reduced, save, saved_rows
from tests.helpers import START, codes, day

SEEN, DONE = "at,user,arm,x", "at,user,kind,y"
JOIN = ("seen.csv", "--date", "at", "--arm", "arm", "--id", "user", "--events", "done.csv")
AMOUNTS = (*JOIN, "--outcome", "y", "--save")
MIDNIGHT = datetime.datetime.combine(START, datetime.time())


def world(random, users=120, days=4):
    """Events lie from a day before their unit's first exposure to five days after. A tenth are never exposed."""
    seen, done = [], []
    for user in range(users):
        first, x = MIDNIGHT + datetime.timedelta(minutes=int(random.integers(1, days * 1440))), int(random.integers(50))
        for later in range(random.integers(1, 3) if user % 10 else 0):
            seen.append((first + datetime.timedelta(hours=5 * later), f"u{user}", "AB"[user % 2], x))
        for hours in random.choice([-25, -2, -1, 1, 3, 30, 50, 70, 120], random.integers(4)):
            kind = "order" if random.random() < 0.7 else "refund"
            done.append((first + datetime.timedelta(hours=int(hours)), f"u{user}", kind, int(random.integers(1, 90))))
    return [seen[at] for at in random.permutation(len(seen))], done


def joined(seen, done, window=99):
    """By day and arm: each unit's first exposure, and its events that count."""
    cells = defaultdict(list)
    for first in {row[1]: row for row in sorted(seen, reverse=True)}.values():
        own = [
            r for r in done if r[1] == first[1] and r[0] >= first[0] and (r[0].date() - first[0].date()).days <= window
        ]
        cells[(first[0] - MIDNIGHT).days, first[2]].append((first, own))
    return cells


def write(seen, done, until=99, spelt=str):
    for name, header, rows in (("seen.csv", SEEN, seen), ("done.csv", DONE, done)):
        save(name, header, [(spelt(row[0]), *row[1:]) for row in rows if row[0].date() < day(until)])


def spent(events, kind=None):
    return sum(row[3] for row in events if kind in (None, row[2]))


def assert_log(cells, value=spent, study="shop.toml"):
    expected = {cell: (len(units), sum(value(own) for _, own in units)) for cell, units in cells.items()}
    assert {cell: (row.items, row.total) for cell, row in saved_rows(study).items() if row.items} == expected


def with_offset(at):
    """Neighbouring hours are in other zones, so that only the instants are in order."""
    shift = 3 * (at.hour % 2) * (1 if at.hour < 12 else -1)
    return f"{(at + datetime.timedelta(hours=shift)).isoformat()}{shift:+03}:00"


SPELLINGS = {
    "iso": str,
    "offset": with_offset,
    "unix": lambda at: int(at.replace(tzinfo=datetime.UTC).timestamp()),
    "serial": lambda at: f"{(at - datetime.datetime(1899, 12, 30)) / datetime.timedelta(1):.6f}",
    "fractions": lambda at: f"{at.isoformat()}.250Z",
    "european": lambda at: f"{at:%d.%m.%Y %H:%M}",
    "american": lambda at: f"{at:%m/%d/%Y %I:%M:%S %p}",
}


@pytest.mark.parametrize(("window", "spelling"), [(0, "iso"), (None, "iso"), *((2, each) for each in SPELLINGS)])
def test_only_events_from_the_first_exposure_to_the_end_of_the_window_count(run, random, window, spelling):
    shop(amounts=True, calendar={"window_days": window, "time_zone": "UTC" if spelling == "offset" else None})
    write(*(rows := world(random)), spelt=SPELLINGS[spelling])
    run("advise", *AMOUNTS, today=10)
    assert_log(joined(*rows, 99 if window is None else window))


def test_without_an_outcome_any_event_is_a_yes(run, random):
    shop(calendar={"window_days": 2})
    seen, done = world(random)
    write(seen, done)
    save("done.csv", "paid,user,kind,y", done)
    run("advise", *JOIN, "--event-date", "paid", "--where", "kind=order", "--save", today=10)
    assert_log(joined(seen, done, 2), lambda own: spent(own, "order") > 0)


def test_a_filter_on_the_kind_holds_for_every_metric_without_its_own(run, random):
    metrics = [
        {"name": "refunded", "where": {"Kind": "refund"}},
        {"name": "value", "outcome": "y", "per": "*"},
        {"name": "adjusted", "outcome": "y", "before": "x"},
    ]
    shop(amounts=True, calendar={"window_days": 2}, metrics=metrics)
    write(*(rows := world(random)))
    run("advise", *AMOUNTS, "--where", "kind=order", today=10)
    assert_log(cells := joined(*rows, 2), lambda own: spent(own, "order"))
    log = saved_rows()
    for cell, units in cells.items():
        assert {name: list(figures) for name, figures in log[cell].metrics.items()} == {
            "refunded": packed([spent(own, "refund") > 0 for _, own in units]),
            "value": packed([(spent(own, "order"), sum(row[2] == "order" for row in own)) for _, own in units]),
            "adjusted": packed([(spent(own, "order"), first[3], 1) for first, own in units]),
        }


def test_a_summary_without_dates_takes_all_of_a_units_events(run, random, small_pieces):
    write(*(rows := world(random, users=30)))
    Path("done.csv").write_text(Path("done.csv").read_text().replace("at,", "note,", 1))
    users = {row[1]: row for row in rows[0]}.values()
    events, arms = [[row for row in rows[1] if row[1] == user[1]] for user in users], [user[2] for user in users]
    found = summarize("seen.csv", "arm", "y", id="user", events="done.csv", per="*", before="x")
    values = reduced(arms, list(map(spent, events)), list(map(len, events)), [user[3] for user in users])
    assert_summary(found, arms, values)
    found = summarize("seen.csv", "arm", id="user", events="done.csv")
    assert (found.is_binary, codes(found.notes)) == (True, ["no-date"])
    assert_summary(found, arms, [float(bool(own)) for own in events])


def test_no_events_yet_are_zeros(run, random):
    shop(amounts=True)
    write(seen := world(random)[0], [])
    run("advise", *AMOUNTS, today=5)
    assert_log(joined(seen, []))


def test_events_that_match_no_unit_get_a_warning(run, random):
    shop(amounts=True)
    seen, done = world(random)
    write(seen, done)
    assert "None of the events" not in str(run("advise", *AMOUNTS, today=10))
    write(seen, [(at, user[1:], *rest) for at, user, *rest in done])
    assert "None of the events" in str(run("advise", today=10))
    assert "events-unmatched" in codes(summarize("seen.csv", "arm", "y", id="user", events="done.csv").notes)


@pytest.mark.parametrize("until", [4, 0])
def test_days_that_stale_events_do_not_cover_are_awaited(run, random, until):
    shop(amounts=True, calendar={"window_days": 2})
    seen, done = world(random, users=300, days=6)
    write(seen, [row for row in done if row[0].date() < day(until)])
    assert "go only up to" in str(run("advise", *AMOUNTS, today=10))
    assert {at for (at, _), row in saved_rows().items() if row.total} == set(range(until - 2))


@pytest.mark.parametrize("window", [None, 2])
def test_a_later_export_moves_no_past_look(run, random, window):
    shop(amounts=True, calendar={"window_days": window}, strategy={"kind": "split-then-commit", "boundary": [9.0, 0.0]})
    write(*(rows := world(random, users=300, days=11)), until=7)
    run("advise", *AMOUNTS)
    then = {cell: row.total for cell, row in saved_rows().items() if row.total is not None}
    assert len(then) == 2 * (7 - (window or 0))
    write(*rows, until=12)
    assert "restate" not in str(run("advise", "--save", today=12))
    assert {cell: row.as_of(day(7)).total for cell, row in saved_rows().items() if cell in then} == then


def test_a_folder_of_parts_is_remembered_from_the_studys_folder(run, random, monkeypatch):
    shop(amounts=True, calendar={"window_days": 2})
    seen, done = world(random)
    write(seen, [])
    save("parts/0.parquet", DONE, done[::2])
    run("advise", *JOIN[:-1], "parts", "--outcome", "y", "--save", today=10)
    save("parts/1.parquet", DONE, done[1::2])
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    run("advise", "--save", today=10, study="../shop.toml")
    assert_log(joined(seen, done, 2), study="../shop.toml")


def test_a_bad_cell_among_the_events_names_its_file_and_row(run, random):
    shop(amounts=True)
    seen, done = world(random)
    done[8] = (*done[8][:3], "free")
    write(seen, done)
    assert "done.csv, row 10" in run.refusal(*AMOUNTS).replace(": row", ", row")


def test_empty_amounts_may_be_zeros(run, random):
    shop(amounts=True)
    seen, done = world(random)
    write(seen, [(*row[:3], np.nan if row[2] == "refund" else row[3]) for row in done])
    assert "skipped" not in str(run("advise", *AMOUNTS, "--blank", "zero", today=10)["warnings"])
    assert_log(joined(seen, done), lambda own: spent(own, "order"))


@pytest.mark.parametrize("window", [None, 1])
def test_a_summary_counts_only_the_events_from_the_exposure_to_the_end_of_the_window(random, tmp_path, window):
    seen, done = world(random)
    for name, header, rows in (("seen.csv", SEEN, seen), ("done.csv", DONE, done)):
        (tmp_path / name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    summary = summarize(tmp_path / "seen.csv", "arm", "y", id="user", events=tmp_path / "done.csv", window=window)
    first = {row[1]: row for row in sorted(seen, reverse=True)}
    for arm in summary.arms:
        own = [
            sum(r[3] for r in done if r[1] == user and r[0] >= at and (r[0].date() - at.date()).days <= (window or 99))
            for at, user, name, _ in first.values()
            if name == arm.name
        ]
        assert (arm.items, arm.mean, arm.variance) == pytest.approx((len(own), np.mean(own), np.var(own, ddof=1)))
