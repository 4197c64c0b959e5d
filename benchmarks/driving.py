"""Driving the real window from a script. It uses the display if there is one."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from kbandit.gui.application import start_application
from kbandit.gui.jobs.runner import JobRunner
from kbandit.gui.views.base import View
from kbandit.gui.window import MainWindow
from kbandit.resources import FIRST_EXAMPLE
from PySide6.QtCore import QEventLoop, QSettings, QStandardPaths, QTimer

from kbandit import load_study

Wanted = TypeVar("Wanted", bound=View)


@contextmanager
def window_on() -> Iterator[MainWindow]:
    """On the first example, and apart from the user's own settings."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    start_application()
    QStandardPaths.setTestModeEnabled(True)
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        os.environ["KBANDIT_TODAY"] = f"{folder}/today.txt"
        window = MainWindow(load_study(FIRST_EXAMPLE))
        window.show()
        try:
            yield window
        finally:
            window.shut_down()


def wait_until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start()
    loop.exec()
    timer.timeout.disconnect()


def wait(seconds: float) -> None:
    until = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() > until)


def settle(window: MainWindow) -> None:
    runners = window.findChildren(JobRunner)
    for _ in range(2):
        wait_until(lambda: not any(runner.is_running for runner in runners))
        wait(0.1)


def show_view(window: MainWindow, kind: type[Wanted]) -> Wanted:
    view = next(view for view in window.views if isinstance(view, kind))
    window.tabs.setCurrentWidget(view)
    settle(window)
    return view
