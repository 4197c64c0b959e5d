"""The verdict among three or more arms."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import many_arms
from kbandit import amend, conclude, lock
from kbandit.monitoring import joint
from kbandit.presentation.verdicts import plain_lead_text, result_table, runner_up_text, signed
from tests.helpers import dated_study, day, days_log, log_of, study

QUICK = {"runs": 1000}
LONE = {"kind": "test-then-roll", "test_items": 4000}
SPLIT = {"kind": "split-then-commit", "boundary": [2.0, 1.5, 0.0]}


def batch(number, items, *means):
    return log_of(*((number, arm, items, items * mean) for arm, mean in enumerate(means) if mean is not None))


def four_arms(**keys):
    return lock(study((1.0,) * 4, SPLIT, QUICK, items=20_000, batches=[4000, 3000, 3000, 10_000], **keys))


# The last arm leaves at the first look and the first at the second, while all the arms' level moves.
RACE = [
    *batch(1, 1000, 0, 0.05, 0.04, -0.1),
    *batch(2, 1000, 3, 3.15, 3.12, None),
    *batch(3, 1500, None, 1.05, 1.0, None),
]


@pytest.mark.parametrize(("arms", "widest"), [(3, 2.5), (4, 2.65), (8, 2.9)])
def test_the_intervals_hold_together_at_every_truth_and_are_no_wider_than_that_needs(arms, widest):
    setting = many_arms.locked(arms)
    edge = many_arms.edge_of(setting)
    held = [many_arms.held_together(setting, truth, edge, 6000) for truth in many_arms.truths(arms).values()]
    assert edge < widest
    assert 0.94 < min(held) < 0.96
    assert max(held) < 0.98


def test_a_winner_among_equal_arms_has_about_half_its_bias_taken_off():
    found = many_arms.concluded(many_arms.locked(3), np.zeros(3), 60)
    assert 0 < found.errors.mean() < 0.65 * found.plain_errors.mean()


def test_a_lone_look_has_dunnetts_figures_and_the_chances_of_a_flat_prior():
    variances, means = np.array([1.0, 0.5, 2.0, 1.0]), np.array([0, 0.09, 0.11, -0.02])
    verdict = conclude(study(variances.tolist(), LONE, QUICK), batch(1, 1000, *means))
    errors = np.sqrt((variances[0] + variances[1:]) / 1000)
    law = stats.multivariate_normal(
        cov=(variances[0] + np.diag(variances[1:])) / 1000 / np.outer(errors, errors), seed=0
    )

    def beyond(score):
        return 1 - law.cdf(np.full(3, score), lower_limit=np.full(3, -score))

    for lift, error, mean in zip(verdict.lifts, errors, means[1:], strict=True):
        assert (lift.method, lift.plain) == ("dunnett", pytest.approx(mean))
        assert (beyond((lift.high - mean) / error), lift.p_value) == pytest.approx(
            (0.05, beyond(abs(mean) / error)), abs=3e-4
        )
    draws = np.random.default_rng(0).normal(means, np.sqrt(variances / 1000), (100_000, 4))
    chances = np.bincount(draws.argmax(axis=1), minlength=4) / len(draws)
    assert [arm.chance_best for arm in verdict.arms] == pytest.approx(chances, abs=0.012)


def test_the_runner_up_is_compared_on_all_that_the_two_shared():
    verdict = conclude(four_arms(), RACE)
    duel, lift = verdict.runner_up, verdict.lifts[0]
    assert (duel.arm, duel.over, duel.plain, lift.plain) == (
        "arm 1",
        "arm 2",
        pytest.approx(115 / 3500),
        pytest.approx(0.1),
    )
    assert (duel.high - duel.plain) * 3500**0.5 == pytest.approx((lift.high - lift.plain) * 2000**0.5)
    assert duel.estimate == pytest.approx(lift.estimate - verdict.lifts[1].estimate)
    assert verdict.arms[1].chance_best == pytest.approx(stats.norm.cdf(duel.plain * (3500 / 2) ** 0.5), abs=0.012)
    assert runner_up_text(verdict).endswith("so either may be the better.")
    assert "luck" in plain_lead_text(verdict)
    assert [row[:2] for row in result_table(verdict).rows] == [(f"arm {at}", f"{2 - at // 3},000") for at in range(4)]


def test_a_first_arm_that_wins_is_compared_by_the_runner_ups_own_interval():
    verdict = conclude(study((1.0,) * 3, LONE, QUICK, better="lower"), batch(1, 1334, 1.0, 1.2, 1.05))
    duel, lift = verdict.runner_up, verdict.lifts[1]
    assert (duel.arm, duel.over, duel.plain) == ("arm 0", "arm 2", pytest.approx(-0.05))
    assert (duel.estimate, duel.low, duel.p_value) == pytest.approx((-lift.estimate, -lift.high, lift.p_value))


def test_a_lead_that_stands_clear_keeps_its_size():
    (_, lift, _) = conclude(study((1.0,) * 4, LONE, QUICK), batch(1, 1000, 0, 0.01, 2, -0.01)).lifts
    assert lift.estimate == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("is_dated", [False, True], ids=["given variances", "the days' scatter"])
def test_a_p_value_is_under_5_in_100_just_where_the_interval_excludes_zero(is_dated):
    calendar = {"changes": [day(7), day(14), day(21)], "by_exposure": True}
    setting = lock(dated_study((1.0,) * 4, SPLIT, calendar, QUICK, batches=None)) if is_dated else four_arms()
    noise = np.random.default_rng(0).normal(0, 16, (7, 4))

    def lift(mean):
        rows = ((at, arm, 250, noise[at, arm] + 250 * mean * (arm == 1)) for at in range(7) for arm in range(4))
        return conclude(setting, days_log(*rows) if is_dated else batch(1, 1000, 0, mean, 0, 0), today=day(7)).lifts[0]

    just = -lift(0.0).low
    short, past = lift(just - 1e-5), lift(just + 1e-5)
    assert (short.method, short.low < 0 < past.low, short.p_value > 0.05 > past.p_value) == ("joint", True, True)


def test_only_a_comparison_that_someone_cut_short_or_lengthened_is_always_valid():
    log = batch(1, 1000, 0, 0.05, 0.04, 0.02)

    def methods(**change):
        return [lift.method for lift in conclude(amend(four_arms(), log, reason="r", today=day(0), **change)).lifts]

    log += batch(2, 300, 0, 0.05, 0.04, 0.02)
    assert methods(drop="arm 3") == ["joint", "joint", "always-valid"]
    assert methods(items=30_000) == ["always-valid"] * 3


def test_a_worthwhile_lift_changes_no_figure_of_the_same_comparison():
    log = batch(1, 1000, 0, 0.2, 0.15, 0.02)
    usual, costly = (conclude(study((1.0,) * 4, LONE, QUICK, worthwhile=each), log) for each in (0.0, 0.03))
    for one, other in zip(usual.lifts, costly.lifts, strict=True):
        assert (other.estimate, other.low, other.p_value) == pytest.approx((one.estimate, one.low, one.p_value))


def test_the_figures_use_no_stream_that_numpy_may_change(monkeypatch):
    setting = four_arms()
    first = conclude(setting, RACE).to_json()
    joint._played.cache_clear()
    monkeypatch.setattr(np.random, "default_rng", None)
    assert conclude(setting, RACE).to_json() == first


def test_no_figure_has_ten_digits():
    assert [signed(each) for each in (9_876_543, -12_345_678, 1.234e9)] == ["+9,880,000", "-12.3M", "+1.23B"]
