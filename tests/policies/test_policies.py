import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from scipy import stats

import kbandit
from kbandit import parse_study, run
from kbandit.policies import playing
from kbandit.policies.base import Policy
from kbandit.policies.statistics import Decision
from kbandit.solvers.bandit import Bandit, World
from tests.helpers import binary_study, document, study

QUICK = {"runs": 500, "worst_case": False, "differences": [0.0]}
TELLING = [{"difference": 0.015, "variance": 1.0}, {"difference": -0.025, "variance": 0.25}]
STUDIES = {
    "bather": study((1.0, 0.5), {"a": [0.2, 0.3], "estimate_variances": True}, QUICK),
    "original": binary_study({"original": True, "split": True}, QUICK, 3),
    "threshold": study((1.0, 0.5), {"kind": "bayes"}, QUICK),
    "stopping": study((0, 1.0), {"kind": "minimax"}, QUICK, batches=5),
    "stopping table": study((0, [0.25, 1.0]), {"kind": "bayes"}, QUICK, batches=12),
    "folded table": study((0, [0.25, 1.0]), {"kind": "bayes", "prior": TELLING, "variance_from": "items"}, QUICK),
    "branching": binary_study({"kind": "minimax", "schedule": "optimal"}, QUICK, batches=3),
    "leaning": study(
        (1.0, 0.5, 1.0), {"kind": "split-then-commit", "favour_leader": True}, QUICK, batches=4, trend=1.0
    ),
    "guarded": parse_study(
        document((1.0, 0.5, 1.0), {"kind": "split-then-commit"}, QUICK, batches=4, rollout_items=5000)
        | {"guardrails": {"harm": 0.01, "control_share": 0.4}}
    ),
    **{
        kind: binary_study({"kind": kind}, QUICK, 3, batches=6, delay=1, trend=0.01)
        for kind in (
            "split-then-commit",
            "test-then-roll",
            "equal-split",
            "thompson",
            "ocucb",
            "growthbook",
            "group-sequential",
        )
    },
}


def losses(policy, means, runs=2000):
    random = np.random.default_rng(0)
    *_, last = playing.play(policy, playing.model_sampler(policy, means, random), runs, random)
    return last.known.given @ (means.max() - means)


@pytest.mark.parametrize("name", STUDIES)
def test_a_policy_comes_back_from_toml_and_json_deciding_alike(name):
    result = run(STUDIES[name])
    policy, stored = result.strategies[0].policy, result.strategies[0].policy.to_dict()
    assert tomllib.loads(tomli_w.dumps(stored)) == json.loads(json.dumps(stored, allow_nan=False)) == stored
    back, means = Policy.from_dict(stored), np.linspace(0, -1.0, policy.bandit.arms)
    assert (back.to_dict(), back.describe(result.units, "")) == (stored, policy.describe(result.units, ""))
    np.testing.assert_array_equal(losses(back, means), losses(policy, means))


@pytest.mark.parametrize("name", STUDIES)
def test_playing_batch_by_batch_agrees_with_the_kernel(name, workers):
    policy = run(STUDIES[name]).strategies[0].policy
    means = np.linspace(0, 3.0, policy.bandit.arms)
    played, found = losses(policy, means, 10_000), policy.simulation(means[None]).estimate(20_000, 1, workers)
    assert played.mean() == pytest.approx(found.regret[0], abs=4 * np.hypot(played.std() / 100, found.error[0]) + 1e-3)


@dataclass(frozen=True)
class Probing(Policy):
    """Tries the second arm on a fifth of the items, then on more the better it looked, and gives the first the rest."""

    def decide(self, known, key):
        first = known.handed[0] == 0
        more = np.where(known.mean[:, 1] > 0, 600, 100)
        items = np.full(len(more), 200) if first else more if known.batches == 1 else 1000 - known.handed
        return Decision(items, np.tile(np.eye(2)[int(known.batches < 2)], (len(more), 1)), known.active)

    def describe(self, units, name):
        raise NotImplementedError

    explain = describe


@pytest.mark.parametrize("delay", [0, 120])
def test_batch_sizes_may_follow_the_data(delay, workers):
    policy = Probing(Bandit((1.0, 1.0), (200, 400, 400), 5, world=World(trend=3, delay=delay)))
    seen = 0.2 - delay / 1000
    promising = stats.norm.cdf((-1 + 3 * seen / 2) * seen**0.5)
    found = policy.simulation(np.array([[0, -1.0]])).estimate(40_000, 1, workers)
    assert found.regret[0] == pytest.approx(0.3 + 0.5 * promising, abs=4 * found.error[0])


def test_a_known_arm_is_not_said_to_get_an_opening_batch():
    result = run(study((0, 1.0), {"kind": "greedy"}, QUICK, baseline=2.0))
    assert "Give each arm but “arm 0” one batch" in result.strategies[0].instructions
    assert "counts at its baseline of 2" in result.strategies[0].instructions
    assert kbandit.advise(result.study).next == {"arm 0": 0, "arm 1": 500}


def test_only_the_policies_know_their_kinds():
    kinds = "|".join(
        re.findall(
            r"^class (\w+)\(\w*(?:Policy|Eliminati\w+|Thompson)\)",
            "".join(path.read_text("utf-8") for path in Path(kbandit.__file__).with_name("policies").glob("*.py")),
            re.MULTILINE,
        )
    )
    root = Path(__file__).parents[2]
    sources = [*root.glob("kbandit/**/*.py"), *root.glob("gui/**/*.py")]
    assert "Elimination" in kinds
    assert [path.name for path in sources if re.search(rf"isinstance\(.*\b({kinds})\b", path.read_text("utf-8"))] == []
