"""A study's result, and the answer that it gives."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np

from ..strategies.result import StrategyResult
from ..study.model import Study
from ..study.units import Units, standard_bandit
from ..words import figure, listed


@dataclass(frozen=True)
class Result:
    study: Study
    strategies: tuple[StrategyResult, ...]
    notes: tuple[str, ...] = ()
    """Warnings about the study itself, such as about the data that it came from."""

    @property
    def units(self) -> Units:
        return Units.of(self.study)

    @property
    def scale(self) -> float:
        """√(DN). A regret divided by it is in the papers' units."""
        return self.units.scale

    @property
    def best(self) -> StrategyResult | None:
        """The strategy whose worst case is least, once every worst case is in."""
        worst = [strategy.worst.regret for strategy in self.strategies if strategy.worst]
        return self.strategies[int(np.argmin(worst))] if len(worst) == len(self.study.strategies) else None

    @property
    def warnings(self) -> tuple[str, ...]:
        found = [*self.notes, *(warning for strategy in self.strategies for warning in strategy.warnings)]
        if (best := self.best) and best.worst and best.worst.at_limit:
            found.append(
                "The worst case lies at the edge of the range: if larger differences are possible, so is a larger loss."
            )
        return tuple(dict.fromkeys(found))

    @property
    def answer(self) -> str:
        best = self.best
        if best is None or best.worst is None:
            if self.study.analysis.worst_case:
                return "Looking for the worst case…"
            return "The curves show the expected loss at each difference; this study asks for no worst case."
        error = (
            f" (± {figure(best.worst.error, 2)})" if best.runs and best.worst.error > 1e-5 * best.worst.regret else ""
        )
        return (
            f"Use {best.headline}. The most you can expect to lose is "
            f"{self.units.loss_text(best.worst.regret)}{error}, {self.range_text}."
        )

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

    def worst_text(self, strategy: StrategyResult) -> str:
        """The truth under which this strategy loses most."""
        worst, units, arms = strategy.worst, self.units, self.study.arms
        if worst is None:
            return ""
        leads = units.sign * np.array(worst.means)
        gaps = np.delete(leads.max() - leads, leads.argmax()) if len(arms) > 2 else np.abs([worst.difference])
        sizes = dict.fromkeys(map(units.difference_text, (gaps.min(), gaps.max())))
        leader = arms[int(leads.argmax()) if len(arms) > 2 else worst.difference > 0].name
        return f"“{leader}” better by {listed(list(sizes)).replace(' and ', ' to ')}"

    def to_json(self) -> dict[str, Any]:
        """What `kbandit run --json` prints."""
        return {
            "scale": self.scale,
            "largest_difference": self.study.largest_difference,
            "seed": self.study.analysis.seed,
            "answer": self.answer,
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
    if isinstance(value, tuple | list):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
