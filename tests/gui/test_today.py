"""Monday morning in the window, and a study that shows what its export holds."""

import datetime

import pytest
from kbandit.gui.application import show_first_screen
from kbandit.gui.views.today import is_any_running
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

import kbandit
from kbandit import load_study, lock, save_study
from kbandit.monitoring.watch_list import change_watched, watched
from tests.helpers import dated_study, with_tables
from tests.monitoring.test_today import COLUMNS, DEAD, EVEN, WINNING

TODAY = datetime.date.today()
NEW = "Give 100% to “arm 1” from now on."


def begun(days_ago):
    start = TODAY - datetime.timedelta(days_ago)
    calendar = {"start": start, "traffic": 8000, "changes": [start + datetime.timedelta(day) for day in (7, 14)]}
    strategy = {"kind": "split-then-commit", "boundary": [2.5, 0.0]}
    return lock(dated_study((None, None), strategy, calendar, batches=None, outcome="binary", baseline=0.05))


@pytest.fixture(scope="module")
def plan():
    return begun(7)


def export(path, plan, days):
    rows = [
        f"{plan.calendar.start + datetime.timedelta(number)},arm {arm},{items},{orders}\n"
        for number, arms in enumerate(days)
        for arm, (items, orders) in enumerate(arms)
    ]
    path.with_suffix(".csv").write_text("day,arm,items,orders\n" + "".join(rows))


def running(folder, name, plan, days, **tables):
    export(path := folder / f"{name}.kbandit", plan, days)
    save_study(with_tables(plan, title=name, export={"file": f"{name}.csv", **COLUMNS}, **tables), path)
    return path


def rows(page):
    return [[page.table.item(at, place).text().strip() for place in range(4)] for at in range(page.table.rowCount())]


def click(user, at, place=1):
    table = user.window.today.table
    middle = table.visualItemRect(table.item(at, place)).center()
    user.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    user.idle()


def test_monday_with_six_tests_takes_one_step_and_one_for_each_change(drive, plan, tmp_path, messages):
    days = {
        "Onboarding": [EVEN] * 7,
        "Search": [*[EVEN] * 5, DEAD, DEAD],
        "Checkout": [WINNING] * 7,
        "Banner": [EVEN] * 4,
        "Footer": [EVEN] * 7,
        "Pricing": [WINNING] * 7,
    }
    change_watched([running(tmp_path, name, plan, each) for name, each in days.items()])
    files = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    user = drive(plan)
    window = user.window
    show_first_screen(window)
    user.idle()
    shown = rows(window.today)
    assert window.today.summary.text().endswith("6 tests: 2 to change, 1 held and 1 stale.")
    assert [(state[2:], title) for state, title, *_ in shown] == [
        ("Change", "Checkout"),
        ("Change", "Pricing"),
        ("Held", "Search"),
        ("Stale", "Banner"),
        ("Running", "Onboarding"),
        ("Running", "Footer"),
    ]
    assert shown[0][2:] == ["Give 100% to “arm 1”.", "decided today"]
    assert "--" not in shown[2][2]
    for at, name in enumerate(("Checkout", "Pricing")):
        click(user, at)
        run = window.tabs.currentWidget()
        assert (window.draft.path.stem, run.isVisible(), run.next.text()) == (name, True, NEW)
        window.to_today.click()
    assert (messages, {path: path.read_bytes() for path in files}) == ([], files)


def test_tests_come_onto_the_list_and_go_off_it(drive, plan, tmp_path, monkeypatch):
    user = drive(plan)
    window, opened = user.window, running(tmp_path, "opened", plan, [EVEN] * 7)
    save_study(dated_study(strategy={"kind": "equal-split"}), tmp_path / "draft.kbandit")
    for path in (opened, tmp_path / "draft.kbandit"):
        window.files.open(path)
    assert watched() == [str(opened.resolve())]
    window.show_today()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "gone.kbandit")], ""))
    window.today._add()
    user.idle()
    assert [row[:2] for row in rows(window.today)] == [["▲ Unreadable", "gone"], ["○ Running", "opened"]]
    click(user, 1, place=4)
    assert (len(rows(window.today)), opened.exists(), is_any_running()) == (1, True, False)
    window.today.back.click()
    assert (window.form.isVisible(), window.draft.path.stem) == (True, "draft")


def test_today_does_not_come_first_for_tests_that_are_done_or_to_come(drive, tmp_path):
    save_study(begun(-3), tmp_path / "later.kbandit")
    change_watched([tmp_path / "later.kbandit", running(tmp_path, "over", begun(40), [WINNING] * 7)])
    user = drive(load_study(tmp_path / "later.kbandit"))
    user.window.show_today()
    user.idle()
    assert ([row[0] for row in rows(user.window.today)], is_any_running()) == (["○ Planned", "✓ Done"], False)


