import pytest
from kbandit.gui.dialogs.new_study import NewStudyGuide

from kbandit.words import to_its_error
from tests.helpers import dated_study

BEST = {"kind": "split-then-commit", "schedule": "optimal"}


def test_whole_weeks_are_one_click_and_one_undo(drive):
    user = drive(dated_study(strategy=BEST))
    before, view, draft = user.result().best.worst.regret, user.view("Plan"), user.window.draft
    place = [each.label for each in view.offers.shown].index("Look on whole weeks")
    offer = view.offers.shown[place]
    view.offers.buttons[place].click()
    after = user.result().best.worst.regret
    user.idle()
    assert (draft.study.calendar.change_on, offer in view.offers.shown) == (("mon",), False)
    assert all(to_its_error(each, 0.005 * each) in offer.text for each in (before, after))
    draft.undo()
    user.result()
    user.idle()
    assert (draft.study.calendar.change_on, offer in view.offers.shown) == (None, True)


@pytest.mark.parametrize(("kept", "change_on"), [("180", ("mon",)), ("0", None)])
def test_a_new_study_starts_on_whole_weeks_if_its_winner_is_kept_for_long(drive, monkeypatch, kept, change_on):
    def fill(guide):
        guide.rollout_days.setText(kept)
        guide.accept()
        return guide.result()

    monkeypatch.setattr(NewStudyGuide, "exec", fill)
    window = drive(dated_study(strategy=BEST)).window
    window.files.new()
    assert (window.draft.study.title, window.draft.study.calendar.change_on) == ("New study", change_on)


def test_the_usual_tests_protection_is_one_click(drive):
    user = drive(dated_study(strategy=[BEST, {"kind": "fixed-test"}], calendar={"change_on": ["mon"]}))
    held, view = user.result().protected, user.view("Plan")
    view.offers.buttons[[each.label for each in view.offers.shown].index("Match the usual test's protection")].click()
    plan = user.result().best
    assert (plan.false_win_chance <= 0.025, plan.worst.regret) == (True, pytest.approx(held.loss, rel=0.01))
