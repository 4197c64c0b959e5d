"""Whole experiments through the public `advise` lose what `run` states."""

import numpy as np
import pytest

from kbandit import LogEntry, advise, lock, parse_study, run
from kbandit.evaluation.context import Evaluation
from kbandit.study.file import to_document
from kbandit.study.locked_plan import checksum
from kbandit.workers import Workers
from tests.helpers import document

SPLIT = {"kind": "split-then-commit"}
POINTS = [{"difference": d, "variance": v} for d in (-0.02, 0.02) for v in (0.25, 1.0)]
RATE = {"outcome": "binary", "baseline": 0.3}

# Variances, strategy, the last arm's true lead, and other keys. Each lead is one at which greedy loses clearly more or
# less than the rule does.
KINDS = {
    "bather": ((1.0, 0.5), {"kind": "bather", "a": 1.0}, 0.06, {}),
    "bather split": ((1.0, 0.5, 1.0), {"kind": "bather", "a": 1.0, "split": True}, 0.08, {}),
    "bather estimating": ((1.0, 1.0), {"kind": "bather", "a": 1.0, "estimate_variances": True}, 0.06, {}),
    "one-armed bayes": ((0, [0.25, 1.0]), {"kind": "bayes", "prior": POINTS, "variance_from": "items"}, 0.03, {}),
    "one-armed minimax": ((0, 1.0), {"kind": "minimax", "schedule": "optimal"}, -0.05, {}),
    "own stopping rule": ((0, 1.0), {"kind": "stopping", "start_chance": 0.8, "stop_chance": 0.5}, 0.06, {}),
    "two-armed minimax": ((1.0, 1.0), {"kind": "minimax"}, 0.15, {"batches": [50, 50, 100, 300, 1000, 8500]}),
    "two-armed bayes": (
        (1.0, 1.0),
        {"kind": "bayes", "prior": {"family": "normal", "mean": -0.05, "sd": 0.02}},
        0.03,
        {},
    ),
    "split-then-commit": ((1.0, 1.0), SPLIT | {"schedule": "optimal"}, 0.07, {}),
    "split-then-commit, a rate": ((None, None), SPLIT | {"schedule": "optimal"}, 0.04, RATE),
    "split-then-commit, late": (
        (1.0, 1.0),
        SPLIT | {"boundary": [3, 2.5, 2, 1.5, 0]},
        0.1,
        {"delay": 1, "batches": [2500, 1000, 500, 1500, 2000, 2500]},
    ),
    "elimination": ((1.0,) * 3, SPLIT | {"schedule": "optimal"}, 0.1, {}),
    "test-then-roll": ((1.0, 1.0), {"kind": "test-then-roll", "test_items": 6000}, 0.06, {}),
    "best of all plans": ((1.0, 0.3), {"kind": "minimax", "schedule": "optimal"}, 0.1, {"batches": 4}),
    "favouring the leader": ((1.0,) * 3, SPLIT | {"schedule": "optimal", "favour_leader": True}, 0.12, {"batches": 4}),
    "fixed-test": ((1.0, 1.0), {"kind": "fixed-test", "smallest_effect": 0.1}, 0.08, {}),
    "group-sequential": ((1.0, 1.0), {"kind": "group-sequential", "smallest_effect": 0.1}, 0.06, {}),
    "growthbook": ((1.0, 0.01), {"kind": "growthbook"}, 0.03, {}),
    "equal-split": ((1.0, 1.0), {"kind": "equal-split"}, 0.06, {"batches": 3}),
    "thompson": ((1.0, 1.0), {"kind": "thompson"}, 0.09, {}),
    "ucb": ((1.0, 0.01), {"kind": "ucb"}, 0.04, {}),
    "ocucb": ((1.0, 0.01), {"kind": "ocucb"}, 0.04, {}),
    "greedy": ((1.0, 1.0), {"kind": "greedy"}, 0.06, {}),
}
RUNS = 150


def described(name, strategy=None):
    variances, own, lead, experiment = KINDS[name]
    analysis = {"differences": [lead], "worst_case": False, "runs": 50_000}
    return document(variances, [strategy or own], analysis, **{"batches": 6, "largest_difference": 0.2} | experiment)


def played_loss(locked, means, random):
    """One experiment, in which each part's outcomes are logged only once the delay has passed."""
    experiment, rows = locked.experiment, []
    delay, names = round(experiment.delay * experiment.items / len(locked.sizes)), [arm.name for arm in locked.arms]
    variances, handed = [locked.variance_range(arm)[1] for arm in locked.arms], 0
    while True:
        log = [entry if end <= handed - delay + 1 else entry.model_copy(update={"total": None}) for end, entry in rows]
        if (advice := advise(locked, log)).finished:
            break
        assert not any(word in warning for warning in advice.warnings for word in ("mismatch", "twice", "lack"))
        for part, counts in enumerate(advice.parts or [advice.next], 1):
            handed += sum(counts.values())
            for name, mean, variance in zip(names, means + experiment.baseline, variances, strict=True):
                if items := counts[name]:
                    total = (
                        random.binomial(items, mean)
                        if experiment.is_binary
                        else random.normal(items * mean, (items * variance) ** 0.5)
                    )
                    seen = variance * random.chisquare(items - 1) / (items - 1) if items > 1 else None
                    entry = LogEntry(batch=advice.batch, part=part, arm=name, items=items, total=total, variance=seen)
                    rows.append((handed, entry))
    assert handed == experiment.items
    return sum(entry.items * (means.max() - means[names.index(entry.arm)]) for _, entry in rows)


def through_advice(name):
    """The mean loss, each experiment with coins of its own."""
    stored, random = to_document(lock(parse_study(described(name)))), np.random.default_rng(1)
    means, losses = np.append(np.zeros(len(stored["arms"]) - 1), KINDS[name][2]), []
    for seed in range(RUNS):
        plan = stored["plan"] | {"seed": seed}
        losses.append(played_loss(parse_study(stored | {"plan": plan | {"checksum": checksum(plan)}}), means, random))
    return np.mean(losses)


def stated(name, strategy=None):
    """The loss that `run` gives, and the standard error of a mean over RUNS experiments."""
    evaluation, random = Evaluation(parse_study(described(name, strategy)), Workers(1)), np.random.default_rng(1)
    found, (means,) = run(evaluation.study).strategies[0].followable, evaluation.means
    losses = found.policy.ending_at(means, 2000, random, evaluation.workers.flag).given @ (means.max() - means)
    return found.curve.regret[0], losses.std() * evaluation.units.scale / RUNS**0.5 + 1e-3 * found.curve.regret[0]


@pytest.mark.parametrize("name", KINDS)
def test_experiments_through_advice_lose_what_is_stated_and_not_what_greedy_would(name):
    loss, error = stated(name)
    assert through_advice(name) == pytest.approx(loss, abs=3 * error)
    assert name == "greedy" or abs(stated(name, {"kind": "greedy"})[0] - loss) > 4.5 * error
