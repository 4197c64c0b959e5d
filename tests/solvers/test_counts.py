import itertools

import numpy as np
import pytest
from scipy.stats import binom

from kbandit import advise, load_study, lock, parse_study, run, save_study
from kbandit.solvers.bandit import Bandit, Rates
from kbandit.solvers.binomial import Binomial
from kbandit.solvers.one_armed.counts import CountRecursion, CountRule, Looks
from tests.helpers import dated_study, day, days_log, document, log_of

BEST = {"kind": "minimax", "schedule": "optimal", "coin": False}


def few_events(strategy=BEST, known_from=None, **experiment):
    experiment = {"outcome": "binary", "baseline": 0.1, "items": 2000, "batches": 5, "stable": True} | experiment
    described = document((0, None), strategy, **experiment)
    described["arms"][0] |= {"known_from": known_from} if known_from else {}
    return parse_study(described)


def bandit_of(sizes, rate, baseline_variance=0.0):
    return Bandit((0.0, 1.0), sizes, 10, Rates(rate, (rate * (1 - rate) / sum(sizes)) ** 0.5), baseline_variance)


def tried_share(sizes, thresholds, rate):
    """Every count, at the true rate itself."""
    chances, tried = np.ones(1), sizes[0]
    for size, following, most in zip(sizes, sizes[1:], thresholds, strict=False):
        chances = np.convolve(chances, binom.pmf(np.arange(size + 1), size, rate))
        chances[: most + 1] = 0
        tried += following * chances.sum()
    return tried / sum(sizes)


@pytest.mark.parametrize(("items", "rate"), [(0, 0.3), (7, 0.5), (10**12, 1e-11), (10**7, 0.999)])
def test_binomial_chances(items, rate):
    law = Binomial.within(items, rate)
    np.testing.assert_allclose(law.chances, binom.pmf(law.counts, items, rate), rtol=1e-8)
    assert law.chances.sum() == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    ("rate", "thresholds"),
    [(0.1, (4, 14, 85)), (0.1, (-1, 0, 130)), (0.1, (3, 170, 0)), (0.002, (-1, 0, 1)), (0.97, (69, 162, 835))],
)
def test_regret_is_that_of_every_count(rate, thresholds):
    bandit = bandit_of(sizes := (74, 96, 692, 1138), rate)
    low, high = bandit.possible_means
    means, rule = np.clip([-1e9, -9, -2, -0.1, 0.3, 2, 30, 1e9], low, high), CountRule(Looks.of(bandit), thresholds)
    tried = [tried_share(sizes, thresholds, np.clip(rate + bandit.rates.step * mean, 0, 1)) for mean in means]
    found = CountRecursion(bandit, means, rule.farthest(rate)).regret(rule)
    np.testing.assert_allclose(found, means * ((means > 0) - np.array(tried)), atol=1e-8)


def test_a_baselines_error_moves_the_new_arms_rate():
    bandit, errors = bandit_of(sizes := (200, 400, 1400), 0.2, 3.0), np.linspace(-6, 6, 49)
    weights, means = np.exp(-(errors**2) / 2), np.array([-3.0, 2.0])
    rates = 0.2 + bandit.rates.step * (means[:, None] + errors * 3**0.5)
    tried = [np.average([tried_share(sizes, (33, 115), rate) for rate in row], weights=weights) for row in rates]
    found = CountRecursion(bandit, means).regret(CountRule(Looks.of(bandit), (33, 115)))
    np.testing.assert_allclose(found, means * ((means > 0) - np.array(tried)), atol=1e-5)


@pytest.mark.parametrize("weights", [(0.1, 0.5, 0.4), (0.8, 0.15, 0.05), (0.0, 0.1, 0.9)])
def test_the_bayes_rule_is_the_best_of_all_thresholds(weights):
    bandit, weights = bandit_of((5, 6, 7, 40), 0.3), np.array(weights)
    recursion, looks = CountRecursion.for_search(bandit, np.array([-3.0, -1.0, 2.0])), Looks.of(bandit)
    every = itertools.product(*(range(-1, seen + 1) for seen in looks.seen))
    least = min(weights @ recursion.regret(CountRule(looks, each)) for each in every)
    assert weights @ recursion.regret(recursion.bayes(looks, weights)) == pytest.approx(least, abs=1e-12)


@pytest.mark.parametrize(
    ("settings", "most"),
    [({}, 5.8), ({"better": "lower"}, 6), ({"batches": 2}, 9.7), ({"delay": 1}, 28.1), ({"known_from": 10**6}, 5.8)],
)
def test_the_minimax_rule_is_certified_and_simulation_agrees(settings, most, workers):
    result = run(few_events(**settings))
    found, units = result.strategies[0], result.units
    assert found.method == "exact"
    assert found.lower_bound <= found.worst.regret <= min(most, 1.01 * found.lower_bound)
    means = found.policy.bandit.along_curve(found.curve.difference[2::4] / units.difference)
    simulated = found.policy.simulation(means).estimate(50_000, 1, workers)
    assert (abs(found.curve.regret[2::4] / units.scale - simulated.regret) <= 4 * simulated.error + 1e-3).all()


def test_the_gap_that_whole_numbers_leave_is_stated():
    found = run(few_events({"kind": "minimax", "coin": False}, batches=[60, 100, 240, 500, 1100])).strategies[0]
    assert found.worst.regret > 1.005 * found.lower_bound
    assert "above that, as its thresholds are whole numbers" in found.remark
    assert not any("stopped" in warning for warning in found.warnings)


def test_a_coin_and_a_prior_are_solved_on_counts_too():
    tossing = run(few_events({"kind": "minimax"})).strategies[0]
    assert tossing.lower_bound <= tossing.worst.regret < 0.9 * tossing.coin_free.worst.regret
    prior = [{"difference": difference, "weight": 1} for difference in (-0.03, 0.02)]
    setting = few_events({"kind": "bayes", "prior": prior, "schedule": "optimal"})
    found = run(setting).strategies[0]
    thresholds = [int(total) for total in found.boundary]
    worse, better = (tried_share(found.batch_sizes, thresholds, rate) for rate in (0.07, 0.12))
    assert found.bayes_risk == pytest.approx(1000 * (0.03 * worse + 0.02 * (1 - better)))


def test_a_locked_rule_stops_at_its_count_and_not_one_above(tmp_path):
    found = run(few_events()).strategies[0]
    size, most = found.batch_sizes[0], int(found.boundary[0])
    assert f"({most} of {size})" in found.instructions
    save_study(lock(few_events()), tmp_path / "locked.toml")
    locked = load_study(tmp_path / "locked.toml")
    assert [advise(locked, log_of((1, 1, size, most + more))).next["arm 1"] > 0 for more in (0, 1)] == [False, True]


def test_on_a_calendar_each_threshold_counts_the_outcomes_that_are_in(tmp_path):
    calendar = {"traffic": 70, "delay_days": 1}
    setting = dated_study((0, None), BEST, calendar, outcome="binary", baseline=0.1, stable=True)
    found = run(setting).strategies[0]
    assert found.lower_bound <= found.worst.regret <= 1.05 * found.lower_bound
    save_study(lock(setting), tmp_path / "locked.toml")
    locked, days, most = load_study(tmp_path / "locked.toml"), found.batch_sizes[0] // 70, int(found.boundary[0])
    for more in (0, 1):
        log = days_log(*((number, 1, 70, (most + more) * (number == 0)) for number in range(days)))
        assert bool(advise(locked, log, today=day(days)).committed) == (not more)
