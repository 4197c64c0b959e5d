import math
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from kbandit import run
from kbandit.analysis.same_truth import at_truth_of
from kbandit.evaluation.context import Evaluation
from kbandit.evaluation.distribution import telling_means
from kbandit.policies import playing
from kbandit.solvers.spending import obrien_fleming
from tests.helpers import binary_study, dated_study, study

BEST = {"kind": "split-then-commit", "schedule": "optimal"}
WIDE = {"items": 10**6, "largest_difference": 0.01}


def test_an_old_baseline_is_trusted_only_in_a_stable_world():
    doubtful, stable = (run(study((0, 1.0), [], batches=4, stable=flag, **WIDE)) for flag in (False, True))
    assert (doubtful.best.kind, doubtful.best.drift_proof, stable.best.kind) == ("split-then-commit", True, "minimax")
    assert stable.best.worst.regret < 0.6 * doubtful.best.worst.regret
    assert "No plan with 3 looks gets that under 81" in doubtful.answer
    assert "can promise less than" in stable.answer
    assert "Trusting conditions to stay stable would take" in doubtful.answer


def test_the_simplest_plan_within_five_percent_of_the_best_is_recommended():
    listed = [BEST | {"kind": "minimax"}, BEST, {"kind": "test-then-roll"}]
    drifting, stable = (run(study(strategy=listed, batches=5, stable=flag, **WIDE)) for flag in (False, True))
    assert drifting.strategies[0].worst.regret < drifting.best.worst.regret
    assert (drifting.best.kind, stable.best.kind) == ("split-then-commit", "minimax")
    assert "at worst 811 outcome units" in drifting.answer
    assert "No plan with 4 looks gets that under 78" in drifting.answer


def test_a_relative_rule_is_ranked_by_its_plain_worst_case():
    rules = [{"kind": "minimax", "criterion": "relative", "coin": False}]
    (rule,) = run(study((0, [0.25, 1.0]), rules, batches=3, stable=True)).strategies
    highest = max(curve.regret.max() for curve in (rule.curve, *rule.by_variance))
    assert rule.loss_by("worst") == rule.worst.unscaled.regret == pytest.approx(highest, rel=0.01)
    assert rule.loss_by("worst") < 0.99 * rule.worst.regret


def test_a_list_with_nothing_drift_proof_still_gets_its_best_with_the_drift_figure():
    result = run(study(strategy={"kind": "greedy"}, batches=6))
    assert (len(result.strategies), result.best.drift_proof) == (1, False)
    assert result.best.worst_with_drift.regret > result.best.worst.regret
    assert "if all arms drift together" in result.answer


def test_the_usual_comparison_holds_the_rivals_and_counts_savings_against_the_users_practice():
    result = run(study(strategy=[], batches=5, practice="growthbook", **WIDE))
    kinds = {"split-then-commit", "test-then-roll", "fixed-test", "group-sequential", "growthbook", "bather"}
    assert {each.kind for each in result.strategies} == kinds | {"equal-split"}
    assert result.practice.worst.regret < 0.85 * 1890  # its loss with equal batches
    assert "GrowthBook's bandit loses" in result.answer


@pytest.mark.parametrize(("span", "warnings"), [(0.1, ["At twice that it would lose 333"]), (0.5, [])])
def test_the_edge_of_the_range_is_named_only_if_a_wider_one_would_matter(span, warnings):
    result = run(binary_study({"kind": "split-then-commit"}, baseline=0.5, batches=3, largest_difference=span))
    assert result.best.worst.at_limit
    assert re.findall(r"At twice that it would lose [\d,]+", " ".join(result.warnings)) == warnings


def test_obrien_fleming_bounds_are_those_of_lan_and_demets():
    assert obrien_fleming((0.2, 0.45, 0.7, 1.0), 0.05) == pytest.approx(
        [4.876885, 3.143848, 2.451535, 2.001089], abs=2e-6
    )


