"""The verdict is that of the deciding look."""

import numpy as np
import pytest
from scipy import optimize

from kbandit import LogEntry, advise, conclude, lock
from tests.helpers import binary_study, counts_log, day, log_of, rate_study, study, with_tables

BEST = {"schedule": "optimal"}


@pytest.mark.parametrize(
    ("strategy", "arms"),
    [
        ({"kind": "split-then-commit"} | BEST, 2),
        ({"kind": "split-then-commit"} | BEST, 3),
        ({"kind": "minimax"} | BEST, 2),
        ({"kind": "growthbook"}, 2),
    ],
)
def test_later_data_never_move_it(strategy, arms):
    locked = lock(binary_study(strategy, arms=arms, items=100_000, batches=3, rollout_items=50_000))
    random, log, decided = np.random.default_rng(1), [], None
    while not (advice := advise(locked, log)).finished:
        decided = decided or (found if (found := conclude(locked, log)).winner else None)
        rates = [0.3 if decided else 0.03 + 0.002 * arm for arm in range(arms)]
        log += [
            LogEntry(batch=advice.batch, arm=arm, items=items, total=int(random.binomial(items, rate)))
            for (arm, items), rate in zip(advice.next.items(), rates, strict=True)
        ]
    final = conclude(locked, log)
    assert decided.lifts[0].estimate is not None
    assert (final.winner, final.lifts, final.arms) == (decided.winner, decided.lifts, decided.arms)


def one_look(*counts):
    setting = binary_study({"kind": "test-then-roll", "test_items": 20_000}, items=100_000, baseline=0.01)
    return conclude(setting, log_of(*((1, arm, 10_000, count) for arm, count in enumerate(counts)))).lifts[0]


@pytest.mark.parametrize("counts", [(100, 200), (300, 150), (150, 155)])
def test_a_relative_lift_has_fiellers_interval(counts):
    first, second = np.array(counts) / 10_000
    doubts = [(count + 1) / 10_002 * (1 - (count + 1) / 10_002) / 10_000 for count in counts]

    def score(lift, side):
        return (second - (1 + lift) * first) / (doubts[1] + (1 + lift) ** 2 * doubts[0]) ** 0.5 - side * 1.959964

    relative = one_look(*counts).relative
    assert (relative.low, relative.high) == pytest.approx(
        [optimize.brentq(score, -1, 9, (s,)) for s in (1, -1)], rel=1e-4
    )


def test_a_rate_cannot_fall_by_more_than_all_of_it():
    assert one_look(100, 0).relative.low == -1


def test_a_tie_at_the_last_look_ends_the_test_and_favours_no_arm():
    log = counts_log(*[((4000, 200 + n), (4000, 206 - n)) for n in range(7)])
    verdicts = [conclude(with_tables(rate_study([0.0]), analysis={"seed": n}), log, today=day(7)) for n in range(12)]
    assert {verdict.winner for verdict in verdicts} == {"arm 0", "arm 1"}
    assert (verdicts[0].lifts[0].estimate, "is the same as" in verdicts[0].answer) == (0, True)
    assert (
        "are level, and this is the last look, at which a coin" in advise(rate_study([0.0]), log, today=day(7)).reason
    )


def test_a_simulated_interval_uses_no_stream_that_numpy_may_change(monkeypatch):
    locked = lock(study(strategy={"kind": "growthbook"}, batches=4))
    monkeypatch.delattr(np.random, "default_rng")
    assert conclude(locked, log_of((1, 0, 1250, 0.0), (1, 1, 1250, 50.0))).lifts[0].method == "simulated"
