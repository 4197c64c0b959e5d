"""The searches' slopes, descent and linear programme, each against a second method."""

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

from kbandit.generators import last
from kbandit.solvers.bandit import Bandit, World
from kbandit.solvers.boundary_search import BoundarySearch
from kbandit.solvers.crossing import RunningMean
from kbandit.solvers.descent import descend
from kbandit.solvers.game import best_mixture
from kbandit.solvers.priors import Prior
from kbandit.solvers.probits import Harm
from kbandit.solvers.schedule import DatedSizing, Sizing
from kbandit.workers import Workers


@pytest.mark.parametrize("seed", range(8))
def test_the_pass_back_gives_the_forward_recursions_differences(seed):
    random, looks, two_sided = np.random.default_rng(seed), seed + 1, seed % 4 != 3
    process = RunningMean(4.0, two_sided, 0.1 * (seed % 2), 0.1 * (seed % 3) * two_sided, 0.7)
    times = np.cumsum(random.uniform(0.02, 0.1, looks))
    lines = np.array([times, times - 0.01, random.uniform(0.2, 3, looks), random.normal(size=looks) * two_sided])
    differences, moves = np.linspace(-40, 40, 30), random.normal(size=(4 * looks, 5))
    moves[3 * looks :] *= two_sided

    def forward(lines):
        chance = process.exits(lines[1], lines[2], np.array([-1.0]), 4, lines[3])[1].sum()
        return np.append(process.regret(*lines[:3], differences, 4, lines[3]), chance)[: 30 + two_sided]

    regret, chance, along = process.with_slopes(differences, 1.0)(lines)
    assert np.append(regret, chance)[: 30 + two_sided] == pytest.approx(forward(lines), abs=5e-5)
    steps = 1e-5 * moves.T.reshape(-1, 4, looks)
    expected = np.array([forward(lines + step) - forward(lines - step) for step in steps]).T / 2e-5
    assert np.vstack(along(moves))[: 30 + two_sided] == pytest.approx(expected, rel=2e-3, abs=5e-3)


def test_looks_that_all_but_coincide_keep_their_loss():
    process, differences = RunningMean(4.0, True), np.linspace(0.5, 10, 9)
    times, bounds = np.array([0.1, 0.3, 0.3 + 1e-9, 0.6]), np.array([2, 1.2, 1.3, 0])
    found = process.with_slopes(differences, 0.0)(np.array([times, times, bounds, 0 * times])).regret
    assert found == pytest.approx(process.regret(times, times, bounds, differences, 4), rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_descent_ends_where_scipys_does(seed):
    random = np.random.default_rng(seed)
    centres, scales = random.normal(size=(9, 4)), random.uniform(0.02, 0.3, (9, 4))
    limits, offsets = (
        np.array([[-0.2, -2, -2, -2], [2, 2, 2, 0.3]]),
        np.append(np.zeros(8), scales[-1] @ centres[-1] ** 2),
    )

    def heights(x):
        return (scales * (x - centres) ** 2).sum(axis=1) - 0.7 * offsets, lambda: 2 * scales * (x - centres)

    point = next(each for each in descend(heights, np.ones(4), limits, np.eye(4)) if each.promise < 1e-9)
    under = {"type": "ineq", "fun": lambda z: z[-1] * (offsets == 0) - heights(z[:-1])[0]}
    other = minimize(lambda z: z[-1], np.ones(5), bounds=[*limits.T, (None, None)], constraints=under, tol=1e-10)
    assert other.success and point.heights[-1] < 1e-7
    assert point.heights[:-1].max() == pytest.approx(other.fun, abs=1e-6)


@pytest.mark.parametrize("harm", [None, Harm(2.0, 0.05)])
def test_no_date_that_was_screened_out_is_better(harm):
    bandit = Bandit((1.0, 1.0), (2800,) * 5, 25.0, world=World(delay=1000))
    sizing = DatedSizing(14000, ends=tuple(range(2000, 14000, 1000)))
    with Workers(1) as workers:
        search = BoundarySearch(bandit, RunningMean.of(bandit, True), workers, harm=harm)
        plan = last(search.with_free_sizes(5, sizing))
        others = [last(search.with_sizes(sizes)).loss for sizes in sizing.neighbours(plan.sizes)]
    assert len(others) > 5 and min(others) > plan.loss * (1 - 2e-4)


@pytest.mark.parametrize("seed", range(12))
def test_the_simplex_method_agrees_with_scipys(seed):
    random = np.random.default_rng(seed)
    rules, truths = 1 + 3 * seed, np.linspace(0, 1, 5 + 20 * seed)
    table = 1 + np.sin(random.uniform(0, 9, (rules, 1)) * truths + random.uniform(0, 7, (rules, 1))) * 0.3 ** (seed % 6)
    table = np.tile(table, (2, 1 + seed % 2))  # twins make it degenerate
    mixture, prior, value = best_mixture(list(table))
    assert value == pytest.approx(-1 / linprog(-np.ones(len(table)), table.T, np.ones(table.shape[1])).fun, rel=1e-6)
    assert [(mixture @ table).max(), (table @ prior).min()] == pytest.approx([value, value], rel=1e-7)


def test_a_range_far_wider_than_the_prior_does_not_move_its_plan(workers):
    means = np.linspace(-6, 6, 30)
    prior, losses = Prior.of(means, 1.0, np.exp(-(means**2) / 8)), []
    for gap in (10.0, 1e5):
        bandit = Bandit((0.0, 1.0), (10**6, 10**6, 8 * 10**6), gap, rollout=7 * 10**6)
        search = BoundarySearch(bandit, RunningMean.of(bandit, False), workers, prior)
        losses.append(last(search.with_free_sizes(3, Sizing(bandit.items, rollout=bandit.rollout))).loss)
    assert losses[1] == pytest.approx(losses[0], rel=1e-3)
