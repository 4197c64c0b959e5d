"""How quickly the window answers an edit and a cancel. Uses the display if there is one."""

import os
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
from kbandit.gui.application import start_application
from kbandit.gui.window import MainWindow
from kbandit.resources import FIRST_EXAMPLE
from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from kbandit import load_study

from .timing import Rows, duration


def _wait_until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start()
    loop.exec()
    timer.stop()


def _spread(seconds: list[float]) -> str:
    return f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}"


def measure() -> Rows:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    start_application()
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = MainWindow(load_study(FIRST_EXAMPLE))
        window.show()
        yield from _edits(window)
        window.calculation.runner.shut_down()


def _edits(window: MainWindow) -> Rows:
    calculation = window.calculation
    _wait_until(lambda: calculation.is_final)
    first_curves, cancels = [], []
    for batches in range(20, 50):
        start = time.perf_counter()
        window.draft.set(("experiment", "batches"), batches)
        _wait_until(lambda: calculation.result)
        QApplication.processEvents()  # the paint
        first_curves.append(time.perf_counter() - start)
        _wait_until(lambda until=start + batches / 100: time.perf_counter() > until)  # type: ignore[misc]
        start = time.perf_counter()
        calculation.cancel()
        calculation.runner.shut_down()
        cancels.append(time.perf_counter() - start)
    yield "From an edit to the first curve painted", _spread(first_curves), "100 ms"
    yield "From Cancel until the worker has stopped", _spread(cancels), "100 ms"
