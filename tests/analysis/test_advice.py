import numpy as np
import pytest

from kbandit import InputError, LogEntry, advise, load_study, parse_study, run, save_study
from kbandit.analysis.advice import follow
from kbandit.data.results import pasted_log
from kbandit.study.file import to_document
from tests.helpers import binary_study, document, study

SPLIT = {"kind": "split-then-commit"}


def log_of(*rows):
    return [LogEntry(batch=batch, arm=f"arm {arm}", items=items, total=total) for batch, arm, items, total in rows]


KINDS = {
    "bather": ((1.0, 0.5), {"a": 0.3}),
    "bather split": ((1.0, 0.5, 1.0), {"a": 0.2, "split": True}),
    "one-armed bayes": (
        (0, [0.25, 1.0]),
        {"kind": "bayes", "prior": [{"difference": d, "variance": v} for d in (-0.02, 0.02) for v in (0.25, 1.0)]},
    ),
    "one-armed minimax with a coin": ((0, 1.0), {"kind": "minimax"}),
    "two-armed minimax": ((1.0, 1.0), {"kind": "minimax"}),
    "split-then-commit": ((1.0, 1.0), SPLIT | {"schedule": "optimal"}),
    "elimination": ((1.0,) * 3, SPLIT),
    "test-then-roll": ((1.0, 1.0), {"kind": "test-then-roll"}),
    **{kind: ((1.0, 1.0), {"kind": kind}) for kind in ("equal-split", "greedy", "thompson", "ucb", "ocucb")},
}


@pytest.mark.parametrize("name", KINDS)
def test_whole_experiments_through_advice_lose_what_run_predicts(name, workers):
    variances, strategy = KINDS[name]
    setting = study(
        variances, strategy, {"differences": [0.025], "worst_case": False}, batches=5, largest_difference=0.05
    )
    found, random, losses = run(setting).strategies[0], np.random.default_rng(1), []
    means = np.append(np.zeros(len(variances) - 1), 0.025)
    for seed in range(250):
        seeded, log = setting.model_copy(update={"analysis": setting.analysis.model_copy(update={"seed": seed})}), []
        while not (advice := follow(seeded, found.design.policy, log, workers)).finished:
            for arm, items in enumerate(advice.next.values()):
                total = random.normal(items * means[arm], (items * np.max(variances[arm])) ** 0.5)
                log += log_of((advice.batch, arm, items, total))
        assert sum(entry.items for entry in log) == 10_000
        assert not any("mismatch" in warning for warning in advice.warnings)
        losses.append(sum(entry.items * (0.025 - means[int(entry.arm[-1])]) for entry in log))
    assert np.mean(losses) == pytest.approx(
        found.curve.regret[0], abs=3.5 * np.std(losses) / 250**0.5 + 4 * found.curve.error[0] + 1e-6
    )


def test_a_random_rule_shows_its_chances_and_repeats_itself(workers):
    log, setting = log_of((1, 0, 500, 10.0), (2, 1, 500, 4.0)), study(strategy={"a": 0.3})
    first = advise(setting, log)
    assert advise(setting, log[::-1], threads=1).to_json() == first.to_json()
    width = 0.3 / 500**0.5
    assert first.probabilities["arm 1"] == pytest.approx(np.exp(-0.012 / width) / 2, rel=1e-4)
    picks = [
        follow(study(strategy={"a": 0.3}, analysis={"seed": seed}), first.course.policy, log, workers).next["arm 1"] > 0
        for seed in range(300)
    ]
    assert np.mean(picks) == pytest.approx(first.probabilities["arm 1"], abs=0.08)


@pytest.mark.parametrize("strategy", [{"a": 0.3}, SPLIT, {"kind": "thompson"}, {"kind": "minimax"}])
def test_negated_outcomes_with_lower_is_better_change_no_decision(strategy):
    rows = [(1, 0, 400, 25.0), (1, 1, 100, -3.0), (2, 1, 500, 12.0)]
    higher = advise(study(strategy=strategy, baseline=0.01), log_of(*rows))
    lower = advise(
        study(strategy=strategy, baseline=-0.01, better="lower"), log_of(*((*row[:3], -row[3]) for row in rows))
    )
    assert (lower.next, lower.probabilities) == (higher.next, higher.probabilities)


