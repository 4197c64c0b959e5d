"""Paper A's policy: whole batches to the new arm, until it is dropped for the known one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats, singles
from ..kernels import native
from ..solvers.bandit import Bandit
from ..solvers.crossing import NEVER
from ..solvers.one_armed.counts import CountRecursion, CountRule, Looks
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.rule import Look, StoppingRule
from ..solvers.one_armed.trials import play_trials, trials
from ..solvers.simulation import Simulation
from ..study.units import Units
from ..words import figure, listed, percent
from ..workers import Workers, raise_if_set
from .base import Policy
from .description import MOST_LISTED, Boundary, DecisionMap, Path, Rule
from .exact.base import ExactRegret
from .exact.stopping import CountRegret, StoppingRegret
from .planned import PlannedPolicy
from .playing import Ending
from .scoring import MAP_POINTS
from .statistics import Decision, Statistics, Step
from .traits import Stagewise, Traits, VerdictMethod


@dataclass(frozen=True)
class Stopping(PlannedPolicy):
    """The fields are those of a `StoppingRule` and its problem."""

    kind = "stopping"

    tables: tuple[Look, ...]
    start_chance: float = 1.0
    stop_chance: float = 1.0
    lowest_variance: float = 1.0
    from_items: bool = False
    seen: Floats | None = None
    """The shares of the items that the tables were made for, where a delay puts those before the batches' ends."""

    @classmethod
    def of(cls, rule: StoppingRule) -> Self:
        problem = rule.problem
        return cls(problem.bandit, rule.looks, rule.start, rule.resolve, problem.lowest_variance, problem.from_items)

    @classmethod
    def of_counts(cls, bandit: Bandit, rule: CountRule, start_chance: float = 1.0) -> Self:
        """The policy of a rule for yes/no outcomes, with that rule's own batch sizes."""
        assert bandit.challenger_rates
        sized = replace(bandit, sizes=tuple(np.diff([0, *rule.looks.handed, bandit.items]).tolist()))
        seen = np.array(rule.looks.seen) / bandit.items if bandit.world.delay else None
        return cls(sized, tuple(map(Look.above, rule.bounds(bandit.challenger_rates))), start_chance, seen=seen)

    @cached_property
    def rule(self) -> StoppingRule:
        problem = OneArmed(self.bandit, self.lowest_variance, self.from_items)
        return StoppingRule(problem, self.tables, self.start_chance, self.stop_chance)

    @property
    def traits(self) -> Traits:
        return Traits(
            mapped_batches=range(1, len(self.bandit.sizes)), one_armed=self.rule.problem, ignores_variances=True
        )

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        return () if self.rule.learns_variance or self.stop_chance < 1 else (Stagewise(self._continuation),)

    def to_dict(self) -> dict[str, Any]:
        return Policy.to_dict(replace(self, tables=tuple(table.trimmed() for table in self.tables)))

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        bandit, world = self.bandit, self.bandit.world
        if bandit.challenger_rates and self.stop_chance == 1 and not (world.trend or world.cycle):
            counts = CountRule.above(bandit.challenger_rates, Looks.of(bandit), self.bounds_at(self.timeline.looks[1:]))
            if CountRecursion.serves(bandit, counts):
                return CountRegret(workers, bandit, counts, self.start_chance)
        return StoppingRegret(workers, self.rule) if world.is_still else None

    def _has_plain_trials(self, first_means: Floats) -> bool:
        """A rule that learns the variance has a quicker way than being played, unless its outcomes are late."""
        return (
            self.rule.learns_variance and self.stop_chance == 1 and not (self.bandit.world.delay or first_means.any())
        )

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        usual = super().simulation(means, counted)
        if counted is not None or not self._has_plain_trials(means[:, 0]):
            return usual
        return replace(usual, players=[partial(play_trials, self.rule, means[:, 1])])

    def ending_at(self, means: Floats, runs: int, random: np.random.Generator, cancelled: NDArray[np.uint8]) -> Ending:
        if not self._has_plain_trials(means[:1]):
            return super().ending_at(means, runs, random, cancelled)
        (batches,), (observed,), baselines = trials(self.rule, means[1:], runs, random, cancelled)
        raise_if_set(cancelled)
        bandit, count = self.bandit, len(self.bandit.sizes)
        tried = np.cumsum([0, *bandit.sizes])[batches]
        share, dropped = tried / bandit.items, np.cumsum(np.bincount(batches, minlength=count))[:count] / runs
        return Ending(
            np.column_stack([baselines, observed]),
            np.column_stack([np.ones(runs), share]),
            np.column_stack([1 - share, share]),
            (batches == count).astype(np.int64),
            np.minimum(tried, bandit.items - bandit.rollout),
            dropped,
        )

    @property
    def looks(self) -> NDArray[np.bool_]:
        return self.timeline.looks > 0

    def start(self, runs: int = 1) -> Statistics:
        known = super().start(runs)
        return (
            replace(known, learning="items" if self.from_items else "batches") if self.rule.learns_variance else known
        )

    def seen_by(self, known: Statistics) -> float:
        return float(known.seen[:, 1].max()) / known.pace

    def bounds_at(self, seen: Floats, estimate: float = 1.0) -> Floats:
        """The lead at or below which the new arm is dropped, after these shares of the items.

        Between the planned looks the bound on the total is linear; a table with the variance keeps its standard score.
        """
        times, some = self.rule.problem.times if self.seen is None else self.seen, np.maximum(seen, 1e-300)
        if not len(times):
            return np.full(len(seen), -NEVER)
        if self.rule.learns_variance:
            nearest = self._nearest(seen)
            bounds = np.array([self.tables[look].bound(estimate) for look in nearest]) * np.sqrt(times[nearest] / some)
        else:
            bounds = np.interp(seen, times, np.clip(self.rule.bounds(), -NEVER, NEVER) * times) * (seen > 0) / some
        return np.where(seen > 0, np.clip(bounds, -NEVER, NEVER), -NEVER)

    def _nearest(self, seen: Floats) -> Counts:
        times = self.rule.problem.times
        return ((times[:-1] + times[1:]) / 2).searchsorted(seen)

    def compiled(self, places: Counts, seen: Floats) -> native.Policy:
        return native.StoppingPolicy(singles(self.bounds_at(seen)), self.start_chance, self.stop_chance)

    def split(self, known: Statistics, decision: Decision, place: int, seen: float) -> Decision:
        if not (seen and self.rule.learns_variance):
            return super().split(known, decision, place, seen)
        look = int(self._nearest(np.array([seen]))[0])
        lead = (known.mean[:, 1] - known.known_mean - self.head_start(known, place)) * np.sqrt(
            seen * known.pace / self.rule.problem.times[look]
        )
        going = known.active[:, 1] * self.tables[look].goes_on(lead, known.estimate[:, 1])
        return replace(decision, shares=np.array([1 - going, going]).T, active=np.array([np.ones(len(going)), going]).T)

    def chances(self, known: Statistics, decision: Decision) -> Floats:
        going = decision.shares[0, 1] if known.batches else self.start_chance
        if self.stop_chance < 1 and decision.look == "taken" and known.active[0, 1] and known.seen[0, 1]:
            going = 1 - self.stop_chance * (_lead(known) <= self._bound(known))
        return np.array([1 - going, going])

    def _bound(self, known: Statistics) -> float:
        planned = float(self.bounds_at(known.seen[0, 1:] / known.pace, known.estimate[0, 1])[0]) / known.pace**0.5
        return planned + self.head_start(known, self._place(known))

    def _stops(self, seen: float, estimate: float) -> Floats | None:
        """The ranges of the lead that stop, unless they are just those under a bound. 0.2 locked some such rules."""
        if not (seen and self.rule.learns_variance):
            return None
        look = int(self._nearest(np.array([seen]))[0])
        stops = self.tables[look].stops(estimate) * np.sqrt(self.rule.problem.times[look] / seen)
        return stops if np.isfinite(stops[:, 0]).any() else None

    def _continuation(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        return self._bound(known) if decision.look == "taken" else -np.inf, np.inf

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        (old, new), going = units.arms, decision.active[0, 1]
        if not known.active[0, 1]:
            return f"{new} has been dropped, so the rest goes to {old}."
        if not known.seen[0, 1]:
            advice = f"Try {new}; there is no outcome to judge it by yet." if going else f"Stay with {old}."
            coin = f"The coin, which starts the trial with chance {percent(self.start_chance)}, says: "
            return coin * (0 < self.start_chance < 1 and not known.batches) + advice
        mean, bound = map(units.level_text, units.levels(np.array([_lead(known), self._bound(known)]), 1))
        standing = f"{new} has a {units.level_name} of {mean}"
        if decision.look != "taken":
            return f"{standing}. {self.no_look_text(known, decision, units)}, so the trial goes on."
        outcome = "the trial goes on" if going else f"drop it: all the rest goes to {old}"
        if (stops := self._stops(self.seen_by(known), known.estimate[0, 1])) is not None:
            ranges = _ranges_text(stops / known.pace**0.5 + self.head_start(known, self._place(known)), units)
            return f"{standing}. At this look the rule stops only at {ranges}, so {outcome}."
        against = f" against a boundary of {bound}" if abs(self._bound(known)) < NEVER / 1e3 else ""
        if going and self.stop_chance < 1 and _lead(known) <= self._bound(known):
            coin = f"The coin, which then stops the trial with chance {percent(self.stop_chance)}, says"
            return f"{standing}{against}. {coin}: {outcome}."
        return f"{standing}{against}, so {outcome}."

    def _levels(self, units: Units, estimate: float = 1.0) -> Floats:
        """After each batch but the last, the mean at which the trial ends. Infinite if always or never."""
        bounds = self.bounds_at(self.timeline.looks[1:], estimate)
        return np.where(np.abs(bounds) < NEVER / 2, units.levels(bounds, 1), np.copysign(np.inf, units.sign * bounds))

    def _cells(self, units: Units, estimate: float) -> list[str]:
        """After each batch but the last, the means at which the trial ends, in words."""
        return [
            _level_text(level, units) if (stops := self._stops(seen, estimate)) is None else _ranges_text(stops, units)
            for seen, level in zip(self.timeline.looks[1:], self._levels(units, estimate), strict=True)
        ]

    def _totals(self, units: Units) -> Floats:
        return np.maximum(np.rint(self.timeline.looks[1:] * self.bandit.items), 1) * self._levels(units)

    def _count_texts(self, units: Units) -> list[str]:
        """Each bound on a rate as a count, unless the items are only a calendar's forecast."""
        is_counted = units.is_binary and not units.timetable
        seen = np.rint(self.timeline.looks[1:] * self.bandit.items)
        return [
            f" ({_total_text(total, units)} of {items:,.0f})" if is_counted and 0 <= total <= items else ""
            for total, items in zip(self._totals(units), seen, strict=True)
        ]

    def describe(self, units: Units, name: str) -> Rule:
        (old, new), levels, sizes = units.arms, self._levels(units), self.bandit.sizes
        totals = tuple(float(total) if np.isfinite(total) else None for total in self._totals(units))
        rule = Rule(
            sizes,
            f"{old} throughout",
            "",
            boundary=totals,
            start_probability=self.start_chance,
            includes_worthwhile=True,
        )
        if not self.start_chance:
            reason = f"a trial of {new} would cost more than it could gain"
            return replace(rule, instructions=f"Give every {units.item.one} to {old}: {reason}.")
        coin = (
            f"First toss a coin: with chance {percent(1 - self.start_chance)}, keep {old} and try nothing. Otherwise: "
        )
        doubt = f", each time with chance {percent(self.stop_chance)}" if self.stop_chance < 1 else ""
        check = "at the bound in the stopping table"
        if self.rule.learns_variance:
            source = f"its {units.item.many}" if self.from_items else "its batch totals"
            check = f"where the stopping table says to stop, for the variance that {source} have shown"
        elif 0 < len(levels) <= MOST_LISTED:
            cells = zip(levels, self._count_texts(units), strict=True)
            check = listed(
                [
                    f"{_level_text(level, units)}{count} {units.look_text(sizes, k)}"
                    for k, (level, count) in enumerate(cells, 1)
                ]
            )
        instructions = (
            f"{coin * (self.start_chance < 1)}{units.schedule_text(sizes)} Give each whole batch to {new}, but go "
            f"back to {old} for "
            f"good if the {units.level_name} of {new} so far is {check}{doubt}."
        )
        brief = f"{coin * (self.start_chance < 1)}Give everything to {new} until the table says to stop{doubt}. "
        brief += f"Then go back to {old} for good."
        if self.rule.learns_variance:
            brief += f" Go by the variance that {source} have shown."
        return replace(
            rule, headline=f"the stopping table of the {name}", instructions=instructions, beside_table=brief
        )

    def boundary(self, units: Units) -> Boundary | None:
        if not (self.tables and self.start_chance):
            return None
        estimates = np.geomspace(1, self.tables[-1].typical_lowest, 3) if self.rule.learns_variance else np.ones(1)
        named = {figure(each * units.variance): each for each in estimates}
        levels = {name: self._levels(units, each) for name, each in named.items()}
        columns = {
            f"Stop (variance {name})" if len(levels) > 1 else f"Stop if the {units.level_name} is": self._cells(
                units, each
            )
            for name, each in named.items()
        }
        if len(levels) == 1:
            columns["As a total"] = [_total_text(total, units) for total in self._totals(units)]
        lines = {
            f"Variance {name}" if len(levels) > 1 else "Boundary": np.where(np.isinf(row), np.nan, row)
            * units.shown_per_unit
            for name, row in levels.items()
        }
        title = f"Drop {units.arms[1]} at or {'below' if units.sign > 0 else 'above'} the boundary"
        if self.stop_chance < 1:
            title += f", with chance {percent(self.stop_chance)}"
        elif any(self._stops(seen, each) is not None for seen in self.timeline.looks[1:] for each in estimates):
            title += ", except as the table says"
        label = "Rate so far (%)" if units.is_binary else "Mean so far"
        return Boundary(title, label, lines, columns, units.baseline * units.shown_per_unit)

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        seen, last = np.array([step.known.seen[0, 1] for step in steps]), steps[-1]
        moved = np.append(True, np.diff(seen) > 0)
        future = self.timeline.looks[last.decision.place + 1 :] if last.decision and last.active[0, 1] else np.zeros(0)
        so_far = np.where(moved & (seen > 0), [self._bound(step.known) for step in steps], np.nan) * seen
        bounds = np.append(so_far, self.bounds_at(future, last.known.estimate[0, 1]) * future)
        bounds = np.where((np.abs(bounds) < 1e3) & (np.append(seen, future) > 0), bounds, np.nan)
        totals = np.where(moved, [_lead(step.known) for step in steps] * seen, np.nan)
        label = f"Gain over the baseline ({units.outcome_unit})"
        return Path(label, units.arms[1], totals * units.scale, "Stop at or below", (bounds * units.scale,))

    def decision_map(self, done: int, units: Units) -> DecisionMap:
        table = self.tables[done - 1]
        leads = np.linspace(-3, 3, MAP_POINTS) / np.sqrt(self.rule.problem.times[done - 1])
        spreads = np.linspace(0.5 * min(self.lowest_variance, table.typical_lowest) ** 0.5, 1.5, MAP_POINTS)
        return DecisionMap(
            f"At look {done}: go on (green) or stop (orange)",
            "Standard deviation seen so far",
            spreads * units.variance**0.5,
            "Lead over the baseline",
            leads,
            table.goes_on(leads[None, :], spreads[:, None] ** 2).astype(float),
        )


def _lead(known: Statistics) -> float:
    return float(known.mean[0, 1] - known.known_mean[0])


def _level_text(level: float, units: Units) -> str:
    if np.isinf(level) or (units.is_binary and not 0 <= level <= 1):
        return "always" if units.sign * (level - 0.5) > 0 else "never"
    return f"{units.level_text(level)} or {'less' if units.sign > 0 else 'more'}"


def _ranges_text(stops: Floats, units: Units) -> str:
    texts = []
    for low, high in np.sort(units.levels(stops.ravel(), 1)).reshape(-1, 2).tolist():
        if np.isinf(low) or np.isinf(high):
            texts.append(f"{units.level_text(high)} or less" if np.isinf(low) else f"{units.level_text(low)} or more")
        else:
            texts.append(f"{units.level_text(low)} to {units.level_text(high)}")
    return ", or ".join(texts)


def _total_text(total: float, units: Units) -> str:
    if np.isinf(total) or (units.is_binary and total < 0):
        return ""
    if units.is_binary:
        return f"{int(total) if units.sign > 0 else int(np.ceil(total)):,}"
    return figure(total, 4 + max(0, int(np.log10(max(abs(total) / units.scale, 1)))))
