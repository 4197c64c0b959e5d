"""What every kind of strategy provides, and how a design becomes a result."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Self

from ..errors import InputError
from ..generators import last
from ..study.model import StrategySettings, Study
from . import by_simulation
from .design import Design
from .evaluation import Evaluation
from .outlook import outlook_at, telling_means
from .result import Draft, Figures, StrategyResult
from .stress import worst_with_drift

_DESIGN_SHARE = 0.5  # of the progress bar


class Strategy(StrategySettings):
    label: ClassVar[str]
    """The kind, in the analyst's words."""
    rank: ClassVar[int] = 5
    """Kinds are offered from the lowest."""

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        """The settings under which this kind joins a comparison of all that apply, if it does."""
        try:
            (strategy := cls.model_validate({})).check(study)
        except InputError:
            return None
        return strategy

    def has_exact_method(self, study: Study) -> bool:
        return False

    def check(self, study: Study) -> None:
        if study.analysis.method == "exact" and not self.has_exact_method(study):
            raise InputError(f"there is no exact method here for “{self.title}”; use auto", ("analysis", "method"))

    @property
    def title(self) -> str:
        return self.name or self.default_name

    @property
    def default_name(self) -> str:
        return self.label

    @abstractmethod
    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        """Yield a rough design within milliseconds, then better ones. The last is the rule."""

    def design(self, evaluation: Evaluation) -> Design:
        return last(self.designs(evaluation))

    def evaluate(self, evaluation: Evaluation) -> Iterator[Draft]:
        for count, design in enumerate(self.designs(evaluation)):
            if evaluation.brief:
                continue
            detail = min(1 + 2 * count, 8)
            figures = design.preview() if design.preview else by_simulation.sketch(evaluation, design.policy, detail)
            result = self._result(evaluation, design, replace(figures, worst=None))
            yield Draft(result, _DESIGN_SHARE * design.fraction, design.stage)
        for result, fraction in self._measure(evaluation, design):
            yield Draft(result, _DESIGN_SHARE + (1 - _DESIGN_SHARE) * fraction, "Measuring")
        if design.coin_free:
            other, _ = last(self._measure(evaluation, design.coin_free))
            yield Draft(
                replace(result, coin_free=replace(other, name=f"{other.name}, without the coin")), 1, "Measuring"
            )

    def _measure(self, evaluation: Evaluation, design: Design) -> Iterator[tuple[StrategyResult, float]]:
        policy, exact = design.policy, design.exact
        if (ratio := evaluation.study.analysis.true_variance_ratio) != 1:  # a surprise, so no design may allow for it
            policy, exact = policy.in_world(replace(policy.bandit.world, variance_ratio=ratio)), None
        for figures, fraction in [(exact(), 1.0)] if exact else by_simulation.simulate(evaluation, policy):
            result = self._result(evaluation, design, figures)
            yield result, 0.8 * fraction
        if worst := result.worst:
            if not design.coin_free:
                result = replace(result, worst_with_drift=worst_with_drift(evaluation, policy, worst))
            if not evaluation.brief:
                outlook = outlook_at(evaluation, policy, telling_means(evaluation, worst), worst.variance)
                result = replace(result, outlook=outlook)
        yield result, 1.0

    def _result(self, evaluation: Evaluation, design: Design, figures: Figures) -> StrategyResult:
        delay = design.policy.bandit.world.delay
        late = f" Outcomes arrive {delay:,} items late: each decision counts only those that are in." if delay else ""
        return StrategyResult(
            kind=self.kind,
            name=self.title,
            batch_sizes=design.policy.bandit.sizes,
            headline=design.headline,
            instructions=design.instructions + late,
            published=self.published and self.published * evaluation.units.scale,
            design=design,
            settings=self,
            **vars(figures),
            **design.facts,
        )
