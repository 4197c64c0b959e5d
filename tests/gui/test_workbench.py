import math
import os
import re
import subprocess
import sys
import zlib
from xml.etree import ElementTree

import pytest
from kbandit.gui.dialogs.new_study import NewStudyGuide
from kbandit.gui.jobs import calculation
from kbandit.gui.jobs.result_cache import _MOST_CACHED, ResultCache
from kbandit.gui.menus import show_help
from kbandit.gui.widgets import saving
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QMessageBox, QSlider, QTextBrowser, QWidget

from kbandit import load_study, parse_study, save_study
from tests.helpers import document, study

A = {"a": 0.3}


def test_undo_and_redo_cover_edits_and_come_from_the_cache(drive, qtbot):
    user = drive(study(strategy=A))
    window, first = user.window, user.result()
    user.type("experiment.batches", "9")
    second = user.result()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(user.field("experiment.batches"), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert window.calculation.result.strategies is first.strategies
    assert (user.field("experiment.batches").text(), window.isWindowModified()) == ("19", False)
    window.draft.redo()
    assert window.calculation.result.strategies is second.strategies


def test_the_cache_is_bounded(drive):
    result, cache = drive(study(strategy=A)).result(), ResultCache()
    studies = [study(items=1000 + count) for count in range(100)]
    for each in studies:
        cache.put(calculation.replace(result, study=each))
    assert sum(cache.get(each) is not None for each in studies) == _MOST_CACHED


def test_scenarios_overlay_and_are_saved_hidden_restored_and_deleted(drive, tmp_path):
    user = drive(study(strategy=A))
    user.result()
    user.window.pin()
    user.type("experiment.batches", "9")
    user.result()
    save_study(user.window.draft.study, tmp_path / "study.toml")

    user = drive(load_study(tmp_path / "study.toml"))
    page = user.window.what_if.scenarios
    user.window.what_if.pages.setCurrentWidget(page)
    user.view("What if")
    page.names.item(0).setText("<b>Daily")
    assert page.table.table.header == ("", "Now", "<b>Daily")
    assert ("Looks", "9", "19") in page.table.table.rows
    assert len(page.chart.chart.lines) == 2
    page.names.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert len(page.chart.chart.lines) == 1
    page.restore_button.click()
    assert user.window.draft.study.experiment.batches == 20
    page.delete_button.click()
    assert user.window.draft.study.scenarios == ()
    user.window.draft.undo()
    assert page.names.count() == 1


def test_restoring_a_scenario_keeps_the_remembered_export_and_the_notes(drive):
    window = drive(study(strategy=A)).window
    window.draft.set(("export",), {"file": "old.csv"})
    window.pin()
    window.draft.set(("experiment", "batches"), 10)
    window.draft.replace(window.draft.document | {"export": {"file": "new.csv"}, "notes": "Signed off"})
    before = window.draft.study
    window.what_if.scenarios.restore_button.click()
    after = window.draft.study
    assert (after.experiment.batches, after.export, after.notes) == (20, before.export, "Signed off")


def test_a_sweep_fills_a_heat_map_and_a_click_loads_its_point(drive):
    user = drive(study(strategy=A, batches=8))
    page = user.sweep()
    page.second.setting.setCurrentText("Exploration a")
    for axis in (page.first, page.second):
        axis.points.setValue(3)
    page.start.click()
    user.idle()
    expected = page.chart.chart.heat.values[2, 0]
    page.chart.clicked.emit(2.2, -0.1)
    assert (user.window.draft.study.experiment.batches, user.window.draft.study.strategies[0].a) == (14, 0.05)
    assert user.result().best.worst.regret == pytest.approx(expected)


def test_a_sweep_of_one_setting_is_drawn_to_scale(drive):
    user = drive(study(strategy=A, batches=8))
    page = user.sweep()
    page.start.click()
    user.idle()
    looks = [point["looks"] for point, _ in page.found]
    assert page.chart.chart.lines[0].x == pytest.approx([math.log(count) for count in looks])
    page.chart.clicked.emit(math.log(8.8), 0)
    assert user.window.draft.study.experiment.batches == 10


def test_the_window_finds_the_fewest_updates(drive, qtbot):
    user = drive(study(strategy={"kind": "split-then-commit", "schedule": "optimal"}, batches=3))
    page = user.sweep()
    qtbot.keyClicks(page.limit, "82\r")
    user.idle()
    assert page.status.text().endswith(": 4.")


def test_charts_and_tables_save(drive, tmp_path, monkeypatch):
    user = drive(study(strategy=A | {"name": "<b>rule"}))
    user.view("Compare")
    monkeypatch.setattr(saving, "choose_target", lambda _, __, kinds: tmp_path / f"out.{kinds[:3].lower()}")
    for action in (*user.window.compare.chart.actions(), *user.window.compare.worst_cases.actions()):
        action.trigger()
    user.window.report("PDF (*.pdf)")
    assert QImage(str(tmp_path / "out.png")).width() == 2 * user.window.compare.chart.width()
    assert "<b>rule" in "".join(ElementTree.parse(tmp_path / "out.svg").getroot().itertext())
    assert (tmp_path / "out.csv").read_text("utf-8-sig").startswith("Strategy,Worst loss")
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("suffix", ["pdf", "html"])
def test_a_report_needs_no_display_and_keeps_names_as_text(tmp_path, suffix):
    save_study(
        parse_study(document((0, 1.0), {"kind": "minimax"}, {"seed": 77}, batches=5) | {"title": "<script>x</script>"}),
        tmp_path / "s.toml",
    )
    environment = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "kbandit", "report", tmp_path / "s.toml", "--output", tmp_path / f"r.{suffix}"]
    subprocess.run(command, env=environment, check=True)
    written = (tmp_path / f"r.{suffix}").read_bytes()
    if suffix == "pdf":  # each chart has an axis whose label runs upwards
        drawn = b"".join(map(zlib.decompress, re.findall(rb"stream\r?\n(x.*?)endstream", written, re.DOTALL)))
        assert len(re.findall(rb"\n0 -[\d.]+ [\d.]+ 0 [\d.]+ [\d.]+ cm", drawn)) >= 2
    else:
        assert written.count(b'src="data:image/png') >= 2
    if suffix == "html":
        assert all(part in written for part in (b"&lt;script&gt;", b"seed 77", b"Stop if the mean is", b"Signature"))
        assert b"<script" not in written
        assert b"http" not in written.replace(b"base64", b" ").split(b'src="')[0]


