import pytest
from PySide6.QtCore import QPointF, Qt

from kbandit import lock, what_if
from tests.helpers import dated_study, study

SPLIT = {"kind": "split-then-commit"}


def quick(**experiment):
    return dated_study(strategy=SPLIT, calendar={"rollout_days": 280}, analysis={"runs": 1000}, **experiment)


def click(user, card, value):
    """On the point above this tick."""
    chart = card.chart.chart
    x = next(place for place, text in chart.x_ticks if text == value)
    place = card.chart.mapFromScene(card.chart.box.mapViewToScene(QPointF(x, chart.y_range[1] / 2)))
    user.qtbot.mouseClick(card.chart.viewport(), Qt.MouseButton.LeftButton, pos=place)


def labels(card):
    ticks = dict(card.chart.chart.x_ticks)
    return {ticks[mark.x]: mark.text for mark in card.chart.chart.marks}


def test_finding_how_long_a_test_should_run_without_pressing_a_button(drive):
    calendar = {"days": 42, "traffic": 10_000, "change_on": ["mon"], "rollout_days": 322}
    user = drive(dated_study((None, None), [], calendar, {"runs": 1000}, batches=3, outcome="binary", baseline=0.03))
    page = user.view("What if").each_setting
    assert list(page.cards) == ["days", "looks", "traffic", "arms", "rollout-days", "rate"]
    assert page.answer.text().startswith("What matters most is the length: 84 days in place of 42 would cut")
    shown = labels(page.cards["days"])
    user.view("Plan")
    assert user.window.plan.cards.headlines[0].figure == shown["42"]

    user.view("What if")
    click(user, page.cards["days"], "84")
    assert (user.field("calendar.days").text(), user.field("calendar.rollout_days").text()) == ("84", "280")
    assert "the 84 days and a roll-out for 280 more" in page.status.text()
    user.view("Plan")
    assert user.window.plan.cards.headlines[0].figure == shown["84"]
    user.window.draft.undo()
    assert not user.window.draft.is_modified


def test_the_charts_follow_an_edit_and_an_old_one_takes_no_click(drive):
    user = drive(quick())
    page = user.view("What if").each_setting
    user.window.draft.set(("calendar", "traffic"), 4000)
    edited = user.window.draft.study
    assert not any(card.chart.chart.marks for card in page.cards.values())
    click(user, page.cards["days"], "56")
    assert user.window.draft.study is edited
    user.idle()
    assert page.found.settings == what_if(edited).settings


def test_the_chance_of_a_wrong_winner_and_the_days_are_shown_on_request(drive):
    user = drive(quick())
    page = user.view("What if").each_setting
    point = page.found.settings["days"].points[0]
    page.measure.setCurrentText("Chance of a wrong winner")
    assert labels(page.cards["days"])["14"] == f"{point.wrong_winner:.0%}"
    page.measure.setCurrentText("Days to a decision")
    assert float(labels(page.cards["days"])["14"]) == pytest.approx(point.decision_time, abs=0.5)
    assert "“arm 1” is" in page.meaning.text()


def test_a_locked_study_says_why_it_takes_no_value(drive):
    user = drive(locked := lock(quick()))
    page = user.view("What if").each_setting
    click(user, page.cards["days"], "56")
    assert user.window.draft.study == locked
    assert "locked" in page.status.text()


def test_leaving_the_view_stops_its_work(drive, qtbot):
    user = drive(study((1.0,) * 6, SPLIT, {"runs": 100_000}, batches=2))
    user.result()
    user.window.show_view("What if")
    runner = user.window.what_if.each_setting._work.runner
    assert runner.is_running
    user.window.show_view("Plan")
    assert not runner.is_running


def test_a_sweep_names_a_scaled_loss(drive):
    user = drive(study((0, [0.5, 1.0]), {"kind": "minimax", "criterion": "relative"}, batches=2))
    page = user.sweep()
    page.first.high.setText("2")
    page.start.click()
    user.idle()
    assert page.chart.chart.y_label.startswith("Worst scaled loss")
