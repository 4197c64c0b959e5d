import pytest
from kbandit.gui.dialogs.import_dialog import ImportDialog
from kbandit.gui.form import typed
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QLabel

from tests.helpers import binary_study, dated_study, day, study

SPLIT = {"kind": "split-then-commit"}


def faults(user):
    return [label.text() for label in user.window.form.widget().findChildren(QLabel) if label.isVisible()]


def test_what_a_slider_writes_reads_back_in_every_locale():
    every = QLocale.matchingLocales(QLocale.Language.AnyLanguage, QLocale.Script.AnyScript, QLocale.Country.AnyCountry)
    for locale in every:
        QLocale.setDefault(locale)
        for value in (1200, 12_000_000, 0.435):
            assert typed.read_number(typed.write(value)) == value, locale.name()
    QLocale.setDefault(QLocale("bn_BD"))
    assert typed.read_number(QLocale().toString(1_200_000)) == 1_200_000


def test_a_calendar_is_typed_in_and_given_up_again(drive):
    user = drive(study(strategy=SPLIT, items=28_000, batches=4, rollout_items=7000))
    draft = user.window.draft
    user.control("calendar").setCurrentText("Dates")
    assert (draft.study.calendar.traffic, draft.study.calendar.rollout_days) == (1000, 7)
    assert user.field("experiment.items") is None
    user.control("calendar.start").pick(day(0))
    user.control("calendar.traffic.weekly").click()
    user.type("calendar.traffic.6", "300")
    user.control("calendar.when").setCurrentText("These weekdays")
    user.control("calendar.change_on.thu").click()
    user.type("calendar.delay_days", "2")
    calendar = draft.study.calendar
    assert (calendar.start, calendar.traffic[5:], calendar.change_on) == (day(0), (1000, 300), ("mon", "thu"))
    assert {date.weekday() for date in user.result().best.change_dates} <= {0, 3}

    user.control("calendar.when").setCurrentText("These dates")
    user.type("calendar.changes", "2027-01-20; 1 Feb")
    assert "Must be a date written like 2027-01-31, not '1 Feb'." in faults(user)
    user.type("calendar.changes", "2027-01-20; 2027-02-01")
    assert user.result().best.change_dates == (day(9), day(21))
    user.control("calendar").setCurrentText("A number of items")
    assert (draft.study.calendar, draft.study.items, draft.study.rollout) == (None, 25_200, 6300)


def test_differences_are_typed_and_read_as_relative_lifts(drive):
    user = drive(binary_study(SPLIT, batches=3, largest_difference=0.006))
    user.control("unit of experiment.largest_difference").setCurrentText("% lift")
    assert user.field("experiment.largest_difference").text() == "20"
    user.type("guardrails.harm", "5")
    assert user.window.draft.study.guardrails.harm == pytest.approx(0.0015)
    user.type("experiment.baseline", "6")
    assert user.field("experiment.largest_difference").text() == "10"
    user.result()
    assert user.view("Compare").chart.chart.lines[0].x.max() == pytest.approx(10)


def test_a_limit_is_stated_in_the_unit_that_is_typed(drive):
    user = drive(study(strategy=SPLIT, batches=3))
    user.type("guardrails.control_share", "60")
    assert "Must be at most 50, not 60." in faults(user)
    user.type("guardrails.control_share", "5")
    assert user.window.draft.study.guardrails.control_share == 0.05


def test_only_what_would_work_is_offered(drive):
    def offered(user):
        menu = user.control("strategies").menu()
        menu.aboutToShow.emit()
        return [action.text() for action in menu.actions()]

    many = drive(study((1.0,) * 5, SPLIT, batches=3))
    assert "Thompson sampling" in offered(many)
    assert not {"Bayes rule", "Your own stopping rule"} & set(offered(many))
    assert many.control("guardrails.least_days") is many.control("arms.0.known_from") is None
    known = drive(study((0, 1.0), {"kind": "minimax"}, batches=3))
    assert {"Bayes rule", "Your own stopping rule"} <= set(offered(known))
    assert known.control("strategies.0.criterion")
    known.control("arms.0.known").click()
    assert known.window.draft.study.arms[0].variance == 1
    assert known.control("strategies.0.criterion") is None


def test_the_goal_comes_and_goes_with_the_prior(drive):
    user = drive(study(strategy=SPLIT, batches=3))
    assert user.control("experiment.goal") is None
    user.control("experiment.prior").setCurrentText("Bell curve (normal)")
    user.control("experiment.goal").setCurrentText("The average loss")
    assert user.window.draft.study.experiment.goal == "average"
    user.control("experiment.prior").setCurrentText("Not stated")
    assert user.window.draft.study.experiment.goal == "worst"


def test_a_lock_freezes_the_calendar_the_guardrails_and_its_own_strategy(drive):
    user = drive(dated_study(strategy=SPLIT, calendar={"change_on": ["mon"]}))
    user.result()
    user.window.plan.lock.click()
    frozen = ("calendar", "calendar.start", "calendar.change_on.tue", "guardrails.harm", "strategies.0.boundary")
    assert [name for name in (*frozen, "experiment.prior") if user.control(name).isEnabled()] == []
    assert user.control("experiment.value_per_unit").isEnabled()


def test_importing_data_keeps_the_calendar(drive, monkeypatch, qtbot):
    monkeypatch.setattr(ImportDialog, "exec", lambda dialog: qtbot.waitUntil(dialog.use.isEnabled) or True)
    user = drive(before := dated_study(strategy=SPLIT, calendar={"rollout_days": 90}))
    user.window.files.import_data("arm\tvisitors\tconversions\na\t1000\t30\nb\t1000\t34\n")
    after = user.window.draft.study
    assert (after.calendar, after.experiment.batches, after.experiment.is_binary) == (before.calendar, 4, True)
