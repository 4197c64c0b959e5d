import numpy as np
import pytest
from kbandit.gui.charts.view import ChartView
from kbandit.gui.document import plan_lock
from kbandit.gui.menus import fill_examples
from kbandit.resources import EXAMPLES
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication, QMenu, QPushButton

from kbandit import advise, load_study
from tests.helpers import binary_study, study

POINTS = [{"difference": d, "variance": v} for d, v in ((0.015, 1.0), (-0.025, 1.0), (0.008, 0.25), (-0.012, 0.25))]
ONE_ARMED = study((0, [0.25, 1.0]), [{"kind": "bayes", "prior": POINTS}, {"kind": "minimax"}], batches=8, stable=True)
SPLIT = {"kind": "split-then-commit"}
FEW_RUNS = {"runs": 500}


@pytest.mark.parametrize(
    "setting",
    [
        ONE_ARMED,
        study((0, 1.0), [], FEW_RUNS, batches=1),
        study((1.0, 0.5), [], FEW_RUNS, batches=2, better="lower", baseline=100.0),
        study((1.0, 1.0), [{"kind": "minimax"}, {"kind": "bayes"}, {"kind": "bather"}], batches=8, stable=True),
        binary_study([], FEW_RUNS, 3, batches=5, delay=1, trend=0.01),
    ],
    ids=["one-armed", "one batch", "two batches", "two-armed", "three arms, moving"],
)
def test_every_view_draws_every_strategy(drive, setting):
    user = drive(setting)
    user.result()
    for title in ("Plan", "Saddle point", "Posterior"):
        view = user.view(title)
        for index in range(view.picker.count()):
            view.picker.setCurrentIndex(index)
            user.idle()
            if title == "Posterior":
                view.batch.setValue(view.batch.maximum() - index % 2)
            charts = (
                [view.steps.chart] if title == "Plan" else filter(ChartView.isVisible, view.findChildren(ChartView))
            )
            assert any(chart.chart for chart in charts)  # a wide table may take the room of the plan's
    plan = user.view("Plan")
    for page in filter(plan.pages.isTabVisible, range(plan.pages.count())):
        plan.pages.setCurrentIndex(page)
        user.idle()
        assert all(chart.chart for chart in plan.pages.currentWidget().findChildren(ChartView))
    assert user.view("Run").next.text().startswith("Batch 1: give")


def test_the_plan_has_a_table_a_map_and_stopping_chances(drive, qtbot):
    user = drive(ONE_ARMED)
    result = user.result()
    view = user.view("Plan")
    view.picker.setCurrentIndex(0)
    qtbot.keyClicks(view.steps.difference.box, "-0.2")
    user.idle()
    assert view.steps.table.table.rows[1][view.steps.table.table.header.index("Ended by then")] in ("> 99%", "100%")
    stop = view.steps.table.table.rows[3][view.steps.table.table.header.index("Stop (variance 1)")]
    assert float(stop.split()[0]) == pytest.approx(result.strategies[0].boundary[2] / 3750, rel=5e-3)
    view.pages.setCurrentWidget(view.map)
    view.map.look.setValue(6)
    assert view.map.chart.chart.title.startswith("At look 6")
    assert set(np.unique(view.map.chart.chart.heat.values)) == {0, 1}


def test_playing_moves_the_posterior_toward_the_truth(drive, qtbot):
    user = drive(ONE_ARMED)
    user.result()
    view = user.view("Posterior")
    view.picker.setCurrentIndex(0)
    qtbot.keyClicks(view.difference.box, "0.08")
    user.idle()
    view.play.click()
    qtbot.waitUntil(lambda: view.batch.value() == 1)
    view.play.click()
    view.step.click()
    assert (view.batch.value(), view.play.text()) == (2, "Play")
    view.batch.setValue(8)
    curve = view.left.chart.lines[0]
    assert curve.x[curve.y.argmax()] == pytest.approx(0.08, abs=0.035)
    assert np.isfinite(view.path.chart.lines[1].y).all()


