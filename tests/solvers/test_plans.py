from dataclasses import replace

import numpy as np
import pytest

from kbandit import advise, lock, parse_study, run
from kbandit.generators import last
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.plans import search, two_arms
from kbandit.solvers.plans.grid import Grid
from kbandit.solvers.schedule import Sizing
from kbandit.study.file import to_document
from tests.helpers import dated_study, day, days_log, log_of, study
from tests.twins import plans

BEST = {"kind": "minimax", "schedule": "optimal"}


@pytest.mark.parametrize("is_steady", [False, True])
def test_the_kernel_agrees_with_a_plain_recursion(is_steady, workers):
    differences, weights = np.array([-6.0, -2.5, 3.0]), np.array([0.1, 0.4, 0.5])
    grid = Grid(Bandit((0.4, 1.0), (3000,) * 3, 6), Sizing(9000), 2, is_steady, 5, differences)
    nodes = grid.nodes[0][1:]
    levels = np.unique(nodes["time"]).tolist(), np.unique(nodes["information"]).tolist()
    expected = plans.bayes_risk(differences, weights, (0.4, 1.0), *levels, 2, is_steady)
    assert grid.risk(weights, workers) == pytest.approx(expected, rel=3e-3)
    assert weights @ grid.regret(grid.best(weights, workers)) == pytest.approx(grid.risk(weights, workers), rel=1e-4)


@pytest.mark.parametrize(
    ("batches", "span", "any_drift", "steady"),
    [(2, 10, 1.0428, 1.0428), (3, 10, 0.873, 0.853), (7, 10, 0.762, 0.705), (5, 100, 0.818, 0.779)],
)
def test_the_bound_is_just_under_the_best_plan(batches, span, any_drift, steady):
    least = run(study(strategy={"kind": "equal-split"}, batches=batches, largest_difference=span / 100)).least_possible
    assert 0.988 * any_drift < least.any_drift / 100 < any_drift
    assert 0.988 * steady < least.steady / 100 < steady


def test_with_very_many_batches_the_bound_is_paper_bs_limit(workers):
    assert 0.625 < last(two_arms.bounds(Bandit((1.0, 1.0), (100,) * 400, 10), True, workers)).value < 0.637


@pytest.mark.parametrize(("variances", "stable"), [((1.0, 1.0), True), ((0.2, 1.0), False)])
def test_the_best_plan_meets_its_bound_and_simulation_confirms_it(variances, stable, workers):
    result = run(study(variances, [BEST, BEST | {"kind": "split-then-commit"}], items=10**6, batches=4, stable=stable))
    best, simple = result.strategies
    assert best.lower_bound <= best.worst.regret < min(1.025 * best.lower_bound, 0.96 * simple.worst.regret)
    assert (best.drift_proof, len(best.design.game.lowers) > 1) == (not stable, True)
    policy = best.policy.in_world(trend=0 if stable else 300)
    found = policy.simulation(np.array([best.worst.means]) * 1000).estimate(100_000, 1, workers)
    assert found.regret[0] * 1000 == pytest.approx(best.worst.regret, abs=3500 * found.error[0])


def test_a_locked_best_plan_sets_each_size_and_split_by_the_lead():
    locked = parse_study(to_document(lock(study(strategy=BEST, batches=4))))
    half = advise(locked).next["arm 0"]

    def after(z, items=half):
        return advise(locked, log_of((1, 0, items, 0.0), (1, 1, items, z * (2 * items) ** 0.5)))

    level, ahead, clear = after(0.05), after(1.0), after(-3.0)
    assert sum(level.next.values()) != sum(ahead.next.values())
    assert level.shares["arm 1"] == pytest.approx(0.5, abs=0.01)
    assert 0.6 < ahead.shares["arm 1"] < 1
    assert (clear.committed, clear.next) == (True, {"arm 0": 10_000 - 2 * half, "arm 1": 0})
    early = after(-3.0, half // 2)  # half a batch is no look
    assert (early.committed, sum(early.next.values())) == (False, pytest.approx(half, abs=2))


def test_on_a_calendar_the_best_plan_changes_only_on_allowed_days():
    locked = lock(dated_study((1.0, 0.2), BEST, {"change_on": ["mon", "thu"]}))
    first = advise(locked, [], today=day(0))
    days = (first.next_date - day(0)).days
    items = [round(1000 * share) for share in first.shares.values()]
    log = days_log(*((each, arm, items[arm], 4.0 * arm) for each in range(days) for arm in (0, 1)))
    second = advise(locked, log, today=first.next_date)
    assert {first.next_date.weekday(), second.next_date.weekday()} <= {0, 3}
    assert second.next_date > first.next_date


@pytest.mark.parametrize(("is_steady", "second"), [(False, 1.0), (True, 1.0), (True, 0.3)])
def test_the_pass_forward_gives_the_tables_regret_and_the_risk(is_steady, second, workers):
    bandit = Bandit((1.0, second), (10**6,) * 5, 60.0)
    grid = search.coarse_grid(bandit, Sizing(bandit.items), is_steady)
    weights = np.random.default_rng(1).uniform(size=len(grid.differences)) / (3 + np.abs(grid.differences)) ** 2
    weights /= weights.sum()
    risk, losses = grid.losses(weights, workers)
    assert risk == grid.risk(weights, workers)
    assert losses == pytest.approx(grid.regret(grid.best(weights, workers)), rel=2e-3)
    assert weights @ losses == pytest.approx(grid.risk(weights, workers), rel=2e-3)


@pytest.mark.parametrize(
    ("variances", "batches", "span", "own"),
    [((1.0, 1.0), 3, 16, 1), ((1.0, 0.2), 6, 300, 0.5), ((1.0, 1.0), 12, 10, 1)],
)
@pytest.mark.parametrize("is_steady", [False, True])
def test_a_finer_grid_with_every_node_stays_above_the_bound(variances, batches, span, own, is_steady, workers):
    bandit = Bandit(variances, (10**6,) * batches, span, rollout=round((1 - own) * batches * 10**6))
    found = last(two_arms.bounds(bandit, is_steady, workers))
    grid = Grid(bandit, Sizing(bandit.items, rollout=bandit.rollout), batches - 1, is_steady, 56, found.prior.means)
    grid = replace(grid, tilts=0.25)
    assert found.value < grid.risk(found.prior.weights, workers) < found.value + 1.5 * found.error


@pytest.mark.parametrize(("variance", "batches", "span"), [(0.5, 12, 800), (0.52, 16, 200), (0.55, 3, 3.9)])
def test_no_prior_leans_on_the_gaps_between_a_grids_splits(variance, batches, span, workers):
    bandit = Bandit((variance, 1.0), (10**6,) * batches, span)
    found = last(two_arms.bounds(bandit, True, workers))
    grid = Grid(bandit, Sizing(bandit.items), batches - 1, True, 64, found.prior.means, None, 0.5, 0.25, 0.7)
    assert found.value < grid.risk(found.prior.weights, workers) < found.value + 1.5 * found.error


def test_with_one_look_a_steady_world_is_no_easier():
    least = run(study((0.8, 1.0), {"kind": "equal-split"}, batches=2, largest_difference=7)).least_possible
    assert least.steady == least.any_drift


@pytest.mark.parametrize("span", [1e-6, 0.01])
def test_in_a_narrow_lopsided_range_the_bound_is_that_of_a_blind_split(span, workers):
    bandit = Bandit((1.0, 1.0), (10**6,) * 4, span, worthwhile=span / 4)
    assert last(two_arms.bounds(bandit, False, workers)).value == pytest.approx(span / 3, rel=0.005)
