"""All of a policy's figures, the most wanted first."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..policies.base import Policy
from . import exact, simulated
from .average import average_regret
from .context import Evaluation
from .distribution import distribution_at, telling_means
from .drift import worst_with_drift
from .endings import harm_chance
from .figures import Figures
from .method import exact_method


def evaluate(
    evaluation: Evaluation, policy: Policy, relative: bool, with_drift: bool
) -> Iterator[tuple[Figures, float]]:
    """Ever fuller figures, each with the share of the work that is done."""
    # A misstated variance is a surprise, so it enters only here, after the rule has been made.
    policy = policy.in_world(variance_ratio=evaluation.study.analysis.true_variance_ratio)
    method = exact_method(evaluation, policy)
    stages = [(exact.figures(evaluation, policy, method, relative), 1.0)] if method else None
    for figures, fraction in stages or simulated.figures(evaluation, policy):
        yield figures, 0.8 * fraction
    figures = replace(figures, average=average_regret(evaluation, policy, method), harm=harm_chance(evaluation, policy))
    if (worst := figures.worst) and with_drift:
        figures = replace(figures, worst_with_drift=worst_with_drift(evaluation, policy, worst))
    if worst and worst.at_limit and not evaluation.brief:
        means = np.clip(2 * evaluation.units.standard_means(np.array([worst.means])), *policy.bandit.possible_means)
        wider = simulated.probe(evaluation, policy, 1 / 16)(means).regret[0] * evaluation.units.scale
        figures = replace(figures, worst=replace(worst, if_wider=float(wider)))
    if worst and not evaluation.brief:
        found = distribution_at(evaluation, policy, telling_means(evaluation, worst), worst.variance)
        figures = replace(figures, outlook=found)
    yield figures, 1.0
