import pytest
from kbandit.gui.widgets import saving
from PySide6.QtWidgets import QLabel, QMessageBox

from kbandit import parse_study, run
from kbandit.cli.run import result_text
from kbandit.presentation.display import chance_text
from kbandit.study.file import to_document
from kbandit.words import to_its_error
from tests.helpers import dated_study, study

SPLIT, FIXED = {"kind": "split-then-commit"}, {"kind": "fixed-test"}
FEW_RUNS = {"runs": 2000}


def guarded(*strategies):
    plain = dated_study(strategy=list(strategies), analysis=FEW_RUNS, prior={"family": "normal", "sd": 0.02})
    return parse_study(to_document(plain) | {"guardrails": {"harm": 0.005, "least_days": 7}})


def cards(view):
    return {each.title: each for each in view.cards.headlines}


def test_digits_match_the_error():
    assert [to_its_error(60.87, error) for error in (0.087, 2, 30)] == ["60.9", "61", "60"]
    assert [chance_text(chance) for chance in (0, 0.001, 0.127, 0.999, 1)] == ["0%", "< 1%", "13%", "> 99%", "100%"]


def test_the_plan_speaks_in_dates_and_they_can_be_saved(drive, tmp_path, monkeypatch):
    calendar = {"changes": ["2027-01-18", "2027-01-28"], "rollout_days": 100}
    user = drive(dated_study(strategy=[SPLIT, FIXED], calendar=calendar, value_per_unit=10.0, currency="EUR"))
    result, view = user.result(), user.view("Plan")
    assert view.opening.text() == "Split 50/50 from Mon 11 Jan. Look up to 2 times, first on Mon 18 Jan."
    assert [row[0] for row in view.steps.table.table.rows] == ["Mon 11 Jan", "Mon 18 Jan", "Thu 28 Jan"]
    assert view.steps.chart.chart.x_ticks == ((0, "11 Jan"), (7, "18 Jan"), (17, "28 Jan"))
    assert "over the 28 days and a roll-out for 100 more" in view.meaning.text()
    worst = cards(view)["Expected loss, at worst"]
    assert worst.text in result.answer
    assert worst.unit == "EUR"
    assert cards(view)["Your usual test, at worst"].figure.startswith(
        result.units.loss_figure(result.practice.worst.regret)
    )
    monkeypatch.setattr(saving, "choose_target", lambda *_: tmp_path / "dates.ics")
    view.save_dates.click()
    assert b"DTSTART;VALUE=DATE:20270128" in (tmp_path / "dates.ics").read_bytes()


def test_guardrails_show_their_cost_their_cap_and_who_breaks_them(drive, messages):
    user = drive(guarded(SPLIT, {"kind": "equal-split"}))
    result, view = user.result(), user.view("Plan")
    upper, lower = view.steps.chart.chart.lines[1:]
    assert upper.y[-1] == pytest.approx(lower.y[-1])
    assert upper.y[-1] > 0
    assert f"{to_its_error(result.best.average.regret, 0)} on average" in cards(view)["Expected loss, at worst"].detail
    view.pages.setCurrentWidget(view.endings)
    user.idle()
    assert "“arm 1” is rolled out 5% of the time" in view.endings.note.text()
    assert 7 <= view.endings.time.chart.lines[0].y.min() < view.endings.time.chart.lines[0].y.max() <= 28
    view.pages.setCurrentWidget(view.guardrails)
    user.idle()
    assert [row[0][:9] for row in view.guardrails.table.table.rows] == ["No change", "An arm th"]
    view.picker.setCurrentText("Equal split")
    assert view.note.text().startswith("Breaks a guardrail")
    assert view.cautions.notes[0] == result.strategies[1].breaks[0]
    view.lock.click()
    assert (messages[-1].endswith("Lock “Equal split” all the same?"), user.window.draft.study.plan) == (True, None)
    table = user.view("Compare").worst_cases.table
    assert [row[table.header.index("Guardrails")] for row in table.rows[:2]] == ["", "not kept"]


