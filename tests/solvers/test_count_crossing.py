import numpy as np
import pytest
from scipy.signal import convolve2d
from scipy.stats import binom

from kbandit import parse_study, run
from kbandit.policies.playing import model_sampler, play_to_end
from kbandit.solvers.count_crossing import CountCrossing
from tests.helpers import document


def every_pair_of_counts(rates, items, lower, upper):
    going, totals, exits = np.ones((1, 1)), np.cumsum(items, axis=0), []
    for added, (first, last), low, high in zip(items, totals, lower, upper, strict=True):
        steps = [binom.pmf(np.arange(count + 1), count, rate) for count, rate in zip(added, rates, strict=True)]
        going = convolve2d(convolve2d(going, steps[0][:, None]), steps[1][None])
        x, y = np.indices(going.shape)
        pooled = (x + y) / (first + last)
        with np.errstate(invalid="ignore"):
            z = (y * first - x * last) / np.sqrt(pooled * (1 - pooled) * (first + last) * first * last)
        exits.append([going[z < low].sum(), going[z > high].sum()])
        going[(z < low) | (z > high)] = 0
    return np.array(exits).T


@pytest.mark.parametrize("rate", [0.0, 0.001, 0.1, 0.5, 0.98])
@pytest.mark.parametrize(
    ("items", "lower", "upper"),
    [
        ([(20, 20), (60, 60), (150, 150)], (-2.1, -1.1, 0), (2.1, 1.1, 0)),
        ([(90, 10), (0, 0), (200, 31)], (-1.3, 0.4, 1.7), (np.inf, 4.9, 1.7)),
        ([(3, 150), (40, 100)], (-np.inf, -1.9), (-0.3, -0.7)),
    ],
)
def test_exits_are_those_of_every_pair_of_counts(rate, items, lower, upper):
    rates = np.clip([0, 0.01, rate - 0.03, rate, rate + 0.05, 0.7, 1], 0, 1)
    found = CountCrossing(rate, np.array(items), np.array(lower), np.array(upper)).exits(rates)
    expected = [every_pair_of_counts((rate, each), items, lower, upper) for each in rates]
    np.testing.assert_allclose(found, np.stack(expected, axis=-1), atol=1e-8)


@pytest.mark.parametrize(
    ("strategy", "experiment", "guardrails"),
    [
        ({"kind": "split-then-commit", "schedule": "optimal"}, {}, {}),
        ({"kind": "split-then-commit"}, {"batches": [61, 139, 800, 1000], "delay": 1, "better": "lower"}, {}),
        ({"kind": "test-then-roll"}, {"baseline": 0.005, "largest_difference": 0.01}, {}),
        ({"kind": "split-then-commit"}, {"rollout_items": 4000}, {"control_share": 0.2, "harm": 0.02}),
    ],
)
def test_plans_with_few_events_are_exact_and_simulation_agrees(strategy, experiment, guardrails, workers):
    usual = {"outcome": "binary", "baseline": 0.1, "items": 2000, "batches": 4, "stable": True}
    result = run(parse_study(document((None, None), strategy, **usual | experiment) | {"guardrails": guardrails}))
    found, units = result.strategies[0], result.units
    assert (found.method, found.breaks) == ("exact", ())
    assert found.worst.error < 1e-4 * found.worst.regret
    means = found.policy.bandit.along_curve(found.curve.difference[2::4] / units.difference)
    simulated = found.policy.simulation(means).estimate(100_000, 1, workers)
    assert (abs(found.curve.regret[2::4] / units.scale - simulated.regret) <= 4 * simulated.error + 3e-4).all()
    winners, times, *_ = found.policy.exact(workers, 10).endings(means[[5]])
    random = np.random.default_rng(1)
    played = play_to_end(found.policy, model_sampler(found.policy, means[5], random), 20_000, random, workers.check)
    assert [winners[0, 1], times[0]] == pytest.approx(
        [played.winners.mean(), played.decided.mean() / found.policy.bandit.items], abs=0.012
    )


def test_a_guardrail_is_kept_where_the_chance_of_harm_falls_in_steps():
    experiment = {"outcome": "binary", "baseline": 0.1, "items": 600, "batches": 2, "stable": True}
    described = document((None, None), {"kind": "test-then-roll"}, **experiment) | {"guardrails": {"harm": 0.01}}
    assert 0.03 < run(parse_study(described)).strategies[0].harm_chance <= 0.05
