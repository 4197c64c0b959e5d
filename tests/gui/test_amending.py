"""Five ordinary mishaps, and the record that they leave, through the window."""

import datetime
from functools import partial

import pytest
from kbandit.gui.dialogs.amend_dialog import AmendDialog
from kbandit.gui.document import plan_lock, study_files
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QMessageBox, QToolButton

from kbandit import amend, load_study, lock, parse_study, save_study
from kbandit.presentation.charts.paths import day_by_day
from tests.helpers import binary_study, study

TODAY = datetime.date.today()
EXPORT = {"file": "days.csv", "date": "day", "arm": "page", "count": "visitors", "outcome": "orders"}
SPLIT = {"kind": "split-then-commit"}


def ago(days):
    return TODAY - datetime.timedelta(days)


@pytest.fixture
def running(drive, tmp_path):
    """Opens a locked test of four weeks, with weekly looks, and refreshes it. A day is (visitors, orders, orders)."""

    def open_test(*days):
        start = ago(len(days))
        changes = [start + datetime.timedelta(day) for day in (7, 14, 21)]
        document = {
            "experiment": {"outcome": "binary", "baseline": 0.1},
            "calendar": {"start": start, "days": 28, "traffic": 2000, "changes": changes},
            "arms": [{"name": "old"}, {"name": "<b>new"}],
            "strategies": [SPLIT | {"boundary": [2.0, 1.0, 0.0]}],
            "analysis": {"runs": 1000},
            "export": EXPORT,
        }
        rows = [
            f"{start + datetime.timedelta(day)},{arm},{visitors},{count}\n"
            for day, (visitors, *orders) in enumerate(days)
            for arm, count in zip(("old", "<b>new"), orders, strict=True)
        ]
        (tmp_path / "days.csv").write_text("day,page,visitors,orders\n" + "".join(rows))
        save_study(study := lock(parse_study(document)), tmp_path / "study.toml")
        user = drive(study)
        user.window.files.open(tmp_path / "study.toml")
        return refreshed(user)

    return open_test


def refreshed(user):
    user.view("Run").export.refresh.click()
    user.idle()
    user.idle()
    return user


