"""The rules in common use, to compare against."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..study.units import Units
from ..words import percent
from .description import Rule
from .scoring import ScoringPolicy
from .statistics import Decision, Statistics, by_periods, period_sums
from .traits import Joint, Simulated, Traits, VerdictMethod

_BONUSES = {
    "greedy": "so far",
    "ucb": "{sign} √(2 × variance × log(batches so far) / the arm's items)",
    "ocucb": "{sign} √(3 × variance × log(2 × all items / items by that batch's end) / the arm's items)",
}


@dataclass(frozen=True)
class Index(ScoringPolicy):
    """Whole batches to the best mean + boldness·√(variance / time), after a batch for each arm if there are enough.

    Boldness is 0 for "greedy", √(2·log k) after k batches for "ucb" (Auer, Cesa-Bianchi and Fischer, 2002), and
    √(3·log(2 / t)) at time t for "ocucb" (Lattimore, 2015).
    """

    kind = "index"

    index: Literal["greedy", "ucb", "ocucb"]

    @property
    def _opens_whole(self) -> bool:
        return len(self.bandit.sizes) > self.bandit.arms - self.bandit.has_known_arm

    @property
    def traits(self) -> Traits:
        return replace(super().traits, opens_with_each_arm=self._opens_whole)

    @cached_property
    def _boldness(self) -> Floats:
        if self.index == "ocucb":
            return np.sqrt(3 * np.log(2 / np.cumsum(self.bandit.shares)))
        return np.sqrt(2 * np.log(np.maximum(np.arange(len(self.bandit.sizes)), 1))) * (self.index == "ucb")

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        table = np.broadcast_to(singles(self._boldness[places])[:, None], (len(places), self.bandit.arms))
        return native.IndexPolicy(
            table, "fixed", False, self._opens_whole, 0, 0, self.is_rollout(places).view(np.uint8)
        )

    def scores(self, known: Statistics, decision: Decision) -> Floats | None:
        means, errors = known.first_run()
        if np.isinf(errors).any():
            return None
        return means + self._boldness[decision.place] * errors * ~self.is_rollout(np.array(decision.place))

    def describe(self, units: Units, name: str) -> Rule:
        tried = f"each arm but {units.arms[0]}" if self.bandit.has_known_arm else "each arm"
        opening = f"Give {tried} one batch" if self._opens_whole else f"Give {tried} an even share of the first"
        bonus = units.item.put_in(_BONUSES[self.index].format(sign="+" if units.sign > 0 else "−"))
        return Rule(
            self.bandit.sizes,
            f"the {name} rule",
            f"{units.schedule_text(self.bandit.sizes)} {opening}. Then give each whole batch to the arm with the best "
            f"{units.level_name} {bonus}; arms that tie share it.{self.rollout_text(units)}"
            f"{self.known_arm_text(units)}",
        )


@dataclass(frozen=True)
class Thompson(ScoringPolicy):
    """Each batch is split by the arms' chances of being best under a flat prior, each getting at least `floor`."""

    kind = "thompson"

    floor: float = 0.0

    @property
    def decision_cost(self) -> float:
        return 80 if self.bandit.arms > 2 else 4

    @property
    def worth(self) -> float:
        """Shares that move smoothly with two arms' luck gain most, unless a roll-out rests on one choice."""
        return 2.5 if self.bandit.arms == 2 and not self.bandit.rollout else super().worth

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        table = np.broadcast_to(singles(1), (len(places), self.bandit.arms))
        return native.IndexPolicy(table, "normal", True, False, 0, self.floor, self.is_rollout(places).view(np.uint8))

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        if self.bandit.arms == 2:
            return (Simulated(is_pooled=not self.traits.is_drift_proof),)
        seen = self.timeline.looks[self.timeline.looks > 0]
        return (Joint(tuple(seen.tolist()), follows_variances=False, cost=2),)

    @property
    def traits(self) -> Traits:
        ends_early = self.bandit.rollout and self.bandit.sizes[-1] > self.bandit.rollout
        least = 0.0 if ends_early or self.bandit.has_known_arm else self.floor
        return replace(super().traits, splits_unevenly=True, least_first_share=least)

    def describe(self, units: Units, name: str) -> Rule:
        tried = f" among the arms other than {units.arms[0]}" if self.bandit.has_known_arm else ""
        floor = f", but give each at least {percent(self.floor)}" if self.floor else ""
        return Rule(
            self.bandit.sizes,
            name,
            f"{units.schedule_text(self.bandit.sizes)} Split the first evenly{tried}, and each later one by the arms' "
            f"chances of being best{floor}.{self.rollout_text(units)}{self.known_arm_text(units)}",
        )


