from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

from kbandit import LogEntry, advise, amend, load_study, lock, parse_study, run
from kbandit.evaluation.context import Evaluation
from kbandit.policies import playing
from kbandit.policies.base import Policy
from kbandit.policies.common_rules import PeriodThompson
from kbandit.solvers.bandit import Bandit
from kbandit.study.file import to_document
from tests.helpers import binary_study, dated_study, day, days_log, study

KIND = {"kind": "growthbook"}


def rule_of(setting, workers):
    return setting.strategies[0].design(Evaluation(setting, workers)).policy


def share_by_hand(periods):
    """The last arm's, from [period, arm] rows of items, mean and sample variance."""
    items, means, variances = np.moveaxis(np.array(periods, float), -1, 0)
    weights = items.sum(axis=1) / items.sum()
    lead, doubt = weights @ (means[:, 1] - means[:, 0]), weights**2 @ (variances / items).sum(axis=1)
    return 0.01 + 0.98 * NormalDist().cdf(lead / doubt**0.5)


@pytest.mark.parametrize(
    ("calendar", "schedule"), [({"change_on": ["mon"]}, "optimal"), ({"changes": [day(10)]}, "given")]
)
def test_on_a_calendar_it_updates_daily_whatever_the_studys_looks(calendar, schedule):
    found = run(dated_study(strategy=KIND | {"schedule": schedule}, calendar=calendar | {"delay_days": 2})).best
    assert found.change_dates == tuple(map(day, range(3, 28)))
    assert found.policy.timeline.looks * 28 == pytest.approx(range(26))


def test_it_waits_as_long_as_a_guardrail_says():
    setting = parse_study(to_document(dated_study(strategy=KIND)) | {"guardrails": {"least_days": 7}})
    assert run(setting).best.change_dates == tuple(map(day, range(7, 28)))


def test_once_locked_it_is_followed_daily_on_each_days_own_variance():
    calendar = {"change_on": ["mon"], "by_exposure": True}
    locked = lock(dated_study((None, None), KIND, calendar, outcome="binary", baseline=0.05))
    rows = [(0, 0, 500, 100), (0, 1, 500, 115), (1, 0, 150, 33), (1, 1, 850, 170)]
    periods = np.reshape([(n, won / n, won * (1 - won / n) / (n - 1)) for *_, n, won in rows], (2, 2, 3))
    advice = advise(locked, days_log(*rows), today=day(2))
    assert (advice.shares["arm 1"], advice.next_date) == (pytest.approx(share_by_hand(periods), abs=1e-4), day(3))


def test_amounts_use_the_logs_variances():
    periods = [[(1000, 0.0, 9.0), (1000, 0.1, 4.0)], [(400, 0.5, 16.0), (1600, 0.55, 1.0)]]
    log = [
        LogEntry(batch=batch, arm=f"arm {arm}", items=items, total=items * mean, variance=variance)
        for batch, rows in enumerate(periods, 1)
        for arm, (items, mean, variance) in enumerate(rows)
    ]
    locked = lock(study(strategy=KIND, batches=5))
    assert advise(locked, log).shares["arm 1"] == pytest.approx(share_by_hand(periods), abs=1e-4)


def test_a_rule_that_was_locked_on_stated_variances_keeps_them_when_amended():
    locked = load_study(Path(__file__).parents[1] / "monitoring" / "locked" / "period-thompson.toml")
    early = [row for row in locked.log if row.batch == 1]
    longer = amend(locked, early, reason="Slow traffic", items=2 * locked.items)
    rule = Policy.from_dict(longer.plan.rule)
    assert (rule.samples_variance, rule.bandit.items) == (False, 2 * locked.items)


def test_it_is_recommended_over_the_studys_own_looks_only_to_those_who_use_it():
    both, calendar = [KIND, {"kind": "split-then-commit"}], {"changes": [day(21)], "by_exposure": True}
    plain, used = (
        run(dated_study(strategy=both, calendar=calendar, **keys)) for keys in ({}, {"practice": "growthbook"})
    )
    assert (plain.best.kind, used.best.kind) == ("split-then-commit", "growthbook")


@pytest.mark.parametrize(
    "setting",
    [
        binary_study(KIND, baseline=0.01, batches=20),
        binary_study(KIND, baseline=0.98, batches=20, arms=3),
        study(strategy=KIND, batches=20),
    ],
)
def test_the_kernel_loses_what_the_rule_does_on_drawn_sample_variances(setting, workers):
    rule, runs, random = (
        rule_of(setting, workers).in_world(variance_ratio=1 if setting.experiment.is_binary else 4),
        12_000,
        np.random.default_rng(3),
    )
    means = rule.bandit.along_curve(np.array([5.0]))[0]
    model = playing.model_sampler(rule, means, random)

    def sample(counts, level):
        squares = rule.bandit.true_variances * 2 * random.standard_gamma(np.maximum(counts - 1, 0) / 2)
        return model(counts, level)[0], squares

    played = playing.play_to_end(rule, sample, runs, random, workers.check).given[:, -1]
    fast = rule.ending_at(means, 10 * runs, random, workers.flag).given[:, -1]
    assert fast.mean() == pytest.approx(played.mean(), abs=3.5 * played.std() / runs**0.5)


@pytest.mark.parametrize("variances", [(1.0,) * 3, (1.0, 0.3, 1.0, 0.1, 0.6, 1.0)])
def test_the_quick_chances_of_a_mean_loss_agree_with_those_that_decide(variances, workers):
    policy = PeriodThompson(Bandit(variances, (10_000,) * 8, 20), 0.01)
    means = policy.bandit.along_curve(np.array([6.0]))
    quick = policy.simulation(means).estimate(40_000, 1, workers)
    losses = policy.ending_at(means[0], 80_000, np.random.default_rng(1), workers.flag).given @ (6 - means[0])
    assert quick.regret[0] == pytest.approx(losses.mean(), rel=0.005)