def test_no_click_yet_neither_shuts_an_arm_out_nor_makes_up_a_half():
    log = log_of((1, 0, 250, 0), (1, 1, 50, 0), (2, 0, 250, 3))
    assert 0.05 < advise(binary_study({"kind": "thompson"}), log).probabilities["arm 1"] < 0.45
    estimating = binary_study({"a": 0.3, "estimate_variances": True})
    assert advise(estimating, log_of((1, 0, 500, 3), (2, 1, 500, 0))).probabilities["arm 1"] > 0.001


def test_an_arm_without_items_is_not_enough_data():
    advice = advise(study(strategy={"a": 0.3}), log_of((1, 0, 500, 3.0), (1, 1, 0, 0.0)))
    assert "not enough data" in advice.reason
    assert advice.next == {"arm 0": 0, "arm 1": 500}


def test_sample_ratio_is_judged_against_the_advised_split():
    setting = binary_study({"kind": "thompson", "floor": 0.05}, batches=10)
    first = log_of((1, 0, 500, 60), (1, 1, 500, 5))
    assert advise(setting, first).next == {"arm 0": 950, "arm 1": 50}
    for split, warned in (((950, 50), False), ((700, 300), True)):
        warnings = advise(setting, first + log_of((2, 0, split[0], 30), (2, 1, split[1], 3))).warnings
        assert any("Sample-ratio mismatch in batch 2" in warning for warning in warnings) == warned


def test_waiting_items_count_toward_the_total_but_not_the_means():
    setting = study(strategy=SPLIT, batches=4)
    advice = advise(setting, log_of((1, 0, 1250, 1.0), (1, 1, 1250, 2.0), (2, 0, 1750, None), (2, 1, 1750, None)))
    assert (advice.batch, sum(advice.next.values())) == (3, 1500)
    assert advice.course.steps[-1].seen.tolist() == [0.125, 0.125]
    assert advise(setting, log_of((1, 0, 10_000, None))).finished


def test_the_boundary_follows_the_real_batch_size():
    setting = study((0, 4.0), {"kind": "minimax", "coin": False}, baseline=50.0, batches=10)
    first, second = run(setting).strategies[0].boundary[:2]
    for items, bound in ((1000, first), (1400, 0.6 * first + 0.4 * second)):
        below, above = (advise(setting, log_of((1, 1, items, bound + step))) for step in (-0.5, 0.5))
        assert (below.committed, below.next["arm 1"]) == (True, 0)
        assert (above.committed, above.next["arm 0"]) == (False, 0)


def test_a_test_logged_day_by_day_is_completed_before_the_roll_out():
    setting = study(strategy={"kind": "test-then-roll", "test_items": 2000})
    assert advise(setting, log_of((1, 0, 600, 50.0), (1, 1, 600, 0.0))).next == {"arm 0": 400, "arm 1": 400}


def test_impossible_rows_and_odd_spreads_are_named():
    log = log_of((1, 0, 250, 300), (1, 1, 250, 100), (3, 1, 250, 90), (3, 1, 250, 95), (3, 0, 250, 7))
    warnings = " ".join(advise(binary_study(SPLIT), log).warnings)
    for part in (
        "impossible total of 300 among 250",
        "Batch 3 is entered twice",
        "no batch 2",
        "spread of “arm 1” is far",
    ):
        assert part in warnings
    with pytest.raises(InputError, match="batch 1: the study has no arm 'arm 7'"):
        advise(study(), log_of((1, 7, 5, 1.0)))


def test_the_log_is_saved_with_the_study(tmp_path):
    log = pasted_log("1\tarm 0\t500\t3,5\n2\tARM 1\t1.000\t\n")
    assert [(entry.items, entry.total) for entry in log] == [(500, 3.5), (1000, None)]
    setting = parse_study(document(strategy={"a": 0.3}) | {"log": log})
    save_study(setting, tmp_path / "study.toml")
    assert to_document(load_study(tmp_path / "study.toml")) == to_document(setting)
    assert advise(load_study(tmp_path / "study.toml")).batch == 3
