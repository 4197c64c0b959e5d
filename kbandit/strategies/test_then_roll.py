"""The plain A/B test: an even split, then a roll-out of the leader."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..solvers.corridor import NEVER, Corridor, Elimination
from ..solvers.corridor_search import CorridorSearch
from ..solvers.schedule import as_share
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.fields import Size
from ..study.model import Study
from . import by_simulation
from .base import Strategy
from .design import Design
from .evaluation import Evaluation
from .split_then_commit import even_design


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
        bandit = evaluation.bandit
        for size, fraction in [(self.test_items, 1.0)] if self.test_items else _tuned_sizes(evaluation):
            instructions = (
                f"Split the first {size:,} items evenly. Then give the other {bandit.items - size:,} to the arm with "
                "the best mean; arms that tie for best share them."
            )
            if bandit.has_known_arm:
                instructions += " The known arm's mean is taken to be the baseline."
            design = even_design(
                evaluation, _policy(evaluation, size), f"a test on {size:,} items, then a roll-out", instructions
            )
            yield replace(design, fraction=fraction, facts={"test_items": size})


def _policy(evaluation: Evaluation, size: int) -> Elimination:
    bandit = evaluation.bandit
    return Elimination(replace(bandit, sizes=(size, bandit.items - size)), np.array([NEVER, 0]))


def _tuned_sizes(evaluation: Evaluation) -> Iterator[tuple[int, float]]:
    bandit, sizing = evaluation.bandit, evaluation.even_sizing
    if bandit.arms == 2:
        for plan in CorridorSearch(bandit, Corridor.of(bandit, True), evaluation.workers).with_free_sizes(2, sizing):
            yield plan.sizes[0], 0.5
        return
    lag = bandit.world.delay / bandit.items

    def size(odds: Floats) -> int:
        return sizing.sizes(np.array([lag + (1 - lag) * as_share(odds[0])]))[0]

    start = np.array([min(0.6 * bandit.arms**0.7 / bandit.reach ** (2 / 3), 2)])
    yield size(start), 0.0
    gauge = by_simulation.gauge(evaluation, lambda odds: _policy(evaluation, size(odds)))
    tuner = Tuner(
        _policy(evaluation, size(start)).terrain, gauge, np.full((1, 1), 0.6), np.zeros(bandit.arms), (1e-12, 1e3)
    )
    for move in tuner.search(start, NOISY_ROUNDS):
        yield size(move.settings), move.fraction
