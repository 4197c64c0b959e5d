"""The best of all plans for two unknown arms, against the worst case or on average."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from ..evaluation.context import Evaluation
from ..evaluation.method import rough_measure
from ..notes import Note
from ..policies.branching import Branching
from ..solvers.plans import search
from ..solvers.plans.grid import Grid
from ..solvers.priors import Prior, merge_neighbours
from ..study.model import Study
from .design import Certificate, Design, Scope, in_search
from .elimination_search import best_eliminations

_UNLIKE = 1.5  # of two arms' variances: below it, uneven splits gain too little to be recommended
_EFFORT = 1 / 8  # of the final curve, where two plans must be compared by simulation
_SCOPE = Scope(
    "No plan with as many looks", shortfall=", as the bound allows any dates and has its own error taken off"
)
_GUARDED = Note(
    "guarded-plan", "With a holdback or a harm guardrail, the best plan that kbandit can make is split-then-commit."
)


def may_be_recommended(study: Study) -> bool:
    """Whether the best plan could gain enough on split-then-commit, which is within 5% of it under any drift."""
    is_unknown_pair = len(study.arms) == len(study.unknown_arms) == 2
    if not is_unknown_pair or study.schedule.is_listed or study.guardrails.favours_the_first:
        return False
    low, high = sorted(study.variance_range(arm)[1] for arm in study.arms)
    return len(study.sizes) > 1 and (study.experiment.stable or high > _UNLIKE * low)


def best_plans(evaluation: Evaluation, prior: Prior | None = None) -> Iterator[Design]:
    """Split-then-commit is one of all plans, so it is the first draft, and stays wherever the grid finds no better."""
    study, bandit, workers = evaluation.study, evaluation.bandit, evaluation.workers
    for simple in best_eliminations(evaluation, bandit, True, prior=prior):
        yield replace(simple, fraction=0.1 * simple.fraction)
    if study.guardrails.favours_the_first or len(bandit.sizes) == 1:
        yield replace(simple, warnings=(_GUARDED,) * study.guardrails.favours_the_first)
        return
    pairs = replace(evaluation.sizing, smallest=max(evaluation.sizing.smallest, 2))  # one item compares nothing
    grid = search.coarse_grid(bandit, pairs if pairs.most_batches > 1 else evaluation.sizing, study.experiment.stable)
    if prior:
        grid = replace(grid, differences=prior.means)
        tree = search.fine_grid(grid).best(prior.weights, workers)
        design = Design(Branching.of(bandit, tree.pruned(), grid.is_steady), prior=prior)
    else:
        design = yield from _minimax(evaluation, grid)
    means = bandit.along_curve(grid.differences)
    simple_loss, loss = (
        regret @ prior.weights if prior else regret.max()
        for regret in (rough_measure(evaluation, each.policy, _EFFORT)(means).regret for each in (simple, design))
    )
    yield replace(design, policy=simple.policy if simple_loss <= loss else design.policy, fraction=1)


def _minimax(evaluation: Evaluation, grid: Grid) -> Generator[Design, None, Design]:
    least, design = evaluation.least_possible, None
    bound = (least.steady if grid.is_steady else least.any_drift) if least else None
    for standing in search.minimax(grid, evaluation.workers):
        policy = Branching.of(grid.bandit, standing.rule.pruned(), grid.is_steady)
        # A grid's own Bayes risk is a little too high to be a bound.
        lower = min(standing.lower, bound / evaluation.units.scale) if bound else standing.lower
        prior = Prior.of(grid.differences, 1.0, standing.prior)
        yield (design := in_search(policy, design, np.ones(1), [grid.differences], [standing.losses], lower, prior))
    assert design
    tidy = merge_neighbours(prior)
    return replace(design, prior=tidy, certificate=Certificate(evaluation.atoms(tidy), bound, "absolute", scope=_SCOPE))
