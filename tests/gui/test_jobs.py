"""Three whole jobs, from an empty start to the last report, as a user would do them."""

import datetime

import numpy as np
import pytest
from kbandit.gui.charts.view import ChartView
from kbandit.gui.dialogs.data_dialog import DataDialog
from kbandit.gui.dialogs.new_study import NewStudyGuide
from kbandit.gui.document import study_files
from kbandit.gui.report.saver import HTML, PDF
from kbandit.gui.widgets import saving
from PySide6.QtWidgets import QFileDialog, QTabWidget

from kbandit import conclude, load_study, summarize
from kbandit.words import day_text
from tests.helpers import real_file, study

_LEAST_CHART = (280, 170)


@pytest.fixture
def user(drive, monkeypatch, qtbot, tmp_path):
    """Before the welcome. Files are opened from `user.file` and saved by their type, and data dialogs are accepted."""
    user = drive(study(strategy={"kind": "equal-split"}, batches=2))

    def accept(dialog):
        dialog.show()
        qtbot.waitUntil(lambda: dialog.use.isEnabled() or bool(dialog.fault.text()), timeout=20_000)
        assert not dialog.fault.text()
        dialog.accept()
        return 1

    def target(_parent, _title, kinds, *_):
        return tmp_path / f"out{kinds.partition('*')[2].split()[0].rstrip(')')}"

    monkeypatch.setattr(DataDialog, "exec", accept)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(user.file), ""))
    for module in (saving, study_files):
        monkeypatch.setattr(module, "choose_target", target)
    return user


def start(user, monkeypatch, way, answer):
    """Through the welcome and the guide. Fewer runs keep the test quick."""

    def fill(guide):
        answer(guide)
        guide.accept()
        assert not guide.fault.text()
        return guide.result()

    monkeypatch.setattr(NewStudyGuide, "exec", fill)
    user.window.welcome().ways[way].click()
    user.type("analysis.runs", "1000")
    user.type("analysis.seed", "1")


def look_at(user, *titles):
    """Each page of these views fits 1280 × 720, and squashes no chart."""
    for title in titles:
        view = user.view(title)
        pages = view.findChild(QTabWidget) if title == "Plan" else None
        for index in reversed([each for each in range(pages.count()) if pages.isTabVisible(each)] if pages else [0]):
            if pages:
                pages.setCurrentIndex(index)
            user.look()
            assert user.window.size().toTuple() == (1280, 720), title
            sizes = [chart.size().toTuple() for chart in view.findChildren(ChartView) if chart.isVisible()]
            assert (np.array([*sizes, _LEAST_CHART]) >= _LEAST_CHART).all(), (title, sizes)


def follow_to_the_end(user, total_of):
    """`total_of` gives the outcome of so many items on an arm."""
    view = user.view("Run")
    while not view.advice.finished:
        advice, first = view.advice, len(view.model.rows)
        view.give.click()
        for row, (arm, items) in enumerate(((arm, items) for arm, items in advice.next.items() if items), first):
            assert view.model.setData(view.model.index(row, view.model.keys.index("total")), str(total_of(arm, items)))
        user.idle()


def finish(user, tmp_path):
    """The verdict on show is that of the saved study, and is in the report."""
    look_at(user, "Run", "Result")
    verdict = user.view("Result").verdict
    assert user.window.files.save()
    assert verdict.to_json() == conclude(load_study(tmp_path / "out.kbandit")).to_json()
    user.window.report(HTML)
    assert f"“{verdict.winner}” is the winner" in (tmp_path / "out.html").read_text("utf-8")
    return verdict


def test_a_shops_conversion_test_on_a_calendar_with_daily_exports(user, monkeypatch, tmp_path):
    first_day = datetime.date.today() - datetime.timedelta(28)

    def answer(guide):
        guide.level.setText("3")
        guide.traffic.setText("10,000")
        guide.start.pick(first_day)
        guide.looks.setValue(3)

    start(user, monkeypatch, 0, answer)
    user.type("experiment.value_per_unit", "40")
    user.type("experiment.currency", "EUR")
    user.type("guardrails.least_days", "7")
    dates = user.result().best.change_dates
    look_at(user, "Plan", "Compare", "Result")
    assert user.view("Result").answer.text().startswith("No results yet")
    user.window.report(PDF, is_summary=True)
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
    user.view("Plan").lock.click()

    def export(days):
        orders = {"current": 150, "new": 185}
        rows = (
            f"{first_day + datetime.timedelta(day)},{arm},5000,{orders[arm]}\n" for day in range(days) for arm in orders
        )
        user.file = tmp_path / "daily.csv"
        user.file.write_text("date,variant,visitors,orders\n" + "".join(rows))

    export(3)
    user.view("Run").export.open.click()
    look_at(user, "Run", "Result")
    view = user.view("Result")
    assert (view.cards.headlines[0].figure, view.cards.headlines[1].title[-7:]) == ("None yet", "interim")
    export((dates[0] - first_day).days)
    user.view("Run").export.refresh.click()
    verdict = finish(user, tmp_path)
    assert (verdict.winner, verdict.followed) == ("new", True)
    assert [each.text for each in view.cards.headlines] == ["new", "+0.7 points", "+23%", "+504,000 EUR"]
    posterior = user.view("Posterior")
    posterior.source.setCurrentText("The real log")
    look_at(user, "Posterior")
    assert posterior.note.text().endswith(f"up to {day_text(dates[0] - datetime.timedelta(1))}.")


def test_four_donation_letters_from_a_file(user, monkeypatch, tmp_path):
    user.file = real_file("rondeau.csv")

    def answer(guide):
        guide.timing.setCurrentText("A number of items")
        guide.items.setText("60,000")
        guide.looks.setValue(3)

    start(user, monkeypatch, 1, answer)
    best = user.result().best
    look_at(user, "Plan", "Compare", "What if", "Posterior")
    assert user.view("Plan").opening.text().startswith("Split evenly to begin with")
    random = np.random.default_rng(0)
    outcomes = {arm.name: arm.outcomes for arm in summarize(user.file, "treattype", "donation").arms}
    follow_to_the_end(user, lambda arm, items: random.choice(outcomes[arm][0], items, p=outcomes[arm][1]).sum())
    assert user.window.draft.study.plan.rule == best.policy.to_dict()
    finish(user, tmp_path)
    assert [bool(each) for each in user.view("Result").table.table.whiskers] == [False, True, True, True]


def test_a_new_process_against_a_known_one_with_unknown_variance(user, monkeypatch, tmp_path):
    def answer(guide):
        guide.outcome.setCurrentIndex(1)
        guide.mean.setText("50")
        guide.spread.setText("20")
        guide.timing.setCurrentText("A number of items")
        guide.items.setText("4,000")

    start(user, monkeypatch, 0, answer)
    user.control("arms.0.known").click()
    user.control("experiment.stable").click()
    user.type("arms.1.variance", "100; 400")
    user.type("experiment.unit", "grams")
    user.result()
    look_at(user, "Plan", "Compare", "Saddle point", "Posterior")
    random = np.random.default_rng(1)
    follow_to_the_end(user, lambda arm, items: round(random.normal(items * (50 + 2 * (arm == "new")), 15 * items**0.5)))
    verdict = finish(user, tmp_path)
    assert verdict.winner == "new"
    assert verdict.lifts[0].low < 2 < verdict.lifts[0].high
