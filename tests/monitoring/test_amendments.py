"""Amendments: what stands, what is planned again, and what the verdict says of them."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest, norm

from kbandit import InputError, LogEntry, advise, amend, conclude, load_study, lock, parse_study, save_study, unlock
from kbandit.monitoring.backward_image import Interim, amended_tail
from kbandit.study.file import to_document
from tests.helpers import (
    binary_study,
    codes,
    counts_log,
    dated_study,
    day,
    days_log,
    log_of,
    rate_study,
    study,
    with_tables,
)

SPLIT = {"kind": "split-then-commit"}
QUICK = {"runs": 500}


def even_days(*totals, items=4000):
    """Each day has a total for each arm."""
    rows = [(number, arm, items, total) for number, each in enumerate(totals) for arm, total in enumerate(each)]
    return days_log(*rows)


def stored(setting):
    return parse_study(to_document(setting))


def test_dead_tracking_is_held_until_its_days_are_left_out():
    setting = lock(rate_study([1.5, 0.0]))
    log = even_days((200, 225), (205, 230), (198, 0), (195, 0), (202, 226), (207, 229), (199, 228))
    held = conclude(setting, log, today=day(7))
    assert (held.winner, held.followed, codes(held.holds)) == (None, False, ["suspect-periods"])
    assert held.answer.startswith(
        "The decision is held: on Wed 13 Jan and Thu 14 Jan the rate of “arm 1” was far lower"
    )
    mended = stored(amend(setting, log, reason="tracking was down", today=day(7), leave_out=[day(2), "2027-01-14"]))
    verdict = conclude(mended, today=day(7))
    assert (verdict.winner, verdict.holds, verdict.arms[1].items) == ("arm 1", (), 20_000)
    assert verdict.lifts[0].estimate == pytest.approx((1138 - 1013) / 20_000, rel=1e-3)
    assert (verdict.followed, verdict.amendments[0].after_results, verdict.warnings) == (False, True, ())
    assert conclude(mended, log, today=day(7)).winner == "arm 1"  # a fresh export brings the rows back, to no effect
    accepted = amend(setting, log, reason="the page really was broken", today=day(7), accept=True)
    assert conclude(stored(accepted), today=day(7)).winner == "arm 0"


def test_a_hold_that_is_settled_days_later_is_decided_then_on_all_the_results():
    setting = lock(rate_study([1.5, 0.0]))
    log = even_days((200, 225), (205, 230), (198, 0), *[(200, 228)] * 7)
    assert advise(setting, log, today=day(10)).holds
    mended = stored(amend(setting, log, reason="tracking was down", today=day(10), leave_out=day(2)))
    verdict = conclude(mended, today=day(12))
    assert (verdict.winner, verdict.arms[0].items, verdict.warnings) == ("arm 1", 36_000, ())
    assert advise(mended, today=day(12)).reason.startswith("Decided on Thu 21 Jan")


def test_half_the_traffic_offers_the_length_that_restores_the_items():
    setting, log = lock(rate_study([2.5, 0.0])), even_days(*[(100, 101)] * 8, items=2000)
    (note,) = advise(setting, log, today=day(8)).warnings
    assert "each loses up to 1.4 times as much" in note
    assert "about 12% where the plan risked 5%. A test of 56 days would restore both (amend --days 56)" in note
    longer = stored(amend(setting, log, reason="traffic is low", today=day(8), days=56))
    advice = advise(longer, today=day(8))
    assert (advice.next_date, advice.batch, advice.shares["arm 0"]) == (day(28), 2, 0.5)
    assert "makes up the items" in advice.warnings[0]
    assert longer.plan.worst_loss > setting.plan.worst_loss


def test_two_more_weeks_keep_the_look_that_was_taken_and_move_the_last():
    setting, log = lock(rate_study([2.5, 0.0])), even_days(*[(200, 204)] * 21)
    before = advise(setting, log[:20], today=day(10))
    longer = stored(amend(setting, log[:20], reason="two more weeks", today=day(10), days=42))
    assert (before.next_date, advise(longer, today=day(10)).next_date) == (day(14), day(21))
    assert advise(longer, today=day(8)).history.reason(1) == before.history.reason(1)
    assert not advise(longer, log[:28], today=day(14)).committed
    verdict = conclude(longer, log, today=day(21))
    (lift,), error = verdict.lifts, (2 * 0.0505 * 0.9495 / 84_000) ** 0.5
    assert (verdict.winner, lift.method, verdict.followed) == ("arm 1", "stage-wise", False)
    assert 1.96 * error < (lift.high - lift.low) / 2 < 2.3 * error


def test_a_recorded_look_stands_when_its_days_are_later_left_out():
    setting = lock(rate_study([1.5, 1.0, 0.0], arms=3))
    log = even_days(*[(200, 202, 180)] * 7)
    assert advise(setting, log, today=day(7)).shares["arm 2"] == 0
    amended = amend(
        setting, log, reason="second thoughts", today=day(7), leave_out=[day(number) for number in range(6)]
    )
    assert advise(stored(amended), today=day(7)).shares == {"arm 0": 0.5, "arm 1": 0.5, "arm 2": 0}


def test_five_emails_of_which_one_is_withdrawn_and_another_added():
    setting = lock(binary_study(SPLIT, QUICK, arms=5, items=50_000, batches=5, baseline=0.2))
    log = log_of(*((1, arm, 2000, total) for arm, total in enumerate((410, 405, 415, 402, 398))))
    setting = amend(setting, log, reason="withdrawn by legal", drop="arm 2", today=day(0))
    setting = stored(amend(setting, reason="a late design", add="arm 5", today=day(0)))
    rates = {f"arm {arm}": rate for arm, rate in enumerate((0.1, 0.1, 1, 0.1, 0.1, 0.112))}  # the later waves do worse
    while not (advice := advise(setting, log)).finished:
        assert advice.next["arm 2"] == 0
        rows = (
            (advice.batch, arm[-1], items, round(items * rates[arm])) for arm, items in advice.next.items() if items
        )
        log += log_of(*rows)
    verdict = conclude(setting, log)
    assert (verdict.winner, sum(row.items for row in log)) == ("arm 5", 50_000)
    assert verdict.lifts[-1].plain == pytest.approx(0.012, abs=6e-4)
    assert [each.change for each in verdict.amendments] == ["“arm 2” was withdrawn.", "“arm 5” was added."]


@pytest.mark.parametrize("strategy", [{"kind": "thompson"}, {"kind": "bather", "a": 0.5}, {"kind": "greedy"}, SPLIT])
def test_a_withdrawn_leader_gets_nothing_and_never_wins(strategy):
    log = log_of((1, 0, 1000, 1.0), (2, 1, 1000, 250.0), (3, 2, 1000, 600.0))
    if strategy["kind"] in ("thompson", "split-then-commit"):
        log = log_of((1, 0, 1000, 1.0), (1, 1, 1000, 40.0), (1, 2, 1000, 60.0))
    setting = amend(study((1.0,) * 3, strategy, QUICK, batches=5, items=15_000), log, reason="unsafe", drop="ARM 2")
    while not (advice := advise(setting, log)).finished:
        assert advice.next["arm 2"] == 0
        assert advice.next["arm 1"] >= advice.next["arm 0"] - 1
        assert not (strategy["kind"] == "greedy" and advice.next["arm 0"])
        log += log_of(*((advice.batch, arm[-1], n, 0.25 * n * int(arm[-1])) for arm, n in advice.next.items() if n))
    assert conclude(setting, log).winner == "arm 1"


def test_withdrawing_one_of_two_arms_says_that_it_decided():
    setting = amend(rate_study([2.5, 0.0]), even_days(*[(200, 215)] * 3), reason="legal", today=day(3), drop="arm 1")
    verdict = conclude(setting, today=day(4))
    assert verdict.answer.startswith("“arm 0” is the winner, by the withdrawal of “arm 1”.")
    assert verdict.lifts[0].method == "always-valid"


def test_an_arm_can_join_the_one_that_is_left():
    setting, log = study(strategy=SPLIT, analysis=QUICK, batches=5), log_of((1, 0, 1000, 0.0), (1, 1, 1000, 10.0))
    setting = amend(amend(setting, log, reason="broken", drop="arm 1"), reason="its mended form", add="new")
    assert advise(stored(setting)).shares == {"arm 0": 0.5, "arm 1": 0, "new": 0.5}


def test_no_arm_joins_where_outcomes_come_late():
    log = counts_log(*[((4000, 200), (4000, 200))] * 3)
    with pytest.raises(InputError, match=r"calendar\.by_exposure.*older arms still collect late outcomes"):
        amend(rate_study([2.5, 0.0]), log, reason="a late design", today=day(3), add="new")
    joined = amend(rate_study([2.5, 0.0], by_exposure=True), log, reason="a late design", today=day(3), add="new")
    assert advise(joined, today=day(3)).shares["new"] == pytest.approx(1 / 3)


def test_a_finished_test_that_is_reopened_keeps_its_first_decision_on_the_record():
    setting = lock(
        dated_study(strategy={"kind": "test-then-roll"}, calendar={"days": 14, "rollout_days": 300}, batches=1)
    )
    log = even_days(*[(0.0, 8.0)] * 14, *[(0.0, -30.0)] * 14, items=500)
    first = conclude(setting, log[:28], today=day(14))
    document = to_document(unlock(first.history.study, today=day(14)))
    document["calendar"]["days"] = 28
    again = lock(parse_study(document))
    assert advise(again, today=day(14)).shares["arm 0"] == 0.5
    verdict = conclude(again, log, today=day(28))
    assert (first.winner, verdict.winner, verdict.followed) == ("arm 1", "arm 0", False)
    assert "Before the amendment of Mon 25 Jan, the plan had named “arm 1”." in verdict.answer
    assert "days is 28 (it was 14)" in verdict.amendments[0].change
    assert verdict.amendments[0].earlier_decision.startswith("“arm 1” had already been named the winner")
    assert verdict.lifts[0].low < first.lifts[0].low < first.lifts[0].high <= verdict.lifts[0].high + 1e-12


def test_an_amendment_before_any_results_is_no_departure():
    setting = amend(rate_study([2.5, 0.0]), reason="the launch is quieter", today=day(-3), days=42)
    verdict = conclude(setting, even_days(*[(200, 204)] * 21), today=day(21))
    assert (verdict.followed, verdict.amendments[0].after_results, verdict.winner) == (True, False, "arm 1")


def test_the_record_cannot_be_edited_unseen(tmp_path):
    setting = amend(rate_study([2.5, 0.0]), even_days((200, 200)), reason="a “quoted”\nreason", today=day(1), days=35)
    setting = amend(setting, reason="a bad day", today=day(2), leave_out=day(0))
    save_study(setting, path := tmp_path / "study.toml")
    assert load_study(path).amendments == setting.amendments
    first, second = to_document(setting)["amendments"]
    for record in ([first | {"reason": "another"}, second], [second]):
        with pytest.raises(InputError, match="has been edited, or one before it is gone"):
            parse_study(to_document(setting) | {"amendments": record})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"reason": " ", "days": 35}, "needs its reason"),
        ({}, "say what changes"),
        ({"days": 8}, "already run for 9 days"),
        ({"days": 28}, "already has 28 days"),
        ({"items": 10**6}, "its length is in days"),
        ({"drop": "nobody"}, "has no arm 'nobody'"),
        ({"drop": ["arm 0", "arm 1"]}, "one arm must stay"),
        ({"add": "Arm 1"}, "a name of its own"),
        ({"accept": True}, "no decision is held"),
        ({"leave_out": "2027-03-01"}, "outside the test"),
        ({"leave_out": "13.01.2027"}, "neither a date written like"),
        ({"leave_out": 3}, "name a day like 2027-01-11"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused_with_its_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        amend(rate_study([2.5, 0.0]), even_days(*[(200, 200)] * 9), **{"reason": "why", "today": day(9)} | change)


def test_the_backward_image_is_uniform_for_someone_who_lengthens_when_not_significant():
    """One look at information 1 is planned. At 0.8, a lead under 1.96 errors moves it to 3."""
    random, truth, chances = np.random.default_rng(0), 0.5, []
    for early, late in random.normal(size=(600, 2)):
        lead = truth + early / 0.8**0.5
        end = 1 if lead * 0.8**0.5 > 1.96 else 3
        estimate = (0.8 * lead + (end - 0.8) * truth + late * (end - 0.8) ** 0.5) / end
        interim = Interim.of(lead, 1 / 0.8, 800, np.array([[1000, 0, 0]]))
        chances.append(amended_tail(np.array([[1 / end, estimate, estimate]]), [interim], 0)(truth)[0])
        # For a lone look the image is Cui, Hung and Wang's weighted statistic.
        assert chances[-1] == pytest.approx(norm.sf(0.8**0.5 * early + 0.2**0.5 * late), abs=1e-5)
    assert kstest(chances, "uniform").pvalue > 0.01


def test_the_backward_image_of_an_unchanged_plan_is_the_outcome_itself():
    looks = np.array([[1.0, -2.2, 2.4], [0.5, -1.0, 1.3], [0.25, 0, 0]])
    interim = Interim(0.4, 2.0, looks)
    for place, estimate in ((0, 2.9), (1, -1.2), (1, 1.5), (2, 0.3)):
        taken = np.vstack([looks[:place], [looks[place, 0], estimate, estimate]])
        assert interim.image(taken, 0.2) == pytest.approx(taken, abs=1e-4)


def test_a_late_lengthening_counts_the_added_days_for_less():
    """Someone who saw the lead on the eve of the last look could have chosen the length by it."""
    setting, log = lock(rate_study([0.0], changes=[day(14)])), even_days(*[(200, 204)] * 27)
    widths = []
    for today in (0, 13):
        longer = amend(setting, log[: 2 * today], reason="to be sure", today=day(today), days=54)
        (lift,) = conclude(longer, log, today=day(27)).lifts
        widths.append(lift.high - lift.low)
    information = (13 / 14**0.5 + 14**0.5 / 14**0.5) ** 2  # in days, of the weighted statistic
    assert widths[1] / widths[0] == pytest.approx((27 / information) ** 0.5, rel=0.01)


def test_lengthening_a_close_race_does_not_make_harm_likelier():
    setting = dated_study(
        strategy=SPLIT, calendar={"days": 14, "rollout_days": 200, "changes": [day(14)]}, batches=None
    )
    setting = lock(with_tables(setting, guardrails={"harm": 0.02}))
    log = even_days(*[(0.0, -4.0)] * 13, items=500)  # a day more could hardly make “arm 1” win
    limits = [
        advise(amend(setting, seen, reason="more", today=day(len(seen) // 2), days=28)).history.policy.planned_limits[
            1, -1
        ]
        for seen in ([], log)
    ]
    assert limits[1] > limits[0] + 1


def chance_of_harm(policy, means, is_in, harm, runs=20_000):
    """From a first look on 2,000 items each, by the rule as its words give it."""
    random, run = np.random.default_rng(1), np.arange(runs)
    counts = np.full((runs, len(means)), 2000.0)
    totals, is_in, truth = counts * means, counts * is_in > 0, -harm * (np.arange(len(means)) > 0)
    for size, bound, shift in zip(policy.bandit.sizes[1:-1], policy.bounds[2:], policy.shifts[2:], strict=True):
        new = size * is_in / is_in.sum(axis=1, keepdims=True)
        counts, totals = counts + new, totals + random.normal(new * truth, new**0.5)
        scores = np.where(is_in, totals / counts, -np.inf)
        scores[:, 0] += shift * np.sqrt(1 / counts[:, 0] + 1 / counts[run, 1 + scores[:, 1:].argmax(axis=1)])
        errors = np.sqrt(1 / counts + 1 / counts[run, scores.argmax(axis=1), None])
        is_in &= scores.max(axis=1, keepdims=True) - scores <= bound * errors
    return 1 - is_in[:, 0].mean()


@pytest.mark.parametrize(
    ("harm", "means", "change", "is_in"),
    [
        (0.02, [0, 0.04, 0.035], {"items": 10_000}, [1, 1, 1]),
        (0.02, [0, 0.04, 0.035], {"drop": "arm 2"}, [1, 1, 0]),
        (0.0, [0, 0.04], {"items": 10_000}, [1, 1]),
    ],
    ids=["shorter", "withdrawn", "one-sided level"],
)
def test_an_amendment_that_suits_a_challenger_does_not_make_harm_likelier(harm, means, change, is_in):
    arms = len(means)
    setting = study(
        (1.0,) * arms, SPLIT, QUICK, items=30_000, batches=[2000 * arms, 12_000, 12_000 - 2000 * arms, 6000]
    )
    setting = lock(with_tables(setting, guardrails={"harm": harm}))
    log = log_of(*((1, arm, 2000, 2000 * mean) for arm, mean in enumerate(means)))
    old, new = advise(setting, log), advise(amend(setting, log, reason="it looks good", **change))
    assert all(old.shares.values())
    allowed = chance_of_harm(old.history.policy, means, 1, harm)
    assert 0.88 * allowed <= chance_of_harm(new.history.policy, means, is_in, harm) <= 1.12 * allowed


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("locked").glob("*.toml")), ids=lambda path: path.stem)
def test_a_plan_that_an_earlier_release_locked_can_be_lengthened(path):
    setting, log = load_study(path), []
    advice = advise(setting, log, today=day(-999))
    log = [
        LogEntry(batch=1, arm=arm, items=items, total=round(items * 0.03) + 1, variance=1)
        for arm, items in advice.next.items()
        if items
    ]
    length = {"days": 2 * setting.calendar.days} if setting.calendar else {"items": 2 * setting.items}
    longer = amend(with_tables(setting, analysis=QUICK), log, reason="more", today=day(-999), **length)
    assert (longer.first_plan[0], len(conclude(longer).amendments)) == (setting.items, 1)
