"""The strategy that loses least on average over a prior."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..solvers.one_armed import bayes
from ..solvers.priors import Prior, PriorAt
from ..solvers.refinement import refine
from ..solvers.two_armed import optimal
from ..study.model import Study
from . import stopping
from .baseline import baseline_warnings
from .design import Design
from .evaluation import Evaluation
from .optimal import LATTICE_RESOLUTIONS, Optimal, duel_design
from .priors import PriorFamily, StatedPrior, check_prior, standard_prior
from .stopping_figures import TOLERANCE, resolutions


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
        check_prior(self.prior, study)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        priors = cache(standard_prior(self.prior, evaluation.study))
        return (self._one_armed if evaluation.bandit.has_known_arm else self._two_armed)(evaluation, priors)

    def _one_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        sizes = None
        for design in self.sizings(evaluation, priors(0.5)) if self.schedule == "optimal" else ():
            sizes = design.policy.bandit.sizes
            yield design
        problem, workers = self.problem(evaluation.study, sizes), evaluation.workers
        with_scatter = bool(np.ptp(priors(0.5).variances))
        if with_scatter:  # otherwise the real answer comes as quickly as a sketch
            rough = bayes.solve(problem, priors(0.5), workers, 0.6).best_rule
            yield replace(stopping.stopping_design(evaluation, rough, self.label), fraction=0.3, prior=priors(0.5))
        for solution, error in refine(
            lambda resolution: bayes.solve(problem, priors(resolution), workers, resolution),
            lambda solution: np.array(solution.risk),
            resolutions(problem, with_scatter),
            TOLERANCE,
        ):
            design = stopping.stopping_design(evaluation, solution.best_rule, self.label)
            yield (design := _with_risk(evaluation, design, priors(1), solution.risk, float(error)))
        yield replace(design, facts={**design.facts, "warnings": baseline_warnings(evaluation, solution.risk)})

    def _two_armed(self, evaluation: Evaluation, priors: PriorAt) -> Iterator[Design]:
        lattice = self.lattice(evaluation.study)
        for solution, error in refine(
            lambda resolution: optimal.solve(lattice, priors(resolution), evaluation.workers, resolution),
            lambda solution: np.array(solution.risk),
            LATTICE_RESOLUTIONS,
            1e-5,
        ):
            design = duel_design(evaluation, solution.rule, self.label)
            yield _with_risk(
                evaluation, design, priors(1), solution.risk, float(error) + lattice.rounding_error * solution.risk
            )


def _with_risk(evaluation: Evaluation, design: Design, prior: Prior, risk: float, error: float) -> Design:
    scale = evaluation.units.scale
    model = "" if design.exact else ", with Gaussian outcomes in a still world,"
    remark = f"Averaged over your prior{model} it loses {evaluation.units.loss_text(risk * scale)}."
    facts = {"bayes_risk": risk * scale, "bayes_risk_error": error * scale, "remark": remark}
    return replace(design, prior=prior, facts={**design.facts, **facts})
