import json

import numpy as np
import pytest

from kbandit import run, run_live
from kbandit.analysis.at_truth import dropped_by_batch, operating_characteristics
from kbandit.evaluation.context import Evaluation
from kbandit.presentation.tables.text_table import TextTable
from kbandit.words import figure, percent
from tests.helpers import binary_study, study


@pytest.mark.parametrize(
    ("variances", "strategy", "difference", "reference"),
    [
        ((1.0, 1.0), {"a": 0.3}, 3.6, 0.728965),
        ((1.0, 1.0), {"a": 1 / 3, "assumed_variances": [0.9, 1.1]}, 3.6, 0.6715),
        ((1.0,) * 3, {"a": 0.21}, 4.2, 1.2162),
        ((1.0,) * 8, {"a": 0.09}, 7.2, 2.767),
    ],
)
def test_simulation_meets_independent_reference_values(variances, strategy, difference, reference):
    analysis = {"differences": [difference / 100], "worst_case": False, "runs": 400_000, "method": "simulate"}
    curve = run(study(variances, strategy, analysis, batches=50)).strategies[0].curve
    assert curve.regret[0] / 100 == pytest.approx(reference, abs=4 * curve.error[0] / 100)


def test_rare_events_are_not_given_the_gaussian_figure():
    analysis = {"differences": [0.001], "worst_case": False, "runs": 400_000}
    curve = run(binary_study({"a": 0.3}, analysis, items=30_000, batches=30, baseline=0.002)).strategies[0].curve
    assert curve.regret[0] == pytest.approx(6.3065, rel=0.01)


def test_only_standard_units_matter():
    plain = run(study(strategy={"a": 0.3})).to_json()
    tiny = run(
        study((1e-10, 1e-10), {"a": 0.3}, items=10**9, baseline=107.868, largest_difference=1e-8 / 10**0.5)
    ).to_json()
    assert tiny["strategies"][0]["worst"]["regret"] / tiny["scale"] == pytest.approx(
        plain["strategies"][0]["worst"]["regret"] / 100, rel=1e-4
    )


def test_lower_is_better_mirrors_higher():
    higher = run(binary_study({"a": 0.3}, baseline=0.75, largest_difference=0.05)).strategies[0]
    lower = run(binary_study({"a": 0.3}, baseline=0.25, largest_difference=0.05, better="lower")).strategies[0]
    np.testing.assert_allclose(lower.curve.regret, higher.curve.regret)
    np.testing.assert_allclose(lower.worst.means, 1 - np.array(higher.worst.means))


def test_rates_stay_within_zero_and_one():
    result = run(binary_study(baseline=0.001, items=1000, arms=3))
    assert result.strategies[0].curve.difference.min() == pytest.approx(-0.001)
    assert min(result.strategies[0].worst.means) >= -1e-15


def test_equal_arms_lose_a_plain_zero():
    found = run(study(strategy={"a": 0.3}, analysis={"differences": [0.0, -0.0]})).to_json()
    assert json.dumps(found["strategies"][0]["curve"]["regret"]) == "[0.0, 0.0]"


def test_progress_rises_and_sketches_every_strategy_first(workers):
    events = list(run_live(study(strategy=[{"kind": "bather"}, {"kind": "bather", "a": 1.0}]), workers))
    fractions = [event.fraction for event in events]
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)
    assert len(events[1].result.strategies) == 2
    assert events[-1].result.best.name == "Bather's rule, tuned"


def test_small_numbers_never_show_as_zero():
    assert (percent(0.000004), figure(-0.0), figure(1234.56), figure(2e-9)) == ("0.0004%", "0", "1,235", "2e-09")


def test_copied_tables_keep_numbers_and_disarm_formulas():
    table = TextTable(("=x", "Loss"), (("=1+1", "-1,234.5"), ("-5", "7")), (0,))
    assert table.delimited() == "'=x,Loss\n'=1+1,-1234.5\n'-5,7\n"


@pytest.mark.parametrize(
    "setting",
    [
        study((1.0, 1.0), {"kind": "split-then-commit", "schedule": "optimal"}, batches=5),
        study((1.0, 1.0, 1.0), {"kind": "test-then-roll"}),
        study((0, 1.0), {"kind": "minimax"}, batches=4),
        binary_study({"kind": "split-then-commit"}, baseline=0.01, batches=4),
    ],
)
def test_exact_endings_are_those_of_played_experiments(setting, workers):
    result = run(setting)
    evaluation, policy = Evaluation(setting, workers), result.strategies[0].policy
    found, place = operating_characteristics(result, policy, workers), len(evaluation.means) * 2 // 3
    played = policy.ending_at(evaluation.means[place], 100_000, np.random.default_rng(1), workers.flag)
    dropped = dropped_by_batch(result, policy, found.difference[place], workers)
    assert found.runs is None
    assert found.winning[place, -1] == pytest.approx((played.winners == len(setting.arms) - 1).mean(), abs=0.006)
    assert found.items[place] == pytest.approx(played.decided.mean(), rel=0.01)
    assert dropped == pytest.approx(played.dropped, abs=0.006)
