from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from kbandit import parse_study, run
from kbandit.policies.bather import Bather
from kbandit.policies.common_rules import Index, Thompson
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.schedule import whole_items
from tests.helpers import binary_study, document, study
from tests.twins import practice as twin

WORLDS = {"still": {}, "moving": {"trend": 0.004, "cycle": 0.002, "weeks": 1.5, "delay": 2}}


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("rate", [None, 0.003, 0.9], ids=["gaussian", "rare", "common"])
@pytest.mark.parametrize(
    "strategy",
    [{"kind": "greedy"}, {"kind": "ucb"}, {"kind": "ocucb"}, {"kind": "thompson", "floor": 0.02}],
    ids=lambda each: each["kind"],
)
def test_kernel_agrees_with_numpy_twin(strategy, rate, world):
    difference, experiment = {None: 0.004, 0.003: 0.002, 0.9: 0.01}[rate], {"batches": 10} | WORLDS[world]
    analysis = {"differences": [difference], "worst_case": False, "runs": 20_000}
    setting = (
        binary_study(strategy, analysis, 3, baseline=rate, **experiment)
        if rate
        else study((0.01, 0.02, 0.005), strategy, analysis, **experiment)
    )
    found = run(setting).strategies[0].curve
    expected, error = twin.regret(
        setting, (rate or 0) + np.array([0, 0, difference]), 1000 if "floor" in strategy else 10_000
    )
    assert found.regret[0] == pytest.approx(expected, abs=4 * np.hypot(error, found.error[0]))


@pytest.mark.parametrize("arms", [2, 3, 7])
@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("kind", ["thompson", "bather"])
def test_a_split_batch_follows_the_chances_of_the_best_score(kind, arms, known):
    random = np.random.default_rng(arms)
    bandit = Bandit((float(not known),) + (1.0,) * (arms - 1), (1,) * 20, 10)
    policy = (
        Thompson(bandit) if kind == "thompson" else Bather(bandit, np.full(arms, 0.3), bandit.variances, shared=True)
    )
    seen, mean = (
        10 ** random.uniform(-2, -0.3, (1, arms)),
        random.normal(0, 1, (1, arms)) * (policy.spreads > 0),
    )
    noise = (
        random.standard_normal((400_000, arms))
        if kind == "thompson"
        else 0.3 * (2 + random.exponential(size=(400_000, arms)))
    )
    chances = np.bincount((mean + policy.spreads / seen**0.5 * noise).argmax(axis=1), minlength=arms) / 400_000
    np.testing.assert_allclose(
        policy.decide(replace(policy.start(), seen=seen, mean=mean), 0).shares[0], chances, atol=0.007
    )


def test_ties_favour_no_arm():
    policy = Index(Bandit((1.0,) * 3, (1,) * 9, 10), "greedy")
    known = replace(policy.start(), seen=np.full((1, 3), 0.1), mean=np.array([[2.0, 1.0, 2.0]]))
    assert policy.decide(known, 0).shares.tolist() == [[0.5, 0, 0.5]]


@pytest.mark.parametrize("arms", [6, 7, 10])
def test_splits_sum_exactly_and_favour_no_arm(arms):
    counts = whole_items(np.full((5000, arms), 1 / arms), 1003, np.random.default_rng(0).random((5000, 1)))
    assert (counts.sum(axis=1) == 1003).all()
    np.testing.assert_allclose(counts.mean(axis=0), 1003 / arms, atol=0.03)


def test_the_horizon_aware_index_peaks_near_its_reference():
    assert run(study(strategy={"kind": "ocucb"}, batches=50)).strategies[0].worst.regret == pytest.approx(67, abs=2)


def test_the_outlook_of_test_then_roll_has_its_closed_form():
    found = run(study(strategy={"kind": "test-then-roll", "test_items": 2000})).strategies[0]
    outlook, d = found.outlook, found.outlook.difference
    wrong = stats.norm.cdf(-d / (4 / 2000) ** 0.5)
    assert outlook.wrong_winner.value == pytest.approx(wrong, abs=4 * outlook.wrong_winner.error)
    assert outlook.items[0].value == pytest.approx(1000 + 8000 * wrong, abs=4 * outlook.items[0].error)
    assert [outlook.loss_percentiles[level].value for level in (50, 90)] == pytest.approx([1000 * d, 9000 * d])
    # The loser keeps its unlucky test mean, while the winner's luck is diluted to a ninth.
    assert outlook.lift_bias.value == pytest.approx(0, abs=4 * outlook.lift_bias.error)


def test_early_stopping_biases_the_observed_lift_down():
    outlook = run(study((0, 1.0), {"kind": "minimax", "coin": False})).strategies[0].outlook
    assert outlook.lift_bias.value < -10 * outlook.lift_bias.error


def test_a_trend_misleads_whole_batches_but_not_an_even_split():
    strategies = [{"kind": "bather", "a": 0.3}, {"kind": "split-then-commit"}]
    doubtful, stable = (
        run(study(strategy=strategies, batches=50, baseline=2.0, largest_difference=0.1, stable=stable))
        for stable in (False, True)
    )
    whole, even = doubtful.strategies
    assert doubtful.drift == pytest.approx(0.2)
    assert whole.worst_with_drift.regret > 1.15 * whole.worst.regret
    assert even.worst_with_drift.regret == even.worst.regret
    assert (doubtful.best.kind, stable.strategies[0].worst_with_drift) == ("split-then-commit", None)


def test_a_surprise_in_the_variance_is_not_planned_for():
    planned, surprised = (
        run(study(strategy={"kind": "split-then-commit"}, analysis={"true_variance_ratio": ratio})).strategies[0]
        for ratio in (1.0, 3.0)
    )
    assert surprised.boundary == planned.boundary
    assert surprised.worst.regret > 1.3 * planned.worst.regret


def test_a_new_study_leads_with_the_best_plan_and_its_savings():
    described = document(
        (None, None), [], items=200_000, batches=7, outcome="binary", baseline=0.03, value_per_unit=50, currency="EUR"
    )
    result = run(parse_study(described))
    assert result.strategies[0] is result.best
    assert result.best.kind == "split-then-commit"
    assert all(part in result.answer for part in ("EUR", "A classic fixed test loses", "useless change"))
    assert "any lead at look 6" in result.best.instructions
