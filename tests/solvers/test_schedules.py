import numpy as np
import pytest

from kbandit import run
from kbandit.solvers.schedule import Sizing
from tests.helpers import study

OPTIMAL = {"schedule": "optimal"}
SPLIT = {"kind": "split-then-commit"}


def plan(variances, strategy, largest_gap, **experiment):
    return run(study(variances, strategy, largest_difference=largest_gap / 100, **experiment)).strategies[0]


@pytest.mark.parametrize(
    ("batches", "one", "two"), [(2, 0.6544, 1.0428), (3, 0.4977, 0.8854), (5, 0.4298, 0.8114), (7, 0.4088, 0.7879)]
)
def test_best_sizes_match_the_references(batches, one, two):
    for found, reference in (
        (plan((0, 1.0), {"kind": "minimax"} | OPTIMAL, 5, batches=batches), one),
        (plan((1.0, 1.0), SPLIT | OPTIMAL, 10, batches=batches), two),
    ):
        assert (sum(found.batch_sizes), len(found.batch_sizes)) == (10_000, batches)
        assert found.worst.regret / 100 <= reference * 1.001


def test_a_wide_range_costs_little_when_planned_for():
    assert plan((1.0, 1.0), SPLIT | OPTIMAL, 56, batches=7).worst.regret < 80.2
    assert plan((1.0, 1.0), SPLIT | OPTIMAL, 600, batches=14).worst.regret < 78.01
    assert plan((0, 1.0), {"kind": "minimax"} | OPTIMAL, 300, batches=14).worst.regret < 40


def test_sizes_keep_to_the_unit_and_the_worst_case_is_the_rounded_plans():
    found = plan((1.0, 1.0), SPLIT | OPTIMAL, 10, batches=5, batch_unit=700, smallest_batch=1000)
    assert all(size % 700 == 0 and size >= 1400 for size in found.batch_sizes[:-1])
    listed = plan((1.0, 1.0), SPLIT, 10, batches=list(found.batch_sizes))
    assert found.worst.regret == pytest.approx(listed.worst.regret, rel=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_rounding_always_gives_allowed_sizes(seed):
    random = np.random.default_rng(seed)
    sizing = Sizing(int(10 ** random.uniform(3, 12)), int(random.integers(1, 100)), int(random.integers(1, 100)))
    sizes = sizing.sizes(np.sort(random.random(random.integers(min(sizing.most_batches, 30))) ** 6))
    assert sum(sizes) == sizing.items
    assert min(sizes) >= sizing.smallest
    assert not any(size % sizing.unit for size in sizes[:-1])


@pytest.mark.parametrize(
    ("variances", "strategy", "experiment"),
    [
        ((1.0, 0.3), SPLIT, {"batches": 8}),
        ((1.0, 1.0), SPLIT | OPTIMAL, {"batches": 5}),
        ((1.0, 1.0), SPLIT | OPTIMAL, {"batches": 6, "delay": 1, "trend": 0.2}),
        ((1.0, 1.0), SPLIT, {"batches": 200}),
        ((0, 1.0), SPLIT, {"batches": 6}),
        ((1.0, 0.5), {"kind": "test-then-roll"}, {}),
        ((1.0, 1.0), {"kind": "test-then-roll", "test_items": 3000}, {"delay": 2}),
        ((1.0, 1.0, 0.5), {"kind": "equal-split"}, {}),
        ((0, 1.0), {"kind": "minimax"} | OPTIMAL, {"batches": 5}),
        ((0, 1.0), {"kind": "bayes"} | OPTIMAL, {"batches": 4}),
    ],
)
def test_each_exact_evaluator_agrees_with_simulation(variances, strategy, experiment, workers):
    found = plan(variances, strategy, 10, **experiment)
    policy, points = found.policy, slice(None, None, 7)
    simulated = policy.simulation(policy.bandit.along_curve(found.curve.difference[points] * 100)).estimate(
        60_000, 1, workers
    )
    assert found.method == "exact"
    assert (abs(found.curve.regret[points] / 100 - simulated.regret) < 4 * simulated.error + 1e-3).all()


def test_test_then_roll_meets_its_reference():
    found = plan((1.0, 1.0), {"kind": "test-then-roll"}, 10)
    assert found.worst.regret / 100 == pytest.approx(1.0428, abs=2e-4)
    assert found.batch_sizes == (found.test_items, 10_000 - found.test_items)


@pytest.mark.parametrize(("variances", "strategy"), [((1.0, 1.0), {"kind": "bather"}), ((1.0,) * 3, SPLIT)])
def test_tuning_sizes_by_simulation_beats_equal_batches(variances, strategy):
    equal, tuned = (plan(variances, strategy | extra, 20, batches=5) for extra in ({}, OPTIMAL))
    assert tuned.worst.regret < 0.7 * equal.worst.regret


def test_a_bound_is_not_left_at_zero_where_a_real_one_loses_less():
    experiment = {"batches": [2560, 3810, 3630], "largest_difference": 0.054, "delay": 0}
    found = run(study(strategy=SPLIT, **experiment)).strategies[0]
    tried = [
        run(study(strategy=SPLIT | {"boundary": [z, 0.0]}, **experiment)).best.worst.regret for z in (0, 0.3, 0.6, 1)
    ]
    assert found.worst.regret <= min(tried) * 1.001
