"""How quickly the window answers, and what edits cost in memory."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from kbandit.gui.views.plan import PlanView
from kbandit.gui.views.saddle import SaddleView
from kbandit.gui.window import MainWindow
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from kbandit.study.file import Document
from kbandit.whatif.nearby import WhatIf

from .driving import settle, show_view, wait, wait_until, window_on
from .studies import document
from .timing import Rows, duration


def _spread(seconds: list[float]) -> str:
    return f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}"


def measure() -> Rows:
    with window_on() as window:
        for part in (_plans, _edits, _heavy_job, _rapid_edits, _dragging_a, _what_ifs):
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


def _what_ifs(window: MainWindow) -> Rows:
    """By the clock, drawing included."""
    pair, rates = [{"name": name} for name in "AB"], {"outcome": "binary", "baseline": 0.08}
    calendar = {"start": "2027-03-03", "days": 35, "traffic": 4000, "change_on": ["wed"], "rollout_days": 150}
    dated: Document = {"experiment": rates | {"batches": 4}, "calendar": calendar, "arms": pair}
    page = window.what_if.each_setting

    def stages(begin: Callable[[], object]) -> str:
        start = time.perf_counter()
        begin()

        def until(is_reached: Callable[[WhatIf], bool]) -> str:
            wait_until(lambda: page.found and is_reached(page.found))
            return duration(time.perf_counter() - start)

        first = until(lambda found: found.has_a_line)
        every = until(lambda found: not any(each.is_pending for each in found.points))
        return f"{first}, {every}, {until(lambda found: found.fraction == 1)}"

    for name, described in (
        ("two arms, 9 looks", {"experiment": rates | {"items": 80_000, "batches": 10}, "arms": pair}),
        ("two arms, weekly looks", dated),
        ("the same with a cap on harm", dated | {"guardrails": {"harm": 0.002}}),
        ("four arms, weekly looks", dated | {"arms": [{"name": name} for name in "ABCD"]}),
    ):
        window.draft.open(described)
        show_view(window, PlanView)
        target = "300 ms, 3 s" * (len(described["arms"]) == 2)
        yield (
            f"What if, {name}: the first line, every point, all final",
            stages(lambda: window.show_view("What if")),
            target,
        )
        edited = stages(lambda: window.draft.set(("experiment", "baseline"), 0.06))
        yield "…and from an edit, with the comparison running beside it", edited, target
