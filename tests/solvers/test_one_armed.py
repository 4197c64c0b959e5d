import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats

from kbandit import parse_study, run
from kbandit.evaluation.priors import standard_prior
from kbandit.policies.base import Policy
from kbandit.policies.stopping import Stopping
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.one_armed import bayes, minimax
from kbandit.solvers.one_armed.box import Box
from kbandit.solvers.one_armed.mesh import OneArmed
from kbandit.solvers.one_armed.regret import Regrets
from kbandit.solvers.one_armed.rule import StoppingRule
from kbandit.solvers.priors import Prior
from tests.helpers import binary_study, document, study
from tests.twins import one_armed as twin

FOUR = [(1.5, 1.0, 0.2), (-2.5, 1.0, 0.3), (0.8, 0.25, 0.2), (-1.2, 0.25, 0.3)]
TELLING_VARIANCE = [(1.5, 1.0, 0.4), (-2.5, 0.25, 0.6)]


def prior_of(rows):
    return Prior.of(*np.array(rows).T)


def problem(sizes, lowest=0.25, from_items=False, baseline_variance=0.0):
    sizes = (100,) * sizes if isinstance(sizes, int) else sizes
    return OneArmed(Bandit((0.0, 1.0), sizes, 5, baseline_variance=baseline_variance), lowest, from_items)


def stated(rows):
    return [{"difference": mean / 100, "variance": variance, "weight": weight} for mean, variance, weight in rows]


def outcome(variance, strategy, **experiment):
    return run(study((0, variance), strategy, **{"largest_difference": 0.05} | experiment)).strategies[0]


@pytest.mark.parametrize("rows", [FOUR, TELLING_VARIANCE])
@pytest.mark.parametrize(("batches", "points"), [(2, 4000), (3, 900), (4, 130)])
def test_solver_meets_the_papers_literal_equations(rows, batches, points, workers):
    found = bayes.solve(problem(batches), prior_of(rows), workers, 4, bounded=0).risk
    assert found == pytest.approx(twin.literal_risk(rows, batches, points), abs=1e-4)


def test_returning_to_the_new_arm_gains_nothing(workers):
    """Lemma 1: the unreduced recursion (30)-(31) has the stopping rule's risk."""
    unreduced = twin.literal_risk(FOUR, 4, 130, reduced=False)
    assert unreduced == pytest.approx(twin.literal_risk(FOUR, 4, 130), abs=1e-12)
    assert unreduced == pytest.approx(bayes.solve(problem(4), prior_of(FOUR), workers, 3).risk, abs=1e-4)


def test_solver_meets_a_numpy_twin_at_twenty_batches():
    found = outcome([0.25, 1.0], {"kind": "bayes", "prior": stated(FOUR)})
    assert found.bayes_risk_error < 0.01
    assert found.bayes_risk / 100 == pytest.approx(twin.grid_risk(FOUR, 20, 3), abs=1e-4)


@pytest.mark.parametrize(("batches", "reference"), [(50, 0.380457), ([500, 500, 1000, 2000, 6000], 0.425368)])
def test_known_variance_meets_reference_values_within_its_error(batches, reference):
    found = outcome(1.0, {"kind": "bayes", "prior": stated([(1.65, 1, 0.38), (-2.5, 1, 0.62)])}, batches=batches)
    assert found.bayes_risk / 100 == pytest.approx(reference, abs=found.bayes_risk_error / 100 + 1e-6)


def test_more_freedom_approaches_known_variance(workers):
    """Section 5, with the items of a batch adding to the freedom."""
    known = sum(bayes.solve(problem(10), prior_of(FOUR[i : i + 2]), workers, 4).risk for i in (0, 2)) / 2
    risks = [
        bayes.solve(problem((size,) * 10, from_items=True), prior_of(FOUR), workers, 2).risk
        for size in (1, 3, 10, 10**9)
    ]
    assert risks == sorted(risks, reverse=True)
    assert risks[0] == pytest.approx(bayes.solve(problem(10), prior_of(FOUR), workers, 2).risk)
    assert risks[-1] == pytest.approx(known, abs=1e-5)


def test_late_boundaries_approach_those_of_the_estimated_variance(workers):
    """Section 5: late on, the rule is the known-variance rule at the estimate."""
    looks = bayes.solve(problem(100), prior_of(FOUR), workers).rule.looks
    for rows in (FOUR[:2], FOUR[2:]):
        known = bayes.solve(problem(100), prior_of(rows), workers, 2).rule.looks
        assert looks[70].bound(rows[0][1]) == pytest.approx(known[70].bound(1.0), abs=0.005)


