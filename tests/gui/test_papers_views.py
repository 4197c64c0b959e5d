import numpy as np
import pytest

from kbandit import lock
from tests.helpers import log_of, study

SPLIT = {"kind": "split-then-commit", "schedule": "optimal"}
BATHER = {"kind": "bather", "a": 0.3}
FEW_RUNS = {"runs": 2000}


@pytest.mark.parametrize("variances", [(1.0, 1.0), (1.0, 1.0, 1.0), (0, 1.0)])
def test_saddle_point_opens_on_the_plan_between_its_bounds(drive, variances):
    papers = {"kind": "minimax"} if 0 in variances else BATHER
    user = drive(study(variances, [papers, SPLIT | {"trust_baseline": False}], FEW_RUNS, batches=4))
    result, view = user.result(), user.view("Saddle point")
    upper, lower = view.bounds.chart.lines
    assert view.strategy.name == result.best.name == result.strategies[1].name
    assert (upper.y[-1], lower.y[-1]) == pytest.approx((result.best.worst.regret, result.least_possible.any_drift))
    assert lower.y[0] < lower.y[-1] < upper.y[-1]
    assert (np.diff(upper.y - lower.y) <= 0).all()
    assert max(view.surface.chart.marks, key=lambda mark: mark.size).y > 0.9 * lower.y[-1]
    view.other.click()
    assert view.strategy.name == result.strategies[0].name
    view.other.click()
    assert view.strategy.name == result.best.name


@pytest.mark.parametrize("schedule", ["given", "optimal"])
def test_the_locked_one_armed_rule_has_its_own_bounds(drive, schedule):
    user = drive(lock(study((0, 1.0), {"kind": "minimax", "schedule": schedule}, batches=3, stable=True)))
    plan, view = user.result().best, user.view("Saddle point")
    upper, lower = view.bounds.chart.lines
    assert (view.strategy.locked, bool(view.surface.chart.marks)) == (True, True)
    assert lower.y[-1] <= upper.y[-1] == pytest.approx(plan.worst.regret, rel=0.01)


def test_a_rule_that_trusts_a_known_arm_is_not_held_against_the_bound(drive):
    user = drive(study((0, 1.0, 1.0), {"kind": "split-then-commit"}, FEW_RUNS, batches=3, stable=True))
    user.result()
    view = user.view("Saddle point")
    assert [line.name for line in view.bounds.chart.lines] == ["Worst case"]
    assert "No bound" in view.note.text()


def test_posterior_opens_on_the_real_log_unless_the_user_has_chosen(drive):
    user = drive(study(strategy={"kind": "split-then-commit"}, batches=4))
    user.result()
    view = user.view("Posterior")
    assert view.source.currentText() == "A simulated experiment"
    log = [entry.model_dump(exclude_defaults=True) for entry in log_of((1, 0, 1250, 10.0), (1, 1, 1250, 25.0))]
    user.window.draft.set(("log",), log)
    user.idle()
    peaks = [line.x[line.y.argmax()] for line in view.belief.chart.lines]
    assert (view.source.currentText(), peaks) == ("The real log", pytest.approx([0.008, 0.02]))
    view.source.setCurrentIndex(0)
    user.window.draft.set(("title",), "Another title")
    user.idle()
    assert view.source.currentText() == "A simulated experiment"
