import subprocess
import sys
import threading

import pytest
from kbandit.gui.dialogs.import_dialog import ImportDialog
from kbandit.gui.document import study_files
from kbandit.gui.jobs import calculation
from PySide6.QtCore import QLocale, QPointF, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QMenu, QMessageBox, QPushButton, QSlider

from kbandit import load_study, parse_study, run
from tests.helpers import binary_study, document, study

ENDLESS = study((1.0,) * 3, {"a": 0.3}, {"runs": 10**9, "worst_case": False})


def visible_texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def test_opens_computing_and_ends_with_the_librarys_answer(drive):
    user = drive(binary_study())
    assert user.window.calculation.runner.is_running
    result = user.result()
    assert result.to_json() == run(binary_study()).to_json()
    assert (
        result.units.loss_text(result.best.worst.regret, result.best.worst.error) in user.view("Compare").answer.text()
    )
    view = user.window.compare.chart
    peak = view.chart.marks[0]
    assert peak.y == result.strategies[0].worst.regret
    assert view.chart.lines[0].margin.max() > 0
    assert view.reading(QPointF(peak.x, peak.y)).startswith(result.strategies[0].name)


def test_a_stale_result_never_shows(drive, qtbot):
    user = drive(study())
    window, fresh = user.window, []
    window.calculation.updated.connect(
        lambda: window.calculation.result and fresh.append(window.calculation.result.study == window.draft.study)
    )
    slider = window.findChild(QSlider, "experiment.batches.slider")
    for stop in range(5, 30):
        slider.setValue(stop)
        assert window.calculation.result is None
        qtbot.wait(stop)
    assert len(user.result().study.sizes) == 1 + int(user.field("experiment.batches").text())
    assert fresh
    assert all(fresh)


def test_a_wrong_field_says_why_and_clears_the_answer(drive):
    user = drive(study())
    user.result()
    user.type("experiment.batches", "lots")
    assert "Must be a whole number, not 'lots'." in visible_texts(user.window.form)
    assert user.window.plan.steps.chart.chart is None
    user.type("experiment.batches", "1,000; 2,000; 7,000")
    assert user.result().study.sizes == (1000, 2000, 7000)


@pytest.mark.parametrize(
    ("locale", "typed"), [("de_DE", "0,435"), ("de_DE", "0.435"), ("en_US", "0.435"), ("fr_FR", "0,435 %")]
)
def test_rates_are_typed_in_percent_in_any_locale(drive, locale, typed):
    QLocale.setDefault(QLocale(locale))
    user = drive(binary_study(items=123_456))
    user.type("experiment.baseline", typed)
    user.field("experiment.items").enter(user.field("experiment.items").text())
    assert (user.window.draft.study.experiment.baseline, user.window.draft.study.experiment.items) == (0.00435, 123_456)


def test_changing_the_shape_keeps_the_study_valid(drive):
    window = drive(study(strategy={"a": [0.2, 0.4]})).window
    next(each for each in window.form.findChildren(QPushButton) if each.text() == "Add arm").click()
    assert window.draft.study.strategies[0].a == (0.2, 0.4, 0.4)
    window.form.widget().findChild(QComboBox, "experiment.outcome").setCurrentIndex(0)
    assert window.draft.study.experiment.is_binary


def test_cancel_stops_the_worker(drive, qtbot):
    window = drive(ENDLESS).window
    qtbot.waitUntil(lambda: window.calculation.result is not None)
    qtbot.mouseClick(window.cancel, Qt.MouseButton.LeftButton)
    assert window.notice.text().startswith("Cancelled")
    qtbot.waitUntil(lambda: not any(thread.name.startswith("kbandit") for thread in threading.enumerate()))


def test_closing_in_mid_run_exits_cleanly(tmp_path):
    script = f"""
from PySide6.QtCore import QSettings, QTimer
from kbandit import parse_study
from kbandit.gui.application import start_application
from kbandit.gui.window import MainWindow
application = start_application()
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, {str(tmp_path)!r})
window = MainWindow(parse_study({document((1.0,) * 3, analysis={"runs": 10**9})!r}))
window.show()
QTimer.singleShot(300, window.close)
raise SystemExit(application.exec())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr


def test_a_failing_worker_leaves_the_window_usable(drive, monkeypatch, qtbot):
    with monkeypatch.context() as patch:
        patch.setattr(calculation, "run_live", lambda *_, **__: 1 / 0)
        user = drive(study())
        qtbot.waitUntil(lambda: "ZeroDivisionError" in user.window.notice.text())
    user.type("experiment.batches", "9")
    assert user.result().best


def test_save_open_and_recent(drive, tmp_path, monkeypatch, messages):
    user, path = drive(study()), tmp_path / "R&D.toml"
    monkeypatch.setattr(study_files, "choose_target", lambda *_: path)
    user.type("title", "Spring")
    messages.reply = QMessageBox.StandardButton.Cancel
    assert not user.window.close()
    assert user.window.files.save()
    assert (load_study(path).title, user.window.isWindowModified()) == ("Spring", False)

    other, menu = drive(binary_study()).window, QMenu()
    other.files.fill_recent(menu)
    menu.actions()[0].trigger()
    assert other.draft.study == load_study(path)
    other.files.open(tmp_path / "gone.toml")
    assert "cannot be read" in messages[-1]
    assert other.draft.study == load_study(path)


def test_import_previews_and_ends_in_a_rule(drive, tmp_path, monkeypatch, qtbot):
    path = tmp_path / "past.csv"
    path.write_text("id;Variant;Revenue\n" + "".join(f"{row};{'abc'[row % 3]};{row % 7},5\n" for row in range(60)))

    def confirm(dialog):
        qtbot.waitUntil(dialog.use.isEnabled)
        assert dialog.preview.table.rows[0] == ("0", "a", "0,5")
        assert [row[:2] for row in dialog.arms.table.rows] == [("a", "20"), ("b", "20"), ("c", "20")]
        return True

    monkeypatch.setattr(ImportDialog, "exec", confirm)
    user = drive(study(batches=6))
    user.window.files.import_data(path)
    user.window.draft.set(("analysis", "runs"), 500)
    assert [arm.name for arm in user.result().study.arms] == ["a", "b", "c"]
    assert user.window.draft.is_modified


def test_names_stay_text(drive):
    user = drive(parse_study(document(strategy={"a": 0.3, "name": "=1+1"})))
    user.type("arms.1.name", "<b>x</b>")
    user.view("Compare")
    assert "&lt;b&gt;x" in user.window.compare.chart._plot.getAxis("bottom").labelText
    user.window.compare.worst_cases.copy()
    assert "\n'=1+1\t" in QApplication.clipboard().text()


def test_one_switch_shows_standard_units(drive):
    user = drive(study(strategy={"a": 0.3}))
    worst = user.result().strategies[0].worst
    user.view("Compare")
    user.window.standard_units.trigger()
    assert user.window.compare.chart.chart.marks[0].y == pytest.approx(worst.regret / 100)
