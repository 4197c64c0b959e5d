import datetime

import pytest
from kbandit.gui.dialogs.new_study import NewStudyGuide

from kbandit import parse_study
from kbandit.words import day_text
from tests.helpers import dated_study


@pytest.fixture
def guide(qtbot):
    qtbot.addWidget(dialog := NewStudyGuide(None))
    dialog.show()
    return dialog


def made(guide):
    guide.accept()
    assert not guide.fault.text()
    return parse_study(guide.document)


def retype(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)


def test_the_guide_asks_how_long_the_winner_is_used(guide):
    guide.rollout_days.setText("a year")
    guide.accept()
    assert guide.fault.text().startswith("For how many days after that will the winner be used? Must be a whole")
    guide.rollout_days.setText("365")
    guide.fault.say("")
    study = made(guide)
    assert (study.rollout, study.calendar.start > datetime.date.today()) == (365 * 5000, True)
    assert (study.calendar.window_days, study.experiment.worthwhile, guide.past.text()) == (None, 0, "")


@pytest.mark.parametrize("text", ["Mon 30 Nov 2026", "2026-11-30", "30/11/2026", "November 30, 2026"])
def test_a_typed_date_is_the_one_that_is_taken_and_a_past_one_is_warned_of(guide, qtbot, text):
    retype(qtbot, guide.start, text)
    ago = (datetime.date.today() - datetime.date(2026, 11, 30)).days
    assert ("ago" in guide.past.text()) == (ago > 0)
    assert made(guide).calendar.start == datetime.date(2026, 11, 30)
    retype(qtbot, guide.start, day_text(datetime.date.today() - datetime.timedelta(3), with_year=True))
    assert guide.past.text().startswith("That start was 3 days ago")


@pytest.mark.parametrize(
    ("text", "words"), [("Tue 30 Nov 2026", "is a Monday"), ("1/2/2031", "could be 1 Feb 2031"), ("soon", "not a date")]
)
def test_a_doubtful_date_is_refused(guide, qtbot, text, words):
    retype(qtbot, guide.start, text)
    guide.accept()
    assert guide.fault.text().startswith("When can the test start?")
    assert words in guide.fault.text()


def test_the_form_takes_a_typed_date_whole(drive, qtbot):
    user = drive(dated_study(strategy={"kind": "equal-split"}))
    retype(qtbot, user.control("calendar.start"), "Mon 30 Nov 2026")
    assert user.window.draft.study.calendar.start == datetime.date(2026, 11, 30)


def test_late_outcomes_and_returning_people_set_the_window_and_the_export(guide):
    assert "counts" in guide.export.text()
    guide.returning.setCurrentText("Yes")
    assert ("with ids" in guide.export.text(), guide.window_days.value()) == (True, 7)
    guide.window_days.setValue(40)
    guide.accept()
    assert guide.fault.text().startswith("For how many days may it run? Leaves no day")
    guide.window_days.setValue(5)
    guide.fault.say("")
    calendar = made(guide).calendar
    assert (calendar.window_days, calendar.delay_days, guide.export.text().count("\n")) == (5, 5, 1)


def test_a_change_is_paid_for_as_a_lift_or_in_money(guide):
    guide.worthwhile.setText("2")
    assert made(guide).experiment.worthwhile == pytest.approx(0.02 * 0.05)
    guide.worthwhile.setText("41,600")
    guide.paid_in.setCurrentIndex(1)
    guide.accept()
    assert "worth in money? Must be a number above 0" in guide.fault.text()
    guide.value_per_unit.setText("40")
    guide.fault.say("")
    experiment = made(guide).experiment
    assert (experiment.worthwhile, experiment.value_per_unit) == (pytest.approx(41_600 / 40 / (208 * 5000)), 40)
