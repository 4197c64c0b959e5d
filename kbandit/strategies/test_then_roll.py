"""The plain A/B test: an even split, then a roll-out of the leader."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..policies import elimination
from ..solvers.boundary_search import BoundarySearch
from ..solvers.crossing import NEVER, RunningMean
from ..solvers.schedule import as_share
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.fields import Size
from ..study.model import Study
from .base import Strategy
from .dates import on_best_dates
from .design import Design


class TestThenRoll(Strategy):
    label: ClassVar[str] = "Test, then roll out"
    rank: ClassVar[int] = 1

    kind: Literal["test-then-roll"] = "test-then-roll"
    test_items: Size | None = Field(
        None, title="Test size", description="Items in the test, over all arms. Empty tunes it"
    )

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2

    def check(self, study: Study) -> None:
        super().check(study)
        sizing, arms = study.schedule.sizing, len(study.arms)
        if sizing.most_batches < 2 or (self.test_items is None and sizing.last < max(arms, sizing.first)):
            raise InputError("there are too few items for a test and a roll-out", ("kind",))
        if self.test_items and not arms <= self.test_items <= (most := min(study.items, sizing.items - 1)):
            raise InputError(f"must be at least {arms} and at most {most:,}", ("test_items",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        study, size = evaluation.study, self.test_items
        if size and study.calendar:
            size = evaluation.sizing.sizes(np.array([size / evaluation.bandit.items]))[0]
        for design in [Design(_policy(evaluation, size))] if size else _tuned(evaluation):
            sizes = design.policy.bandit.sizes
            unused = (
                "Test-then-roll does not use the batch sizes that you listed: it changes the split once, after "
                f"{sizes[0]:,} items. To test on another number, set its test size (test_items)."
            )
            is_unused = isinstance(study.experiment.batches, tuple) and study.sizes != sizes
            yield replace(design, warnings=(unused,)) if is_unused else design


def _policy(evaluation: Evaluation, size: int) -> elimination.TestThenRoll:
    bandit = evaluation.bandit
    return elimination.TestThenRoll(replace(bandit, sizes=(size, bandit.items - size)), np.array([NEVER, 0]))


def _tuned(evaluation: Evaluation) -> Iterator[Design]:
    bandit, sizing = evaluation.bandit, evaluation.even_sizing
    if bandit.arms == 2:
        for plan in BoundarySearch(bandit, RunningMean.of(bandit, True), evaluation.workers).with_free_sizes(2, sizing):
            yield Design(_policy(evaluation, plan.sizes[0]), 0.5)
        return
    lag = bandit.world.delay / bandit.items

    def build(odds: Floats) -> elimination.TestThenRoll:
        return _policy(evaluation, sizing.sizes(np.array([lag + (sizing.own - lag) * as_share(odds[0])]))[0])

    start = np.array([min(0.6 * bandit.arms**0.7 / bandit.largest_gap ** (2 / 3) / sizing.own, 2)])
    yield Design(build(start), 0.0)
    gauge = simulated.gauge(evaluation, build)
    tuner = Tuner(build(start).space, gauge, np.full((1, 1), 0.6), np.zeros(bandit.arms), (1e-12, 1e3))
    for move in tuner.search(start, NOISY_ROUNDS):
        yield (design := Design(build(move.settings), move.fraction))
    yield from on_best_dates(evaluation, design.policy)
