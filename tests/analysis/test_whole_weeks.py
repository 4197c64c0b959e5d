import numpy as np
import pytest

import kbandit
from kbandit import InputError, lock, run, whole_weeks
from kbandit.cli.run import result_text
from kbandit.presentation.display import Display
from kbandit.presentation.offers import offers
from kbandit.whatif.whole_weeks import as_new
from tests.helpers import START, dated_study, day

BEST = {"kind": "split-then-commit", "schedule": "optimal"}


def dated(**calendar):
    return dated_study(strategy=BEST, calendar=calendar)


def wins_day_by_day(setting, harm, days, runs=200_000):
    """The printed boundaries, played on daily differences whose mean depends on the day of the week."""
    best, calendar = run(setting).best, setting.calendar
    weekdays = (calendar.start.weekday() + np.arange(calendar.days)) % 7
    items, is_hit = np.broadcast_to(calendar.traffic, 7), (np.arange(7) >= 5) == (days == "weekends")
    lifts, daily = (-harm * is_hit * items.sum() / items[is_hit].sum())[weekdays], items[weekdays]
    noise = np.random.default_rng(1).normal(size=(runs, len(daily))) * np.sqrt(4 * daily)
    scores = np.cumsum(lifts * daily + noise, axis=1) / np.sqrt(4 * np.cumsum(daily))
    is_open, wins = np.ones(runs, bool), 0
    for date, bound in zip(best.change_dates, best.boundary[-len(best.change_dates) :], strict=True):
        score = scores[:, (date - calendar.start).days - calendar.delay_days - 1]
        wins += (is_open & (score > bound)).sum()
        is_open &= abs(score) <= bound
    return wins / runs


@pytest.mark.parametrize(
    ("calendar", "days"),
    [({}, "weekends"), ({"start": day(5), "delay_days": 1, "traffic": [1200] * 5 + [700] * 2}, "weekdays")],
)
def test_the_weekend_risk_and_both_losses_are_those_of_the_two_plans(calendar, days, workers):
    setting = dated(**calendar)
    found = whole_weeks(setting, workers)
    risk = found.risk
    assert risk.days == days
    assert risk.chance == pytest.approx(wins_day_by_day(setting, risk.harm, days), abs=0.008)
    assert risk.chance_on_whole_weeks == pytest.approx(wins_day_by_day(found.study, risk.harm, days), abs=0.004)
    assert risk.chance > 2 * risk.chance_on_whole_weeks
    assert [found.loss_before, found.loss] == [run(each).best.worst.regret for each in (setting, found.study)]
    seen = [
        (date - setting.calendar.start).days - setting.calendar.delay_days
        for date in run(found.study).best.change_dates
    ]
    assert {each % 7 for each in seen} == {0}


@pytest.mark.parametrize(
    ("calendar", "change_on"),
    [
        ({"rollout_days": 180}, ("mon",)),
        ({"rollout_days": 180, "start": day(2)}, ("wed",)),
        ({"rollout_days": 180, "change_on": ["mon", "thu"]}, ("mon",)),
        ({"rollout_days": 180, "change_on": ["tue", "thu"]}, ("tue", "thu")),
        ({"rollout_days": 180, "days": 13}, None),
        ({}, None),
    ],
)
def test_a_new_study_looks_on_whole_weeks_where_that_is_cheap(calendar, change_on, workers):
    assert as_new(dated(**calendar), workers).calendar.change_on == change_on


def test_nothing_is_offered_where_the_dates_are_fixed_or_whole_weeks_already(workers):
    for setting in (lock(dated()), dated(changes=[day(3)]), dated(change_on=["mon"]), dated(days=14, delay_days=8)):
        assert whole_weeks(setting, workers) is None


def test_plan_can_be_told_either_way_and_the_terminal_makes_the_offer(tmp_path):
    (path := tmp_path / "past.csv").write_text("arm,items,successes\nA,10000,500\nB,10000,510\n")
    summary = kbandit.summarize(path, "arm", "successes", "items")

    def planned(whole_weeks, **calendar):
        calendar = {"start": START, "days": 28, "traffic": 5000} | calendar
        return kbandit.plan(summary, None, 4, calendar=calendar, whole_weeks=whole_weeks).study

    assert planned(None, rollout_days=180).calendar.change_on == planned(True).calendar.change_on == ("mon",)
    assert planned(False, rollout_days=180).calendar.change_on is planned(None).calendar.change_on is None
    with pytest.raises(InputError, match="14 days or more"):
        planned(True, days=10)
    assert 'set change_on = ["mon"] in [calendar]' in " ".join(result_text(run(dated())).split())
    with pytest.raises(InputError, match="need looks on Tuesdays"):
        planned(True, change_on=["mon", "thu"], delay_days=1)


@pytest.mark.parametrize(("start", "weekday", "is_allowed"), [(0, "Tuesdays", False), (2, "Thursdays", True)])
def test_the_offer_says_if_it_needs_a_weekday_that_is_not_allowed(start, weekday, is_allowed, workers):
    result = run(dated(start=day(start), change_on=["mon", "thu"], delay_days=1))
    offer = offers(result, Display.of(result), workers)[-1]
    assert weekday in offer.text
    assert ("not allowed" not in offer.text, bool(offer.option)) == (is_allowed, is_allowed)
