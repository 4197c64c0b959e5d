"""A worthwhile lift: every challenger counts as that much worse, in the plan, its losses and its advice."""

import numpy as np
import pytest

import kbandit
from kbandit import InputError
from kbandit.policies import playing
from tests.helpers import binary_study, log_of, study

_FIXED = [
    {"kind": "split-then-commit", "boundary": [2.0, 1.5, 1.0, 0.0]},
    {"kind": "bather", "a": 0.3},
    {"kind": "thompson"},
    {"kind": "growthbook"},
    {"kind": "equal-split"},
]


def curve_of(setting):
    return kbandit.run(setting, threads=1).strategies[0].curve


@pytest.mark.parametrize("arms", [2, 3])
@pytest.mark.parametrize("strategy", _FIXED, ids=lambda each: each["kind"])
def test_a_rule_loses_what_it_would_against_an_arm_that_much_worse(strategy, arms):
    lifts, analysis = np.array([-0.04, 0.0, 0.02, 0.07]), {"worst_case": False, "runs": 2000}
    plain, net = (
        curve_of(study((1.0,) * arms, strategy, analysis | {"differences": list(shown)}, batches=5, **keys))
        for shown, keys in ((lifts - 0.02, {}), (lifts, {"worthwhile": 0.02}))
    )
    assert net.difference == pytest.approx(lifts)
    assert net.regret[2] == pytest.approx(0, abs=1e-9)
    assert net.regret == pytest.approx(plain.regret, abs=3 * np.hypot(net.error, plain.error).max() + 1e-6)


