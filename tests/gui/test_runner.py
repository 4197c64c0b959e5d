"""A job stands aside while the window shows its news."""

import time

from kbandit.gui.jobs import runner
from PySide6.QtCore import QObject


def counting(made):
    def work(_):
        for event in range(1, 6):
            made.append(event)
            yield event

    return work


def test_a_job_waits_while_its_first_event_and_the_awaited_one_are_shown(qtbot, monkeypatch):
    monkeypatch.setattr(runner, "_LONGEST_PAUSE", 60)
    made, shown, parent = [], {}, QObject()
    jobs = runner.JobRunner(parent, is_awaited=lambda event: event >= 3)

    def show(event):
        time.sleep(0.02)
        shown[event] = made[-1]

    jobs.progressed.connect(show)
    with qtbot.waitSignal(jobs.finished):
        jobs.start(counting(made))
    assert (shown[1], shown[3], made[-1]) == (1, 3, 5)


def test_cancelling_ends_the_wait(qtbot, monkeypatch):
    monkeypatch.setattr(runner, "_LONGEST_PAUSE", 600)
    made, parent = [], QObject()
    jobs = runner.JobRunner(parent, is_awaited=lambda event: False)
    jobs.start(counting(made))
    while not made:
        time.sleep(0.001)
    jobs.shut_down()
    assert made[-1] <= 2
