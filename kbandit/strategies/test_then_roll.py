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
        experiment, arms = study.experiment, len(study.arms)
        least = max(arms, experiment.smallest_batch, experiment.batch_unit)
        if self.test_items is None and experiment.items < least + max(least, experiment.smallest_batch):
            raise InputError("there are too few items for a test and a roll-out", ("kind",))
        if self.test_items and not arms <= self.test_items < experiment.items:
            raise InputError(f"must be at least {arms} and fewer than the {experiment.items:,} items", ("test_items",))

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        typed = evaluation.study.experiment.batches
        for size, fraction in [(self.test_items, 1.0)] if self.test_items else _tuned_sizes(evaluation):
            policy = _policy(evaluation, size)
            unused = (
                f"Test-then-roll does not use the batch sizes that you listed: it changes the split once, after "
                f"{size:,} items. To test on another number, set its test size (test_items)."
            )
            yield Design(
                policy, fraction, warnings=(unused,) * (isinstance(typed, tuple) and typed != policy.bandit.sizes)
            )


def _policy(evaluation: Evaluation, size: int) -> elimination.TestThenRoll:
    bandit = evaluation.bandit
    return elimination.TestThenRoll(replace(bandit, sizes=(size, bandit.items - size)), np.array([NEVER, 0]))


def _tuned_sizes(evaluation: Evaluation) -> Iterator[tuple[int, float]]:
    bandit, sizing = evaluation.bandit, evaluation.even_sizing
    if bandit.arms == 2:
        for plan in BoundarySearch(bandit, RunningMean.of(bandit, True), evaluation.workers).with_free_sizes(2, sizing):
            yield plan.sizes[0], 0.5
        return
    lag = bandit.world.delay / bandit.items

    def size(odds: Floats) -> int:
        return sizing.sizes(np.array([lag + (1 - lag) * as_share(odds[0])]))[0]

    start = np.array([min(0.6 * bandit.arms**0.7 / bandit.largest_gap ** (2 / 3), 2)])
    yield size(start), 0.0
    gauge = simulated.gauge(evaluation, lambda odds: _policy(evaluation, size(odds)))
    tuner = Tuner(
        _policy(evaluation, size(start)).space, gauge, np.full((1, 1), 0.6), np.zeros(bandit.arms), (1e-12, 1e3)
    )
    for move in tuner.search(start, NOISY_ROUNDS):
        yield size(move.settings), move.fraction
