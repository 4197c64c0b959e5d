import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy import stats

from kbandit import Cancelled, Workers, finish, parse_study, run, run_live, save_study
from kbandit.evaluation.context import Evaluation
from kbandit.kernels import cpu
from kbandit.policies.base import Policy
from kbandit.policies.planned import PlannedPolicy
from kbandit.solvers import sobol
from kbandit.solvers.simulation import Estimate
from kbandit.study.units import Units
from tests.helpers import binary_study, document, study
from tests.twins import bather as twin

A = {"a": 0.3}
SETTINGS = {
    "two arms": study((1.0, 1.0), A),
    "unequal variances and a": study((0.25, 1.0), {"a": [0.5, 0.2]}),
    "misstated": study((1.0, 1.0), A | {"assumed_variances": [0.5, 1.5]}),
    "own opening": study((1.0, 0.5), A | {"opening": 60}),
    "estimated": study((1.0, 0.5), A | {"opening": 2, "estimate_variances": True, "variance_floor": 0.05}),
    "unequal batches": study((1.0, 1.0), A, batches=[100, 300, 600, 1000, 3000, 5000]),
    "five arms": study((1.0, 0.3, 0.5, 1.0, 0.8), {"a": [0.1, 0.2, 0.3, 0.2, 0.15]}),
    "three arms estimated": study((1.0, 0.3, 0.5), A | {"opening": 3, "estimate_variances": True}),
    "known arm": study((0, 1.0), A),
    "known arm of three": study((0, 1.0, 0.5), A),
    "rare events": binary_study(A, baseline=0.004),
    "common events": binary_study(A, baseline=0.4, items=100_000, arms=3),
    "binary estimated": binary_study(A | {"opening": 20, "estimate_variances": True}, baseline=0.1),
    "original": binary_study({"original": True}, baseline=0.5, items=50, batches=50),
}


@pytest.mark.parametrize("points", [1, 12], ids=["general kernel", "staircase where it applies"])
@pytest.mark.parametrize("name", SETTINGS)
def test_kernel_agrees_with_numpy_twin(name, points, workers):
    setting = SETTINGS[name]
    strategy, units = setting.strategies[0], Units.of(setting)
    rule = strategy.rule(setting)
    means = np.random.default_rng(1).uniform(-3, 3, (points, rule.bandit.arms))
    means[:, 0] = 0
    found = rule.simulation(means).estimate(160_000, 1, workers)
    expected, error = twin.regret(setting, units.levels(means[0]), 40_000)
    assert found.regret[0] * units.scale == pytest.approx(expected, abs=4.5 * error)
    assert found.error[0] * units.scale < error / 2  # which as many independent runs would have


