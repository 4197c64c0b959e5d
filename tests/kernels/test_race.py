import numpy as np
import pytest

from kbandit.kernels import native
from kbandit.policies.base import Policy
from kbandit.policies.elimination import Elimination
from kbandit.solvers.bandit import Bandit, Rates, World
from kbandit.solvers.crossing import NEVER


class ArmByArm(Elimination):
    simulator = native.Experiment


@pytest.mark.parametrize(
    ("variances", "rate", "share", "shift", "more"),
    [
        ((1, 1, 1, 1), None, 0, 0, {}),
        ((0.3, 1, 0.5, 0.8), None, 0.4, 0.6, {"worthwhile": 1.0}),
        ((1, 1, 1), None, 0.1, 0, {"world": World(delay=15_000, trend=9), "rollout": 20_000}),
        ((0, 1, 1), None, 0, 0.3, {"world": World(delay=15_000, trend=9), "baseline_variance": 4.0}),
        ((1, 1, 1), 0.1, 0.5, 0.3, {"world": World(trend=30), "worthwhile": 2.0}),
        ((0, 1, 1), 0.8, 0, 0, {"world": World(delay=6000, trend=6), "baseline_variance": 2.0, "worthwhile": 1.0}),
        ((1, 1, 1), 0.002, 0, 0, {}),
        ((1, 1), 0.996, 0, 0.5, {}),
    ],
)
def test_a_race_loses_and_wins_as_the_rule_played_arm_by_arm(variances, rate, share, shift, more, workers):
    rates = rate and Rates(rate, (rate * (1 - rate) / 10**5) ** 0.5)
    bandit = Bandit(variances, (8000, 7000, 10_000, 15_000, 20_000, 40_000), 10, rates, **more)
    rule = bandit, np.array([NEVER, 1.5, 1.2, NEVER, 0.6, 0]), np.full(6, float(shift)), share
    means = np.random.default_rng(1).normal(0, 4, (4, bandit.arms)) * (np.arange(bandit.arms) > 0)
    assert Elimination(*rule).simulator is native.Race
    for counted in None, np.eye(bandit.arms)[[0, 1, 0, -1]]:
        fast, slow = (
            kind(*rule).simulation(means, counted).estimate(200_000, seed, workers)
            for seed, kind in enumerate([Elimination, ArmByArm])
        )
        assert (np.abs(fast.regret - slow.regret) <= 3.5 * np.hypot(fast.error, slow.error) + 1e-5).all()


@pytest.mark.parametrize("rate", [None, 0.2, 0.001])
def test_arms_that_go_through_the_race_as_a_pack_end_as_they_would_apart(rate, workers):
    rates = rate and Rates(rate, (rate * (1 - rate) / 10**5) ** 0.5)
    bandit = Bandit((1.0,) * 11, (8000, 7000, 10_000, 15_000, 20_000, 40_000), 30, rates)
    rule = Elimination(bandit, np.array([NEVER, 1.5, 1.2, 0.9, 0.6, 0]))
    means = np.array([[0] * 10 + [9], [0, *[-4] * 3, *[5] * 2, *[-9] * 5], [0] + [-7] * 10], float)
    apart = means + 1e-9 * np.arange(11)
    packed, single = (rule.simulation(each).estimate(4096, 0, workers).regret for each in (means, apart))
    assert packed == pytest.approx(single, rel=1e-5)


def test_a_drift_that_takes_a_rate_to_nothing_is_followed_stage_by_stage(workers):
    bandit = Bandit((1, 1), (2600, 4600, 4300, 1500, 4600), 20, Rates(1e-4, 7.5e-5), world=World(-10, delay=2450))
    policy, means = Elimination(bandit, np.array([NEVER, 0.05, 0.9, 0.8, 0])), np.array([[0, -1.3]])
    played = Policy.ending_at(policy, means[0], 20_000, np.random.default_rng(0), workers.flag).given[:, 1].mean()
    assert policy.simulation(means).estimate(40_000, 1, workers).regret[0] == pytest.approx(1.3 * played, rel=0.01)