def steady(days, visitors=1000, lead=0):
    return [(visitors, visitors // 10 + day % 3, visitors // 10 + (day + 1) % 3 + lead) for day in range(days)]


DEAD = [*steady(3), (1000, 101, 0), (1000, 99, 0), *steady(2)]


@pytest.fixture
def amending(monkeypatch, qtbot):
    """Presses a button, and has `fill` fill in the dialog. Gives the preview or the fault; applies it if it can."""

    def run(user, press, fill=lambda _: None, reason="a <i>reason"):
        said = []

        def wait(dialog):
            qtbot.waitUntil(lambda: not dialog.preview.text().endswith("…"), timeout=60_000)

        def answer(dialog):
            dialog.show()
            wait(dialog)
            fill(dialog)
            wait(dialog)
            said.append(dialog.preview.text() or dialog.fault.text())
            assert not dialog.apply.isEnabled()
            QApplication.processEvents()
            assert dialog.height() >= dialog.heightForWidth(dialog.width())
            dialog.reason.setText(reason)
            if dialog.apply.isEnabled():
                with qtbot.waitSignal(dialog.accepted, timeout=60_000):
                    dialog.apply.click()
            dialog.close()
            return dialog.result()

        monkeypatch.setattr(AmendDialog, "exec", answer)
        press()
        user.idle()
        user.idle()
        return said[0]

    return run


def test_the_word_for_an_item_is_not_read_as_markup(drive):
    setting = lock(study(strategy=SPLIT, analysis={"runs": 1000}, batches=2, item="<b>user"))
    dialog = AmendDialog(drive(setting).window, setting)
    label = next(each for each in dialog.findChildren(QLabel) if each.buddy() is dialog.length)
    assert "<b>users" in label.text()
    assert label.textFormat() == Qt.TextFormat.PlainText
    dialog.reject()


def test_dead_tracking_is_held_and_left_out_for_good(running, amending, tmp_path):
    user = running(*DEAD)
    run, draft = user.view("Run"), user.window.draft
    assert run.next.text().startswith("Held.")
    assert run.hold.text().endswith("Leave them out, or accept them. Use “Amend…”.")
    assert run.path.chart.lines[0].x.tolist() == [7, 14, 21]
    result = user.view("Result")
    assert (result.cards.headlines[0].figure, "--" in result.answer.text()) == ("Held", False)
    assert [line.x.tolist() for line in result.periods.chart.lines if line.name == "Looks wrong"] == [[3, 4]]
    assert "Advice now: Held." in amending(user, result.amend.click)
    assert (draft.study.amendments[0].leave_out, draft.can_undo) == ((3, 4), False)
    assert "after results had been seen" in result.amendments.notes[0]
    assert refreshed(user).window.files.save()
    user.window.files.open(tmp_path / "study.toml")
    run = user.view("Run")
    assert (run.advice.holds, run.advice.committed, run.hold.isVisible()) == ((), False, False)
    arms = [run.model.index(row, run.model.keys.index("arm")).data() for row in range(5, 8)]
    assert arms == ["<b>new", "Left out: old", "Left out: <b>new"]
    user.window.pin()
    assert (len(draft.study.amendments), draft.study.scenarios[0].study.amendments) == (1, ())


def test_accepting_a_hold_takes_the_decision(running, amending):
    user = running(*DEAD)
    run = user.view("Run")
    assert "Advice then: Give 100% to “old”" in amending(user, run.amend.click, lambda form: form.accept_hold.click())
    assert (run.advice.committed, user.window.draft.study.amendments[0].leave_out) == (True, ())


def test_removing_exported_rows_offers_to_leave_their_days_out(running, amending, messages):
    user = running(*steady(5))
    run, draft = user.view("Run"), user.window.draft
    run.log.selectRow(3)
    messages.reply = QMessageBox.StandardButton.Yes
    amending(user, run.remove)
    assert (draft.study.amendments[0].leave_out, len(draft.study.log)) == ((1,), 10)
    for messages.reply, rows in ((QMessageBox.StandardButton.Cancel, 10), (QMessageBox.StandardButton.Discard, 9)):
        run.log.selectRow(0)
        run.remove()
        assert len(draft.study.log) == rows


def test_half_the_traffic_offers_a_longer_test(running, amending):
    user = running(*steady(8, 500))
    run = user.view("Run")
    assert any(note.endswith("56 days would restore both. Use “Amend…”.") for note in run.cautions.notes)
    amending(user, run.amend.click, lambda form: form.length.setText("56"))
    assert user.field("calendar.days").text() == "56"
    assert not any("56 days would" in note for note in run.cautions.notes)


def test_two_more_weeks_move_the_looks_to_come(running, amending):
    user = running(*steady(10))
    run = user.view("Run")
    for text, fault in (("9", "has already run for 10 days"), ("soon", "whole number"), ("1.5", "whole number")):
        assert fault in amending(user, run.amend.click, lambda form, text=text: form.length.setText(text))
    assert not user.window.draft.study.amendments
    assert "where it was" in amending(user, run.amend.click, lambda form: form.length.setText("42"))
    upper = run.path.chart.lines[0].x.tolist()
    assert upper == [7, run.advice.history.upcoming, upper[-1]]
    assert upper[-1] > 21


def test_a_look_missed_by_three_days_is_taken_today_and_stands(running, amending):
    user = running(*steady(10, lead=30))
    run = user.view("Run")
    assert (run.advice.history.times, run.next.text()) == ([0, 10], "Give 100% to “<b>new” from now on.")
    amending(user, run.amend.click, lambda form: form.periods.tick([0]))
    assert (run.advice.history.times, user.view("Result").verdict.winner) == ([0, 10], "<b>new")


def test_one_of_five_emails_is_withdrawn_and_another_added(drive, amending, messages, monkeypatch):
    user = drive(binary_study(SPLIT, {"runs": 1000}, arms=5, items=20_000, batches=4, baseline=0.1))
    user.result()
    run, names = user.view("Run"), [arm.name for arm in user.window.draft.study.arms]
    assert not run.amend.isVisible()

    def send_wave():
        rows = (
            f"{run.advice.batch}\t{arm}\t{items}\t{items // 10}\n" for arm, items in run.advice.next.items() if items
        )
        QApplication.clipboard().setText("".join(rows))
        run.paste()
        user.idle()

    send_wave()
    amending(user, run.amend.click, lambda form: (form.withdraw.tick([2]), form.add.setText("late")))
    assert [arm for arm, items in run.advice.next.items() if not items] == [names[2]]
    send_wave()
    assert [line.x.tolist() for line in run.path.chart.lines[::5]] == [[1, 1, 2], [2]]
    assert user.view("Result").verdict.lifts[-1].estimate is not None
    assert len(day_by_day(run.advice.history).steps) == 3
    monkeypatch.setattr(plan_lock, "reason_to_unlock", lambda *_: "")
    plan_lock.unlock(user.window, user.window.draft)
    buttons = user.window.form.widget().findChildren(QToolButton)
    next(each for each in buttons if each.toolTip() == "Remove arm 3").click()
    assert (len(user.window.draft.study.arms), "is on the test's record" in messages[-1]) == (6, True)


def test_unlocking_after_results_goes_on_the_record(running):
    user = running(*steady(7, lead=30))
    draft = user.window.draft

    def answer(is_cancelled):
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit).setText("longer")
        dialog.done(not is_cancelled)

    for is_locked in (True, False):
        QTimer.singleShot(0, partial(answer, is_locked))
        plan_lock.unlock(user.window, draft)
        assert (bool(draft.study.plan), draft.can_undo) == (is_locked, is_locked)
    user.result()
    result = user.view("Result")
    user.idle()
    assert "had already been named the winner" in result.amendments.notes[0]
    assert result.amendments.notes[0].endswith("Reason: “longer”")
    assert result.cards.headlines[0].detail == "Amended after results had been seen."


def test_opening_an_edited_study_unlocked_goes_on_the_record(running, monkeypatch, tmp_path):
    window, path = running(*steady(3)).window, tmp_path / "study.toml"
    assert window.files.save()
    (edited := tmp_path / "edited.toml").write_text(path.read_text().replace("days = 28", "days = 35", 1))
    monkeypatch.setattr(study_files, "reason_to_unlock", lambda *_: "by hand")
    window.files.open(edited)
    assert (window.draft.study.plan, [each.reason for each in window.draft.study.amendments]) == (None, ["by hand"])


def test_an_amendment_made_elsewhere_cannot_be_undone(running, tmp_path):
    window, path = running(*steady(3)).window, tmp_path / "study.toml"
    assert window.files.save()
    save_study(amend(load_study(path), reason="outage", leave_out=ago(2)), path)
    assert window.files.keeper.has_changed()
    assert window.files.keeper.reload()
    assert (len(window.draft.study.amendments), window.draft.can_undo) == (1, False)


def test_the_form_of_a_calendar_fits_its_width_and_exposure_can_be_set_while_locked(running):
    user = running(*steady(3))
    form = user.window.form
    assert form.widget().width() <= form.viewport().width()
    user.control("calendar.by_exposure").click()
    assert (user.window.draft.study.calendar.by_exposure, bool(user.window.draft.study.plan)) == (True, True)
