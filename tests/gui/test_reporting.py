"""Reports from the File menu."""

import re

import numpy as np
from kbandit.gui.report.rendering import html_report
from kbandit.gui.widgets import saving
from PySide6.QtGui import QAction

from kbandit.presentation.charts.chart import Chart, Line
from kbandit.presentation.report.parts import Part, Report
from tests.helpers import dated_study, days_log, study

SPLIT = {"kind": "split-then-commit"}


def saved(user, monkeypatch, path, words):
    monkeypatch.setattr(saving, "choose_target", lambda *_: path)
    next(each for each in user.window.findChildren(QAction) if words in each.text().replace("&", "")).trigger()
    return path.read_bytes() if path.exists() else None


def test_the_menu_saves_the_summary_the_dates_and_the_log(drive, tmp_path, monkeypatch):
    log = days_log((0, 0, 500, 12.5), (0, 1, 500, 31.0))
    user = drive(dated_study(strategy=SPLIT).model_copy(update={"log": tuple(log)}))
    user.result()
    assert len(re.findall(rb"/Type /Page\b", saved(user, monkeypatch, tmp_path / "a.pdf", "One-page summary"))) == 1
    assert b"DTSTART;VALUE=DATE:20270111" in saved(user, monkeypatch, tmp_path / "a.ics", "Plan's dates")
    assert b"12.5 from 500" in saved(user, monkeypatch, tmp_path / "a.html", "Report as HTML")


def test_dates_need_a_calendar(drive, messages, tmp_path, monkeypatch):
    user = drive(study(strategy=SPLIT, batches=3))
    user.result()
    assert saved(user, monkeypatch, tmp_path / "a.ics", "Plan's dates") is None
    assert "no calendar" in messages[0]


def test_a_chart_looks_the_same_whatever_its_view_drew_before(qapp):
    line = Line(np.arange(3.0), np.arange(3.0))
    first, second = (Chart("Title", label, label, (line,)) for label in ("Short", "A label that is far longer"))

    def last_picture(*charts):
        return re.findall(rb'src="(.*?)"', html_report(Report("", "", (), (Part(charts=charts),))))[-1]

    assert last_picture(first, second) == last_picture(second)