@pytest.mark.parametrize("kind", ["fixed-test", "group-sequential"])
def test_a_classic_test_has_its_level_and_power(kind, workers):
    setting = study(strategy={"kind": kind, "smallest_effect": 0.008, "power": 0.9}, batches=5, **WIDE)
    best = run(setting).best
    winning = best.policy.exact(workers, 10).endings(np.array([[0, 0.0], [0, 8.0]]))[0]
    assert winning[:, 1] == pytest.approx([0.025, 0.9], abs=2e-4)
    if kind == "fixed-test":
        assert best.test_items == pytest.approx(4 * (stats.norm.ppf([0.975, 0.9]).sum() / 0.008) ** 2, abs=3)


@pytest.mark.parametrize(("batches", "expected"), [(5, 1890), (10, 1480)])
def test_growthbooks_bandit_loses_what_its_source_gives_under_any_drift(batches, expected):
    setting = study(strategy={"kind": "growthbook"}, analysis={"runs": 100_000}, batches=batches, trend=0.5, **WIDE)
    assert run(setting).best.worst.regret == pytest.approx(expected, rel=0.01)


def test_test_and_roll_has_feit_and_bermans_closed_form():
    items, noise, spread = 10**6, 1.0, 0.003  # each arm's mean has this sd
    ratio, prior = (noise / spread) ** 2, {"family": "normal", "sd": spread * 2**0.5}
    each = math.sqrt(items * ratio / 4 + (0.75 * ratio) ** 2) - 0.75 * ratio
    gain = (items - 2 * each) * 2**0.5 * spread**2 / math.sqrt(math.pi * (2 * spread**2 + 2 * noise**2 / each))
    listed = [{"kind": "test-then-roll"}, BEST, BEST | {"kind": "bayes"}]
    once, often, best = run(study(strategy=listed, items=items, batches=5, goal="average", prior=prior)).strategies
    assert once.test_items == pytest.approx(2 * each, rel=0.01)
    assert once.average.regret == pytest.approx(items * spread / math.pi**0.5 - gain, rel=1e-4)
    assert best.average.regret < often.average.regret < 0.85 * once.average.regret


def test_many_arms_are_tuned_for_the_average_and_it_is_measured_over_independent_lifts():
    prior = {"family": "normal", "mean": -0.001, "sd": 0.02}
    listed = [BEST, {"kind": "equal-split"}]
    worst, average = (
        run(study((1.0,) * 3, listed, items=10**6, batches=4, goal=goal, prior=prior)).strategies
        for goal in ("worst", "average")
    )
    assert average[0].average.regret < 0.9 * worst[0].average.regret
    lifts = np.random.default_rng(0).normal(-0.001, 0.02, (10**6, 3)) * [0, 1, 1]
    expected = (lifts.max(axis=1) - lifts.mean(axis=1)).mean() * 10**6
    assert average[1].average.regret == pytest.approx(expected, abs=4 * average[1].average.error + 30)


@pytest.mark.parametrize(("items", "baseline"), [(40_000, 0.03), (6000, 0.4), (400_000, 0.003)])
def test_two_rates_with_enough_events_are_within_their_stated_error(items, baseline, workers):
    policy = run(binary_study(BEST, items=items, baseline=baseline, batches=4, stable=True)).best.policy
    method, means = policy.exact(workers, 10), policy.bandit.along_curve(np.array([-3.3, 3.6]))
    found = policy.simulation(means).estimate(1_000_000, 1, workers)
    allowed = 3.5 * found.error + method.relative_error * found.regret
    assert (np.abs(method.regret(means, method.resolutions[-1]) - found.regret) < allowed).all()


def test_favouring_the_leader_loses_less_under_any_drift_and_a_real_log_loses_no_more():
    listed, analysis = [BEST, BEST | {"favour_leader": True}], {"runs": 200_000}
    even, leaning = run(study((1.0,) * 3, listed, analysis, batches=5, trend=1.0, **WIDE)).strategies
    assert leaning.worst.regret < 0.985 * even.worst.regret < 1425
    means, random, policy = np.array(leaning.worst.means) * 1000, np.random.default_rng(0), leaning.policy
    runs = [list(playing.play(policy, playing.model_sampler(policy, means, random), 1, random)) for _ in range(400)]
    losses = [steps[-1].known.given[0] @ (means.max() - means) * 1000 for steps in runs]
    assert np.mean(losses) == pytest.approx(leaning.worst.regret, abs=3 * stats.sem(losses))
    assert np.ptp(runs[0][1].decision.shares[0, runs[0][1].active[0] > 0]) > 0.01 or runs[0][1].decision.is_final[0]


