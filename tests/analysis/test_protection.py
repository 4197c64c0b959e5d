"""The chance of shipping a useless change, and the plan beside the usual test at equal chances."""

from statistics import NormalDist

import numpy as np
import pytest

import kbandit
from kbandit.analysis.assess import Solved
from kbandit.presentation.display import Display
from kbandit.presentation.report.risks import cost_part
from kbandit.presentation.text.headlines import headlines
from kbandit.workers import Workers
from tests.helpers import study, with_tables

_SPLIT, _FIXED = {"kind": "split-then-commit", "schedule": "optimal"}, {"kind": "fixed-test"}


def run(*arguments, **keys):
    return kbandit.run(study(*arguments, **{"batches": 4} | keys), threads=1)


def test_one_look_ships_a_useless_change_as_often_as_the_normal_says():
    plan = run(strategy={"kind": "split-then-commit", "boundary": [0.0]}, batches=2, worthwhile=0.03).strategies[0]
    assert plan.false_win_chance == pytest.approx(NormalDist().cdf(-0.03 / (2 / 2500) ** 0.5), abs=1e-5)
    assert plan.to_json()["false_win_chance"] == plan.false_win_chance


@pytest.mark.parametrize(
    ("variances", "strategy", "keys"),
    [
        ((1.0,) * 3, {"kind": "thompson"}, {}),
        ((1.0, 1.0, 4.0), {"kind": "split-then-commit", "boundary": [2.0, 1.0, 0.0]}, {"worthwhile": 0.02}),
        ((0, 1.0), {"kind": "minimax"}, {"stable": True, "batches": 12}),
    ],
)
def test_the_chance_of_a_useless_change_is_what_single_runs_show(variances, strategy, keys):
    plan = run(variances, strategy, **keys).strategies[0]
    ending = plan.policy.ending_at(-plan.policy.bandit.costs, 20_000, np.random.default_rng(5), np.zeros(1, np.uint8))
    assert plan.false_win_chance == pytest.approx((ending.winners > 0).mean(), abs=0.012 + 3 * plan.false_win_error)


def test_the_saving_is_also_given_at_the_usual_tests_own_protection():
    found = run(strategy=[_SPLIT, _FIXED], rollout_items=90_000)
    assert "ships a useless change 50% of the time, and the other 2.5%" in found.answer
    assert "saves" not in found.answer
    assert found.protected.chance == 0.025
    held = kbandit.run(with_tables(found.study, guardrails={"harm": 0.0, "harm_chance": 0.025}), threads=1)
    assert held.strategies[0].false_win_chance <= 0.025
    assert found.protected.loss == pytest.approx(held.strategies[0].worst.regret, rel=0.01)
    assert found.protected.loss > 2 * found.best.worst.regret
    assert held.protected is None


def test_a_stricter_cap_on_harm_is_not_eased_by_the_protection():
    setting = with_tables(study(strategy=[_SPLIT, _FIXED], batches=3), guardrails={"harm": 0.08, "harm_chance": 0.01})
    assert kbandit.run(setting, threads=1).protected.chance == 0.01


def test_the_page_to_sign_names_the_mistake_and_what_the_floor_ignores():
    found = kbandit.run(with_tables(study(strategy=_SPLIT, batches=3), guardrails={"harm": 0.01}), threads=1)
    assert found.best.outlook.difference > 0
    with Workers(1) as workers:
        titles = [each.title for each in cost_part(found, found.best, (), workers).figures]
    assert "Chance of missing a better arm" in titles
    assert "Best possible, ignoring guardrails" in [
        each.title for each in headlines(found, Display.of(found), found.best)
    ]


def test_the_rough_plan_behind_that_figure_is_never_handed_out():
    solved, setting = Solved(), study(strategy=[_SPLIT, _FIXED], batches=4, rollout_items=90_000)
    held = with_tables(setting, guardrails={"harm": 0.0, "harm_chance": 0.025})
    with Workers(1) as workers:
        *_, after = (kbandit.finish(kbandit.run_live(each, workers, solved=solved)) for each in (setting, held))
    assert after.strategies[0].policy.to_dict() == kbandit.run(held, threads=1).strategies[0].policy.to_dict()
