"""Policies that never drop an arm, and give each batch by the arms' scores or chances."""

from dataclasses import dataclass, replace

import numpy as np

from ..study.units import Units
from ..words import listed, percent
from .description import DecisionMap
from .planned import PlannedPolicy
from .statistics import Decision, Statistics
from .traits import Pooled, Traits, VerdictMethod

MAP_POINTS = 121
"""Along each side of a decision map: about a pixel in three."""


@dataclass(frozen=True)
class ScoringPolicy(PlannedPolicy):
    """What Bather's rule, the two-armed optimal rules and the usual practice share."""

    @property
    def traits(self) -> Traits:
        is_pair = self.bandit.arms == 2 and not self.bandit.has_known_arm
        return Traits(mapped_batches=range(2, len(self.bandit.sizes) if is_pair else 0), ignores_variances=True)

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        return (Pooled(),) if self.traits.opens_with_each_arm else ()

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        shares, (means, errors) = decision.shares[0], known.first_run()
        chosen = listed([name for name, share in zip(units.arms, shares, strict=True) if share > 0])
        if np.isinf(errors).any():
            return f"There is not enough data on every arm yet, so this batch goes to {chosen}."
        arm, scores = int(shares.argmax()), self.scores(known, decision)
        mean = f"{units.level_name} of {units.level_text(units.levels(means)[arm])}"
        if scores is not None:
            bonus = " with its bonus" if scores[arm] != means[arm] else ""
            best = f"{chosen} {'has' if shares[arm] == 1 else 'tie for'} the best score"
            return f"{best}, {units.level_text(units.levels(scores)[arm])}: a {mean}{bonus}."
        if shares[arm] == 1:
            return f"{chosen} has a {mean}, and the rule favours it for this batch."
        return (
            f"The batch is split by each arm's chance of coming top; {units.arms[arm]} has {percent(shares[arm])}, "
            f"with a {mean}."
        )

    def rollout_text(self, units: Units) -> str:
        """A sentence to add in rules whose last batch is not decided as the others are."""
        is_rolled_out = self.is_rollout(np.array(len(self.bandit.sizes) - 1))
        return f" The last batch goes whole to the best {units.level_name}, as the winner." if is_rolled_out else ""

    @property
    def averaged(self) -> "ScoringPolicy":
        """The rule that gives each arm its expected share, in place of tossing coins."""
        return self

    def decision_map(self, done: int, units: Units) -> DecisionMap:
        (first, last), time = units.arms, float(self.bandit.shares[:done].sum())
        edge = min(float(self.bandit.shares[:2].min()) / time, 0.45)
        parts, leads = np.linspace(edge, 1 - edge, MAP_POINTS), np.linspace(-7, 7, MAP_POINTS) / np.sqrt(time)
        seen = time * np.repeat(np.column_stack([1 - parts, parts]), MAP_POINTS, axis=0)
        known = self.start(MAP_POINTS**2)
        handed, mean = known.handed + sum(self.bandit.sizes[:done]), np.outer(np.tile(leads, MAP_POINTS), [0, 1.0])
        decision = self.averaged.decide(
            replace(known, handed=handed, given=seen, seen=seen, mean=mean, batches=done), 0
        )
        return DecisionMap(
            f"At look {done}, the next batch goes to {last} (green) or {first} (orange)",
            f"{units.item.title} so far that went to {last} (%)",
            100 * parts,
            f"Lead of {last}",
            leads,
            decision.shares[:, 1].reshape(MAP_POINTS, -1),
        )
