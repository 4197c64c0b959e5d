"""Split-then-commit compares arms within batches, in standard errors that follow the data."""

import re

import numpy as np
import pytest

from kbandit import LogEntry, advise, amend, lock, run
from kbandit.kernels import native
from kbandit.moments import Moments
from kbandit.policies.strata import Strata
from kbandit.presentation.tables.plan import plan_table
from tests.helpers import binary_study, log_of, study

SPLIT = {"kind": "split-then-commit"}


def standard_errors(advice):
    return float(re.search(r"\(([\d.]+) standard errors\)", advice.reason)[1])


@pytest.mark.parametrize("seed", range(5))
def test_strata_are_weighted_least_squares_with_a_level_for_each_batch(seed):
    random = np.random.default_rng(seed)
    batches, arms = 6, int(random.integers(2, 6))
    counts, variances = random.integers(0, 500, (batches, arms)), random.uniform(0.2, 3, arms)
    means, strata = random.normal(size=(batches, arms)) + 1e6 * random.normal(size=(batches, 1)), Strata.empty(arms)
    for row in zip(counts, means, strict=True):
        strata = strata.adding(*row, np.full(arms, np.nan))
    effects, doubts = strata.effects(variances)
    design = np.hstack([np.tile(np.eye(arms)[:, 1:], (batches, 1)), np.repeat(np.eye(batches), arms, axis=0)])
    roots = np.sqrt(counts / variances).reshape(-1, 1)
    inverse = np.linalg.pinv(design * roots)
    np.testing.assert_allclose(
        effects[1:] - effects[0], (inverse @ (means.ravel() * roots[:, 0]))[: arms - 1], atol=1e-7
    )
    np.testing.assert_allclose(doubts[0, 1:], (inverse**2).sum(axis=1)[: arms - 1])


@pytest.mark.parametrize("seed", range(8))
def test_arms_that_no_strata_link_are_not_compared_and_each_group_is_centred(seed):
    random = np.random.default_rng(seed)
    counts = random.integers(1, 500, (4, 7)) * (random.random((4, 7)) < 0.3)
    means, variances = random.normal(size=counts.shape), random.uniform(0.2, 3, 7)
    effects, doubts = Strata(counts, counts * means, np.zeros(7), np.zeros(7)).effects(variances)
    parts = [np.diag(row) - np.outer(row, row) / max(row.sum(), 1e-9) for row in counts / variances]
    covariance = np.linalg.pinv(information := sum(parts), 1e-10, hermitian=True)
    assert effects == pytest.approx(covariance @ sum(map(np.dot, parts, means)), abs=1e-9)
    is_linked = np.linalg.matrix_power(np.eye(7) + (information < 0), 7) > 0
    expected = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    assert doubts == pytest.approx(np.where(is_linked, expected, np.inf), abs=1e-9)


@pytest.mark.parametrize("days", [1, 2, 40])
def test_a_phase_is_added_up_as_its_moments_are(days):
    random = np.random.default_rng(days)
    counts = random.integers(0, 3, (days, 4)) * [0, 1, 50, 900]
    moments = Moments.of(counts, random.normal(1e6, 1, counts.shape), random.random(counts.shape) * [1, 1, 1, np.nan])
    whole = moments.sum()
    found = native.pooled_outcomes(*vars(moments).values())[:, 0]
    np.testing.assert_array_equal(found, [whole.count, whole.mean, whole.squares])


def test_a_falling_rate_after_an_uneven_batch_does_not_pick_the_wrong_arm():
    setting = binary_study(SPLIT | {"boundary": [3.0, 0.0]}, items=100_000, batches=[20_000, 20_000, 60_000])
    log = log_of((1, 0, 18_000, 900), (1, 1, 2000, 104), (2, 0, 10_000, 200), (2, 1, 10_000, 210))
    assert (900 + 200) / 28_000 > (104 + 210) / 12_000  # pooled, the first arm leads by far
    assert advise(setting, log).next == {"arm 0": 0, "arm 1": 60_000}
    roll = binary_study({"kind": "test-then-roll", "test_items": 40_000}, items=100_000)
    assert advise(roll, log).shares == {"arm 0": 0, "arm 1": 1}


def test_a_drift_changes_no_decision_whatever_the_splits():
    setting, random = lock(study((1.0, 2.0, 0.5), SPLIT, batches=5)), np.random.default_rng(0)
    for _ in range(30):
        counts, noise = random.multinomial(2000, random.dirichlet([3] * 3, 4)), random.normal(size=(4, 3))
        still, drifting = (
            advise(
                setting,
                log_of(
                    *(
                        (batch + 1, arm, int(n), level * batch * n + noise[batch, arm] * n**0.5)
                        for (batch, arm), n in np.ndenumerate(counts)
                    )
                ),
            )
            for level in (0, 5)
        )
        assert still.next == drifting.next


def test_a_holdback_does_not_reopen_the_decision_and_is_noted_once():
    setting = study(strategy=SPLIT | {"boundary": [2, 1, 1, 0]}, batches=5)
    log = log_of(
        (1, 0, 1000, 0.0),
        (1, 1, 1000, 200.0),
        *((batch, arm, n, total) for batch in (2, 3) for arm, n, total in ((0, 100, 500.0), (1, 1900, 0.0))),
    )
    advice = advise(setting, log)
    assert (advice.committed, advice.next["arm 0"]) == (True, 0)
    assert [each for each in advice.warnings if "as advised" in each] == [
        "A dropped arm still got items in batches 2 and 3: in the first of them it was split 5% / 95%, not 0% / "
        "100% as advised. The "
        "decision stands; the stated loss leaves out their cost."
    ]


