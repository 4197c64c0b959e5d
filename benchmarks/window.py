"""How quickly the window answers, and what edits cost in memory. Uses the display if there is one."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from kbandit.gui.application import start_application
from kbandit.gui.jobs import JobRunner
from kbandit.gui.views.saddle import SaddleView
from kbandit.gui.window import MainWindow
from kbandit.resources import FIRST_EXAMPLE
from PySide6.QtCore import QEventLoop, QSettings, QStandardPaths, QTimer
from PySide6.QtWidgets import QApplication

from kbandit import load_study

from .studies import document
from .timing import Rows, duration


def _wait_until(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1)
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start()
    loop.exec()
    timer.stop()


def _wait(seconds: float) -> None:
    until = time.perf_counter() + seconds
    _wait_until(lambda: time.perf_counter() > until)


def _spread(seconds: list[float]) -> str:
    return f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}"


def measure() -> Rows:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    start_application()
    QStandardPaths.setTestModeEnabled(True)
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = MainWindow(load_study(FIRST_EXAMPLE))
        window.show()
        yield from _edits(window)
        yield from _heavy_job(window)
        yield from _rapid_edits(window)
        yield from _dragging_a(window)
        window.shut_down()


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
        _wait(batches / 100)
        start = time.perf_counter()
        calculation.cancel()
        calculation.runner.shut_down()
        cancels.append(time.perf_counter() - start)
    yield "From an edit to the first curve painted", _spread(first_curves), "100 ms"
    yield "From Cancel until the worker has stopped", _spread(cancels), "100 ms"


def _heavy_job(window: MainWindow) -> Rows:
    """The delay is how late a 5 ms timer fires."""
    for name, heavy in (
        ("all strategies for 4 arms", document([1, 0.8, 0.5, 0.3], [], batches=30, stable=False)),
        ("a relative minimax search", document([0, [0.05, 1]], [{"kind": "minimax", "criterion": "relative"}], 3)),
    ):
        ticks: list[float] = []
        timer = QTimer(interval=5)
        timer.timeout.connect(lambda ticks=ticks: ticks.append(time.perf_counter()))
        window.draft.open(heavy)
        timer.start()
        _wait_until(lambda: window.calculation.is_final)
        timer.stop()
        yield (
            f"Event-loop delay (p99) during {name}",
            duration(float(np.percentile(np.diff(ticks), 99)) - 0.005),
            "50 ms",
        )


def _resident_megabytes() -> float:
    return float(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) / 1000


def _rapid_edits(window: MainWindow) -> Rows:
    window.draft.open(document([1, 1], [{"kind": "bather", "a": 0.3}], batches=20))
    sizes = []
    for edit in range(1201):
        window.draft.set(("experiment", "items"), 100_000 + 20 * edit)
        _wait(0.005 + 0.15 * (edit % 20 == 0))  # some finish, and fill the cache
        if edit in (200, 700, 1200):
            sizes.append(f"{_resident_megabytes():.0f} MB")
    yield "Resident memory before, amid and after 1,000 rapid edits", ", ".join(sizes), "flat"


def _dragging_a(window: MainWindow) -> Rows:
    view = next(view for view in window.views if isinstance(view, SaddleView))
    window.draft.open(document([1, 1], [{"kind": "bather"}], 15))
    window.tabs.setCurrentWidget(view)
    _wait_until(lambda: window.calculation.is_final)
    _wait_until(lambda: not any(runner.is_running for runner in window.findChildren(JobRunner)))
    drawn, start = set(), time.perf_counter()
    for stop in range(view.a.maximum()):
        view.a.setValue(stop)
        _wait(0.008)
        drawn.add(view.curve.chart and view.curve.chart.lines[-1].name)
    yield (
        "Exact curves drawn while a is dragged, K = 50",
        f"{len(drawn) / (time.perf_counter() - start):.0f} a second",
        "frame rate",
    )
