"""A study's result, and which of its strategies is recommended."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..evaluation.figures import LeastPossible
from ..notes import Note
from ..study import limits
from ..study.model import Study
from ..study.units import Units, standard_bandit
from .answer import answer_text, edge_text
from .beside_practice import practice_text
from .guard_lengths import guard_length_notes
from .json_values import plain
from .protection import Protected
from .ranking import ranked
from .strategy_result import StrategyResult

_PRACTICES = ("fixed-test", "group-sequential", "growthbook", "thompson", "equal-split", "test-then-roll")
_NEEDS_OWN_OUTCOMES = Note(
    "by-exposure",
    "This plan's arms do not keep even shares side by side, so it cannot be followed on counts by day, in which "
    "outcomes may come late. It needs an export of single units, or by_exposure in the calendar.",
)
_AS_GAUSSIAN = Note(
    "as-gaussian",
    "These figures take the yes/no outcomes as Gaussian. The automatic method checks whether that is safe.",
)


@dataclass(frozen=True)
class Result:
    """Every strategy's figures, and the answer that follows from them.

    >>> import kbandit
    >>> arms = [{"name": name, "variance": 1.0} for name in "AB"]
    >>> study = kbandit.parse_study({"experiment": {"items": 10_000, "batches": 2}, "arms": arms})
    >>> result = kbandit.run(study)
    >>> result.best.kind, result.practice.kind, round(result.least_possible.any_drift), result.scale
    ('split-then-commit', 'fixed-test', 104, 100.0)
    """

    study: Study
    strategies: tuple[StrategyResult, ...]
    notes: tuple[str, ...]
    """Warnings about the study itself, such as about the data that it came from."""
    drift: float | None
    """The common trend, up and down, under which the strategies are also measured."""
    settled: int
    """How many strategies have their final figures, out of `expected`."""
    expected: int
    least_possible: LeastPossible | None = None
    protected: Protected | None = None
    """What a plan loses at the usual test's chance of shipping a useless change, where the plan's own is higher."""

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @property
    def scale(self) -> float:
        """√(DN). A regret divided by it is in the papers' units."""
        return self.units.own_scale

    @property
    def is_final(self) -> bool:
        return self.settled == self.expected

    @cached_property
    def ranking(self) -> tuple[StrategyResult, ...]:
        """The strategies whose worst case is in, best first. A locked one leads, as it is the plan."""
        # A lone strategy, and the usual comparison's first, need not wait for their further figures.
        done = self.strategies[: max(self.settled, self.expected == 1 or not self.study.strategies)]
        if self.study.plan and not any(each.locked for each in done):
            return ()
        return ranked(self.study, [each for each in done if each.worst])

    @property
    def best(self) -> StrategyResult | None:
        """The strategy to recommend. It keeps the guardrails, and never tosses a coin over whether to experiment."""
        first = self.ranking[0] if self.ranking else None
        return first.followable if first and (first.locked or not first.followable.breaks) else None

    @property
    def practice(self) -> StrategyResult | None:
        """What the user would otherwise run or, if the study does not hold that, the nearest to it."""
        others = [each for each in self.ranking if each.followable is not self.best]
        kinds = (self.study.experiment.practice, *_PRACTICES)
        return next((each for kind in kinds for each in others if each.kind == kind), None)

    @property
    def lead(self) -> StrategyResult:
        """The strategy to show first: the best, or the first while there is none."""
        return self.best or max(self.strategies, key=lambda each: each.locked)

    @property
    def with_alternatives(self) -> list[StrategyResult]:
        """Each strategy, followed by its coin-free form if it has one."""
        pairs = ((each, each.coin_free and replace(each.coin_free, colour=each.colour)) for each in self.strategies)
        return [each for pair in pairs for each in pair if each]

    @property
    def warnings(self) -> tuple[str, ...]:
        shown = self.strategies if self.study.strategies else self.ranking[:1]
        found = [
            *self.notes,
            *guard_length_notes(self.study),
            *(warning for strategy in shown for warning in strategy.warnings),
        ]
        found += [*self.best.warnings, edge_text(self.study, self.best)] if self.best else []
        found += [_NEEDS_OWN_OUTCOMES] if self.best and not self.best.suits(self.study) else []
        is_gaussian = any(each.is_gaussian for each in self.strategies)
        if self.units.is_binary and is_gaussian and self.study.analysis.method in ("exact", "limit"):
            found.append(_AS_GAUSSIAN)
        return tuple(filter(None, dict.fromkeys(found)))

    @property
    def answer(self) -> str:
        return answer_text(
            self.study, self.ranking, self.practice_text, self.least_possible, self.drift, self.expected == 1
        )

    @property
    def practice_text(self) -> str:
        """The recommendation beside the usual test. Empty without either."""
        if not (self.best and self.practice):
            return ""
        goal, practice = self.study.experiment.goal, self.practice.followable
        return practice_text(goal, self.best, practice, self.protected, self.units.loss_figure)

    def possible_difference(self, difference: float) -> float:
        """The nearest true difference that the last arm could have."""
        most = limits.STANDARD_DIFFERENCE
        low, high = self.units.lift(np.clip(standard_bandit(self.study).possible_means, -most, most))
        return float(np.clip(difference, low, high))

    def to_json(self) -> dict[str, Any]:
        """What `kbandit run --json` prints."""
        return {
            "scale": self.scale,
            "largest_difference": self.study.largest_difference,
            "seed": self.study.analysis.seed,
            "drift": self.drift,
            "answer": self.answer,
            "recommended": next(
                (index for index, each in enumerate(self.strategies) if each.followable is self.best), None
            ),
            "warnings": list(self.warnings),
            "strategies": [each.to_json() for each in self.strategies],
        } | {name: plain(found) for name in ("least_possible", "protected") if (found := getattr(self, name))}


@dataclass(frozen=True)
class Progress:
    """What `run_live` yields.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> with kbandit.Workers() as workers:
    ...     *_, last = kbandit.run_live(study, workers)
    >>> last.fraction, last.result.best.kind
    (1.0, 'split-then-commit')
    """

    fraction: float
    stage: str
    result: Result
    """All that is known so far."""
