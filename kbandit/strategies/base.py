"""What every kind of strategy provides, and how a design becomes a result."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field

from ..errors import InputError
from ..study.model import StrategySettings, Study
from .design import Design
from .evaluation import Evaluation
from .result import Draft, Figures, StrategyResult

_DESIGN_SHARE = 0.5  # of the progress bar


class Strategy(StrategySettings):
    label: ClassVar[str]
    """The kind, in the analyst's words."""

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
        return deque(self.designs(evaluation), maxlen=1).pop()

    def evaluate(self, evaluation: Evaluation) -> Iterator[Draft]:
        for count, design in enumerate(self.designs(evaluation)):
            if evaluation.brief:
                continue
            figures = design.preview() if design.preview else evaluation.sketch(design.policy, min(1 + 2 * count, 8))
            result = self._result(evaluation, design, replace(figures, worst=None))
            yield Draft(result, _DESIGN_SHARE * design.fraction, design.stage)
        for result, fraction in self._measure(evaluation, design):
            yield Draft(result, _DESIGN_SHARE + (1 - _DESIGN_SHARE) * fraction, "Measuring")
        if design.coin_free:
            *_, (other, _) = self._measure(evaluation, design.coin_free)
            yield Draft(
                replace(result, coin_free=replace(other, name=f"{other.name}, without the coin")), 1, "Measuring"
            )

    def _measure(self, evaluation: Evaluation, design: Design) -> Iterator[tuple[StrategyResult, float]]:
        policy, exact = design.policy, design.exact
        if (ratio := evaluation.study.analysis.true_variance_ratio) != 1:  # a surprise, so no design may allow for it
            policy, exact = policy.in_world(replace(policy.bandit.world, variance_ratio=ratio)), None
        for figures, fraction in [(exact(), 1.0)] if exact else evaluation.simulate(policy):
            result = self._result(evaluation, design, figures)
            yield result, 0.8 * fraction
        if worst := result.worst:
            drifted = evaluation.worst_with_drift(policy, worst) if not design.coin_free else None
            outlook = (
                None
                if evaluation.brief
                else evaluation.outlook(policy, evaluation.telling_means(worst), worst.variance)
            )
            result = replace(result, outlook=outlook, worst_with_drift=drifted)
        yield result, 1.0

    def _result(self, evaluation: Evaluation, design: Design, figures: Figures) -> StrategyResult:
        return StrategyResult(
            kind=self.kind,
            name=self.title,
            batch_sizes=design.policy.bandit.sizes,
            headline=design.headline,
            instructions=design.instructions,
            published=self.published and self.published * evaluation.units.scale,
            design=design,
            settings=self,
            **vars(figures),
            **design.facts,
        )


class Scheduled(Strategy):
    """A strategy that can choose its own batch sizes."""

    schedule: Literal["given", "optimal"] = Field(
        "given", title="Batch sizes", description="Keep the experiment's batch sizes, or choose the best with the rule"
    )

    @property
    def default_name(self) -> str:
        return self.label + ", best sizes" * (self.schedule == "optimal")

    @classmethod
    def suggested_schedule(cls, study: Study) -> str:
        """Sizes that the user has listed are not ours to change."""
        return "given" if isinstance(study.experiment.batches, tuple) else "optimal"