@dataclass(frozen=True)
class PeriodThompson(Thompson):
    """GrowthBook's bandit. Each period counts by all its items, and not by the arm's, so a common level cancels."""

    kind = "period-thompson"

    least_items: int = 100
    """The outcomes that each arm needs before the split first changes."""
    samples_variance: bool = False
    """Whether each period's own sample variance counts, wherever the outcomes give it, and not the stated one."""
    is_daily: bool = False
    """Whether it updates every day of a calendar, whatever days the study allows for changes."""

    @property
    def traits(self) -> Traits:
        return replace(
            super().traits,
            is_drift_proof=True,
            ignores_drift=not self.bandit.rates,
            ignores_variances=not self.samples_variance,
            is_outdated=not self.samples_variance,
            updates_itself=self.is_daily,
        )

    def start(self, runs: int = 1) -> Statistics:
        return replace(super().start(runs), summand=self._period_sums)

    @property
    def spreads(self) -> Floats:
        """A Gaussian simulation draws no sums of squares, and takes their mean: the true variance."""
        return np.sqrt(self.bandit.true_variances) if self.samples_variance else super().spreads

    def _period_sums(self, shares: Floats, means: Floats, within: Floats | float) -> Floats:
        """A fourth row is the third, times the period's variance. A lone item has none."""
        sums, bandit = period_sums(shares.sum(axis=1, keepdims=True), shares, means), self.bandit
        if not self.samples_variance:
            return sums
        counts = np.rint(shares * bandit.items)
        if bandit.rates:
            rates = np.rint(bandit.rates_at(means) * counts) / np.maximum(counts, 1)
            within = counts * rates * (1 - rates) / (bandit.rates.step**2 * bandit.items)
        variances = np.where(np.isnan(within), self.spreads**2, (counts > 1) * within / np.maximum(counts - 1, 1))
        return np.append(sums, [sums[2] * variances], axis=0)

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        arms, rollout = self.bandit.arms, self.is_rollout(places)
        floors = np.where(seen * self.bandit.items < self.least_items * arms - 0.5, 1 / arms, self.floor) * ~rollout
        table = np.broadcast_to(singles(1), (len(places), arms))
        rates = self.bandit.rate_line if self.samples_variance else (0.0, 0.0, 0.0)
        return native.PeriodPolicy(table, singles(floors), rollout.view(np.uint8), self.bandit.items, *rates)

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        if self.samples_variance and known.sums.ndim:
            sampled = np.sqrt(known.sums[3] / np.maximum(known.sums[2], 1e-300))
            known = replace(known, spread=np.where(sampled > 0, sampled, known.spread))
        return super().split(by_periods(known), decision, place, seen)

    def describe(self, units: Units, name: str) -> Rule:
        when, period = units.schedule_text(self.bandit.sizes), "day" if self.is_daily else "batch"
        if self.is_daily and (timetable := units.timetable) and len(self.bandit.sizes) > 2:
            start, first = map(timetable.text, timetable.days_of(self.bandit.sizes[:2]))
            when = f"Start on {start}, and update the split every day from {first}."
        noise = f" The standard errors come from each {period}'s own variance." * self.samples_variance
        return Rule(
            self.bandit.sizes,
            name,
            f"{when} Split evenly until each arm has {self.least_items:,} outcomes. "
            f"Then give each arm {percent(self.floor)}, and share the rest by the arms' chances of being best, with "
            f"each {period}'s {units.level_name}s weighed by its size.{noise}{self.rollout_text(units)}",
        )
