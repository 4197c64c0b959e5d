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
from ..solvers.one_armed import bayes
from ..solvers.one_armed.mesh import TOLERANCE, resolutions
from ..solvers.priors import Prior, PriorAt
from ..solvers.refinement import refine
from ..solvers.two_armed import optimal
from ..study.model import Study
from ..study.priors import PriorFamily, StatedPrior
from .baseline import baseline_warnings
from .design import Certificate, Design
from .optimal import Optimal, model_caveat


class BayesStrategy(Optimal):
    label: ClassVar[str] = "Bayes rule"
    rank: ClassVar[int] = 6

    kind: Literal["bayes"] = "bayes"
    prior: StatedPrior = Field(PriorFamily.model_construct(family="uniform"), title="Prior")

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        return None  # a prior is the user's to give

    def check(self, study: Study) -> None:
        super().check(study)
        study.check_prior(self.prior)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        priors = cache(standard_prior(self.prior, evaluation.study))
        return (self._one_armed if evaluation.bandit.has_known_arm else self._two_armed)(evaluation, priors)

    def _one_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        sizes = None
        for design in self.sizings(evaluation, priors(0.5)) if self.schedule == "optimal" else ():
            sizes = design.policy.bandit.sizes
            yield design
        problem, workers = self.problem(evaluation.study, sizes), evaluation.workers
        learns_variance = bool(np.ptp(priors(0.5).variances))
        if learns_variance:  # otherwise the real answer comes as quickly as a sketch
            rough = bayes.solve(problem, priors(0.5), workers, 0.6).best_rule
            yield Design(Stopping.of(rough), 0.3, prior=priors(0.5))
        for solution, error in refine(
            lambda resolution: bayes.solve(problem, priors(resolution), workers, resolution),
            lambda solution: np.array(solution.risk),
            resolutions(problem, learns_variance),
            TOLERANCE,
        ):
            yield (
                design := _with_risk(
                    evaluation, Stopping.of(solution.best_rule), priors(1), solution.risk, float(error)
                )
            )
        yield replace(design, warnings=baseline_warnings(evaluation, solution.risk))

    def _two_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        lattice = self.lattice(evaluation.study)
        for solution, error in refine(
            lambda resolution: optimal.solve(lattice, priors(resolution), evaluation.workers, resolution),
            lambda solution: np.array(solution.risk),
            optimal.RESOLUTIONS,
            1e-5,
        ):
            policy = self.threshold(evaluation.study, solution.rule)
            yield _with_risk(
                evaluation, policy, priors(1), solution.risk, float(error) + lattice.rounding_error * solution.risk
            )


def _with_risk(evaluation: Evaluation, policy: Policy, prior: Prior, risk: float, error: float) -> Design:
    scale, caveat = evaluation.units.scale, model_caveat(evaluation, policy)
    remark = f"Averaged over your prior{caveat and f',{caveat},'} it loses {evaluation.units.loss_text(risk * scale)}."
    certificate = Certificate(bayes_risk=risk * scale, bayes_risk_error=error * scale, remark=remark)
    return Design(policy, certificate=certificate, prior=prior)