def played_by_hand(rates, cost, bounds, size, runs=100_000):
    """Split-then-commit on plain counts of successes: its mean loss, and that mean's error."""
    random, values = np.random.default_rng(1), np.array([rates[0], rates[1] - cost])
    gaps, counts, going, loss = values.max() - values, np.zeros((runs, 2)), np.ones(runs, bool), np.zeros(runs)
    for look, bound in enumerate(bounds, 1):
        counts += random.binomial(size // 2, rates, (runs, 2))
        loss += going * size * gaps.mean()
        items = look * size // 2
        pooled, lead = np.maximum(counts.mean(axis=1) / items, cost / 2), np.diff(counts)[:, 0] / items - cost
        ends = going & (np.abs(lead) > bound * np.sqrt(2 * pooled * (1 - pooled) / items))
        loss += ends * size * (len(bounds) + 1 - look) * gaps[(lead > 0).astype(int)]
        going &= ~ends
    return loss.mean(), loss.std() / runs**0.5


@pytest.mark.parametrize(("items", "cost", "lifts"), [(600, 0.0313, [0, 0.06]), (90_000, 0.0151, [0.012, 0.018])])
def test_rates_keep_their_own_noise_when_a_change_has_a_cost(items, cost, lifts):
    strategy, analysis = {"kind": "split-then-commit", "boundary": [1.5, 0.0]}, {"differences": lifts, "runs": 100_000}
    curve = curve_of(binary_study(strategy, analysis | {"worst_case": False}, items=items, batches=3, worthwhile=cost))
    for lift, regret, error in zip(lifts, curve.regret, curve.error, strict=True):
        expected, doubt = played_by_hand([0.03, 0.03 + lift], cost, [1.5, 0], items // 3)
        assert regret == pytest.approx(expected, abs=3.5 * np.hypot(error, doubt))


@pytest.mark.parametrize(
    ("strategy", "variances"),
    [
        ({"kind": "bather", "a": 0.3}, (None,) * 2),
        ({"kind": "bather", "a": 0.3}, (None,) * 3),
        ({"kind": "thompson"}, (None,) * 3),
        ({"kind": "minimax"}, (0, None)),
    ],
)
def test_kernels_and_plain_play_agree_on_rates_with_a_cost(strategy, variances):
    keys = {"outcome": "binary", "baseline": 0.03, "items": 3000, "batches": 6, "worthwhile": 0.04, "stable": True}
    found = kbandit.run(study(variances, strategy, {"differences": [0.02, 0.06]}, **keys), threads=1)
    result, random = found.strategies[0], np.random.default_rng(2)
    for lift, regret, error in zip([0.02, 0.06], result.curve.regret, result.curve.error, strict=True):
        means = result.policy.bandit.along_curve(np.array([found.units.standard_lead(lift)]))[0]
        sampler = playing.model_sampler(result.policy, means, random)
        losses = playing.play_to_end(result.policy, sampler, 6000, random, bool).given @ (means.max() - means)
        losses *= found.units.scale
        assert regret == pytest.approx(losses.mean(), abs=4 * np.hypot(error, losses.std() / 6000**0.5))


def test_the_worst_case_and_the_bound_cover_the_range_of_true_lifts():
    strategy = {"kind": "split-then-commit", "schedule": "optimal"}
    found = kbandit.run(study(strategy=strategy, batches=5, largest_difference=0.1, worthwhile=0.02), threads=1)
    plan = found.strategies[0]
    assert plan.curve.difference[[0, -1]] == pytest.approx([-0.1, 0.1])
    assert 0 in plan.curve.difference
    assert plan.worst.regret == pytest.approx(81.2, rel=0.01)
    assert plan.curve.regret.max() <= plan.worst.regret * (1 + 1e-4)
    assert 0.95 * plan.worst.regret < found.least_possible.any_drift < plan.worst.regret


def test_with_many_arms_challengers_may_still_differ_by_the_whole_range():
    setting = study((1.0,) * 3, {"kind": "equal-split"}, largest_difference=0.1, worthwhile=0.01)
    worst = kbandit.run(setting, threads=1).strategies[0].worst
    assert worst.regret == pytest.approx(10_000 * 2 / 3 * 0.11)  # both challengers at the bottom, and costly too
    assert worst.means == pytest.approx((0, -0.1, -0.1))


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("lift", "winner"), [(0.04, "arm 0"), (0.06, "arm 1")])
def test_the_printed_margin_is_the_one_that_decides(better, lift, winner):
    strategy = {"kind": "split-then-commit", "boundary": [0.0]}
    setting = study(strategy=strategy, batches=2, worthwhile=0.05, better=better, baseline=3.0)
    assert "above the upper margin: 0.0500 at" in kbandit.run(setting, threads=1).strategies[0].instructions
    level = 3 + lift * setting.experiment.sign
    log = log_of((1, 0, 2500, 2500 * 3.0), (1, 1, 2500, 2500 * level))
    advice, verdict = kbandit.advise(setting, log), kbandit.conclude(setting, log)
    assert advice.shares[winner] == 1
    assert f"“arm 1” is ahead of “arm 0” by {lift} (0.35 standard errors" in advice.reason
    assert (verdict.winner, verdict.lifts[0].estimate) == (winner, pytest.approx(level - 3))
    assert "A change pays from a lift of 0.05" in verdict.answer
    assert verdict.arms[1].mean == pytest.approx(level)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"worthwhile": -0.1}, "worthwhile"),
        ({"worthwhile": 0.1, "largest_difference": 0.1}, "widen the largest difference"),
        ({"worthwhile": 0.98, "outcome": "binary", "baseline": 0.03}, "outside 0 to 1"),
        ({"worthwhile": 0.05, "strategy": {"kind": "fixed-test", "smallest_effect": 0.04}}, "more than the worthwhile"),
    ],
)
def test_a_lift_that_nothing_could_reach_is_refused(keys, words):
    with pytest.raises(InputError, match=words):
        study(**keys)


def test_a_stopping_rule_without_totals_stops_where_a_change_does_not_pay():
    setting = study((0, 1.0), {"kind": "stopping"}, batches=2, worthwhile=0.05, baseline=3.0)
    shares = [kbandit.advise(setting, log_of((1, 1, 5000, 5000 * mean))).shares["arm 1"] for mean in (3.04, 3.06)]
    assert shares == [0, 1]
