import numpy as np
import pytest

from kbandit import InputError, fit_prior, replay, summarize
from tests.helpers import binary_study, study

STRATEGIES = [{"kind": "bather", "a": 0.3}, {"kind": "split-then-commit"}]


def summary_of(tmp_path, rows):
    (tmp_path / "past.csv").write_text("arm,y\n" + "".join(f"arm {arm},{y}\n" for arm, y in rows))
    return summarize(tmp_path / "past.csv", "arm", "y")


def test_replay_meets_the_prediction_whatever_the_files_order(tmp_path):
    noise = np.random.default_rng(0).poisson(0.5, size=(2, 3000))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)
    rows = [(arm, y + 0.03 * arm) for arm in (0, 1) for y in noise[arm]]
    setting = study(strategy=STRATEGIES, batches=4, largest_difference=0.05)
    found = replay(setting, summary_of(tmp_path, rows))
    for each, again in zip(found, replay(setting, summary_of(tmp_path, sorted(rows)), threads=1), strict=True):
        assert each.replayed.value == pytest.approx(
            each.predicted.value, abs=4 * np.hypot(each.replayed.error, each.predicted.error)
        )
        assert again.replayed.value == pytest.approx(each.replayed.value, rel=1e-9)


def test_a_rate_replays_as_the_same_outcomes_do_when_taken_for_amounts(tmp_path):
    summary = summary_of(tmp_path, [(arm, int(row < 50 + 9 * arm)) for arm in (0, 1) for row in range(1000)])
    rule, shared = STRATEGIES[0], {"baseline": 0.05, "items": 10_000, "batches": 8}
    (rate,), (amount,) = (
        replay(each, summary) for each in (binary_study(rule, **shared), study((0.0475, 0.0475), rule, **shared))
    )
    error = np.hypot(rate.replayed.error, amount.replayed.error)
    assert rate.replayed.value == pytest.approx(amount.replayed.value, abs=4 * error)


def test_replay_names_a_missing_arm(tmp_path):
    with pytest.raises(InputError, match="has no outcomes for 'arm 1'"):
        replay(study(), summary_of(tmp_path, [(0, 1.5), (2, 2.5)]))


def test_a_fitted_prior_recovers_the_challengers_spread(tmp_path):
    random = np.random.default_rng(1)
    leads = np.append(0, random.normal(0.5, 1, 60))
    prior = fit_prior(
        summary_of(tmp_path, [(arm, y) for arm, lead in enumerate(leads) for y in random.normal(lead, 3, 400)])
    )
    assert (prior["mean"], prior["sd"]) == pytest.approx((leads[1:].mean(), leads[1:].std()), abs=0.3)
    assert prior["scale"] / (prior["shape"] - 1) == pytest.approx(9, rel=0.05)
    assert study((0, 9.0), {"kind": "bayes", "prior": prior}).strategies[0].prior.family == "normal-inverse-gamma"