def test_the_guide_makes_a_study_with_a_fresh_seed(drive):
    window = drive(study(strategy=A)).window
    first, second = NewStudyGuide(window), NewStudyGuide(window)
    first.level.setText("150")
    first.accept()
    assert "between 0 and 1" in first.fault.text()
    second.outcome.setCurrentIndex(1)
    second.spread.setText("3")
    second.accept()
    assert parse_study(second.document).largest_variance == 9
    assert first.document["analysis"] != second.document["analysis"]


def test_unsaved_work_comes_back_after_a_crash(drive, messages):
    crashed = drive(study(strategy=A))
    crashed.type("experiment.items", "half-typed")
    crashed.window.recovery.store()
    messages.reply = QMessageBox.StandardButton.Open
    window = drive(study()).window
    window.recovery.offer()
    assert not messages  # its window is still alive
    crashed.window.recovery._lock.unlock()
    window.recovery.offer()
    assert window.draft.get(("experiment", "items")) == "half-typed"
    assert window.isWindowModified()


def test_a_dropped_study_opens_and_the_layout_is_remembered(drive, tmp_path, qtbot):
    save_study(study(items=777), tmp_path / "dropped.toml")
    window, data = drive(study(strategy=A)).window, QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / "dropped.toml"))])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    )
    qtbot.waitUntil(lambda: window.draft.study.experiment.items == 777)
    window.resize(window.width(), 650)
    window.close()
    assert drive(study(strategy=A)).window.height() == 650


def test_controls_have_names_and_tab_down_the_form(drive):
    user = drive(study((0, 1.0), {"kind": "bayes", "prior": [{"difference": 0.01}]}))
    controls = [
        each for kind in (QLineEdit, QComboBox, QSlider, QAbstractButton) for each in user.window.findChildren(kind)
    ]
    own = [
        each
        for each in controls
        if not each.objectName().startswith(("qt_", "Scroll")) and each.inherits("QTableCornerButton") is False
    ]
    assert [
        each for each in own if not (each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()))
    ] == []
    order, widget = [], user.field("title")
    while len(order) < 5:
        widget = widget.nextInFocusChain()
        order += (
            [widget.objectName().removeprefix("experiment.")]
            if widget.objectName() and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
            else []
        )
    assert order == ["hypothesis", "outcome", "baseline", "better", "worthwhile"]


def test_help_is_there_offline(qtbot):
    qtbot.addWidget(parent := QWidget())
    assert "on which days do I look?" in show_help(parent).findChild(QTextBrowser).toPlainText()
