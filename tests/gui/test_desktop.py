import subprocess
import sys
from pathlib import Path

from kbandit.gui import theme
from kbandit.gui.dialogs.new_study import NewStudyGuide
from kbandit.gui.document import study_files
from PySide6.QtCore import Qt
from PySide6.QtGui import QStyleHints
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QApplication, QTabBar, QWidget

from kbandit import save_study
from tests.helpers import dated_study, study

QUICK = study(strategy={"kind": "split-then-commit"}, batches=8)


def test_a_first_start_offers_three_ways_and_later_ones_reopen_the_last_study(drive, monkeypatch):
    window = drive(QUICK).window
    assert not window.files.reopen_last()
    welcome = window.welcome()
    monkeypatch.setattr(NewStudyGuide, "exec", lambda _: False)
    welcome.ways[0].click()
    assert (welcome.isVisible(), window.plan.isVisible()) == (True, False)
    welcome.ways[2].click()
    assert (welcome.isVisible(), window.plan.isVisible()) == (False, True)
    later = drive(QUICK).window
    assert later.files.reopen_last()
    assert (later.draft.study, later.draft.path) == (window.draft.study, None)
    assert later.draft.study.calendar


def test_save_as_proposes_the_registered_type(drive, monkeypatch):
    user, asked = drive(QUICK), []
    monkeypatch.setattr(study_files, "choose_target", lambda *arguments: asked.extend(arguments))
    user.type("title", "Spring: A/B")
    user.window.files.save_as()
    assert ("(*.kbandit" in asked[2], Path(asked[3]).name) == (True, "Spring AB.kbandit")


def test_the_systems_theme_is_followed(drive, monkeypatch):
    window = drive(QUICK).window
    for scheme, expected in ((Qt.ColorScheme.Dark, theme.DARK), (Qt.ColorScheme.Light, theme.LIGHT)):
        monkeypatch.setattr(QStyleHints, "colorScheme", lambda _, scheme=scheme: scheme)
        QApplication.styleHints().colorSchemeChanged.emit(scheme)
        assert (window.appearance, theme.current()) == ("System", expected)


def test_a_study_that_the_desktop_hands_over_is_opened(tmp_path):
    save_study(dated_study(strategy={"kind": "equal-split"}), path := tmp_path / "handed.kbandit")
    script = f"""
from PySide6.QtCore import QSettings, QStandardPaths, QTimer
from PySide6.QtGui import QFileOpenEvent
from kbandit import load_study
from kbandit.gui import application as module
from kbandit.resources import FIRST_EXAMPLE
QStandardPaths.setTestModeEnabled(True)
QSettings.setDefaultFormat(QSettings.Format.IniFormat)
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, {str(tmp_path)!r})
application = module.start_application()
module.start_application = lambda: application

def hand_over():
    application.sendEvent(application, QFileOpenEvent({str(path)!r}))
    print([each.windowTitle() for each in application.topLevelWidgets() if each.isVisible()])
    application.closeAllWindows()

QTimer.singleShot(0, lambda: QTimer.singleShot(0, hand_over))
module.launch(load_study(FIRST_EXAMPLE), None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert done.stdout.strip() == "['handed.kbandit[*] – kbandit']", done.stderr


def test_nothing_chosen_for_one_study_lingers_in_the_next(drive, qtbot):
    user = drive(QUICK)
    view = user.view("Posterior")
    view.batch.setValue(6)
    qtbot.keyClicks(view.difference.box, "0.5")
    user.window.draft.open(user.window.draft.document | {"title": "Another"})
    user.idle()
    assert (view.note.text()[:10], view.difference.box.text()) == ("At look 1.", "")


def test_every_control_has_a_name_and_the_keyboard_reaches_it(drive):
    user = drive(dated_study(strategy={"kind": "bather", "a": 0.3}, calendar={"change_on": ["mon"]}))
    for view in user.window.views:
        user.view(view.title)
        reached, widget = set(), user.window.form
        while widget not in reached:
            reached.add(widget)
            widget = widget.nextInFocusChain()
        for each in user.window.centralWidget().findChildren(QWidget):
            is_part = each.objectName().startswith("qt_") or isinstance(each, QTabBar)
            is_viewport = isinstance(each.parent(), QAbstractScrollArea)
            if each.isVisible() and each.focusPolicy() != Qt.FocusPolicy.NoFocus and not (is_part or is_viewport):
                is_label = each.inherits("QLabel")
                assert is_label or each.accessibleName() or (isinstance(each, QAbstractButton) and each.text()), each
                assert is_label or (each in reached and each.focusPolicy() & Qt.FocusPolicy.TabFocus), each


def test_a_chart_is_read_with_the_arrow_keys(drive, qtbot):
    user = drive(QUICK)
    user.result()
    chart, clicks = user.view("Plan").steps.chart, []
    chart.clicked.connect(lambda x, _: clicks.append(x))
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Return):
        qtbot.keyClick(chart, key)
    assert (chart.accessibleDescription().endswith(" at 2"), clicks) == (True, [2])
