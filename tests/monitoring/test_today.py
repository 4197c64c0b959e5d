"""Each state of a running test, their order, and which studies count as the user's."""

import json

import pytest

import kbandit
from kbandit import amend, lock, save_study
from kbandit.cli.main import main
from kbandit.monitoring.watch_list import change_watched, list_path, watched
from kbandit.presentation.text.today import need_text, when_text
from tests.helpers import day, log_of, rate_study, study, with_tables

COLUMNS = {"date": "day", "arm": "arm", "count": "items", "outcome": "orders"}
EVEN, WINNING = ((4000, 200), (4000, 200)), ((4000, 200), (4000, 280))
ALL_NEW, NOON, DEAD = ((0, 0), (8000, 560)), ((2000, 100), (6000, 420)), ((4000, 0), (4000, 280))


def running(folder, days, name="test", plan=None, **calendar):
    """A locked study with looks on three Mondays, and an export of these days. None is a day without rows."""
    rows = [
        f"{day(number)},arm {arm},{items},{orders}\n"
        for number, arms in enumerate(days)
        for arm, (items, orders) in enumerate(arms or ())
    ]
    (folder / f"{name}.csv").write_text("day,arm,items,orders\n" + "".join(rows))
    plan = plan or lock(rate_study([2.5, 2.0, 0.0], **calendar))
    save_study(with_tables(plan, title=name, export={"file": f"{name}.csv", **COLUMNS}), folder / f"{name}.kbandit")
    return folder / f"{name}.kbandit"


@pytest.fixture(scope="module")
def plan():
    return lock(rate_study([2.5, 2.0, 0.0]))


def line(path, today):
    (found,) = kbandit.today(path, today=day(today))
    return found.state, need_text(found), when_text(found)


HALVES, NEW = "50% to “arm 0” and 50% to “arm 1”.", "100% to “arm 1”."


