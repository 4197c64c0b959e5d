import numpy as np
import pytest

from kbandit import InputError, LogEntry, advise, load_study, lock, parse_study, run, save_study
from kbandit.data.log_file import pasted_log
from kbandit.monitoring.log_rows import merged_log
from kbandit.study.file import to_document
from tests.helpers import binary_study, codes, document, log_of, study

SPLIT = {"kind": "split-then-commit"}


def test_a_random_rule_shows_its_chances_and_repeats_itself():
    log, setting = log_of((1, 0, 500, 10.0), (2, 1, 500, 4.0)), study(strategy={"a": 0.3})
    first = advise(setting, log)
    assert advise(setting, log[::-1], threads=1).to_json() == first.to_json()
    width = 0.3 / 500**0.5
    assert first.probabilities["arm 1"] == pytest.approx(np.exp(-0.012 / width) / 2, rel=1e-4)
    picks = [advise(study(strategy={"a": 0.3}, analysis={"seed": seed}), log).next["arm 1"] > 0 for seed in range(300)]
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
    assert advice.history.steps[-1].known.seen[0].tolist() == [0.125, 0.125]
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


def test_a_known_arm_that_strays_from_its_baseline_is_named():
    setting = lock(study((0, 1.0), SPLIT, baseline=2.0))
    calm, strayed = (
        advise(setting, log_of((1, 0, 250, total), (1, 1, 250, 500.0))).warnings for total in (510.0, 600.0)
    )
    assert codes(calm) == ["planned-variance"]
    assert "is running at 2.4, not at its baseline of 2" in strayed[0]


def test_with_a_delay_the_table_counts_only_the_outcomes_that_are_in():
    setting = study((0, 1.0), {"kind": "minimax", "coin": False}, baseline=10.0, batches=5, delay=1)
    found = run(setting).strategies[0]
    assert found.boundary[0] is None
    assert "2,000 items late" in found.instructions
    for step, stops in ((-0.5, True), (0.5, False)):
        assert advise(setting, log_of((1, 1, 2000, found.boundary[1] + step), (2, 1, 2000, None))).committed == stops


@pytest.mark.parametrize(
    ("variances", "strategy"),
    [((1.0, 1.0), SPLIT | {"boundary": [1.0, 0.0]}), ((0, 1.0), {"kind": "stopping"})],
    ids=["two arms", "one arm"],
)
def test_no_arm_is_dropped_while_the_outcomes_of_its_look_are_awaited(variances, strategy):
    setting, arms = study(variances, strategy, batches=[2000, 3000, 5000]), [0, 1] if variances[0] else [1]

    def log(total):
        first = [(1, arm, 300 // len(arms), -100.0 * arm) for arm in arms]
        return log_of(*first, *((2, arm, 1700 // len(arms), total) for arm in arms))

    waiting, complete = advise(setting, log(None)), advise(setting, log(0.0))
    assert (waiting.committed, sum(waiting.next.values()), complete.committed) == (False, 1700, True)
    assert "waits for the outcomes of 1,700 items" in waiting.reason


def test_a_batch_logged_day_by_day_gets_only_its_planned_look():
    setting = study(strategy=SPLIT | {"boundary": [2.0, 1.0, 0.0]}, batches=[2000, 2000, 2000, 4000])
    days = [(day, arm, 200, arm * lead) for day, lead in enumerate([30, 30, 30, 10, -30, 60], 1) for arm in (0, 1)]
    assert [advise(setting, log_of(*days[: 2 * count])).committed for count in range(1, 7)] == [False] * 6
    assert advise(setting, log_of(*days[:8], (5, 0, 200, 0.0), (5, 1, 200, 0.0))).committed
    assert advise(setting, log_of((1, 0, 700, 0.0), (1, 1, 700, 100.0))).committed  # a short batch, in step


def test_a_delay_is_logged_in_parts_and_late_totals_rewrite_nothing():
    setting = lock(study(strategy=SPLIT | {"boundary": [2.0, 1.0, 0.0]}, batches=[4000, 3000, 1000, 2000], delay=1))
    assert advise(setting).parts == ({"arm 0": 750, "arm 1": 750}, {"arm 0": 1250, "arm 1": 1250})
    early = log_of((1, 0, 750, 0.0), (1, 1, 750, 100.0))
    rest = log_of((1, 0, 1250, None), (1, 1, 1250, None))
    assert advise(setting, early + rest).next == {"arm 0": 0, "arm 1": 3000}
    arrived = [row.model_copy(update={"part": 2, "total": -500.0 * (row.arm == "arm 1")}) for row in rest]
    later = advise(setting, early + arrived + log_of((2, 1, 3000, None)))
    assert (later.next["arm 1"], codes(later.warnings)) == (1000, ["planned-variance"])


def test_old_batches_without_a_total_are_named_once():
    rows = [
        (batch, arm, 500, None if arm and batch != 3 else 20.0 * (-1) ** batch)
        for batch in (1, 2, 3, 4)
        for arm in (0, 1)
    ]
    warnings = advise(lock(study(strategy={"kind": "equal-split"}, batches=10)), log_of(*rows)).warnings
    assert [each.split(".")[0] for each in warnings[:-1]] == ["Batches 1 and 2 lack their totals for “arm 1”"]


def test_rows_with_different_dates_add_up():
    setting = lock(study(strategy=SPLIT, batches=5))
    values = np.random.default_rng(0).normal(size=(2, 1000)) * 3 + [[0], [0.2]]

    def rows(arm, parts):
        return [
            LogEntry(batch=1, arm=f"arm {arm}", items=len(x), total=x.sum(), variance=x.var(ddof=1), date=f"{day} Jan")
            for day, x in enumerate(np.split(values[arm], parts))
        ]

    assert (
        advise(setting, rows(0, [100, 700]) + rows(1, [5, 400])).to_json()
        == advise(setting, rows(0, []) + rows(1, [])).to_json()
    )


@pytest.mark.parametrize(
    ("batches", "sizes", "is_noticed"),
    [
        (10, [500, 1001], True),
        (10, [80, 150, 240, 330], True),
        ([1000, 1500, 2500, 5000], [500, 1250, 2500], True),
        ([1000, 2000, 3000, 4000], [500, 1000, 1500], False),
        (10, [490, 505, 520], False),
    ],
)
def test_running_totals_are_noticed(batches, sizes, is_noticed):
    log = log_of(*((batch, arm, size, size // 30) for batch, size in enumerate(sizes, 1) for arm in (0, 1)))
    assert (
        "running totals" in advise(binary_study({"kind": "equal-split"}, batches=batches), log).warnings[0]
    ) == is_noticed


def test_new_rows_replace_awaited_and_identical_ones_but_keep_conflicts():
    old = log_of((1, 0, 5, 1.0), (1, 1, 5, 2.0), (2, 0, 5, None), (2, 1, 5, None))
    new = log_of((1, 0, 5, 1.0), (1, 1, 5, 3.0), (2, 0, 6, 1.0))
    assert merged_log(old, new) == [old[1], *new[:2], old[3], new[2]]
