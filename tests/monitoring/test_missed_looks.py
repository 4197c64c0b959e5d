"""A look that nobody took on its date."""

import pytest

from kbandit import Results, advise, conclude, lock, parse_study
from kbandit.study.file import to_document
from kbandit.study.sections import Export
from tests.helpers import codes, counts_log, dated_study, day, days_log, rate_study

FIRST_AHEAD = [((4000, 206), (4000, 194))] * 7  # 1.63 standard errors
LEVELLING = [((4000, 190), (4000, 210))] * 3
SECOND_AHEAD = [((4000, 170), (4000, 250))] * 3


def results(days, today):
    export = Export(file="days.csv", date="day", count="n", outcome="y", read_on=day(today))
    return Results(tuple(counts_log(*days)), (), export)


def saved(setting, days, today):
    found = results(days, today)
    return parse_study(to_document(found.kept_in(advise(setting, found, today=day(today)).history.study)))


def shares(setting, days, today):
    return advise(setting, results(days, today), today=day(today)).shares["arm 1"]


def test_it_is_taken_now_at_its_own_boundary_on_all_the_data():
    setting = rate_study([1.5, 0.0])
    assert [shares(setting, FIRST_AHEAD + later, 7 + len(later)) for later in ([], LEVELLING, SECOND_AHEAD)] == [
        0,
        0.5,
        1,
    ]
    verdict = conclude(setting, counts_log(*FIRST_AHEAD, *SECOND_AHEAD), today=day(10))
    assert (verdict.lifts[0].estimate, codes(verdict.warnings)[0]) == (pytest.approx(156 / 40_000), "missed-look")


def test_days_inside_the_delay_show_that_it_was_missed_but_do_not_count():
    setting = rate_study([1.3, 0.0], delay_days=1)
    assert shares(setting, FIRST_AHEAD + SECOND_AHEAD[:1], 8) == 0
    assert shares(setting, FIRST_AHEAD + SECOND_AHEAD[:2], 9) == 0.5


def test_a_decision_that_was_saved_stands():
    setting = saved(rate_study([1.5, 0.0]), FIRST_AHEAD, 7)
    assert shares(setting, FIRST_AHEAD + SECOND_AHEAD, 10) == 0


def test_a_save_that_lacked_the_looks_results_did_not_take_it():
    setting = saved(rate_study([1.5, 0.0]), FIRST_AHEAD[:5], 8)
    assert shares(setting, FIRST_AHEAD + SECOND_AHEAD, 10) == 1


def test_a_save_whose_look_was_held_did_not_take_it():
    setting = saved(rate_study([1.5, 0.0]), [*FIRST_AHEAD[:6], ((400, 21), (400, 19))], 7)
    assert advise(setting, today=day(7)).holds
    assert shares(setting, FIRST_AHEAD + SECOND_AHEAD, 10) == 1


def test_a_decision_that_was_acted_on_stands_even_a_day_late():
    acted = [SECOND_AHEAD[0], ((8000, 300), (0, 400))]
    assert shares(rate_study([1.5, 0.0]), FIRST_AHEAD + acted, 9) == 0


def test_a_late_look_that_was_acted_on_unsaved_keeps_its_verdict():
    rolled_out = FIRST_AHEAD + SECOND_AHEAD + [((0, 90), (8000, 300))] * 3
    late, later = (conclude(rate_study([1.5, 0.0]), counts_log(*rolled_out[:n]), today=day(n)) for n in (10, 13))
    assert (later.winner, later.lifts) == ("arm 1", late.lifts)


def test_a_look_that_said_to_go_on_is_never_taken_again():
    assert shares(rate_study([1.7, 0.0]), FIRST_AHEAD + SECOND_AHEAD * 2, 13) == 0.5
    setting = saved(rate_study([1.5, 0.0]), FIRST_AHEAD + LEVELLING, 10)
    assert [(each.date, each.taken_on) for each in setting.decisions] == [(day(7), day(10))]
    assert shares(setting, FIRST_AHEAD + LEVELLING + SECOND_AHEAD, 13) == 0.5
    assert shares(setting, FIRST_AHEAD + LEVELLING + SECOND_AHEAD + LEVELLING[:1], 14) == 1


def test_overdue_looks_are_all_taken_now():
    days = FIRST_AHEAD + [((4000, 193), (4000, 207))] * 9
    verdict = conclude(rate_study([1.5, 0.0]), counts_log(*days), today=day(16))
    assert (verdict.winner, verdict.lifts[0].estimate) == ("arm 1", pytest.approx(42 / 64_000))


def test_a_last_look_that_was_missed_sees_the_days_after_the_calendar():
    setting = rate_study([0.0], days=7, rollout_days=30)
    assert [shares(setting, days, len(days)) for days in (FIRST_AHEAD, FIRST_AHEAD + SECOND_AHEAD)] == [0, 1]


def test_a_look_that_had_to_wait_leaves_the_later_ones_on_their_dates():
    strategy, calendar = {"kind": "split-then-commit", "schedule": "optimal"}, {"days": 20, "rollout_days": 180}
    setting = lock(dated_study(strategy=strategy, calendar=calendar, batches=5, largest_difference=0.4))
    planned = setting.schedule.timetable.days_of(advise(setting, today=day(0)).history.policy.bandit.sizes)
    log = days_log(
        *((number, arm, 500, float(arm)) for number in range(20) for arm in range(1 + (number >= planned[1])))
    )
    advice = advise(setting, log, today=day(25))
    assert (advice.history.times[-3:], advice.committed) == (planned[-3:], True)