@pytest.mark.parametrize(
    ("setting", "start"),
    [
        (problem(12), 1),
        (problem(12), 0.7),
        (problem((30, 5, 200, 1, 400, 900)), 1),
        (problem((3,) * 10, from_items=True), 1),
        (problem(12, baseline_variance=1.0), 1),
    ],
    ids=["totals", "coin", "unequal", "items", "estimated baseline"],
)
@pytest.mark.parametrize("rows", [FOUR, FOUR[:2], TELLING_VARIANCE], ids=["four", "known", "telling"])
def test_regret_of_a_rule_agrees_with_simulation(setting, start, rows, workers):
    rule = replace(bayes.solve(setting, prior_of(rows), workers).rule, start=start)
    means, variance = np.array([-1.5, 1.2]), 0.5
    policy = Stopping.of(rule).in_world(variance_ratio=variance)
    found = policy.simulation(setting.bandit.along_curve(means)).estimate(30_000, 1, workers)
    assert (abs(Regrets(rule, workers, 2.25).at(means, variance) - found.regret) < 4 * found.error).all()


def test_regret_of_a_given_rule_has_its_closed_form(workers):
    rule, means = StoppingRule.above(problem((1, 3)), np.array([0.5])), np.array([-400, -2.0, 1.0, 400])
    tried = 0.25 + 0.75 * stats.norm.sf(0.5, means, 2)
    np.testing.assert_allclose(
        Regrets(rule, workers, 2).at(means, 1.0), np.maximum(means, 0) - means * tried, atol=1e-6
    )


@pytest.mark.parametrize(
    "rows",
    [
        [(1.5, 1, 0.2), (-2.5, 1, 0.3), (0.2, 0.01, 0.2), (-0.3, 0.01, 0.3), (300, 0.1, 0.01), (-900, 1, 0.001)],
        [(1, 1, 1e-12), (-1, 0.01, 1)],
        [(1e6, 1, 1), (-1e6, 0.01, 1)],
        [(0, 1, 1)],
    ],
)
def test_extreme_priors_have_the_risk_of_their_own_rule(rows, workers):
    found = outcome([0.01, 1.0], {"kind": "bayes", "prior": stated(rows)}, batches=10)
    json.dumps([found.bayes_risk, found.worst.regret, *found.curve.regret], allow_nan=False)
    regrets, prior = Regrets(found.policy.rule, workers, 2), prior_of(rows)
    mean_regret = sum(
        w * regrets.at(np.array([m]), v)[0] for m, v, w in zip(prior.means, prior.variances, prior.weights, strict=True)
    )
    assert found.bayes_risk / 100 == pytest.approx(mean_regret, abs=2e-4, rel=1e-6)


@pytest.mark.parametrize(
    ("prior", "density"),
    [("uniform", stats.uniform(-5, 10).pdf), ({"family": "normal", "mean": -0.01, "sd": 0.02}, stats.norm(-1, 2).pdf)],
)
def test_a_continuous_prior_has_the_integral_of_its_rules_regret(prior, density, workers):
    found = outcome(1.0, {"kind": "bayes", "prior": prior}, batches=10)
    means = np.linspace(-5, 5, 801) * (1 if prior == "uniform" else 3)
    regret = Regrets(found.policy.rule, workers, 2).at(means, 1.0)
    assert found.bayes_risk / 100 == pytest.approx(integrate.simpson(regret * density(means), x=means), abs=1e-5)


def test_inverse_gamma_quadrature_has_the_right_moments():
    family = {"family": "normal-inverse-gamma", "mean": 0.01, "sd": 0.02, "shape": 6.0, "scale": 2.5}
    setting = study((0, 1.0), {"kind": "bayes", "prior": family})
    prior = standard_prior(setting.strategies[0].prior, setting)(1.5)
    moments = prior.weights @ np.column_stack([prior.means, prior.means**2, prior.variances, 1 / prior.variances])
    np.testing.assert_allclose(moments, [1, 5, 2.5 / 5, 6 / 2.5], rtol=1e-4)


