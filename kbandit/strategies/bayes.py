"""The strategy that loses least on average over a prior."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..evaluation.context import Evaluation
from ..evaluation.priors import standard_prior
from ..policies.base import Policy
from ..policies.stopping import Stopping
from ..solvers.bandit import Bandit, gaps_to_best
from ..solvers.grids import refine
from ..solvers.one_armed import bayes
from ..solvers.one_armed.count_search import CountSearch
from ..solvers.one_armed.counts import CountRecursion, Looks
from ..solvers.one_armed.mesh import TOLERANCE, resolutions
from ..solvers.priors import Prior, PriorAt
from ..solvers.two_armed import optimal
from ..study.model import Study, check_prior
from ..study.priors import PriorFamily, StatedPrior
from ..words import percent
from .best_plan import best_plans, may_be_recommended
from .design import Certificate, Design
from .optimal import Optimal, baseline_warnings, count_caveat, gaussian_caveat

_NOTABLE = 0.99  # of a risk


class BayesStrategy(Optimal):
    label: ClassVar[str] = "Bayes rule"
    rank: ClassVar[int] = 6

    kind: Literal["bayes"] = "bayes"
    prior: StatedPrior = Field(
        PriorFamily.model_construct(family="uniform"),
        title="Prior",
        description="If none is given, the study's own, or else uniform",
    )

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        if study.experiment.goal != "average" or not (study.arms[0].is_known or may_be_recommended(study)):
            return None
        found = super().suggested(study)
        return found and found.with_keys(schedule=cls.suggested_schedule(study))

    def check(self, study: Study) -> None:
        super().check(study)
        check_prior(study, self.prior)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        study = evaluation.study
        stated = self.prior if "prior" in self.model_fields_set else study.experiment.prior or self.prior
        if self.is_best_plan(study):
            return self._best_plans(evaluation, standard_prior(stated, study, any_sizes=True)(1))
        priors = cache(standard_prior(stated, study))
        return (self._one_armed if evaluation.bandit.has_known_arm else self._two_armed)(evaluation, priors)

    def _best_plans(self, evaluation: Evaluation, prior: Prior) -> Iterator[Design]:
        for design in best_plans(evaluation, prior):
            yield replace(design, prior=prior)
        means = evaluation.bandit.along_curve(prior.means)
        method = design.policy.in_world(trend=0, cycle=0).exact(evaluation.workers, evaluation.farthest)
        if method:
            coarse, risk = (float(prior.weights @ method.regret(means, each)) for each in method.resolutions[:2])
            error = abs(risk - coarse) + method.relative_error * risk
            found = _with_risk(
                evaluation, design.policy, prior, risk, error, gaussian_caveat(evaluation, design.policy)
            )
            yield replace(found, warnings=design.warnings)

    def _one_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        sizes = (yield from self.sizings(evaluation, priors(0.5))).sizes if self.schedule == "optimal" else None
        problem, workers = self.problem(evaluation.study, sizes), evaluation.workers
        if CountRecursion.serves(problem.bandit):
            yield self._on_counts(evaluation, problem.bandit, priors)
            return
        learns_variance, aside = bool(np.ptp(priors(0.5).variances)), ""
        if learns_variance:  # otherwise the real answer comes as quickly as a sketch
            rough = bayes.solve(problem, priors(0.5), workers, 0.6)
            yield Design(Stopping.of(rough.best_rule), 0.3, prior=priors(0.5))
            if (free := bayes.solve(problem, priors(0.5), workers, 0.6, bounded=0).risk) < _NOTABLE * rough.risk:
                aside = f" A rule with no single boundary could lose about {percent(1 - free / rough.risk, 1)} less."
        for solution, error in refine(
            lambda resolution: bayes.solve(problem, priors(resolution), workers, resolution),
            lambda solution: np.array(solution.risk),
            resolutions(problem, learns_variance),
            TOLERANCE,
        ):
            policy = Stopping.of(solution.best_rule)
            caveat = gaussian_caveat(evaluation, policy)
            yield (design := _with_risk(evaluation, policy, priors(1), solution.risk, float(error), caveat, aside))
        yield replace(design, warnings=baseline_warnings(evaluation, solution.risk))

    def _on_counts(self, evaluation: Evaluation, bandit: Bandit, priors: PriorAt) -> Design:
        """For 0/1 outcomes, with whole-number thresholds. The only error is that of the prior's quadrature."""
        prior, finer = priors(1), priors(2)
        recursion = CountRecursion.for_search(bandit, prior.means)
        rule = recursion.bayes(Looks.of(bandit), prior.weights)
        if self.schedule == "optimal":
            search = CountSearch(
                recursion, lambda regret: regret @ prior.weights, evaluation.sizing, evaluation.workers
            )
            rule = recursion.bayes([rule, *search.improve(rule)][-1].looks, prior.weights)
        trial, idle = prior.weights @ recursion.regret(rule), prior.weights @ np.maximum(prior.means, 0)
        regret = CountRecursion(bandit, finer.means).regret(rule) if trial < idle else np.maximum(finer.means, 0)
        policy, risk = Stopping.of_counts(bandit, rule, float(trial < idle)), float(finer.weights @ regret)
        error = abs(risk - float(min(trial, idle))) + 1e-5 * risk
        design = _with_risk(evaluation, policy, prior, risk, error, count_caveat(evaluation))
        return replace(design, warnings=baseline_warnings(evaluation, risk))

    def _two_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        if len(evaluation.bandit.sizes) == 2:
            design, prior = self.openings_only(evaluation.study), priors(2)
            gaps = gaps_to_best(evaluation.bandit.along_curve(prior.means))
            risk = float(prior.weights @ gaps @ design.policy.bandit.opening_batches)
            yield replace(_with_risk(evaluation, design.policy, prior, risk, 1e-6 * risk, ""), warnings=design.warnings)
            return
        lattice = self.lattice(evaluation.study)
        for solution, error in refine(
            lambda resolution: optimal.solve(lattice, priors(resolution), evaluation.workers, resolution),
            lambda solution: np.array(solution.risk),
            optimal.RESOLUTIONS,
            1e-5,
        ):
            policy = self.threshold(evaluation.study, solution.rule)
            doubt = float(error) + lattice.rounding_error * solution.risk
            yield _with_risk(evaluation, policy, priors(1), solution.risk, doubt, gaussian_caveat(evaluation, policy))


def _with_risk(
    evaluation: Evaluation, policy: Policy, prior: Prior, risk: float, error: float, caveat: str, aside: str = ""
) -> Design:
    scale = evaluation.units.scale
    remark = f"Averaged over your prior{caveat and f',{caveat},'} it loses {evaluation.units.loss_text(risk * scale)}."
    certificate = Certificate(bayes_risk=risk * scale, bayes_risk_error=error * scale, remark=remark + aside)
    return Design(policy, certificate=certificate, prior=prior)