def test_batches_of_one_arm_each_decide_nothing():
    advice = advise(
        study(strategy={"kind": "test-then-roll", "test_items": 2000}), log_of((1, 0, 1000, 0.0), (2, 1, 1000, 900.0))
    )
    assert (advice.committed, advice.next) == (False, {"arm 0": 1000, "arm 1": 1000})
    assert "side by side" in advice.reason


def test_batches_of_one_item_are_compared_with_their_neighbours():
    setting = study(strategy=SPLIT | {"boundary": [9] * 3 + [2] * 6}, items=10, batches=10)
    assert advise(setting, log_of((1, 0, 1, 0.0), (2, 1, 1, 3.0), (3, 1, 1, 2.0), (4, 0, 1, 0.0))).next["arm 1"] == 1
    assert standard_errors(advise(setting, log_of((1, 0, 1, 0.0), (2, 1, 1, 3.0)))) == 2.12


def test_standard_errors_follow_the_observed_rate():
    setting = binary_study(SPLIT | {"boundary": [2.0, 0.0]}, items=200_000, batches=[20_000, 20_000, 160_000])
    high, low = (advise(setting, log_of((1, 0, 10_000, a), (1, 1, 10_000, b))) for a, b in ((1200, 1260), (20, 38)))
    assert (high.committed, standard_errors(high)) == (False, round(0.006 / (2 * 0.123 * 0.877 / 10_000) ** 0.5, 2))
    assert (low.committed, standard_errors(low)) == (True, 2.37)


@pytest.mark.parametrize("method", ["simulate", "exact", "auto"])
def test_the_stated_loss_follows_the_observed_rate_too(method):
    """At three times the planned rate the planned standard error is far too small, and would commit more often."""
    analysis = {"means": [[0.09, 0.1]], "worst_case": False, "runs": 200_000, "method": method}
    found = run(binary_study(SPLIT | {"boundary": [2.0]}, analysis, batches=[2000, 8000])).strategies[0].curve
    first, second = np.random.default_rng(0).binomial(1000, [0.09, 0.1], (400_000, 2)).T / 1000
    z = (second - first) / np.sqrt((first + second) * (1 - (first + second) / 2) / 1000)
    expected = 0.01 * (1000 + 8000 * np.where(z > 2, 0, np.where(z < -2, 1, 0.5))).mean()
    assert found.regret[0] == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize(
    ("items", "variance", "expected"), [(1000, None, 2.24), (1000, 4.0, 1.12), (1000, 0.0, 2.24), (20, 4.0, 0.32)]
)
def test_standard_errors_follow_a_variance_that_rests_on_enough_items(items, variance, expected):
    log = [
        LogEntry(batch=1, arm=f"arm {arm}", items=items, total=0.1 * items * arm, variance=variance) for arm in (0, 1)
    ]
    assert standard_errors(advise(study(strategy=SPLIT, batches=5), log)) == expected


def test_the_printed_margin_is_the_one_that_is_followed():
    result = run(setting := binary_study(SPLIT | {"schedule": "optimal"}, items=4_000_000, batches=5))
    found = result.strategies[0]
    table = plan_table(found.policy, result.units)
    margin = table.rows[1][table.header.index("Lead that decides (points)")].removeprefix("over ")
    assert f"{margin} points at look 1" in found.instructions
    # The arm with fewer items leads in rate while it trails in count.
    many, few = round(0.6 * found.batch_sizes[0]), round(0.4 * found.batch_sizes[0])
    for factor, commits in ((0.9, False), (1.1, True)):
        lead = factor * float(margin) / 100
        log = log_of((1, 0, many, round(many * (0.03 - 0.4 * lead))), (1, 1, few, round(few * (0.03 + 0.6 * lead))))
        advice = advise(amend(setting, log, reason="the split was uneven on purpose", accept=True))
        assert (advice.committed, advice.next["arm 1"] > 0) == (commits, True)


def test_a_boundary_of_your_own_is_evaluated_and_checked():
    own = run(study(strategy=SPLIT | {"boundary": [0.0]}, batches=[2000, 8000])).strategies[0]
    roll = run(study(strategy={"kind": "test-then-roll", "test_items": 2000}, batches=[5000, 5000])).strategies[0]
    assert (own.boundary, own.worst.regret) == ((0.0,), pytest.approx(roll.worst.regret))
    assert "does not use the batch sizes" in roll.warnings[0]
    with pytest.raises(ValueError, match="boundary: has 1 leads, but needs one at each of 19"):
        study(strategy=SPLIT | {"boundary": [1.0]})


@pytest.mark.parametrize(("spread", "is_warned"), [(1.0, False), (4.0, True)])
def test_a_drift_is_not_taken_for_a_larger_variance(spread, is_warned):
    random, setting = np.random.default_rng(0), study(strategy={"kind": "equal-split"})
    rows = [
        (batch, arm, 250, random.normal(250.0 * batch, spread * 250**0.5)) for batch in range(1, 16) for arm in (0, 1)
    ]
    assert any("The spread of" in each for each in advise(setting, log_of(*rows)).warnings) == is_warned
