"""The plain A/B test: an even split, then a roll-out of the leader."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..notes import Note
from ..policies import elimination
from ..study.fields import Size
from ..study.model import Study
from .design import Design
from .elimination_search import Comparing, best_eliminations


class TestThenRoll(Comparing):
    label: ClassVar[str] = "Test, then roll out"
    phrase: ClassVar[str] = "a test"
    needs_a_look: ClassVar[bool] = True
    rank: ClassVar[int] = 1

    kind: Literal["test-then-roll"] = "test-then-roll"
    test_items: Size | None = Field(
        None, title="Test size", description="Items in the test, over all arms. Empty tunes it"
    )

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
        first = size or evaluation.sizing.first
        bandit = replace(self.bandit(evaluation), sizes=(first, evaluation.bandit.items - first))
        for design in best_eliminations(evaluation, bandit, not size, elimination.TestThenRoll):
            sizes = design.policy.bandit.sizes
            unused = Note(
                "sizes-unused",
                "Test-then-roll does not use the batch sizes that you listed: it changes the split once, after "
                "{items}. To test on another number, set its test size (test_items).",
                items=evaluation.units.item.counted(sizes[0]),
            )
            is_unused = isinstance(study.experiment.batches, tuple) and study.sizes != sizes
            yield replace(design, warnings=(unused,)) if is_unused else design