def test_dragging_a_point_edits_the_prior(drive, qtbot):
    user = drive(ONE_ARMED)
    user.result()
    view = user.view("Posterior")
    view.picker.setCurrentIndex(0)
    user.idle()
    chart = view.belief
    start, end = (
        chart.mapFromScene(chart.box.mapViewToScene(QPointF(*place))) for place in ((0.015, 1.0), (0.05, 0.6))
    )
    qtbot.mouseMove(chart.viewport(), start)
    qtbot.mousePress(chart.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for place in (start + QPoint(0, 12), end):
        qtbot.wait(30)
        qtbot.mouseMove(chart.viewport(), place)
    qtbot.mouseRelease(chart.viewport(), Qt.MouseButton.LeftButton, pos=end)
    moved = user.window.draft.study.strategies[0].prior[0]
    assert (moved.difference, moved.variance) == pytest.approx((0.05, 0.6), rel=0.1)


def test_a_worst_prior_can_be_adopted_for_editing(drive):
    user = drive(study((0, 1.0), {"kind": "minimax"}, stable=True))
    bound = user.result().strategies[0].lower_bound
    view = user.view("Posterior")
    view.picker.setCurrentIndex(0)
    view.edit_prior.click()
    assert user.result().strategies[1].bayes_risk == pytest.approx(bound, rel=0.005)


def test_the_saddle_fills_in_and_dragging_a_redraws_the_exact_curve(drive):
    user = drive(study())
    tuned = user.result().strategies[0]
    view = user.view("Saddle point")
    assert np.isfinite(view.surface.chart.heat.values).all()
    assert view.bounds.chart.lines[-1].y.min() >= tuned.worst.regret - 0.01
    view.a.setValue(20)
    user.idle()
    assert view.curve.chart.lines[1].y.max() > 1.05 * tuned.worst.regret


def test_the_run_view_logs_corrects_and_agrees_with_advise(drive):
    user = drive(binary_study(SPLIT, batches=5, largest_difference=0.008))
    user.result()
    view = user.view("Run")
    view.give.click()
    user.idle()
    assert view.model.data(view.model.index(0, 3)) == "awaited"
    QApplication.clipboard().setText("Batch\tArm\tVisitors\tConversions\n1\tarm 0\t1000\t10\n1\tarm 1\t1000\t60\n")
    view.paste()
    user.idle()
    assert (len(view.model.rows), view.advice.next["arm 0"]) == (2, 0)
    assert not view.model.setData(view.model.index(0, 2), "many")
    assert view.model.setData(view.model.index(0, 3), "58")
    user.idle()
    assert view.advice.next == advise(user.window.draft.study).next == {"arm 0": 1000, "arm 1": 1000}


def test_starting_the_log_locks_the_recommended_strategy_and_enter_moves_down(drive, qtbot):
    user = drive(study(strategy=[], analysis=FEW_RUNS, batches=3))
    before = user.result()
    view = user.view("Run")
    view.give.click()
    assert user.window.draft.study.plan.rule == before.best.policy.to_dict()
    assert (user.window.calculation.is_final, user.window.calculation.result.best.worst) == (True, before.best.worst)
    for total in ("9", "7"):
        qtbot.keyClicks(view.log, total)
        qtbot.keyClick(view.log.indexWidget(view.log.currentIndex()), Qt.Key.Key_Return)
        qtbot.wait(10)
    assert [entry.total for entry in user.window.draft.study.log] == [9, 7]


def test_every_example_opens_from_the_menu_and_draws(drive, qtbot):
    window, menu = drive(study()).window, QMenu()
    fill_examples(menu, window.show_example)
    inner = menu.findChild(QMenu)
    actions = [action for action in menu.actions() + inner.actions() if action.text() not in ("", inner.title())]
    assert {action.text() for action in actions} > {load_study(path).title for path in EXAMPLES.rglob("*.toml")}
    views = {}
    for action in actions:
        action.trigger()
        views[action.text()] = window.tabs.currentWidget().title
        qtbot.waitUntil(lambda: window.calculation.result is not None, timeout=20_000)
        window.show_view("Compare")
        assert window.compare.chart.chart.lines[0].y.max() > 0
    assert {view for text, view in views.items() if text.startswith("Live")} == {"Compare", "Posterior", "Saddle point"}


def test_a_locked_form_is_frozen_until_it_is_unlocked_and_the_log_is_kept(drive, monkeypatch):
    user = drive(study(strategy=[{"kind": "equal-split"}, SPLIT], batches=4))
    user.result()
    user.window.lock()
    user.view("Run").give.click()
    assert [user.field(name).isEnabled() for name in ("experiment.items", "arms.1.variance", "arms.1.name")] == [
        0,
        0,
        1,
    ]
    monkeypatch.setattr(plan_lock, "reason_to_unlock", lambda *_: "")
    next(each for each in user.window.form.widget().findChildren(QPushButton) if each.text() == "Unlock…").click()
    user.idle()
    freed = user.window.draft.study
    assert (freed.plan, len(freed.log), freed.strategies[0].kind) == (None, 2, "split-then-commit")
    assert user.field("experiment.items").isEnabled()


def test_a_log_pasted_before_the_rule_is_found_locks_it_afterwards(drive):
    user = drive(study(strategy=[], analysis=FEW_RUNS, batches=3))
    view = next(view for view in user.window.views if view.title == "Run")
    user.window.tabs.setCurrentWidget(view)
    QApplication.clipboard().setText("1\tarm 0\t500\t3\n1\tarm 1\t500\t5\n")
    view.paste()
    assert user.window.draft.study.plan is None
    user.idle()
    assert user.window.draft.study.plan.name == user.result().best.name
