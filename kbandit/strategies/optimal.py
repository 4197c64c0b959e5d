"""What the Bayes and minimax strategies share: their settings, and one arm or two."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Literal

from pydantic import Field

from .. import words
from ..errors import InputError
from ..solvers.corridor import Corridor
from ..solvers.corridor_search import CorridorPlan, CorridorSearch
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.rule import StoppingRule
from ..solvers.priors import Prior
from ..solvers.two_armed.duel import Duel
from ..solvers.two_armed.lattice import Lattice, LatticeRule, has_lattice
from ..study import limits
from ..study.model import Study
from ..study.units import standard_bandit
from .bather_methods import lattice_of, with_rounding_error
from .design import Design
from .evaluation import Evaluation
from .opening import Opened
from .stopping import stopping_design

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
        sizes, (low, high) = self.sizes(study), study.variance_range(study.arms[-1])
        if study.arms[0].is_known:
            if high / low > limits.UNKNOWN_VARIANCE_RATIO:
                most = f"{limits.UNKNOWN_VARIANCE_RATIO:,.0f}"
                raise InputError(
                    f"the top of the range may be at most {most} times its bottom", ("arms", 1, "variance")
                )
            if low < high and len(sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
                most = f"{limits.UNKNOWN_VARIANCE_BATCHES:,}"
                raise InputError(f"with an unknown variance, use at most {most}", ("experiment", "batches"))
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
        low, high = study.variance_range(study.arms[-1])
        return OneArmed(standard_bandit(study, sizes or self.sizes(study)), low / high, self.variance_from == "items")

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
    if not (policy.bandit.world.is_still and evaluation.trusts_gaussian(policy.bandit)):
        return design
    curves = cache(partial(rule.curve, evaluation.farthest, evaluation.workers))
    return replace(
        design,
        exact=lambda: with_rounding_error(evaluation.exact(policy, curves, LATTICE_RESOLUTIONS), rule.lattice),
        preview=lambda: evaluation.preview(policy, curves(LATTICE_RESOLUTIONS[0])),
    )


def baseline_warnings(evaluation: Evaluation, one_armed_loss: float) -> tuple[str, ...]:
    """What trusting the baseline costs, against running both arms with as many batches."""
    study, bandit, units = evaluation.study, evaluation.bandit, evaluation.units
    known = study.arms[0]
    if known.known_from is None:
        return (
            f"This takes the baseline of “{known.name}” as exact. If it is an estimate, say how many items it rests on "
            "(known_from): its error adds to the loss.",
        )
    both = replace(
        bandit, variances=(bandit.baseline_variance * known.known_from / bandit.items, 1.0), baseline_variance=0
    )
    search = CorridorSearch(both, Corridor.of(both, True), evaluation.workers)
    listed = isinstance(study.experiment.batches, tuple)
    plans = search.with_sizes(both.sizes) if listed else search.with_free_sizes(len(both.sizes), evaluation.sizing)
    plan: CorridorPlan = deque(plans, maxlen=1).pop()
    if plan.loss >= one_armed_loss:
        return ()
    return (
        f"Running both arms would be safer than trusting a baseline from {known.known_from:,} "
        f"items: with “{known.name}” "
        f"not known, split-then-commit loses at most about {units.loss_text(plan.loss * units.scale)}.",
    )
