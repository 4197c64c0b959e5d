"""The plain A/B test: an even split, with or without a roll-out of the leader."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..solvers.bandit import gaps_to_best
from ..solvers.corridor import NEVER, Corridor, Elimination
from ..solvers.corridor_search import CorridorSearch
from ..solvers.schedule import as_share
from ..solvers.simulation import Estimate
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.fields import Size
from ..study.model import Study
from .base import Strategy
from .design import Design
from .evaluation import Evaluation
from .result import Figures
from .split_then_commit import even_design


class TestThenRoll(Strategy):
    label: ClassVar[str] = "Test, then roll out"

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
                f"Split the first {size:,} items evenly. Then give the other "
                f"{bandit.items - size:,} to the arm with the "
                "best mean; arms that tie for best share them."
            )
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
    gauge = evaluation.gauge(lambda odds: _policy(evaluation, size(odds)))
    tuner = Tuner(
        _policy(evaluation, size(start)).terrain, gauge, np.full((1, 1), 0.6), np.zeros(bandit.arms), (1e-12, 1e3)
    )
    for move in tuner.search(start, NOISY_ROUNDS):
        yield size(move.settings), move.fraction


class EqualSplit(Strategy):
    label: ClassVar[str] = "Equal split"

    kind: Literal["equal-split"] = "equal-split"

    def has_exact_method(self, study: Study) -> bool:
        return True

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit = evaluation.bandit
        policy = Elimination(bandit, np.full(len(bandit.sizes), NEVER))

        def exact() -> Figures:
            """Whatever the outcomes and the world, the loss is the average gap."""
            low, high = bandit.span
            worst = policy.terrain.means(
                (np.arange(bandit.arms) != (bandit.arms - 1) * (high >= -low)) * max(high, -low)
            )
            regret = gaps_to_best(np.vstack([evaluation.means, worst])).mean(axis=1)
            wanted = worst if evaluation.study.analysis.worst_case else None
            return evaluation.figures(policy, Estimate(regret, np.zeros(len(regret))), wanted, gaussian=False)

        known = None if evaluation.study.analysis.method == "simulate" else exact
        yield Design(
            policy, "an equal split", "Split every batch evenly among all arms, to the end.", exact=known, preview=known
        )
