"""Daily exports and past tests, through the window."""

import datetime
import re

import numpy as np
import pytest
from kbandit.gui.dialogs import past_tests_dialog
from kbandit.gui.dialogs.data_dialog import DataDialog
from kbandit.gui.document import study_files
from kbandit.gui.views import export_bar
from PySide6.QtWidgets import QMessageBox

from kbandit import load_study, parse_study
from tests.helpers import binary_study, study

START = datetime.date.today() - datetime.timedelta(9)


def shop(arms="AB", **more):
    changes = [START + datetime.timedelta(day) for day in (7, 14)]
    return parse_study(
        {
            "experiment": {"outcome": "binary", "baseline": 0.1},
            "calendar": {"start": START, "days": 28, "traffic": 1000 * len(arms), "changes": changes},
            "arms": [{"name": name} for name in arms],
            "strategies": [{"kind": "split-then-commit", "boundary": [2.0, 0.0]}],
            "analysis": {"runs": 1000},
        }
        | more
    )


def days_text(days, orders):
    dates = [f"{START + datetime.timedelta(day):%d %b %Y}" for day in range(days)]
    rows = (f"{date};phone;{arm};1000;{count}\n" for date in dates for arm, count in orders.items())
    return "when;device;page;visitors;orders\n" + "".join(rows)


@pytest.fixture
def accepted(monkeypatch, qtbot, tmp_path):
    """The file dialog gives this file, and a data dialog is accepted as proposed, after any `steps`."""
    path, steps = tmp_path / "data.csv", []

    def run(dialog):
        dialog.show()
        for step in [*steps, None]:
            qtbot.waitUntil(lambda: dialog.use.isEnabled() or bool(dialog.fault.text()), timeout=20_000)
            assert not dialog.fault.text()
            if step:
                step(dialog)
        dialog.accept()
        return 1

    for module in (export_bar, past_tests_dialog):
        monkeypatch.setattr(module, "choose_data_file", lambda *_: path)
    monkeypatch.setattr(DataDialog, "exec", run)
    return path, steps


def test_an_export_is_opened_once_and_then_refreshed(drive, accepted, messages):
    path, user = accepted[0], drive(shop())
    user.result()
    view = user.view("Run")
    path.write_text(days_text(8, {"A": 100, "B": 103}))
    view.export.open.click()
    user.idle()
    stored = user.window.draft.study
    assert (len(stored.log), stored.export.date, stored.export.arm, bool(stored.plan)) == (16, "when", "page", True)
    assert view.note.text().startswith("No change. So far")
    upper, _, lead = view.path.chart.lines
    assert (upper.x.tolist(), upper.y.tolist()) == ([7, 14], [2, 0])
    assert (lead.x[-1], lead.y[-1]) == pytest.approx((8, 0.003 / (2 * 0.1015 * 0.8985 / 8000) ** 0.5), rel=1e-3)

    path.write_text(days_text(9, {"A": 100, "B": 140}))
    view.export.refresh.click()
    user.idle()
    assert len(user.window.draft.study.log) == 18
    assert "restate" in view.cautions.notes[0]
    path.unlink()
    view.export.refresh.click()
    user.idle()
    assert "cannot be read" in messages[-1]
    user.window.draft.undo()
    assert user.window.draft.study == stored


def test_saving_elsewhere_keeps_the_way_to_the_export(drive, tmp_path, monkeypatch):
    user = drive(shop(export={"file": str(tmp_path / "data.csv")}))
    (tmp_path / "plans").mkdir()
    for name, stored in (("a.kbandit", "data.csv"), ("plans/b.kbandit", "../data.csv")):
        monkeypatch.setattr(study_files, "choose_target", lambda *_, name=name: tmp_path / name)
        assert user.window.files.save_as()
        assert load_study(tmp_path / name).export.file == stored
        assert not user.window.draft.is_modified


def test_a_typed_log_is_replaced_only_if_the_user_says_so(drive, accepted, messages):
    user = drive(shop("ABC", log=[{"batch": 1, "arm": "A", "items": 5, "total": 1}]))
    user.result()
    view = user.view("Run")
    accepted[0].write_text(days_text(3, {"A": 100, "B": 103, "C": 90}))
    for messages.reply, rows in ((QMessageBox.StandardButton.Cancel, 1), (QMessageBox.StandardButton.Yes, 9)):
        view.export.open.click()
        user.idle()
        assert len(user.window.draft.study.log) == rows
    assert [line.y[-1] for line in view.path.chart.lines[1:]] == pytest.approx([0.3, 0, 1.3])  # behind the leader
    view.give.click()
    assert view.model.rows[-1] == {"arm": "C", "items": 1000, "date": str(START + datetime.timedelta(3))}


def test_past_tests_become_the_prior(drive, accepted):
    path, steps = accepted
    rows = (f"{test},old,90000,2700\n{test},new,90000,{2700 + 450 * (-1) ** test}\n" for test in range(41))
    path.write_text("experiment,variant,users,clicks\n" + "".join(rows))
    steps.append(lambda dialog: dialog.take_range.setChecked(int(dialog.chart.chart.lines[0].y.sum()) == 41))
    user = drive(binary_study({"kind": "equal-split"}))
    past_tests_dialog.learn_from_past_tests(user.window, user.window.draft)
    experiment = user.window.draft.study.experiment
    assert (experiment.prior.sd, experiment.largest_difference) == pytest.approx((0.005, 0.013), rel=0.05)


def test_skewed_amounts_are_replayed_and_can_be_capped(drive, accepted):
    path, steps = accepted
    values = np.random.default_rng(3).lognormal(0, 1.6, 2000)
    path.write_text("arm,amount\n" + "".join(f"{'ab'[index % 2]},{value}\n" for index, value in enumerate(values)))
    user = drive(study(items=200, batches=2))
    user.window.files.import_data(path)
    user.window.draft.set(("strategies",), [{"kind": "test-then-roll"}])
    user.idle()

    def replayed():
        return float(re.search(r"own outcomes, the plan loses (\S+)", user.result().warnings[0])[1].replace(",", ""))

    plain = replayed()
    user.window.draft.set(("experiment", "value_per_unit"), 10)
    user.result()
    user.idle()
    assert replayed() == pytest.approx(10 * plain, rel=0.01)
    steps.append(lambda dialog: dialog.take_cap.click())
    user.window.files.import_data(path)
    assert user.window.draft.study.export.cap == pytest.approx(np.quantile(values, 0.99), rel=0.1)
