"""How quickly the window answers, and what edits cost in memory."""

import time
from pathlib import Path

import numpy as np
from kbandit.gui.views.saddle import SaddleView
from kbandit.gui.window import MainWindow
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from .driving import settle, show_view, wait, wait_until, window_on
from .studies import document
from .timing import Rows, duration


def _spread(seconds: list[float]) -> str:
    return f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}"


def measure() -> Rows:
    with window_on() as window:
        for part in (_plans, _edits, _heavy_job, _rapid_edits, _dragging_a):
            yield from part(window)


def _plans(window: MainWindow) -> Rows:
    calculation, plans, answers, painted = window.calculation, [], [], list[float]()

    def paint() -> None:
        if not painted and calculation.result and calculation.result.strategies[0].worst:
            window.repaint()
            painted.append(time.perf_counter())

    calculation.updated.connect(paint)
    for edit in range(27):
        window.draft.set(("experiment", "batches"), 2 + edit % 9)
        settle(window)
        painted.clear()
        start = time.perf_counter()
        window.draft.set(("experiment", "items"), 150_000 + 20_000 * edit)
        wait_until(lambda: calculation.is_final)
        plans.append(painted[0] - start)
        answers.append(time.perf_counter() - start)
    calculation.updated.disconnect(paint)
    yield "From an edit to the finished split-then-commit plan painted, K = 2 to 10", _spread(plans), "150 ms"
    yield "From an edit to the whole comparison", _spread(answers), ""


def _edits(window: MainWindow) -> Rows:
    calculation = window.calculation
    wait_until(lambda: calculation.is_final)
    first_curves, cancels = [], []
    for batches in range(20, 50):
        start = time.perf_counter()
        window.draft.set(("experiment", "batches"), batches)
        wait_until(lambda: calculation.result)
        QApplication.processEvents()  # the paint
        first_curves.append(time.perf_counter() - start)
        wait(batches / 100)
        start = time.perf_counter()
        calculation.cancel()
        calculation.runner.shut_down()
        cancels.append(time.perf_counter() - start)
        wait(0.1)  # painting the cancelled picture is no part of the next edit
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
        wait_until(lambda: window.calculation.is_final)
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
        wait(0.005 + 0.15 * (edit % 20 == 0))  # some finish, and fill the cache
        if edit in (200, 700, 1200):
            sizes.append(f"{_resident_megabytes():.0f} MB")
    yield "Resident memory before, amid and after 1,000 rapid edits", ", ".join(sizes), "flat"


def _dragging_a(window: MainWindow) -> Rows:
    window.draft.open(document([1, 1], [{"kind": "bather"}], 15))
    view = show_view(window, SaddleView)
    drawn, start = set(), time.perf_counter()
    for stop in range(view.a.maximum()):
        view.a.setValue(stop)
        wait(0.008)
        drawn.add(view.curve.chart and view.curve.chart.lines[-1].name)
    yield (
        "Exact curves drawn while a is dragged, K = 50",
        f"{len(drawn) / (time.perf_counter() - start):.0f} a second",
        "frame rate",
    )
