"""The Bayes stopping rule (37)-(41), from the last look back to the first.

The prior is split into parts of one variance, each with its own sheet of the gain from going on. At each look the
parts' gains, weighted by their posterior probabilities, fill the rule's table; the table then cuts every sheet. The
risk returned is therefore that of the very rule returned, and an error in the table costs only its square.

A far-out mean can speak for a high variance, and so for going on, where a nearer one stops. Nobody could follow such a
rule from a table, so each look is held to the one boundary that gains most.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..priors import Prior
from .mesh import WINDOW, Mesh, OneArmed, Sheet, clusters, mesh_of, root_range
from .rule import Look, StoppingRule

_MOST_TABLE_ROWS = 48


@dataclass(frozen=True)
class Solution:
    rule: StoppingRule
    """The best rule among those that try the new arm; see `best_rule`."""
    trial_risk: float
    idle_risk: float
    """The risk of never trying the new arm."""

    @property
    def risk(self) -> float:
        return min(self.trial_risk, self.idle_risk)

    @property
    def best_rule(self) -> StoppingRule:
        return StoppingRule(self.rule.problem, self.rule.looks, float(self.trial_risk < self.idle_risk))


class _Part:
    def __init__(self, variance: float, means: Floats, weights: Floats) -> None:
        self.variance, self.means, self.mass = variance, means, float(weights.sum())
        self.points = np.array([means, weights / self.mass, np.log(weights)])
        self.sheet: Sheet | None = None

    def step_back(
        self, mesh: Mesh, look: int, later: Look | None, table: Sequence[Floats], ballot: Sequence[Floats]
    ) -> None:
        if self.sheet and later:
            later.cut(self.sheet)
            sheet = self.sheet = self.sheet.preceding()
        else:
            sheet = self.sheet = Sheet(mesh, self.variance, self.means, look)
        share, rows, freedom = mesh.problem.bandit.shares.item(look + 1), mesh.rows[look], mesh.freedom[look]
        place = sheet.spacing, sheet.first, sheet.spread
        native.cast_vote(
            sheet.values, place, (rows.first, rows.step), self.points, share, self.variance, freedom, *table, *ballot
        )

    def gain(self, first: Look) -> float:
        assert self.sheet
        first.cut(self.sheet)
        return self.mass * self.sheet.spacing * float(self.sheet.by_totals().sum())


def solve(
    problem: OneArmed,
    prior: Prior,
    workers: Workers,
    resolution: float = 1.0,
    bounded: float = math.inf,
    first: float | None = None,
) -> Solution:
    """The prior's weights need not sum to 1; the risks scale with them.

    Only the first `bounded` looks are held to a boundary. At 0 this is the paper's risk. At 1 it is the least of a
    class that holds every rule with boundaries, as nothing before the first look can alter its best one.
    The `first` look's boundary may be given.
    """
    parts = []
    for variance in np.unique(prior.variances):
        level = np.flatnonzero(prior.variances == variance)
        level = level[np.argsort(prior.means[level])]
        means, weights = prior.means[level], prior.weights[level]
        parts += [_Part(float(variance), means[run], weights[run]) for run in clusters(means, variance)]
    mesh = mesh_of(problem, resolution, parts[0].variance < parts[-1].variance)
    lowest, highest = min(parts[0].variance, problem.lowest_variance), max(parts[-1].variance, 1.0)
    farthest = max(float(np.abs(prior.means).max()), problem.bandit.largest_gap)

    looks: list[Look] = []
    for look, (means, estimates) in reversed(list(enumerate(_table_axes(mesh, lowest, highest, farthest)))):
        rows, columns = len(estimates), len(means)
        ballots = [np.empty((len(parts), *shape)) for shape in ((rows, columns), (rows,), (columns,))]
        later = looks[-1] if looks else None
        steps = [
            partial(part.step_back, mesh, look, later, (means, estimates), ballot)
            for part, *ballot in zip(parts, *ballots, strict=True)
        ]
        workers.share(steps, worthwhile=len(estimates) > 1)
        found = Look(
            means, estimates, native.count_votes(ballots[0], ballots[1], ballots[2], means, look < bounded), lowest
        )
        looks.append(found if look or first is None else replace(Look.above(first), typical_lowest=lowest))

    idle = float(prior.weights @ np.maximum(prior.means, 0))
    gain = problem.bandit.shares[0] * float(prior.weights @ prior.means)
    gain += sum(part.gain(looks[-1]) for part in parts if looks)
    return Solution(StoppingRule(problem, tuple(reversed(looks))), max(idle - gain, 0.0), idle)


@lru_cache(4)
def _table_axes(mesh: Mesh, lowest: float, highest: float, farthest: float) -> list[tuple[Floats, Floats]]:
    return [
        (_table_means(mesh, look, lowest, highest, farthest), _table_estimates(free, lowest, highest, mesh.resolution))
        for look, free in enumerate(mesh.freedom)
    ]


def _table_means(mesh: Mesh, look: int, lowest: float, highest: float, farthest: float) -> Floats:
    """Finer than one batch's step near 0, and coarser in proportion further out."""
    time = mesh.problem.times[look]
    core = math.sqrt(lowest / time)
    end = farthest + WINDOW * math.sqrt(highest / time + mesh.problem.bandit.baseline_variance)
    step = min(0.1, 0.5 * mesh.spacings[look] * math.sqrt(time) * mesh.resolution) / mesh.resolution
    half = math.ceil(math.asinh(end / core) / step)
    growing = np.exp(step * np.arange(-half, half + 1.0))
    return core / 2 * (growing - growing[::-1])  # sinh, which NumPy is slow at


def _table_estimates(freedom: float, lowest: float, highest: float, resolution: float) -> Floats:
    """Even in log(estimate + lowest variance), as the log odds between variances are linear in S."""
    if not freedom:
        return np.ones(1)
    low, high = np.log(np.array(root_range(freedom)) ** 2 / freedom * [lowest, highest] + lowest)
    count = min((high - low) / min(0.15, 0.35 / math.sqrt(freedom)), _MOST_TABLE_ROWS) * resolution
    return np.maximum(np.exp(np.linspace(low, high, math.ceil(count) + 1)) - lowest, 0)