def test_the_terminal_has_the_same_figures():
    printed = result_text(run(guarded(SPLIT)))
    for part in (
        "Mon 11 Jan  Start 50/50",
        "“arm 1” wins",
        "Expected days to decide",
        "Loss without it",
        "Average loss",
    ):
        assert part in printed


def test_compare_opens_with_the_recommendation_and_the_usual_practice(drive):
    user = drive(study(strategy=[], analysis={"runs": 500}, batches=2))
    result, view = user.result(), user.view("Compare")

    def names():
        return [line.name for line in view.chart.chart.lines if line.style != "dotted"]

    assert names() == [result.best.name, result.practice.name]
    view.all_curves.click()
    assert len(names()) == len(result.strategies) > 3


def test_a_strategy_has_one_colour_in_every_study():
    def colours(*kinds):
        found = run(study(strategy=[{"kind": kind} for kind in kinds], analysis={"runs": 100}, batches=2))
        return [each.colour for each in found.strategies]

    first, second, again = colours("equal-split", "test-then-roll", "equal-split")
    assert colours("test-then-roll", "equal-split") == [second, first]
    assert again not in (first, second)


def test_a_sweep_offers_the_settings_that_the_study_has(drive):
    def offered(setting):
        user = drive(setting)
        user.result()
        box = user.sweep().first.setting
        return {box.itemText(index) for index in range(box.count())}

    dated, counted = offered(dated_study(strategy=SPLIT)), offered(study(strategy=SPLIT, batches=3))
    assert {"Length in days", "Delay in days"} <= dated - counted
    assert {"Items", "Delay, in looks"} <= counted - dated


def test_a_sweep_puts_a_percent_sign_after_a_rate_and_none_after_points(drive):
    user = drive(dated_study((None, None), SPLIT, analysis={"runs": 1000}, outcome="binary", baseline=0.1))
    user.result()
    axis = user.sweep().first
    for title, has_sign in (("Baseline", True), ("Worthwhile lift (points)", False)):
        axis.setting.setCurrentText(title)
        assert ("%" in [label.text() for label in axis.findChildren(QLabel)]) == has_sign


def test_the_best_of_all_plans_is_searched_for_mapped_and_held_against_the_bound(drive):
    user = drive(study((1.0, 4.0), SPLIT, FEW_RUNS, batches=3))
    least = user.result().least_possible.any_drift
    assert cards(user.view("Plan"))["Best possible, at worst"].text == f"{to_its_error(least, 0)} outcome units"
    compare = user.view("Compare")
    assert compare.chart.chart.lines[-1].y[0] == least
    assert compare.worst_cases.table.rows[-1][:2] == ("The least possible", to_its_error(least, 0))
    saddle = user.view("Saddle point")
    saddle.search.click()
    user.idle()
    upper, lower = saddle.bounds.chart.lines
    assert lower.y[-1] <= upper.y[-1] < 1.05 * least
    assert not saddle.search.isVisible()
    plan = user.view("Plan")
    plan.picker.setCurrentText(saddle.picker.currentText())
    assert plan.steps.chart.chart.heat


def test_the_plan_on_show_is_the_one_that_is_locked(drive):
    user = drive(study(strategy=[SPLIT, FIXED], analysis=FEW_RUNS, batches=3))
    rival, view = user.result().strategies[1], user.view("Plan")
    view.picker.setCurrentText(rival.name)
    user.window.lock()
    assert user.window.draft.study.plan.rule == rival.policy.to_dict()
    assert (view.note.text()[:7], view.lock.isVisible(), user.window.calculation.is_final) == ("Locked.", False, True)


def test_where_no_plan_keeps_the_guardrails_one_is_locked_only_from_plan_and_after_a_question(drive, messages):
    user = drive(guarded({"kind": "greedy"}))
    assert user.result().best is None
    user.view("Compare")
    user.window.lock()
    assert (user.window.draft.study.plan, "none is recommended" in messages[-1]) == (None, True)
    user.view("Plan")
    messages.reply = QMessageBox.StandardButton.Yes
    user.window.lock()
    assert messages[-1].endswith("all the same?")
    assert user.window.draft.study.plan