@pytest.mark.parametrize(("batches", "reference"), [(5, 0.8496), (7, 0.6576), (10, 0.5246), (20, 0.4028), (50, 0.3811)])
def test_minimax_brackets_the_reference(batches, reference, workers):
    found = outcome(
        1.0,
        {"kind": "minimax"},
        batches=batches,
        items=10_000 // batches * batches,
        largest_difference=5 / (10_000 // batches * batches) ** 0.5,
    )
    scale = (10_000 // batches * batches) ** 0.5
    assert found.lower_bound / scale - 5e-5 <= reference <= found.worst.regret / scale + 5e-5
    assert found.worst.regret <= 1.005 * found.lower_bound
    dense = Regrets(found.policy.rule, workers, 3).at(np.linspace(-5, 5, 2001), 1.0)
    assert dense.max() <= (found.worst.regret + found.worst.error) / scale + 1e-6


def test_a_coin_is_put_in_words_with_the_coin_free_rule_beside_it():
    result = run(study((0, 1.0), {"kind": "minimax"}, batches=5, largest_difference=0.05))
    found = result.strategies[0]
    assert "toss a coin" in found.instructions
    assert found.start_probability == pytest.approx(0.84, abs=0.01)
    assert result.best is found.coin_free
    assert found.coin_free.start_probability == 1
    assert found.worst.regret < found.coin_free.worst.regret <= 1.005 * found.coin_free.lower_bound


def test_learning_the_variance_pays_under_the_relative_criterion(workers):
    found = outcome([0.25, 1.0], {"kind": "minimax", "criterion": "relative"}, largest_difference=0.025)
    assert found.lower_bound <= found.worst.regret <= 1.02 * found.lower_bound
    assert 0.455 < found.worst.regret / 100 < 0.464  # 0.455 without a boundary
    learning, largest, plug_in = (use.worst_relative for use in found.variance_uses)
    assert learning < plug_in < largest
    regrets, means = Regrets(found.policy.rule, workers, 1.5), np.linspace(-2.5, 2.5, 201)
    for variance in np.random.default_rng(0).uniform(0.25, 1, 5):
        assert regrets.at(means, variance).max() / variance**0.5 < found.worst.regret / 100 + 1e-4


def test_one_boundary_is_all_that_the_relative_rule_gives_up_and_it_says_so():
    strategy, shape = {"kind": "minimax", "criterion": "relative"}, {"batches": 22, "largest_difference": 0.03}
    found = outcome([0.15, 1.0], strategy, **shape)
    assert 0.4945 < found.lower_bound / 100 <= found.worst.regret / 100 < 0.4985  # 0.486 without a boundary
    assert any("no single boundary could lose up to 3" in warning for warning in found.warnings)
    from_items = outcome([0.15, 1.0], strategy | {"variance_from": "items"}, **shape)
    assert from_items.worst.regret < 0.96 * found.worst.regret
    assert not any("boundary" in warning for warning in from_items.warnings)


def test_a_game_whose_first_boundary_leaps_is_still_closed(workers):
    box = Box(OneArmed(Bandit((0.0, 1.0), (1, 3, 8, 28), 4), 0.2), relative=True)
    *_, found = minimax.Search(box, workers).positions(False)
    proven = bayes.solve(box.problem, box.for_bayes(found.prior), workers, 2, bounded=1).trial_risk
    assert found.standing.lower == pytest.approx(proven, rel=2e-3)
    assert found.standing.upper < 1.01 * proven


def test_a_variance_that_is_soon_known_gives_the_known_variance_minimax_at_each_scale():
    strategy = {"kind": "minimax", "criterion": "relative", "variance_from": "items", "coin": False}
    found = outcome([0.25, 1.0], strategy, items=100_000, batches=20, largest_difference=3 / 100_000**0.5)
    # On its own scale the smallest variance has twice the range, and so the largest loss.
    known = outcome(1.0, {"kind": "minimax", "coin": False}, batches=20, largest_difference=0.06)
    assert found.lower_bound <= found.worst.regret <= 1.02 * found.lower_bound
    assert found.worst.regret / 100_000**0.5 == pytest.approx(known.worst.regret / 100, rel=0.02)
    assert len(found.design.game.lowers) < 50


def test_errors_of_the_sum_of_squares_do_not_pile_up_over_many_batches(workers):
    rule, means = bayes.solve(problem(200), prior_of(FOUR), workers).rule, np.array([-2.5, 1.0, 3.0])
    coarse, fine = (Regrets(rule, workers, resolution).at(means, 0.5) for resolution in (1, 2.25))
    assert coarse == pytest.approx(fine, abs=1e-4)


def test_a_search_that_stops_short_reports_its_gap(monkeypatch):
    monkeypatch.setattr(minimax, "_ROUNDS", 1)
    found = outcome(1.0, {"kind": "minimax", "coin": False}, batches=10)
    assert found.worst.regret > 1.005 * found.lower_bound
    assert any("bounds" in warning and "apart" in warning for warning in found.warnings)


def test_an_estimated_baseline_costs_more_and_may_favour_running_both():
    def with_history(items):
        described = document((0, 1.0), {"kind": "minimax", "coin": False}, largest_difference=0.05)
        described["arms"][0]["known_from"] = items
        return run(parse_study(described)).strategies[0]

    long, equal, short = map(with_history, (10**9, 10_000, 200))
    assert long.worst.regret == pytest.approx(40.28, abs=0.05)
    assert long.worst.regret < equal.worst.regret < short.worst.regret
    assert not equal.warnings
    assert "Running both arms would be safer" in short.warnings[0]


@pytest.mark.parametrize("source", ["batches", "items"])
def test_shared_paths_agree_with_playing_a_rule_that_learns_the_variance(source, workers):
    prior = [
        {"difference": d, "variance": v, "weight": 1} for d, v in ((0.02, 1), (-0.03, 1), (0.01, 0.1), (-0.01, 0.1))
    ]
    found = outcome([0.1, 1.0], {"kind": "bayes", "prior": prior, "variance_from": source}, batches=8)
    policy, means = found.policy.in_world(trend=-3.0, variance_ratio=0.3), np.array([[0, -1.0], [0, 0.5], [0, 2.0]])
    assert policy.rule.learns_variance
    quick, played = (
        each.estimate(20_000, 1, workers) for each in (policy.simulation(means), Policy.simulation(policy, means))
    )
    assert (abs(quick.regret - played.regret) <= 4 * np.hypot(quick.error, played.error)).all()


def test_sizes_for_a_vast_range_allow_for_the_lowest_variance_too():
    found = outcome([0.25, 1.0], {"kind": "minimax", "schedule": "optimal"}, items=10**12, batches=5, baseline=10.0)
    assert found.lower_bound <= found.worst.regret <= min(1.005 * found.lower_bound, 0.62e6)
    assert len(found.design.game.lowers) < 5


def test_a_game_whose_losses_span_many_orders_is_solved():
    strategy = {"kind": "minimax", "schedule": "optimal"}
    found = outcome([0.04, 1.0], strategy, items=10**12, batches=4, largest_difference=1e-4)
    assert found.lower_bound <= found.worst.regret <= 1.01 * found.lower_bound


def test_a_gaussian_recursion_is_trusted_only_with_many_events():
    assert run(binary_study({"a": 0.3}, items=100_000, baseline=0.0002)).strategies[0].method == "simulate"
    assert run(binary_study({"a": 0.3}, items=10**7, baseline=0.5)).strategies[0].method == "exact"


def test_a_given_randomised_rule_is_exact_over_the_box_and_agrees_with_simulation(workers):
    strategy = {"kind": "stopping", "totals": [-40.0, -30.0, 0.0], "start_chance": 0.9, "stop_chance": 0.6}
    found = outcome([0.25, 1.0], strategy, batches=4, largest_difference=0.5)
    assert found.boundary == pytest.approx(strategy["totals"])
    assert found.curve.regret[0] == pytest.approx(0.9 * 0.5 * 2500 * (1 + 0.4 + 0.4**2 + 0.4**3))
    for curve in (found.curve, found.by_variance[-1]):
        policy = replace(found.policy, bandit=replace(found.policy.bandit, variances=(0.0, curve.variance)))
        simulated = policy.simulation(policy.bandit.along_curve(curve.difference[::3] * 100)).estimate(
            50_000, 1, workers
        )
        assert (abs(curve.regret[::3] / 100 - simulated.regret) <= 4 * simulated.error).all()


@pytest.mark.parametrize(("lowest", "batches"), [(0.01, 10), (0.0001, 7)])
def test_narrow_peaks_at_a_low_variance_are_planned_for_and_found(lowest, batches, workers):
    strategy = {"kind": "minimax", "schedule": "optimal"}
    found = outcome([lowest, 1.0], strategy, items=10**12, batches=batches, largest_difference=1.0)
    dense = Regrets(found.policy.rule, workers, 2).at(-np.geomspace(0.1, 1e6, 20_000), lowest).max() * 1e6
    assert dense * (1 - 2e-4) <= found.worst.regret <= 1.005 * found.lower_bound
