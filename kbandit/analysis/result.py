"""A study's result, and the answer that it gives."""

from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..strategies.result import StrategyResult, Worst
from ..study import limits
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import figure, listed, percent

_YARDSTICKS = {"equal-split": "an equal split", "test-then-roll": "test-then-roll"}


@dataclass(frozen=True)
class Result:
    study: Study
    strategies: tuple[StrategyResult, ...]
    notes: tuple[str, ...]
    """Warnings about the study itself, such as about the data that it came from."""
    drift: float | None
    """The common trend, up and down, under which the strategies are also judged."""
    settled: int
    """How many strategies have their final figures, out of `expected`."""
    expected: int

    @cached_property
    def units(self) -> Units:
        return Units.of(self.study)

    @property
    def scale(self) -> float:
        """√(DN). A regret divided by it is in the papers' units."""
        return self.units.scale

    @property
    def is_final(self) -> bool:
        return self.settled == self.expected

    @property
    def ranking(self) -> tuple[StrategyResult, ...]:
        """The strategies whose worst case is in, best first."""
        done = self.strategies[: max(self.settled, self.expected == 1)]
        return tuple(sorted((each for each in done if each.worst), key=lambda each: each.judged_loss or 0))

    @property
    def best(self) -> StrategyResult | None:
        """The strategy to recommend. It never tosses a coin over whether to experiment."""
        return self.ranking[0].followable if self.ranking else None

    @property
    def warnings(self) -> tuple[str, ...]:
        shown = self.strategies if self.study.strategies else self.ranking[:1]
        found = [*self.notes, *(warning for strategy in shown for warning in strategy.warnings)]
        if (best := self.best) and best.worst and best.worst.at_limit:
            found.append(
                "The worst case lies at the edge of the range: if larger differences are possible, so is a larger loss."
            )
        if self.units.is_binary and self.study.analysis.method in ("exact", "limit"):
            found.append(
                "These figures take the yes/no outcomes as Gaussian. The automatic method checks whether that is safe."
            )
        return tuple(dict.fromkeys(found))

    @property
    def answer(self) -> str:
        best = self.best
        if best is None or best.worst is None:
            if self.study.analysis.worst_case:
                return "Looking for the worst case…"
            return "The curves show the expected loss at each difference; this study asks for no worst case."
        worst = best.worst
        error = f" (±{figure(worst.error, 2)})" if best.runs and worst.error > 1e-5 * worst.regret else ""
        scaled = ", scaled up to the largest variance," * (best.criterion == "relative")
        parts = [
            f"Use {best.headline}.",
            f"The most you can expect to lose{scaled} is "
            f"{self.units.loss_text(worst.regret)}{error}, {self.range_text}.",
            self._drift_text(best),
            self._savings_text(best),
            best.remark if self.expected == 1 else "",
            self._coin_text(self.ranking[0]),
        ]
        return " ".join(filter(None, parts))

    @property
    def range_text(self) -> str:
        units = self.units
        below, above = (abs(end) * units.difference for end in standard_bandit(self.study).span)
        if len(self.study.arms) > 2 or below == above:
            return f"if the arms differ by up to {units.difference_text(max(below, above))}"
        return (
            f"if “{self.study.arms[-1].name}” is anywhere from {units.difference_text(below)} worse "
            f"to {units.difference_text(above)} better"
        )

    def possible_difference(self, difference: float) -> float:
        """The nearest true difference that the last arm could have."""
        low, high = np.clip(
            standard_bandit(self.study).possible_means, -limits.STANDARD_DIFFERENCE, limits.STANDARD_DIFFERENCE
        )
        return float(np.clip(difference, low * self.units.difference, high * self.units.difference))

    def _drift_text(self, best: StrategyResult) -> str:
        if not (self.drift and best.worst and best.worst_with_drift):
            return ""
        trend = f"a common trend of {self.units.difference_text(self.drift)}"
        if best.worst_with_drift.regret <= best.worst.regret:
            return f"That holds under {trend} too."
        return f"Under {trend} it is {figure(best.worst_with_drift.regret)}."

    def _savings_text(self, best: StrategyResult) -> str:
        losses = {each.kind: each.judged_loss or 0 for each in reversed(self.ranking)}
        savings = [
            f"{figure(saved)} ({percent(saved / losses[kind], 2)}) against {name}"
            for kind, name in _YARDSTICKS.items()
            if kind != best.kind and (saved := losses.get(kind, 0) - (best.judged_loss or 0)) > 0
        ]
        return f"It saves {listed(savings)}." if savings else ""

    @staticmethod
    def _coin_text(strategy: StrategyResult) -> str:
        if not (strategy.coin_free and strategy.worst and strategy.start_probability):
            return ""
        return (
            f"Tossing a coin, to skip the trial with chance {percent(1 - strategy.start_probability, 2)}, "
            f"would bring it down to {figure(strategy.worst.regret)}."
        )

    def worst_text(self, worst: Worst) -> str:
        """The truth under which a strategy loses most."""
        units, arms = self.units, self.study.arms
        leads = units.sign * np.array(worst.means)
        gaps = np.delete(leads.max() - leads, leads.argmax()) if len(arms) > 2 else np.abs([worst.difference])
        leader = arms[int(leads.argmax()) if len(arms) > 2 else worst.difference > 0].name
        least, most = (units.difference_text(gap).replace(" percentage", "") for gap in (gaps.min(), gaps.max()))
        sizes = most if least == most else f"{least.removesuffix(' points')} to {most}"
        return f"“{leader}” better by {sizes}" + (f", variance {figure(worst.variance)}" if worst.variance else "")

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
            "strategies": plain(self.strategies),
        }


@dataclass(frozen=True)
class Progress:
    fraction: float
    stage: str
    result: Result
    """All that is known so far."""


def plain(value: Any) -> Any:
    """Dataclasses and arrays as JSON values, without the fields that are None or marked `repr=False`."""
    if is_dataclass(value):
        pairs = ((field.name, getattr(value, field.name)) for field in fields(value) if field.repr)
        return {name: plain(part) for name, part in pairs if part is not None}
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