@pytest.mark.parametrize(
    ("days", "today", "state", "need", "when"),
    [
        ([EVEN] * 3, 3, "running", f"No change: {HALVES}", "next look Mon 18 Jan"),
        ([EVEN] * 7, 7, "running", f"No change: {HALVES}", "next look Mon 25 Jan"),
        ([WINNING] * 7, 7, "change", f"Give {NEW}", "decided today"),
        ([WINNING] * 7, 10, "change", f"Give {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, ((0, 0), (2, 0))], 7, "change", f"Give {NEW}", "decided today"),
        ([*[WINNING] * 7, ((0, 0), (900, 60))], 7, "running", f"No change: {NEW}", "decided today"),
        ([*[WINNING] * 7, ALL_NEW], 8, "running", f"No change: {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, NOON], 8, "running", f"No change: {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, NOON, NOON], 9, "change", f"Give {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, ALL_NEW, ((30, 9), (7970, 560))], 9, "running", f"No change: {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, ALL_NEW, WINNING], 9, "change", f"Give {NEW}", "decided Mon 18 Jan"),
        ([*[WINNING] * 7, ((8000, 400), (0, 0))], 8, "change", f"Give {NEW}", "decided Mon 18 Jan"),
        ([EVEN, EVEN, NOON], 3, "change", f"Give {HALVES}", "next look Mon 18 Jan"),
        ([EVEN, EVEN, ((4060, 200), (3940, 200))], 3, "running", f"No change: {HALVES}", "next look Mon 18 Jan"),
        ([WINNING] * 7, 28, "done", "“arm 1” won.", "decided Mon 18 Jan"),
        ([EVEN] * 2, 3, "stale", "The export ends on Tue 12 Jan.", "next look Mon 18 Jan"),
        ([EVEN, NOON], 3, "stale", f"The export ends on Tue 12 Jan. Give {HALVES}", "next look Mon 18 Jan"),
        ([WINNING] * 5, 8, "stale", "The export ends on Fri 15 Jan.", "look was due Mon 18 Jan"),
        ([EVEN] * 5, 90, "stale", "The export ends on Fri 15 Jan.", "look was due Mon 18 Jan"),
        ([EVEN, None, EVEN], 3, "stale", "The export lacks the outcomes of Tue 12 Jan.", "next look Mon 18 Jan"),
        ([*[EVEN] * 5, DEAD, DEAD], 7, "held", "The decision is held", "look was due today"),
        ([*[EVEN] * 5, DEAD, DEAD], 10, "held", "The decision is held", "look was due Mon 18 Jan"),
    ],
)
def test_the_first_state_that_applies(tmp_path, plan, days, today, state, need, when):
    found = line(running(tmp_path, days, plan=plan), today)
    assert (found[0], found[1][: len(need)], found[2]) == (state, need, when)


def test_a_test_without_results_is_planned_then_starts_and_then_is_stale(tmp_path, plan):
    save_study(plan, path := tmp_path / "test.toml")
    assert line(path, -1) == ("planned", f"Start with {HALVES}", "starts Mon 11 Jan")
    assert line(path, 0) == ("running", f"Start with {HALVES}", "next look Mon 18 Jan")
    assert line(path, 1)[:2] == ("stale", "There are no results yet.")


@pytest.mark.parametrize(
    ("calendar", "days", "last_fresh"),
    [
        ({"delay_days": 3, "by_exposure": True}, [EVEN] * 2, 5),
        ({"traffic": [8000] * 5 + [0, 0]}, [EVEN] * 5, 7),
        ({}, [*[None] * 6, ((28_000, 1400), (28_000, 1400))], 13),
    ],
    ids=["delay", "no traffic at weekends", "a row a week"],
)
def test_a_day_that_cannot_be_in_yet_is_not_lacking(tmp_path, calendar, days, last_fresh):
    path = running(tmp_path, days, **calendar)
    assert [line(path, last_fresh + later)[0] for later in (0, 1)] == ["running", "stale"]


def test_units_are_stale_once_their_window_should_be_over(tmp_path):
    rows = [
        f"{day(at)},{at}-{unit},arm {unit % 2},{int(unit % 20 < 2)}\n" for at in range(4) for unit in range(200)
    ]  # fmt: skip
    (tmp_path / "units.csv").write_text("day,user,arm,bought\n" + "".join(rows))
    export = {"file": "units.csv", "date": "day", "id": "user", "arm": "arm", "outcome": "bought"}
    save_study(with_tables(lock(rate_study([0.0], traffic=200, window_days=2)), export=export), tmp_path / "a.toml")
    assert line(tmp_path / "a.toml", 4)[0] == "running"
    assert line(tmp_path / "a.toml", 5)[:2] == ("stale", "The export ends on Thu 14 Jan.")


def test_a_day_that_was_left_out_is_not_lacking(tmp_path, plan):
    amended = amend(plan, reason="No tracking", today=day(3), leave_out=[day(1)])
    assert line(running(tmp_path, [EVEN, None, EVEN], plan=amended), 3)[0] == "running"


def test_states_without_a_calendar(tmp_path):
    plan = lock(study(strategy=[{"kind": "split-then-commit", "boundary": [3.0, 0.0]}], items=3000, batches=3))
    even, ahead = [(1, 0, 500, 0.0), (1, 1, 500, 1.0)], [(1, 0, 500, 0.0), (1, 1, 500, 120.0)]
    for rows, state, need in (
        ([], "planned", f"Give out batch 1, 1,000 items: {HALVES}"),
        ([(1, 0, 500, None), (1, 1, 500, None)], "running", "Log the totals that are awaited."),
        (even, "running", f"Give out batch 2, 1,000 items: {HALVES}"),
        (ahead, "change", f"Give out batch 2, 1,000 items: {NEW}"),
        ([*ahead, (2, 1, 1000, 200.0), (3, 1, 1000, 200.0)], "done", "“arm 1” won."),
    ):
        save_study(plan.model_copy(update={"log": tuple(log_of(*rows))}), tmp_path / "a.toml")
        assert line(tmp_path / "a.toml", 0) == (state, need, "")


def test_the_command_keeps_the_order_goes_past_faults_and_writes_nothing(tmp_path, plan, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("good", "gone", "unfit"):
        running(tmp_path, [WINNING] * 7, name, plan)
    (tmp_path / "gone.csv").unlink()
    (tmp_path / "unfit.csv").write_text("secret,x\n1,2\n")
    (tmp_path / "broken.kbandit").write_text("items = = 3")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    files = [f"{name}.kbandit" for name in ("missing", "gone", "good", "broken", "unfit")]
    assert main(["today", *files, "--today", str(day(7)), "--json"]) == 0
    studies = json.loads(capsys.readouterr().out)["studies"]
    assert [(each["file"], each["state"] == "unreadable") for each in studies] == [
        (file, file != "good.kbandit") for file in files
    ]
    assert main(["advise", "good.kbandit", "--today", str(day(7)), "--json"]) == 0
    assert studies[2]["shares"] == json.loads(capsys.readouterr().out)["shares"] == {"arm 0": 0, "arm 1": 1}
    assert main(["today", *files, "--today", str(day(7))]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("Mon 18 Jan, 5 tests: 1 to change and 4 unreadable.\n\nChange      good (good.kbandit)")
    assert "secret" not in printed
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_which_tests_are_meant(tmp_path, plan, monkeypatch, capsys):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    assert main(["today"]) == 2
    assert "name a study" in capsys.readouterr().err
    near, far = running(here, [EVEN], "near", plan), running(tmp_path, [EVEN], "far", plan)
    save_study(rate_study([0.0]), here / "draft.kbandit")
    (here / "broken.kbandit").write_text("?")
    (here / "pyproject.toml").write_text("[project]\n[log]\n")
    assert [each.title for each in kbandit.today(here, today=day(1))] == ["broken", "near"]
    change_watched([far, near, far])
    assert [each.title for each in kbandit.today(today=day(1))] == ["far", "near", "broken"]
    assert [each.to_json()["next_date"] for each in kbandit.today([far, near], today=day(1))] == ["2027-01-18"] * 2
    change_watched(remove=[far])
    assert watched() == list_path().read_text().splitlines() == [str(near.resolve())]
    for encoding in ("utf-8-sig", "utf-16"):
        list_path().write_bytes("../here/near.kbandit\r\n\r\n".encode(encoding))
        assert watched() == [str(near.resolve())]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["status"], "'status' is neither a command nor a file; did you mean “today”?"),
        (["advice", "a.toml"], "did you mean “advise”?"),
        (["xyzzy"], "'xyzzy' is neither a command nor a file (see"),
        (["gone.kbandit"], "gone.kbandit: there is no such study file"),
        (["."], "“kbandit today .”"),
        ([__file__, "advise"], "a command comes before its study"),
    ],
)
def test_what_is_neither_a_command_nor_a_study_gets_a_message(words, message, capsys):
    assert main(words) == 2
    assert message in capsys.readouterr().err