@pytest.mark.parametrize("world", ["still", "drift", "noisier", "late", "much later, with drift"])
@pytest.mark.parametrize("name", SETTINGS)
def test_the_general_decision_plays_like_the_fast_kernels(name, world, workers):
    rule = SETTINGS[name].strategies[0].rule(SETTINGS[name])
    changes = {
        "drift": {"trend": 9.0, "cycle": 4.0},
        "noisier": {"variance_ratio": 3.0},
        "late": {"delay": rule.bandit.items // 37},
        "much later, with drift": {"delay": rule.bandit.items * 2 // 7, "trend": 5.0},
    }.get(world, {})
    if "delay" in changes and rule.variance_floor:
        return  # which has no fast kernel
    rule = rule.in_world(**changes)
    means = np.append(0, np.random.default_rng(1).uniform(-3, 3, rule.bandit.arms - 1))[None]
    fast, general = (
        each.estimate(20_000, 1, workers) for each in (rule.simulation(means), PlannedPolicy.simulation(rule, means))
    )
    assert general.regret == pytest.approx(fast.regret, abs=4 * np.hypot(fast.error, general.error)[0])


@pytest.mark.parametrize("delay", [0, 0.1, 0.45, 0.99])
@pytest.mark.parametrize("name", ["unequal batches", "known arm of three", "common events"])
def test_the_fast_kernel_finds_the_winners_of_single_runs(name, delay, workers):
    rule = SETTINGS[name].strategies[0].rule(SETTINGS[name])
    rule = rule.in_world(delay=round(delay * rule.bandit.items))
    means, each = rule.bandit.along_curve(np.array([1.5]))[0], np.eye(rule.bandit.arms)
    found = rule.simulation(np.tile(means, (len(each), 1)), each).estimate(20_000, 1, workers)
    winners = rule.ending_at(means, 20_000, np.random.default_rng(1), workers.flag).winners
    assert found.regret == pytest.approx(each[winners].mean(axis=0), abs=0.015)


def test_the_net_is_sobols_and_the_quantiles_are_their_laws():
    levels = sobol.sobol_levels(8192)
    expected = stats.qmc.Sobol(len(levels), scramble=False).random(8192) * 2**16
    order = np.arange(8192)
    assert (levels.T[order ^ order >> 1] == expected).all()  # SciPy counts in Gray's code
    for row, law in zip(sobol.quantiles(), (stats.norm(), stats.expon(2), stats.norm()), strict=True):
        for part in np.split(row[: 2**17], 2):
            assert stats.kstest(part, law.cdf).statistic < 8e-6


def test_neighbouring_runs_get_opposite_normals_from_the_net_and_from_the_shuffle():
    net, shuffle = np.split(sobol.quantiles()[2], [2**16])
    lower, upper = np.split(net.reshape(-1, 64), 2, axis=1)  # the second point of a net differs in its top bit alone
    assert lower == pytest.approx(-upper, abs=1e-4)
    assert shuffle[::2] == pytest.approx(-shuffle[1::2], abs=1e-4)


def test_an_estimated_baseline_costs_what_the_twin_says():
    described = document(
        (0, 1.0), A, {"differences": [0.02], "worst_case": False, "runs": 160_000, "method": "simulate"}
    )
    described["arms"][0]["known_from"] = 5000
    setting = parse_study(described)
    expected, error = twin.regret(setting, [0, 0.02], 40_000)
    assert run(setting).strategies[0].curve.regret[0] == pytest.approx(expected, abs=4.5 * error)


@pytest.mark.parametrize(
    ("name", "points", "delay"),
    [("two arms", 1, 0), ("two arms", 12, 0), ("misstated", 12, 0), ("five arms", 1, 0), ("two arms", 1, 300)],
)
def test_reported_error_matches_the_spread_between_seeds(name, points, delay, workers):
    rule = SETTINGS[name].strategies[0].rule(SETTINGS[name]).in_world(delay=delay)
    simulation = rule.simulation(rule.bandit.along_curve(np.full(points, 3.6)))
    found = [simulation.estimate(1001, seed, workers) for seed in range(400)]
    assert {each.runs for each in found} == {1001}
    assert np.std([each.regret for each in found]) == pytest.approx(np.mean([each.error for each in found]), rel=0.12)


PLANNED = {
    "dropping": study((1.0,) * 8, {"kind": "split-then-commit", "boundary": [1.5] * 10 + [0]}, batches=12),
    "by periods": binary_study({"kind": "growthbook"}, arms=3, batches=5),
}


@pytest.mark.parametrize("name", PLANNED)
def test_a_split_batch_rules_error_matches_the_spread_between_seeds_and_is_never_too_small(name, workers):
    rule = run(PLANNED[name]).strategies[0].policy
    simulation = rule.simulation(rule.bandit.along_curve(np.array([6.0])))

    def spread_over_error(runs, stream):
        found = [simulation.estimate(runs, seed, workers, stream) for seed in range(300)]
        return np.std([each.regret for each in found]) / np.mean([each.error**2 for each in found]) ** 0.5

    assert spread_over_error(3100, 0) == pytest.approx(1, abs=0.12)
    assert 0.5 < spread_over_error(200, 0) < 1.1
    assert 0.5 < spread_over_error(1024, 1) < 1.1


def test_a_search_stops_early_only_once_more_runs_would_not_change_its_choice(workers):
    rule = run(PLANNED["dropping"]).strategies[0].policy

    def glance(leads, is_enough):
        return rule.simulation(rule.bandit.along_curve(np.array(leads))).glance(8192, 0, workers, 1, is_enough)

    whole = rule.simulation(rule.bandit.along_curve(np.array([8.0, 8.1]))).estimate(8192, 0, workers, 1)
    assert glance([8.0, 8.1], Estimate.shows_highest).regret == pytest.approx(whole.regret, rel=1e-6)
    assert glance([1.0, 8.0], Estimate.shows_highest).runs == 1024
    assert glance([1.0, 8.0], Estimate.shows_height).runs == 8192
    assert glance([8.0, 500.0], Estimate.shows_height).runs == 1024  # so far ahead, every run loses alike


ENDED = {
    "dropping": study((1.0, 0.5, 1.0), {"kind": "split-then-commit", "boundary": [1, 0.7, 0]}, batches=4),
    "late": study((1.0, 1.0), {"kind": "split-then-commit"}, batches=6, delay=1),
    "few events": binary_study({"kind": "split-then-commit"}, baseline=0.004, batches=4),
    "by periods": binary_study({"kind": "growthbook"}, arms=3, batches=5),
    "whole batches": SETTINGS["known arm of three"],
    "stopping": study((0, 1.0), {"kind": "minimax"}, batches=5),
}


@pytest.mark.parametrize("name", ENDED)
def test_single_runs_end_in_the_kernel_as_they_do_when_played(name, workers):
    rule, runs = ENDED[name].strategies[0].design(Evaluation(ENDED[name], workers)).policy, 20_000
    means = rule.bandit.along_curve(np.array([2.5]))[0]
    fast, played = (
        ending_at(rule, means, runs, np.random.default_rng(1), workers.flag)
        for ending_at in (PlannedPolicy.ending_at, Policy.ending_at)
    )
    for figure in (lambda end: end.given, lambda end: end.observed, lambda end: end.winners, lambda end: end.decided):
        error = figure(played).std(axis=0) * (2 / runs) ** 0.5 + 1e-4
        assert (abs(figure(fast).mean(axis=0) - figure(played).mean(axis=0)) < 4 * error).all()
    assert fast.dropped == pytest.approx(played.dropped, abs=0.02)


@pytest.mark.parametrize("setting", [study(analysis={"method": "simulate"}), binary_study(arms=3)])
def test_threads_never_change_a_result(setting):
    assert run(setting, 1).to_json() == run(setting, 8).to_json()


@pytest.mark.parametrize("build", cpu.instruction_sets()[1:])
def test_every_build_that_this_processor_runs_gives_the_same_figures(build, tmp_path):
    kinds = [{"kind": "bather"} | A, {"kind": "growthbook"}, {"kind": "split-then-commit", "favour_leader": True}]
    setting = binary_study(kinds, {"runs": 2000, "method": "simulate"}, arms=3, batches=5)
    save_study(setting, tmp_path / "study.toml")
    command = [sys.executable, "-m", "kbandit", "run", tmp_path / "study.toml", "--json"]
    printed = subprocess.run(command, env=os.environ | {"KBANDIT_KERNELS": build}, capture_output=True, check=True)
    assert json.loads(printed.stdout) == run(setting).to_json()


def test_cancel_ends_a_run_that_would_take_days():
    setting = study((1.0,) * 100, A, {"runs": 10**9, "worst_case": False}, items=10**12, batches=10_000)
    with Workers(2) as workers, pytest.raises(Cancelled):
        threading.Timer(0.1, workers.cancel).start()
        finish(run_live(setting, workers))
