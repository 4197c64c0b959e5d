"""What the Bayes and minimax strategies share: their settings, and one arm or two."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from pydantic import Field

from .. import words
from ..errors import InputError
from ..solvers.corridor import Corridor
from ..solvers.corridor_search import CorridorSearch
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.rule import StoppingRule
from ..solvers.priors import Prior
from ..solvers.two_armed.duel import Duel
from ..solvers.two_armed.lattice import Lattice, LatticeRule, has_lattice
from ..study.model import Study
from ..study.units import standard_bandit
from . import by_recursion
from .by_recursion import lattice_of, with_rounding_error
from .design import Design
from .evaluation import Evaluation
from .scheduled import Opened
from .stopping import check_variance_range, stopping_design

LATTICE_RESOLUTIONS = (1.3, 1.8, 2.7)


class Optimal(Opened):
    variance_from: Literal["batches", "items"] = Field(
        "batches", title="Variance from", description="Learn an unknown variance from batch totals, or from every item"
    )

    def has_exact_method(self, study: Study) -> bool:
        return True

    def check(self, study: Study) -> None:
        if len(study.arms) > 2:
            raise InputError(f"{self.label} is for two arms; with more, use bather or split-then-commit", ("kind",))
        sizes = self.sizes(study)
        if study.arms[0].is_known:
            check_variance_range(study)
            return
        if self.schedule == "optimal":
            raise InputError("with two unknown arms, split-then-commit and bather choose sizes", ("schedule",))
        if not has_lattice(sizes):
            raise InputError(
                f"{self.label} for two unknown arms takes 3 to 500 equal batches of 100 items "
                "or more, or about 18 others",
                ("experiment", "batches"),
            )

    def lattice(self, study: Study) -> Lattice:
        lattice = lattice_of(standard_bandit(study, self.sizes(study)))
        assert lattice
        return lattice

    def problem(self, study: Study, sizes: tuple[int, ...] | None = None) -> OneArmed:
        bandit = standard_bandit(study, sizes or self.sizes(study))
        return OneArmed(bandit, study.lowest_variance_share, self.variance_from == "items")

    def sizings(self, evaluation: Evaluation, prior: Prior | None) -> Iterator[Design]:
        """Draft rules while the best sizes are sought, which is done at the largest variance."""
        bandit = evaluation.bandit
        search = CorridorSearch(bandit, Corridor.of(bandit, False), evaluation.workers, prior)
        for plan in search.with_free_sizes(len(bandit.sizes), evaluation.sizing):
            problem = self.problem(evaluation.study, plan.sizes)
            rule = StoppingRule.above(problem, -plan.bounds[1:] / problem.times**0.5)
            yield replace(stopping_design(evaluation, rule, self.label), fraction=0.2, stage="Sizing the batches")


def duel_design(evaluation: Evaluation, rule: LatticeRule, label: str) -> Design:
    policy = Duel(standard_bandit(evaluation.study, rule.lattice.bandit.sizes), rule)
    instructions = (
        f"Run {words.batch_sizes(policy.bandit.sizes)}. Give each arm one opening batch. Then give each whole batch to "
        f"“{evaluation.study.arms[1].name}” if its lead in the means is above the line in the decision map, which "
        f"depends on each arm's items so far, and otherwise to “{evaluation.study.arms[0].name}”. The Run tab and "
        "kbandit advise look it up for you."
    )
    design = Design(policy, f"the two-armed {label}", instructions)
    if not (policy.bandit.world.is_still and by_recursion.trusts_gaussian(evaluation, policy.bandit)):
        return design
    curves = cache(partial(rule.curve, evaluation.farthest, evaluation.workers))
    return replace(
        design,
        exact=lambda: with_rounding_error(
            by_recursion.figures(evaluation, policy, curves, LATTICE_RESOLUTIONS), rule.lattice
        ),
        preview=lambda: by_recursion.preview(evaluation, policy, curves(LATTICE_RESOLUTIONS[0])),
    )
