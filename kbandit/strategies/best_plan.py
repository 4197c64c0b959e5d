"""The best of all plans for two unknown arms, against the worst case or on average."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..evaluation.context import Evaluation
from ..evaluation.method import rough_measure
from ..policies.branching import Branching
from ..solvers.plans import search
from ..solvers.priors import Prior, merge_neighbours
from ..study.model import Study
from .design import Certificate, Design, Scope, in_search
from .eliminations import best_eliminations

_UNLIKE = 1.5  # of two arms' variances: below it, uneven splits gain too little to be recommended
_EFFORT = 1 / 8  # of the final curve, where two plans must be compared by simulation
_SCOPE = Scope(
    "No plan with as many batches", shortfall=", as the bound allows any dates and has its own error taken off"
)
_GUARDED = "With a holdback or a harm guardrail, the best plan that kbandit can make is split-then-commit."


def may_be_recommended(study: Study) -> bool:
    """Whether it could gain enough on split-then-commit, which is within 5% of it under any drift."""
    if len(study.unknown_arms) != 2 or len(study.arms) != 2 or study.schedule.is_listed or _is_guarded(study):
        return False
    low, high = sorted(study.variance_range(arm)[1] for arm in study.arms)
    return len(study.sizes) > 1 and (study.experiment.stable or high > _UNLIKE * low)


def _is_guarded(study: Study) -> bool:
    return study.guardrails.harm is not None or study.guardrails.control_share > 0


def best_plans(evaluation: Evaluation, prior: Prior | None = None) -> Iterator[Design]:
    """Split-then-commit is one of all plans, so it is the first draft, and stays wherever the grid finds no better."""
    study, bandit, workers = evaluation.study, evaluation.bandit, evaluation.workers
    for simple in best_eliminations(evaluation, bandit, True, prior=prior):
        yield replace(simple, fraction=0.1 * simple.fraction)
    if _is_guarded(study) or len(bandit.sizes) == 1:
        yield replace(simple, warnings=(_GUARDED,) * _is_guarded(study))
        return
    grid, design = search.coarse_grid(bandit, evaluation.sizing, study.experiment.stable), None
    if prior:
        tree = search.fine_grid(replace(grid, differences=prior.means)).best(prior.weights, workers)
        design = Design(Branching.of(bandit, tree.pruned(), grid.is_steady), prior=prior)
    for standing in () if prior else search.minimax(grid, workers):
        policy, worst = (
            Branching.of(bandit, standing.rule.pruned(), grid.is_steady),
            Prior.of(grid.differences, 1.0, standing.prior),
        )
        yield (
            design := in_search(
                policy, design, np.ones(1), [grid.differences], [standing.losses], standing.lower, worst
            )
        )
    assert design
    means = bandit.along_curve(prior.means if prior else grid.differences)
    simple_loss, loss = (
        regret @ prior.weights if prior else regret.max()
        for regret in (rough_measure(evaluation, each.policy, _EFFORT)(means).regret for each in (simple, design))
    )
    design = replace(design, policy=simple.policy) if simple_loss <= loss else design
    if not prior and design.prior and (least := evaluation.least_possible):
        tidy, bound = merge_neighbours(design.prior), least.steady if grid.is_steady else least.any_drift
        design = replace(
            design, prior=tidy, certificate=Certificate(evaluation.atoms(tidy), bound, "absolute", scope=_SCOPE)
        )
    yield replace(design, fraction=1)
