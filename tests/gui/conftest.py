import gc

import pytest
from kbandit.gui.document import recovery
from kbandit.gui.jobs.runner import JobRunner
from kbandit.gui.window import MainWindow
from PySide6.QtCore import QLocale, QSettings, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox, QWidget


@pytest.fixture(autouse=True)
def desktop(qapp, tmp_path, monkeypatch):
    """Private settings, an English locale, and collection on the window's thread only, as in the application."""
    qapp.setOrganizationName("kbandit")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(recovery, "recovery_folder", lambda: tmp_path / "recovery")
    QLocale.setDefault(QLocale("en_US"))
    gc.disable()
    yield
    gc.collect()
    gc.enable()


class Messages(list):
    """The texts of the message boxes shown. Each is answered with `reply`."""

    reply = QMessageBox.StandardButton.Discard


@pytest.fixture
def messages(monkeypatch):
    shown = Messages()
    monkeypatch.setattr(QMessageBox, "exec", lambda box: shown.append(box.text()) or shown.reply)
    return shown


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def field(self, name):
        return self.window.form.widget().findChild(QLineEdit, name)

    def control(self, name):
        return self.window.form.widget().findChild(QWidget, name)

    def type(self, name, text):
        self.field(name).selectAll()
        self.qtbot.keyClick(self.field(name), Qt.Key.Key_Delete)
        self.qtbot.keyClicks(self.field(name), text)

    def result(self):
        self.qtbot.waitUntil(lambda: not self.window.calculation.runner.is_running, timeout=60_000)
        assert self.window.calculation.is_final, self.window.notice.text()
        return self.window.calculation.result

    def idle(self):
        """Wait for every job, the views' own included."""
        for _ in range(2):
            self.qtbot.waitUntil(
                lambda: not any(each.is_running for each in self.window.findChildren(JobRunner)), timeout=60_000
            )
            QApplication.processEvents()

    def look(self):
        """The window as it is painted once all its work is done."""
        self.idle()
        return self.window.grab()

    def view(self, title):
        view = next(view for view in self.window.views if view.title == title)
        self.window.tabs.setCurrentWidget(view)
        self.idle()
        return view

    def sweep(self):
        self.window.what_if.pages.setCurrentWidget(self.window.what_if.sweep)
        return self.view("What if").sweep


@pytest.fixture
def drive(qtbot, messages):
    windows = []

    def open_window(study):
        windows.append(MainWindow(study))
        windows[-1].show()
        return Driver(qtbot, windows[-1])

    yield open_window
    messages.reply = QMessageBox.StandardButton.Discard
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.wait(1)
