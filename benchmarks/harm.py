"""How often a harmful arm is rolled out under a guardrail of 5%, where the experiment does not go as planned."""

import datetime
from typing import Any

import numpy as np

from kbandit import Study

from .coverage import BEST_PLAN, CALENDAR_RUNS, SETTINGS, on_calendar, trials, with_error
from .timing import Rows
from .worlds import START, World

_ERRORS = 1.65  # the guardrail's size, in standard errors of an even test of two arms that runs for all four weeks
_TARGET = "5% or less"
RULES: dict[str, dict[str, Any]] = {
    "Split-then-commit, one look": {"changes": [START + datetime.timedelta(28)]},
    "Split-then-commit, several looks": {},
    "Test-then-roll": {"strategy": {"kind": "test-then-roll"}},
    "Split-then-commit, 3 arms": {"arms": 3},
    "The best of all plans": {"strategy": BEST_PLAN, "by_exposure": True},
}
"""Arguments of `on_calendar`."""
SHORTFALLS = {"as planned": World(), "half the traffic": World(traffic=0.5), "twice the variance": World(variance=2)}


def guarded_gap(rate: float | None = None, traffic: int = 4000) -> float:
    """The `harm` for a study that `on_calendar` makes of these."""
    return _ERRORS * 2 * ((rate * (1 - rate) if rate else 1) / (28 * traffic)) ** 0.5


def chance_of_harm(study: Study, world: World, runs: int) -> float:
    """The share of experiments that a challenger wins, when every one is worse by just the guardrail's `harm`."""
    assert study.guardrails.harm
    means = study.experiment.baseline - study.guardrails.harm * (np.arange(len(study.arms)) > 0)
    return sum(trial.rolled_out > 0 for trial in trials(study, world, [means] * runs, concludes=False)) / runs


def measure() -> Rows:
    for name, keys in RULES.items():
        study = on_calendar(None, {"harm": guarded_gap()}, **keys)
        chances = {how: chance_of_harm(study, world, CALENDAR_RUNS) for how, world in SHORTFALLS.items()}
        yield name, "; ".join(f"{how} {with_error(each, CALENDAR_RUNS)}" for how, each in chances.items()), _TARGET
    for name, setting in SETTINGS.items():
        world = setting.world
        if world.saves and world.rollout_level == 1 and world.source != "running totals":  # others repeat a decision
            study, runs = setting.study(harm=guarded_gap(setting.rate, setting.traffic)), setting.runs
            yield name, with_error(chance_of_harm(study, world, runs), runs), _TARGET
