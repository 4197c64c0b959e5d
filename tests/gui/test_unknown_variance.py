from tests.helpers import study


def test_the_window_learns_an_unknown_variance_from_the_items(drive):
    user = drive(study((0, 1.0), {"kind": "minimax"}, batches=3))
    draft, menu = user.window.draft, lambda: user.control("strategies").menu()
    user.type("arms.1.variance", "0.25; 1")
    assert draft.get(("strategies", 0, "variance_from")) == "items"
    assert "items" in user.control("strategies.0.variance_from").currentText().lower()
    menu().aboutToShow.emit()
    next(action for action in menu().actions() if action.text() == "Bayes rule").trigger()
    assert [each.variance_from for each in draft.study.strategies] == ["items", "items"]


def test_a_stored_study_keeps_the_default(drive):
    user = drive(study((0, [0.25, 1.0]), {"kind": "minimax"}, batches=3))
    user.type("experiment.items", "5000")
    assert user.window.draft.study.strategies[0].variance_from == "batches"
