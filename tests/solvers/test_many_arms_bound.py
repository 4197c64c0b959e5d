from dataclasses import replace

import numpy as np
import pytest

from kbandit import run
from kbandit.evaluation.bound import least_possible
from kbandit.generators import last
from kbandit.kernels import native
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.plans import many_arms
from tests.helpers import binary_study, study
from tests.twins import many_arms as twin


def bandit(arms, batches, gap, own=1.0):
    variances = (1.0,) * arms if isinstance(arms, int) else arms
    return Bandit(variances, (10**6,) * batches, gap, rollout=round((1 - own) * batches * 10**6))


@pytest.mark.parametrize("looks", [1, 3, 0])
def test_the_kernel_agrees_with_a_plain_recursion(looks, workers):
    times, prices = np.array([0, 0.1, 0.25, 0.5, 0.7]), np.array([1.1, 0.85, 0.6, 0.3, 0.15])
    actions = np.array([[0, 1, 0], [0.1, 0.8, 2.5], [0.4, 0.5, 6.0]])
    found = native.LoneArm(times, prices, actions, looks, 2, 9.5).solve(looks == 3, workers.flag).min()
    assert found == pytest.approx(twin.least_cost(times, prices, actions, looks or 4), rel=1e-3)


def test_the_slopes_are_those_of_the_bound(workers):
    pricing = many_arms.Pricing.of(bandit((1.0, 0.7, 0.8, 1.0), 4, 60, 0.5), False)
    steps, slopes = 0.01 * np.eye(len(pricing.start)), pricing.bound(pricing.start, workers, 0.01)[1]
    up, down = (
        np.array([pricing.bound(pricing.start + each, workers, 0.01)[0] for each in s]) for s in (steps, -steps)
    )
    assert slopes == pytest.approx((up - down) / 0.02, rel=0.03, abs=0.02)


@pytest.mark.parametrize(
    ("arms", "batches", "gap", "any_drift", "steady"),
    [(3, 5, 10, 1.335, 0.90), (5, 7, 15, 2.10, 1.48), (8, 8, 20, 2.96, 2.17)],
)
def test_the_bound_is_just_under_the_reference(arms, batches, gap, any_drift, steady, workers):
    least = least_possible(bandit(arms, batches, gap), 1, workers)
    assert 0.985 * any_drift < least.any_drift < any_drift
    assert 0.985 * steady < least.steady < steady + 0.005


def test_three_arms_bound_is_just_under_its_priors_bayes_risk(workers):
    found = last(many_arms.bounds(bandit(3, 3, 8), False, workers))
    risk = twin.three_arms_risk(found.prior.means[0], np.array([0, 0.15, 0.2, 0.25, 0.35, 0.45, 0.55]), 2)
    assert 0.95 * risk < found.value < risk


@pytest.mark.parametrize(("variances", "batches", "own"), [((1.0, 1.0), 5, 1.0), ((1.0, 1.0), 3, 0.1)])
def test_for_two_arms_it_is_just_under_the_bound_from_all_plans(variances, batches, own, workers):
    pair = bandit(variances, batches, 10, own)
    assert 0.97 < last(many_arms.bounds(pair, False, workers)).value / least_possible(pair, 1, workers).any_drift < 1.01


@pytest.mark.parametrize("case", [(20, 3, 27.3), (50, 16, 44.5, 0.01), (6, 1000, 50)])
def test_a_finer_grid_stays_above_the_bound(case, workers, monkeypatch):
    finer, with_error = [], many_arms._with_error

    def also_finer(pricing, settings, workers):
        finer.append(replace(pricing, points=130 if pricing.looks else 300).bound(settings, workers)[0])
        return with_error(pricing, settings, workers)

    monkeypatch.setattr(many_arms, "_with_error", also_finer)
    found = last(many_arms.bounds(bandit(*case), True, workers))
    assert found.value < finer[0] < found.value + 1.5 * found.error


@pytest.mark.parametrize("is_steady", [False, True])
@pytest.mark.parametrize("case", [(3, 4, 30), (12, 9, 30, 0.2)])
def test_more_fractions_and_times_stay_above_the_bound(case, is_steady, workers, monkeypatch):
    settled, with_error = [], many_arms._with_error
    monkeypatch.setattr(many_arms, "_with_error", lambda *given: settled.extend(given) or with_error(*given))
    found, (pricing, settings, _) = last(many_arms.bounds(bandit(*case), is_steady, workers)), settled
    for name in ("_FRACTIONS", "_STEADY_FRACTIONS"):
        monkeypatch.setattr(many_arms, name, 32)
    assert found.value < replace(pricing, points=130).bound(settings, workers)[0] < found.value + 1.5 * found.error


def test_with_one_look_and_many_arms_knowing_the_level_is_worth_little(workers):
    least = least_possible(bandit(100, 2, 1e6), 1, workers)
    assert 0.8 * least.any_drift < least.steady <= least.any_drift


def test_a_narrow_range_leaves_nothing_to_learn(workers):
    assert least_possible(bandit(4, 5, 1e-4), 1, workers).any_drift == pytest.approx(0.75e-4, rel=3e-3)


def test_one_noisy_arm_gets_the_bound_of_a_pair(workers):
    pair = least_possible(bandit((0.01, 1.0), 4, 10), 1, workers)
    assert least_possible(bandit((0.02, 0.01, 1.0, 0.01), 4, 10), 1, workers).any_drift == pair.any_drift


@pytest.mark.parametrize("seed", range(5))
def test_no_simulated_plan_beats_the_bound(seed):
    random, analysis = np.random.default_rng(seed), {"runs": 2000}
    plans = [{"kind": "split-then-commit", "schedule": "optimal", "favour_leader": True}, {"kind": "bather", "a": 0.2}]
    arms, gap = int(random.integers(3, 6)), 10 ** random.uniform(0.3, 1.8)
    shared = {"items": 10**6, "batches": int(random.integers(arms, 8)), "stable": True}
    if seed % 2:
        result = run(binary_study(plans, analysis, arms, largest_difference=gap * 1.7e-4, **shared))
    else:
        result = run(
            study(tuple(random.uniform(0.7, 1, arms)), plans, analysis, largest_difference=gap / 1000, **shared)
        )
    least, (proof, trusting) = result.least_possible, (each.worst.regret for each in result.strategies)
    assert 0.7 * proof < least.any_drift < proof
    assert least.steady < min(trusting, least.any_drift)
