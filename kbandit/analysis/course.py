"""One experiment, batch by batch, whether played or real."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..solvers.corridor import Elimination
from ..solvers.ledger import Ledger
from ..solvers.one_armed.trial import Trial
from ..solvers.policy import Policy
from ..strategies.result import StrategyResult
from ..study.model import Study
from ..study.units import Units
from ..workers import Workers


@dataclass(frozen=True)
class Step:
    """What was known before a batch, in standard units, and the decision. After the last batch there is none."""

    mean: Floats
    seen: Floats
    spread: Floats
    active: Floats
    estimate: float
    """Of the last arm's variance, with its degrees of freedom."""
    freedom: float
    update: int = 0
    shares: Floats | None = None
    chances: Floats | None = None
    scores: Floats | None = None

    @classmethod
    def of(cls, policy: Policy, ledger: Ledger, update: int = 0, shares: Floats | None = None) -> "Step":
        mean, seen, _, spread, active = ledger.for_kernel()[:, 0]
        step = cls(mean, seen, spread, active, float(ledger.estimate[0, -1]), float(ledger.freedom[0, -1]), update)
        if shares is None:
            return step
        return replace(
            step, shares=shares[0], chances=policy.chances(update, ledger, shares), scores=policy.scores(update, ledger)
        )

    @property
    def errors(self) -> Floats:
        """Of each mean; infinite before any outcome."""
        return np.divide(self.spread, np.sqrt(self.seen), out=np.full(len(self.seen), np.inf), where=self.seen > 0)


@dataclass(frozen=True)
class Course:
    study: Study
    policy: Policy
    steps: tuple[Step, ...]
    given: Floats
    """[batch, arm] the shares that each batch really went by."""
    truth: tuple[float, float] | None = None
    """The last arm's true lead and variance, in a played experiment."""

    def stopping_bound(self, step: Step) -> float:
        assert isinstance(self.policy, Trial)
        return float(self.policy.bounds_at(step.seen[1:], step.estimate)[0])

    def deciding_lead(self, step: Step) -> float:
        """In standard errors."""
        assert isinstance(self.policy, Elimination)
        known = int(self.policy.bandit.has_known_arm)
        seen = step.seen[known:].sum() * (1 + known / (len(step.seen) - 1))  # a known arm has had its share too
        looks = np.full(len(self.policy.bounds), seen)
        return float(self.policy.bounds_at(looks)[step.update])


def play(
    study: Study, strategy: StrategyResult, difference: float, variance: float | None, draw: int, workers: Workers
) -> Course:
    """The `draw`-th simulated experiment at a truth in the user's units."""
    units, policy = Units.of(study), strategy.design.policy
    mean, usual = difference / units.difference, policy.bandit.variances[-1]
    ratio = variance / units.variance / usual if variance else 1.0
    moved = policy.in_world(replace(policy.bandit.world, variance_ratio=ratio))
    random, ledger, steps = np.random.default_rng([study.analysis.seed, 3, draw]), policy.ledger(1), []
    sampler = moved.sampler(policy.bandit.along_curve(np.array([mean]))[0], random)
    for update, shares in enumerate(moved.play(sampler, ledger, random)):
        workers.check()
        steps.append(Step.of(policy, ledger, update, shares))
    given = np.array([step.shares for step in steps])
    return Course(study, policy, (*steps, Step.of(policy, ledger)), given, (mean, ratio * usual))
