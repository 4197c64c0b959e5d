"""One experiment, batch by batch, whether played or real, and why each batch went where it did."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from ..solvers.corridor import NEVER, Elimination
from ..solvers.ledger import Ledger
from ..solvers.one_armed.trial import Trial
from ..solvers.policy import Policy
from ..strategies.result import StrategyResult
from ..study.model import Study
from ..study.units import Units
from ..words import figure, listed, percent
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
        looks = np.full(
            len(self.policy.bounds),
            step.seen[int(self.policy.bandit.has_known_arm) :].sum()
            * (1 + self.policy.bandit.has_known_arm / (len(step.seen) - 1)),
        )
        return float(self.policy.bounds_at(looks)[step.update])

    def reason(self, index: int) -> str:
        step, units = self.steps[index], Units.of(self.study)
        names = [f"“{arm.name}”" for arm in self.study.arms]
        if step.shares is None:
            return "All the items have been given out."
        chosen = listed([name for name, share in zip(names, step.shares, strict=True) if share > 0])
        before = self.steps[index - 1].active if index else np.ones(len(names))
        if isinstance(self.policy, Trial):
            return self._trial_reason(step, names, units, bool(before[1]))
        if isinstance(self.policy, Elimination):
            return self._elimination_reason(step, names, chosen, before)
        if not step.seen.all():
            return f"There is not enough data on every arm yet, so this batch goes to {chosen}."
        arm = int(step.shares.argmax())
        mean = units.level_text(units.levels(step.mean)[arm])
        if step.shares[arm] < 1:
            return (
                f"The batch is split by each arm's chance of coming top; {names[arm]} has "
                f"{percent(step.shares[arm])}, with a mean of {mean}."
            )
        if step.scores is None:
            return f"{chosen} has a mean of {mean}, and the decision map favours it for this batch."
        return (
            f"{chosen} has the best score, {units.level_text(units.levels(step.scores)[arm])}: its "
            f"mean of {mean} with its bonus."
        )

    def _trial_reason(self, step: Step, names: list[str], units: Units, was_on: bool) -> str:
        assert isinstance(self.policy, Trial)
        start, (known, new) = self.policy.rule.start, names
        if not was_on:
            return f"{new} has been dropped, so the rest goes to {known}."
        if not step.seen[1]:
            coin = f"The coin, which starts the trial with chance {percent(start)}, says: " * (0 < start < 1)
            return coin + (
                f"Try {new}; there is no outcome to judge it by yet." if step.active[1] else f"Stay with {known}."
            )
        bound, mean = self.stopping_bound(step), units.level_text(units.levels(step.mean)[1])
        against = (
            f" against a boundary of {units.level_text(units.levels(np.array([bound]))[0])}"
            if abs(bound) < NEVER / 1e3
            else ""
        )
        return (
            f"{new} has a mean of {mean}{against}, so "
            f"{'the trial goes on' if step.active[1] else f'drop it and return to {known}'}."
        )

    def _elimination_reason(self, step: Step, names: list[str], chosen: str, before: Floats) -> str:
        playing, bound = np.flatnonzero(before * step.seen), self.deciding_lead(step)
        if before.sum() == 1:
            return f"The test is over: the rest goes to {chosen}."
        if len(playing) < 2 or bound >= NEVER:
            return f"The plan makes no decision here, so {chosen} share the batch evenly."
        leader = playing[step.mean[playing].argmax()]
        lead = (
            (step.mean[leader] - step.mean[playing])
            / np.maximum(np.hypot(step.errors[leader], step.errors[playing]), 1e-300)
        ).max()
        rule = f"and {figure(bound)} drops an arm" if bound else "and this is the last look"
        outcome = f"commit to {chosen}" if step.active.sum() == 1 else f"{chosen} share the batch evenly"
        return (
            f"{names[leader]} leads by {'up to ' * (len(playing) > 2)}{lead:.2f} standard errors, {rule}, so {outcome}."
        )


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
