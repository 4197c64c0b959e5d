"""The arms share each batch evenly, and one is dropped once it trails by enough."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..policies.elimination import Elimination
from ..solvers.boundary_search import BoundarySearch
from ..solvers.crossing import NEVER, RunningMean
from ..solvers.schedule import GROWTH_BOUNDS, as_share, growing_times
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.fields import Number
from ..study.model import Study
from .dates import on_best_dates
from .design import Design
from .scheduled import Scheduled


class SplitThenCommit(Scheduled):
    label: ClassVar[str] = "Split, then commit"
    phrase: ClassVar[str] = "split-then-commit"
    rank: ClassVar[int] = 0

    kind: Literal["split-then-commit"] = "split-then-commit"
    boundary: tuple[Annotated[Number, Field(ge=0)], ...] | None = Field(
        None,
        title="Your own boundary",
        description="The lead in standard errors that decides, after each batch but the last. Empty finds the best",
    )

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        return super().suggested(study) and cls.model_validate({"schedule": cls.suggested_schedule(study)})

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2

    def check(self, study: Study) -> None:
        super().check(study)
        if self.boundary is None:
            return
        if self.schedule == "optimal":
            raise InputError("is for the given batch sizes; remove it, or the optimal schedule", ("boundary",))
        if len(self.boundary) != (looks := len(study.sizes) - 1):
            raise InputError(
                f"has {len(self.boundary)} leads, but needs one after each of {looks} batches", ("boundary",)
            )

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit, optimal = evaluation.bandit, self.schedule == "optimal"
        if self.boundary is not None:
            yield Design(Elimination(bandit, np.minimum([NEVER, *self.boundary], NEVER)))
        elif bandit.arms > 2:
            yield from _tuned_eliminations(evaluation, optimal)
        else:
            search = BoundarySearch(bandit, RunningMean.of(bandit, True), evaluation.workers)
            batches, sizing = len(bandit.sizes), evaluation.even_sizing
            for step, plan in enumerate(
                search.with_free_sizes(batches, sizing) if optimal else search.with_sizes(bandit.sizes), 1
            ):
                yield Design(Elimination(replace(bandit, sizes=plan.sizes), plan.bounds), 1 - 1 / step)


def _tuned_eliminations(evaluation: Evaluation, optimal: bool) -> Iterator[Design]:
    """The bound at time t is height·log(1/t)^power. Three more settings shape the sizes."""
    bandit, batches = evaluation.bandit, len(evaluation.bandit.sizes)
    lag, own = bandit.world.delay / bandit.items, evaluation.sizing.own

    def build(settings: Floats) -> Elimination:
        sizes = bandit.sizes
        if optimal:
            times = growing_times(as_share(settings[2]), as_share(settings[3]), settings[4], batches - 1)
            sizes = evaluation.even_sizing.sizes(lag + (own - lag) * times)
        starts = np.cumsum(sizes[:-1]) / bandit.items
        bounds = np.round(settings[0] * np.log(1 / starts[:-1]) ** settings[1], 2)
        return Elimination(replace(bandit, sizes=sizes), np.concatenate([[NEVER], bounds, [0]])[:batches])

    first = min(0.6 * bandit.arms**0.6 / bandit.largest_gap / own, 0.4) / (1 + batches / 10) ** 0.5
    start = np.array([1.2, 0.6, first / (1 - first), 0.6 + batches / 4, 1.3])
    directions = np.diag([0.4, 0.4, 0.6, 0.7, 0.4])[
        [batches > 2, batches > 3, optimal and batches > 1, optimal and batches > 2, optimal and batches > 3]
    ]
    yield Design(build(start), 0.0)
    if len(directions):
        bounds = np.append([0.05, 0.1], GROWTH_BOUNDS[0]), np.append([6, 3], GROWTH_BOUNDS[1])
        tuner = Tuner(build(start).space, simulated.gauge(evaluation, build), directions, np.zeros(bandit.arms), bounds)
        for move in tuner.search(start, NOISY_ROUNDS):
            yield (design := Design(build(move.settings), move.fraction))
        yield from on_best_dates(evaluation, design.policy) if optimal else ()
