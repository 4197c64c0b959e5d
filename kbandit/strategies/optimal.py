"""What the Bayes and minimax strategies share: their settings, and one arm or two."""

from collections.abc import Generator
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from ..errors import InputError
from ..evaluation.context import Evaluation
from ..evaluation.method import exact_method
from ..generators import last
from ..notes import Note
from ..policies.base import Policy
from ..policies.description import Rule
from ..policies.stopping import Stopping
from ..policies.threshold import Threshold
from ..solvers.boundary_search import BoundaryPlan, BoundarySearch
from ..solvers.crossing import RunningMean
from ..solvers.one_armed.either_variance import EitherVariance
from ..solvers.one_armed.mesh import OneArmed
from ..solvers.one_armed.rule import StoppingRule
from ..solvers.priors import Prior
from ..solvers.two_armed.lattice import Lattice, LatticeRule, has_lattice, lattice_of
from ..study import limits
from ..study.model import Study
from ..study.units import Units, standard_bandit
from .base import Opened
from .design import Design


class Optimal(Opened):
    variance_from: Literal["batches", "items"] = Field(
        "batches", title="Variance from", description="Learn an unknown variance from batch totals, or from every item"
    )

    def has_exact_method(self, study: Study) -> bool:
        sizes = self.sizes(study)
        return not self.gives_whole_batches(study) or len(sizes) == 2 or has_lattice(sizes)

    def gives_whole_batches(self, study: Study) -> bool:
        """Whether this is paper B's rule for two unknown arms, which never splits a batch."""
        return not study.arms[0].is_known and self.schedule == "given"

    def is_best_plan(self, study: Study) -> bool:
        """Whether every batch's size and split follow the data."""
        return not study.arms[0].is_known and self.schedule == "optimal"

    def name_in(self, study: Study) -> str:
        if self.is_best_plan(study):
            return "Best of all plans" + ", on average" * (self.kind == "bayes")
        return f"Whole-batch {self.phrase or self.label}" if self.gives_whole_batches(study) else super().name_in(study)

    def rule_of(self, policy: Policy, units: Units) -> Rule:
        rule = super().rule_of(policy, units)
        is_split_then_commit = self.schedule == "optimal" and policy.traits.keeps_proportions
        return replace(rule, headline="split-then-commit") if is_split_then_commit else rule

    def check(self, study: Study) -> None:
        if len(study.arms) > 2:
            raise InputError(f"{self.label} is for two arms; with more, use bather or split-then-commit", ("kind",))
        sizes = self.sizes(study)
        if study.arms[0].is_known:
            check_variance_range(study)
            return
        if self.schedule == "optimal":
            return
        if len(sizes) > (most := limits.WHOLE_BATCH_RULE_BATCHES) or not (len(sizes) == 2 or has_lattice(sizes, True)):
            reason = f"“{self.title(study)}” takes up to {most - 1} evenly spaced looks, or about 17 uneven ones"
            raise InputError(reason, ("experiment", "batches"))
        super().check(study)

    def openings_only(self, study: Study) -> Design:
        """The whole-batch rule for two batches."""
        warning = Note(
            "openings-only",
            "With one look, each arm gets one batch and nothing is left to decide. Test-then-roll does far better: it "
            "splits the first batch, and gives the second to the leader.",
        )
        return Design(Threshold(standard_bandit(study, self.sizes(study)), np.zeros(0)), warnings=(warning,))

    def lattice(self, study: Study) -> Lattice:
        return lattice_of(standard_bandit(study, self.sizes(study)))

    def threshold(self, study: Study, rule: LatticeRule) -> Threshold:
        return Threshold(standard_bandit(study, self.sizes(study)), rule.bounds)

    def problem(self, study: Study, sizes: tuple[int, ...] | None = None) -> OneArmed:
        bandit = standard_bandit(study, sizes or self.sizes(study))
        return OneArmed(bandit, study.lowest_variance_share, self.variance_from == "items")

    def sizings(
        self, evaluation: Evaluation, prior: Prior | None, lowest_variance: float = 1.0
    ) -> Generator[Design, None, BoundaryPlan]:
        """Draft rules while the best sizes are sought, against both the largest variance and this lowest."""
        bandit = evaluation.bandit
        either = EitherVariance(1.0, False, bandit.baseline_variance, lowest_variance=lowest_variance)
        process = either if lowest_variance < 1 else RunningMean.of(bandit, False)
        search = BoundarySearch(bandit, process, evaluation.workers, prior)
        for plan in search.with_free_sizes(len(bandit.sizes), evaluation.sizing):
            problem = self.problem(evaluation.study, plan.sizes)
            rule = StoppingRule.above(problem, -plan.bounds[1:] / problem.times**0.5)
            yield Design(Stopping.of(rule), 0.2, "Sizing the batches")
        return plan


def gaussian_caveat(evaluation: Evaluation, policy: Policy) -> str:
    """What to add to a Gaussian solver's own figure where the study's world is another."""
    method = exact_method(evaluation, policy)
    return "" if method and method.is_gaussian else " with Gaussian outcomes in a still world"


def count_caveat(evaluation: Evaluation) -> str:
    """The `gaussian_caveat` for a binomial solver, which allows for a delay."""
    return " if the rates hold steady" * bool(evaluation.bandit.world.trend or evaluation.bandit.world.cycle)


def check_variance_range(study: Study) -> None:
    """Refuse an unknown variance that the one-armed recursion cannot take."""
    low, high = study.variance_range(study.arms[-1])
    if high / low > limits.UNKNOWN_VARIANCE_RATIO:
        most = f"{limits.UNKNOWN_VARIANCE_RATIO:,.0f}"
        raise InputError(f"the top of the range may be at most {most} times its bottom", ("arms", 1, "variance"))
    if low < high and len(study.sizes) > limits.UNKNOWN_VARIANCE_BATCHES:
        most = f"{limits.UNKNOWN_VARIANCE_BATCHES - 1:,}"
        raise InputError(f"with an unknown variance, use at most {most} looks", ("experiment", "batches"))


def baseline_warnings(evaluation: Evaluation, one_armed_loss: float) -> tuple[str, ...]:
    """What trusting the baseline costs, against running both arms with as many batches."""
    study, units = evaluation.study, evaluation.units
    known = study.arms[0]
    if known.known_from is None:
        words = (
            "This takes the baseline of “{arm}” as exact. If it is an estimate, say how many past {items} it is known "
            "from: its error adds to the loss."
        )
        return (Note("exact-baseline", words, arm=known.name, items=units.item.many),)
    both = evaluation.distrusting
    search = BoundarySearch(both, RunningMean.of(both, True), evaluation.workers)
    listed = study.schedule.is_listed
    plans = search.with_sizes(both.sizes) if listed else search.with_free_sizes(len(both.sizes), evaluation.sizing)
    plan = last(plans)
    if plan.loss >= one_armed_loss:
        return ()
    words = (
        "Running both arms would be safer than trusting a baseline from {items}: with “{arm}” not known, "
        "split-then-commit loses at most about {loss}."
    )
    loss = units.loss_text(plan.loss * units.scale)
    return (Note("weak-baseline", words, items=units.item.counted(known.known_from), arm=known.name, loss=loss),)
