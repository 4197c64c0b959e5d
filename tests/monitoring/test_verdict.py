import numpy as np
import pytest

from kbandit import LogEntry, advise, conclude, lock, parse_study
from kbandit.presentation.verdicts import lifts_table
from tests.helpers import binary_study, document, log_of, study

SPLIT = {"kind": "split-then-commit"}
BEST = SPLIT | {"schedule": "optimal"}


def figures(lift):
    return lift.estimate, lift.low, lift.high, lift.p_value


def test_an_early_stop_has_the_stage_wise_figures_of_gsdesign():
    boundary = [4.561742, 3.225639, 2.633723, 2.280871, 0.0]
    setting = study(strategy=SPLIT | {"boundary": boundary}, items=20_000, batches=[200] * 5 + [19_000])
    verdict = conclude(setting, log_of(*((batch, arm, 100, 24.0 * arm) for batch in (1, 2, 3) for arm in (0, 1))))
    assert (verdict.winner, verdict.interim) == ("arm 1", False)
    assert figures(verdict.lifts[0]) == pytest.approx((0.23813, 0.076577, 0.398787, 0.003995), abs=2e-5)


def test_a_roll_out_at_another_level_says_nothing_about_the_lift():
    setting = study(
        strategy=SPLIT | {"boundary": [2.0, 1.6, 1.1, 0.0]}, items=20_000, batches=[200, 400, 800, 1600, 17_000]
    )
    rows = [
        (batch, arm, items, 0.08 * items * arm) for batch, items in ((1, 100), (2, 200), (3, 400)) for arm in (0, 1)
    ]
    verdict = conclude(setting, log_of(*rows, (4, 1, 18_600, 5580.0)))
    assert figures(verdict.lifts[0]) == pytest.approx((0.072386, -0.051031, 0.181128, 0.222864), abs=2e-5)
    assert "is the best bet, but its interval includes zero" in verdict.answer


def test_lifts_are_absolute_relative_and_in_money_and_lower_can_be_better():
    keys = {"baseline": 0.1, "better": "lower", "value_per_unit": 5.0, "rollout_items": 1_000_000}
    setting = binary_study({"kind": "test-then-roll", "test_items": 8000}, **keys)
    verdict = conclude(setting, log_of((1, 0, 4000, 400), (1, 1, 4000, 320)))
    lift, error = verdict.lifts[0], ((0.1 * 0.9 + 0.08 * 0.92) / 4000) ** 0.5
    assert (verdict.winner, verdict.first_level) == ("arm 1", pytest.approx(0.1))
    assert (lift.estimate, lift.low, lift.high) == pytest.approx(
        (-0.02, -0.02 - 1.96 * error, -0.02 + 1.96 * error), abs=3e-5
    )
    assert (lift.relative.estimate, lift.worth.estimate, lift.worth.low) == pytest.approx(
        (-0.2, 100_000, -5e6 * lift.high), rel=1e-4
    )
    assert "is 2 percentage points (20%) lower" in verdict.answer


def test_before_the_plan_has_decided_there_is_no_winner():
    empty, early = (
        conclude(study(strategy=SPLIT, batches=4), log).to_json()
        for log in ([], log_of((1, 0, 1250, 0.0), (1, 1, 1250, 5.0)))
    )
    assert ("winner" in early, early["interim"], early["lifts"][0]["estimate"]) == (
        False,
        True,
        pytest.approx(0.004, abs=1e-6),
    )
    assert "no outcomes yet" in empty["lifts"][0]["reason"]


@pytest.mark.parametrize(("variances", "strategy"), [((1.0, 1.0), {"a": 0.3}), ((0, 1.0), {"kind": "stopping"})])
def test_whole_batches_give_an_interval_only_in_a_stable_world(variances, strategy):
    log = log_of((1, int(not variances[0]), 5000, 100.0), (2, 1, 5000, 300.0))
    doubtful, stable = (
        conclude(study(variances, strategy, batches=2, stable=flag), log).lifts[0] for flag in (False, True)
    )
    assert (doubtful.estimate, "no honest interval" in doubtful.reason) == (None, True)
    assert stable.low < stable.estimate == pytest.approx(0.04 if variances[0] else 0.02, abs=1e-3)  # as its look saw it


def test_a_holdbacks_data_are_shown_apart_and_never_move_the_verdict():
    locked = lock(parse_study(document(strategy=BEST, batches=3) | {"guardrails": {"control_share": 0.1}}))
    half = advise(locked).next["arm 0"]
    rows, rest = [(1, 0, half, 0.0), (1, 1, half, 0.15 * half)], 10_000 - 2 * half
    held = rest // 10
    early, late = (
        conclude(locked, log_of(*rows, *more))
        for more in ([], [(2, 0, held, 9.0 * held), (2, 1, rest - held, 9.15 * (rest - held))])
    )
    half_width = 1.959964 * (1 / held + 1 / (rest - held)) ** 0.5
    assert (late.lifts, late.arms, early.holdback) == (early.lifts, early.arms, None)
    assert (late.holdback.estimate, late.holdback.high) == pytest.approx((0.15, 0.15 + half_width))


def test_the_sentence_and_the_table_round_a_lift_alike():
    setting = study(strategy={"kind": "test-then-roll", "test_items": 2000})
    verdict = conclude(setting, log_of((1, 0, 1000, 0.0), (1, 1, 1000, 514.8)))
    assert "is 0.51 higher" in verdict.answer
    assert lifts_table(verdict).rows[0][1] == "+0.51"


@pytest.mark.parametrize("guardrails", [{}, {"control_share": 0.2, "harm": 0.0}])
def test_a_plan_that_opens_with_single_items_ends_and_gets_an_interval(guardrails):
    arms = [{"name": name, "variance": 1.0} for name in "AB"]
    experiment = {"items": 60, "batches": 4 + 4 * bool(guardrails), "largest_difference": 130.0}
    strategies = [{"kind": "bayes", "schedule": "optimal"}]
    locked = lock(
        parse_study({"experiment": experiment, "arms": arms, "strategies": strategies, "guardrails": guardrails})
    )
    random, log = np.random.default_rng(0), []
    while not (advice := advise(locked, log)).finished:
        given = [(arm, items) for arm, items in advice.next.items() if items]
        log += [LogEntry(batch=advice.batch, arm=arm, items=n, total=random.normal(0, n**0.5)) for arm, n in given]
    (lift,) = conclude(locked, log).lifts
    assert advice.batch < 20
    assert -10 < lift.low < lift.estimate < lift.high < 10
