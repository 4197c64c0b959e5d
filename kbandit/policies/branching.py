"""The best of all two-armed plans: a table gives each batch's size and split from the lead so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from ..arrays import Counts, Floats
from ..kernels import native
from ..solvers.bandit import Bandit
from ..solvers.plans.tree import Tree, cell_middles
from ..solvers.simulation import Simulation
from ..study.units import Units
from ..words import counted, percent
from ..workers import Workers
from .base import Policy
from .description import DecisionMap, Path, Rule
from .exact.base import ExactRegret
from .exact.tree import TreeRegret
from .planned import COMPLETE, ENOUGH_IN
from .statistics import Decision, Statistics, Step, pair_sums
from .traits import Simulated, Traits, VerdictMethod

_COLUMNS = native.CELLS + 2  # with one for each side beyond the cells
_MAP_POINTS = 200


@dataclass(frozen=True)
class Branching(Policy):
    """The bandit's sizes are those of a race that stays level. Unless `is_steady`, arms are compared within batches."""

    kind = "branching"

    tree: Tree
    is_steady: bool = False

    @classmethod
    def of(cls, bandit: Bandit, tree: Tree, is_steady: bool) -> Self:
        """The policy of this tree, whose bandit has the sizes that the tree gives."""
        sizes = np.diff([*tree.handed[tree.close_race], bandit.items])
        return cls(replace(bandit, sizes=tuple(sizes.tolist())), tree, is_steady)

    @property
    def traits(self) -> Traits:
        return Traits(
            is_drift_proof=not self.is_steady,
            ignores_drift=not (self.is_steady or self.bandit.rates),
            splits_unevenly=True,
            branches=True,
            complexity=4,
            arm_classes=(0, 1),  # a cell at a level lead must favour one of them
            mapped_batches=range(1, len(self.bandit.sizes)),
        )

    @property
    def verdict_methods(self) -> tuple[VerdictMethod, ...]:
        return (Simulated(is_pooled=self.is_steady),)

    def exact(self, workers: Workers, farthest: float, limit: bool = False) -> ExactRegret | None:
        return None if self._is_moved or self.bandit.world.delay else TreeRegret(workers, self.bandit, self.tree)

    @property
    def _is_moved(self) -> bool:
        return bool(self.bandit.world.trend or self.bandit.world.cycle) and not self.traits.ignores_drift

    def simulation(self, means: Floats, counted: Floats | None = None) -> Simulation:
        """The kernel gives regret alone, and only where no drift can move it."""
        usual, bandit, tree = super().simulation(means, counted), self.bandit, self.tree
        if counted is not None or self._is_moved:
            return usual
        (targets, shares, ends), world = self._table, bandit.world
        table = targets, shares, tree.handed.astype(np.int64), ends.astype(np.int64), _COLUMNS, native.FARTHEST_Z
        reading = tree.bias, self.is_steady, COMPLETE, self.spreads**2
        truth = bandit.true_variances, bandit.items, np.array(world.lags or [(0, world.delay)], float), world.sliver
        experiment = native.TreeExperiment(*table, *reading, *truth, *bandit.rate_line)
        return replace(usual, players=[partial(experiment.losses, np.array([each], float)) for each in means])

    def start(self, runs: int = 1) -> Statistics:
        return replace(super().start(runs), summand=partial(pair_sums, self.spreads**2))

    @cached_property
    def _table(self) -> tuple[Counts, Floats, Counts]:
        """By path, which is a node and a column: the next node, the second arm's share, and where the batch ends."""
        targets = np.pad(self.tree.targets, [(0, 0), (1, 1)], constant_values=-1).ravel().astype(np.int64)
        shares = np.pad(self.tree.shares, [(0, 0), (1, 1)], constant_values=(0, 1)).ravel().astype(float)
        return targets, shares.round(6), np.append(self.tree.handed, self.bandit.items)[targets]

    def lead(self, known: Statistics) -> tuple[Floats, Floats]:
        """Each run's lead of the second arm, and its standard error: infinite while nothing can be compared."""
        variances = self.spreads**2
        informations, scores = (
            pair_sums(variances, known.seen, known.mean) if self.is_steady else known.sums + np.zeros((2, 1))
        )
        ratio: Floats | float = 1.0
        if self.bandit.rates:
            ratio = self.bandit.noise_at(self.bandit.rates_at(known.mean).mean(axis=1))
        elif known.strata:
            ratio = float(known.strata.variances(variances).sum() / variances.sum())
        with np.errstate(divide="ignore"):
            return scores / np.maximum(informations, 1e-300), np.sqrt(ratio / informations)

    def decide(self, known: Statistics, key: int) -> Decision:
        (targets, shares, ends), (leads, errors) = self._table, self.lead(known)
        path = np.full(len(known.handed), _COLUMNS // 2) if known.path is None else known.path
        start, end = self.tree.handed[path // _COLUMNS], ends[path]
        is_due = (targets[path] >= 0) & (known.handed >= start + COMPLETE * (end - start))
        seen = known.seen.sum(axis=1) / known.pace
        is_taken = is_due & np.isfinite(errors) & (seen >= ENOUGH_IN * (seen + known.awaited))
        # A lead of exactly 0 lies between two cells, and must not always favour the same arm.
        z = self._scores(known, leads, errors, int(targets[path[0]])) + 1e-9 * (
            np.random.PCG64(key).random_raw(len(path)) % 2 - 0.5
        )
        columns = np.clip(np.floor((z / native.FARTHEST_Z + 1) * native.CELLS / 2) + 1, 0, _COLUMNS - 1)
        path = np.where(is_taken, targets[path] * _COLUMNS + columns.astype(np.int64), path)
        start, end = self.tree.handed[path // _COLUMNS], ends[path]
        # A batch that ran long shortens the next, and a look that waits keeps the split for enough items to compare.
        least = np.maximum((end - start + 1) // 2, 2 * ~is_taken)
        items = np.where(is_due, np.maximum(end - known.handed, least), end - known.handed)
        split = np.array([1 - shares[path], shares[path]]).T
        return Decision(
            np.minimum(items, self.bandit.items - known.handed),
            split,
            np.where((targets[path] < 0)[:, None], split, 1.0),
            known.looks + int(is_taken[0]),
            "taken" if is_taken[0] else "awaited" if is_due[0] else "none",
            key,
            path,
        )

    def _scores(self, known: Statistics, leads: Floats, errors: Floats, node: int) -> Floats:
        """The standard scores that the table is read by, at a look that enters this node."""
        z, bias = (leads + self.tree.bias) / errors, self.tree.bias
        if known.strata and known.strata.scatter:
            z = known.strata.scatter.narrowed(z)
        if not (known.harm and node >= 0 and self.tree.informations[node] > 0):
            return z
        harm, planned = replace(known.harm, gap=known.harm.gap - bias), float(self.tree.informations[node]) ** -0.5
        return z - harm.rise(planned, float(errors[0]), np.inf if bias else None)

    def describe(self, units: Units, name: str) -> Rule:
        sizes, first = self.bandit.sizes, self._split_text(float(self.tree.shares[0, 0]), units)
        if len(sizes) == 1:
            return Rule(sizes, "no test", f"Run no test, and split all the {units.item.many} {first}.")
        opening = f"Split the first {units.item.counted(sizes[0])} {first}."
        if timetable := units.timetable:
            opening = (
                f"Split {first} from {timetable.text(0)}, and look on {timetable.text(timetable.days_of(sizes)[1])}."
            )
        return Rule(
            sizes,
            "the best of all plans",
            f"{opening} At each look, the lead sets the next batch's size and split: the clearer it is, the more of "
            "the batch goes to the leader, until that takes all the rest. Lock the plan, and ask kbandit at each look. "
            f"If the race stays level, there are the {counted(len(sizes) - 1, 'look')} that the table lists.",
            includes_worthwhile=True,  # as the decision map does
        )

    @staticmethod
    def _split_text(share: float, units: Units) -> str:
        if abs(share - 0.5) < 5e-4:
            return "50/50"
        return f"{percent(1 - share)} to {units.arms[0]} and {percent(share)} to {units.arms[1]}"

    def _lead_text(self, known: Statistics, units: Units) -> str:
        (lead,), (error,) = self.lead(known)
        if not np.isfinite(error):
            return "there is nothing to compare yet"
        return units.lead_text(int(lead > 0), int(lead <= 0), abs(lead), error)

    def explain(self, known: Statistics, decision: Decision, units: Units) -> str:
        winner = units.arms[int(decision.shares[0].argmax())]
        if known.active.sum() == 1:
            return f"The test is over: all the rest goes to {winner}."
        split = self._split_text(float(decision.shares[0, 1]), units)
        outcome = (
            f"all the rest goes to {winner}" if decision.is_final[0] else f"the plan splits the next batch {split}"
        )
        outcome = "this look waits for outcomes, and the split stands" if decision.look == "awaited" else outcome
        return f"So far {self._lead_text(known, units)}, so {outcome}."

    def progress(self, known: Statistics, decision: Decision, units: Units) -> str:
        return f"So far {self._lead_text(known, units)}."

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        leads, limits = np.zeros(len(steps)), np.full((2, len(steps)), np.nan)
        for index, step in enumerate(steps):
            leads[index] = np.divide(*self.lead(step.known))[0] if step.known.active.all() else np.nan
            if (decision := step.decision) and decision.look == "taken" and decision.path is not None:
                going = np.flatnonzero(self.tree.targets[decision.path[0] // _COLUMNS] >= 0)
                edges = [going[-1] + 1, going[0]] if len(going) else [native.CELLS / 2] * 2
                limits[:, index] = native.FARTHEST_Z * (2 * np.array(edges) / native.CELLS - 1)
        return Path("Standard errors", f"Lead of {units.arms[1]}", leads, "Decides beyond", tuple(limits))

    def decision_map(self, done: int, units: Units) -> DecisionMap:
        """Each lead's next batch, as a bar as long as it lasts and coloured by its split."""
        node, (_, shares, ends) = self.tree.close_race[done], self._table
        paths, own = node * _COLUMNS + 1 + np.arange(native.CELLS), self.bandit.items - self.bandit.rollout
        start = int(self.tree.handed[node])
        items = np.linspace(start, own if start < own else self.bandit.items, _MAP_POINTS)
        return DecisionMap(
            f"At look {done} of a close race: how long the next batch lasts, and its split from "
            f"{units.arms[0]} (orange) to {units.arms[1]} (green)",
            f"{units.item.title} given out",
            items,
            f"Lead of {units.arms[1]}",
            cell_middles() / np.sqrt(self.tree.informations[node]) - self.tree.bias,
            np.where(items[:, None] <= ends[paths], shares[paths], np.nan),
        )