def test_the_study_is_not_changed_by_keys_while_today_hides_it(drive, plan, qtbot):
    window = drive(plan).window
    window.draft.set(("title",), "Mine")
    with qtbot.waitActive(window):
        window.activateWindow()
    for show, title in ((window.show_today, "Mine"), (window.show_study, None)):
        show()
        qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        assert window.draft.get(("title",)) == title


@pytest.fixture
def opened(drive, plan):
    def open_study(path):
        user = drive(plan)
        user.result()
        user.window.files.open(path)
        user.window.show_view("Run")
        return user, user.window.tabs.currentWidget()

    return open_study


def saved_days(plan, days):
    dates = [plan.calendar.start + datetime.timedelta(day) for day in range(days)]
    return [{"date": date, "arm": f"arm {arm}", "items": 4000, "total": 200} for date in dates for arm in (0, 1)]


def test_opening_reads_the_export_and_is_no_unsaved_work(opened, plan, tmp_path):
    path = running(tmp_path, "a", plan, [WINNING] * 7, log=saved_days(plan, 2))
    user, run = opened(path)
    draft = user.window.draft
    assert (run.next.text(), run.advice) == ("Reading the export…", None)
    user.type("title", "Typed while it reads")
    user.idle()
    assert (run.next.text(), run.advice.shares) == (NEW, kbandit.today(path)[0].shares)
    user.window.files.open(path)
    user.idle()
    assert (run.next.text(), draft.is_modified, user.view("Result").verdict.winner) == (NEW, False, "arm 1")
    draft.undo()
    assert (draft.study.log, draft.is_modified) == (load_study(path).log, False)
    draft.redo()
    assert user.window.files.save()
    assert len(load_study(path).log) == 14


def test_posterior_waits_for_the_export(opened, plan, tmp_path):
    user, _ = opened(running(tmp_path, "a", plan, [WINNING] * 7, log=saved_days(plan, 2)))
    user.idle()
    view = user.view("Posterior")
    shown = view.note.text()
    user.window.draft.wait_for("Reading the export…")
    user.idle()
    assert (view.note.text(), view.path.chart) == ("Reading the export…", None)
    user.window.draft.wait_for("")
    user.idle()
    assert view.note.text() == shown != ""


def test_a_changed_export_is_read_again_until_the_log_is_edited(opened, tmp_path):
    user, run = opened(path := running(tmp_path, "a", plan := begun(8), [WINNING] * 5))
    user.idle()
    export(path, plan, [WINNING] * 7)
    run.export.look()
    user.idle()
    assert (run.next.text(), user.window.draft.is_modified) == (NEW, False)
    export(path, plan, [EVEN] * 7)  # no decision was saved, so the command would not keep one either
    run.export.look()
    user.idle()
    assert run.advice.shares == kbandit.today(path)[0].shares == {"arm 0": 0.5, "arm 1": 0.5}
    user.window.draft.set(("log", 0, "total"), 201)
    export(path, plan, [EVEN] * 6)
    run.export.look()
    user.idle()
    assert user.window.draft.study.log[0].total == 201


def test_an_export_that_is_gone_or_broken_is_said_to_be(opened, plan, tmp_path, messages):
    path = running(tmp_path, "a", plan, [], log=saved_days(plan, 2))
    path.with_suffix(".csv").write_text("x,y\n1,2\n")
    user, run = opened(path)
    user.idle()
    assert (run.next.text()[:30], run.advice) == ("The export cannot be followed.", None)
    assert user.view("Result").answer.text() == run.next.text()
    path.with_suffix(".csv").unlink()
    run.export.look()
    user.view("Run")
    assert "is not there, so this follows the log as it was saved" in run.cautions.notes[0]
    assert (run.advice.shares, messages) == (kbandit.advise(load_study(path)).shares, [])


def test_rows_that_the_export_lacks_are_not_dropped_unasked(opened, plan, tmp_path, messages):
    log = [{"batch": 1, "arm": "arm 0", "items": 500, "total": 20}]
    user, run = opened(running(tmp_path, "a", plan, [WINNING] * 7, log=log))
    user.idle()
    assert (run.next.text()[:41], len(user.window.draft.study.log)) == ("The log has 1 row that this export lacks.", 1)
    messages.reply = QMessageBox.StandardButton.Yes
    run.export.refresh.click()
    user.idle()
    assert (run.next.text(), user.window.draft.is_modified, len(messages)) == (NEW, True, 1)