@pytest.mark.parametrize(
    "setting",
    [
        study((2.0, 1.0, 1.0, 1.0), {"kind": "fixed-test", "smallest_effect": 0.1}, batches=2),
        study((1.0, 0.2, 0.5), {"kind": "test-then-roll"}, batches=2),
        binary_study({"kind": "fixed-test", "smallest_effect": 0.011}, arms=5, items=100_000, batches=2),
        binary_study({"kind": "test-then-roll", "test_items": 64_000}, arms=12, items=200_000, batches=2),
    ],
)
def test_one_look_at_many_arms_is_exact_to_its_stated_error(setting, workers):
    best = run(setting).best
    policy = replace(best.policy, control_share=0.05)
    means, method = policy.bandit.along_curve(np.array([-3.0, 5.0, 9.0])), policy.exact(workers, 10)
    found = policy.simulation(means).estimate(500_000, 1, workers)
    allowed = 3.5 * found.error + method.relative_error * found.regret
    assert best.method == "exact"
    assert (np.abs(method.regret(means, method.searching) - found.regret) < allowed).all()


@pytest.mark.parametrize(("arms", "batches", "gap"), [(100, 4, 100), (60, 4, 40)])
def test_a_few_looks_beat_one_by_far_with_very_many_arms(arms, batches, gap):
    setting = study(
        (1.0,) * arms, [BEST, {"kind": "test-then-roll"}], items=10**6, batches=batches, largest_difference=gap / 1000
    )
    several, one = (each.worst.regret for each in run(setting).strategies)
    assert several < 0.8 * one


def test_with_one_batch_no_plan_that_changes_the_split_is_offered():
    assert {len(each.batch_sizes) for each in run(study(strategy=[], batches=1)).strategies} == {1}


def test_bad_luck_is_never_taken_where_no_run_goes_wrong(workers):
    setting = study(strategy=BEST, batches=4)
    worst, evaluation = run(setting).best.worst, Evaluation(setting, workers)
    near, far = (replace(worst, difference=each, at_limit=False) for each in (-0.05, -0.095))
    assert [telling_means(evaluation, each)[1] for each in (near, far)] == pytest.approx([-5, -3.6])


def test_bad_luck_is_taken_at_a_worst_case_that_has_a_close_race_beside_arms_at_the_edge(workers):
    setting = study((1.0,) * 4, BEST, batches=4)
    worst, evaluation = run(setting).best.worst, Evaluation(setting, workers)
    race, walkover = (replace(worst, means=(0, gap, 0, 0.1), difference=0.1 - gap, at_limit=True) for gap in (0.06, 0))
    assert telling_means(evaluation, race) == pytest.approx([0, 6, 0, 10])
    assert telling_means(evaluation, walkover) == pytest.approx([0, 0, 0, 3.6])


def test_a_far_worst_case_is_not_passed_off_as_the_loss_at_a_nearer_truth(workers):
    result = run(study(strategy=BEST, analysis={"differences": [0.036]}, batches=4))
    worst = replace(result.best.worst, regret=999.0, difference=0.095, at_limit=False)
    plan = replace(result.best, worst=worst)
    (found,) = at_truth_of(result, plan, workers)
    assert (found.runs.difference, found.loss.value) == pytest.approx((0.036, plan.curve.regret[0]), rel=1e-3)


def test_a_known_arm_on_a_calendar_gets_a_plan_that_daily_counts_can_follow():
    best = run(dated_study((0, 1.0, 1.0), [], analysis={"runs": 2000}, stable=True)).best
    assert (best.kind, best.settings.trust_baseline) == ("split-then-commit", False)
