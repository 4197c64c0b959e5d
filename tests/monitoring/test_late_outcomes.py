"""Counts by day, in which an outcome is dated by the day that it happened."""

import pytest

from kbandit import InputError, advise, conclude, lock, parse_study, run
from kbandit.study.file import to_document
from tests.helpers import codes, counts_log, dated_study, day, rate_study, with_tables

EVEN = [((4000, 160), (4000, 200))] * 7
LIFT, ERROR = 0.01, ((0.04 * 0.96 + 0.05 * 0.95) / 28_000) ** 0.5


def test_a_holdbacks_late_orders_leave_the_verdict_as_it_stood():
    setting = lock(with_tables(rate_study([0.0]), guardrails={"control_share": 0.1}))
    log = counts_log(*EVEN, *[((800, 130), (7200, 280))] * 10)
    verdict = conclude(setting, log, today=day(17))
    assert (verdict.lifts[0].estimate, verdict.lifts[0].high) == pytest.approx((LIFT, LIFT + 1.96 * ERROR), rel=1e-3)
    assert [(arm.items, arm.mean) for arm in verdict.arms] == [(28_000, pytest.approx(rate)) for rate in (0.04, 0.05)]
    assert (verdict.holdback.estimate, "late outcomes" in verdict.holdback.reason, verdict.followed) == (
        None,
        True,
        True,
    )


def test_a_dropped_arms_late_orders_stop_nothing_and_count_for_nothing():
    first, later = [((3000, 150), (3000, 150), (3000, 105))] * 7, [((4500, 200), (4500, 230), (0, 900))] * 7
    verdict = conclude(rate_study([3.0, 0.0], arms=3), counts_log(*first, *later), today=day(14))
    assert (verdict.winner, verdict.followed) == ("arm 1", True)
    assert [lift.plain for lift in verdict.lifts] == pytest.approx([210 / 52_500, -0.015])
    assert [arm.items for arm in verdict.arms] == [52_500, 52_500, 21_000]


def test_days_with_few_new_items_are_compared_on_their_totals():
    days = [((20_000, 900), (20_000, 1000)), *[((10, 300), (25, 310))] * 5, ((0, 100), (0, 110))]
    verdict = conclude(rate_study([0.0]), counts_log(*days), today=day(7))
    assert verdict.lifts[0].estimate == pytest.approx(2660 / 20_125 - 2500 / 20_050)


def test_each_phase_of_a_ramp_counts_with_a_note():
    ramp = [((7200, 720), (800, 96))] * 2
    verdict = conclude(rate_study([0.0]), counts_log(*ramp, *EVEN[:5]), today=day(7))
    first, second = (arm.mean * (1 - arm.mean) for arm in verdict.arms)
    weights = 1 / (first / 14_400 + second / 1600), 20_000 / (first + second)
    assert verdict.lifts[0].estimate == pytest.approx((0.02 * weights[0] + LIFT * weights[1]) / sum(weights), rel=1e-3)
    assert "The split changed on Wed 13 Jan" in verdict.warnings[codes(verdict.warnings).index("carried-over")]


def test_arms_that_part_unadvised_are_compared_as_they_stood():
    verdict = conclude(rate_study([0.0]), counts_log(*EVEN[:4], *[((800, 130), (7200, 280))] * 3), today=day(7))
    assert (verdict.winner, verdict.lifts[0].estimate) == ("arm 1", pytest.approx(LIFT))
    assert "parted" in codes(verdict.warnings)


@pytest.mark.parametrize("kind", ["thompson", "bather", "growthbook"])
def test_a_rule_with_uneven_shares_needs_outcomes_by_exposure_which_a_lock_allows(kind):
    locked = lock(dated_study((None, None), {"kind": kind}, outcome="binary", baseline=0.05))
    with pytest.raises(InputError, match=r"calendar\.by_exposure: .* cannot be followed"):
        advise(locked, counts_log(*EVEN), today=day(7))
    document = to_document(locked)
    document["calendar"]["by_exposure"] = True
    assert advise(parse_study(document), counts_log(*EVEN), today=day(7)).batch == (8 if kind == "growthbook" else 2)


def test_a_stored_log_is_late_if_its_export_was_of_counts():
    export = {"file": "days.csv", "date": "day", "arm": "arm", "count": "n", "outcome": "y"}
    rows = [row.stored_keys for row in counts_log(*EVEN[:6], ((10, 160), (10, 200)))]
    stored, typed = (with_tables(rate_study([0.0]), log=rows, **more) for more in ({"export": export}, {}))
    assert conclude(stored, today=day(7)).lifts[0].estimate == pytest.approx(280 / 24_010)
    assert "impossible-total" in codes(conclude(typed, today=day(7)).warnings)


def test_a_calendar_is_recommended_uneven_splits_only_by_exposure():
    rivals = [{"kind": "equal-split"}, {"kind": "growthbook"}]
    plain, by_exposure = (run(dated_study(strategy=rivals, calendar={"by_exposure": flag})) for flag in (False, True))
    assert (plain.best.kind, by_exposure.best.kind) == ("equal-split", "growthbook")
    assert "dated by exposure would allow" in plain.answer
    assert "by-exposure" in codes(run(dated_study(strategy=rivals[1:])).warnings)


def test_a_load_that_is_made_up_the_next_day_tilts_nothing():
    usual, short, made_up = ((4000, 400), (4000, 400)), ((4000, 400), (500, 20)), ((4000, 400), (7500, 780))
    log = counts_log(*[usual] * 3, short, made_up, *[usual] * 2)
    verdict = conclude(rate_study([3.0, 0.0]), log, today=day(7))
    assert (verdict.lifts[0].estimate, [arm.items for arm in verdict.arms]) == (0, [28_000, 28_000])
