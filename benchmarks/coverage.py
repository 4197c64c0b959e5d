"""How often all of a verdict's intervals hold, over experiments that a locked rule plays by itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from kbandit import Study, Workers, lock, parse_study
from kbandit.monitoring.history import play
from kbandit.monitoring.lifts import lift_of
from kbandit.policies import playing
from kbandit.policies.base import Policy

from .studies import document
from .timing import Rows

_RUNS, _SLOW_RUNS = 4000, 1500  # the second where each verdict simulates the rule
_BEST = {"kind": "split-then-commit", "schedule": "optimal"}


def coverage(study: Study, leads: list[float], runs: int, trend: float) -> float:
    """Each challenger's true lift is one of the `leads` times -1, 0.3 or 1. Those and the trend are in √(D/N)."""
    locked = lock(study)
    assert locked.plan
    policy, random, held = Policy.from_dict(locked.plan.rule), np.random.default_rng(0), 0
    template, moved = play(locked, policy, 0, None, 0, Workers(1)), policy.in_world(trend=trend)
    for run in range(runs):
        means = np.append(0, leads[run % len(leads)] * random.choice([-1, 1, 0.3], len(study.arms) - 1))
        steps = tuple(playing.play(moved, playing.model_sampler(moved, means, random), 1, random))
        history = replace(template, steps=steps, latest=steps[-1].known)
        found = [lift_of(history, arm) for arm in range(1, len(means))]
        held += all(
            each and each.inference.low <= mean <= each.inference.high
            for each, mean in zip(found, means[1:], strict=True)
        )
    return held / runs


def _study(arms: int, strategy: dict[str, Any], is_rate: bool, **tables: Any) -> Study:
    rate: dict[str, Any] = {"outcome": "binary", "baseline": 0.03, "items": 100_000, "largest_difference": 0.006}
    described = document(
        [0.0291 if is_rate else 1] * arms, [strategy], batches=5, stable=False, **rate if is_rate else {}
    )
    return parse_study(described | tables)


def measure() -> Rows:
    for name, arms, strategy, tables in (
        ("Split-then-commit", 2, _BEST, {}),
        ("The same within a harm guardrail", 2, _BEST, {"guardrails": {"harm": 0.0}}),
        ("The same with a holdback", 2, _BEST, {"guardrails": {"control_share": 0.05}}),
        ("The best of all plans", 2, _BEST | {"kind": "minimax"}, {}),
        ("Split-then-commit, 3 arms", 3, _BEST, {}),
        ("Split-then-commit, 5 arms", 5, _BEST, {}),
        ("GrowthBook's bandit, 4 arms", 4, {"kind": "growthbook"}, {}),
    ):
        runs = _SLOW_RUNS if "holdback" in name or "all plans" in name else _RUNS
        amounts, rates = (
            coverage(_study(arms, strategy, is_rate, **tables), [0, 2, 4, 8], runs, trend)
            for is_rate, trend in ((False, 50), (True, 10))
        )
        yield name, f"amounts {amounts:.1%}, rates {rates:.1%}", "94% to 97%" if arms == 2 else "94% or more"
