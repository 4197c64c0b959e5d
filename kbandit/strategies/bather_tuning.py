"""Tuning the a and the batch sizes of Bather's rule."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..arrays import Floats
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..evaluation.method import exact_method, rough_measure
from ..policies.base import search_space
from ..policies.bather import A_BOUNDS, Bather
from ..solvers.schedule import GROWTH_BOUNDS, as_share, growing_times
from ..solvers.simulation import Estimate
from ..solvers.tuning import EXACT_ROUNDS, NOISY_ROUNDS, Move, Tuner, shared_directions
from ..solvers.worst_case import Measure
from ..words import rounded


def tune(evaluation: Evaluation, start: Bather, free_a: bool, free_sizes: bool) -> Iterator[tuple[Bather, Move]]:
    """The settings are each arm's a and then, if the sizes are free, the three numbers that shape them."""
    bandit, arms = start.bandit, start.bandit.arms
    openings, batches = arms - bandit.has_known_arm, len(bandit.sizes)

    def build(settings: Floats, digits: int = 15) -> Bather:
        rule = replace(start, a=np.array([rounded(a, digits) for a in settings[:arms]]) if free_a else start.a)
        if not free_sizes:
            return rule
        later = growing_times(as_share(settings[arms]), as_share(settings[arms + 1]), settings[-1], batches - openings)
        times = np.append(as_share(settings[arms]) / openings * np.arange(1, openings), later)
        return replace(rule, bandit=replace(bandit, sizes=evaluation.sizing.sizes(times * evaluation.sizing.own)))

    # A known arm has no bonus, so its a merely follows another arm's.
    spreads = np.array(bandit.variances) + 1j * np.array(start.stated_variances)
    spreads[0] = spreads[0] or spreads[1]
    directions, settings = shared_directions(spreads)[: arms * free_a], start.a
    low, high = np.full(arms, A_BOUNDS[0]), np.full(arms, A_BOUNDS[1])
    if free_sizes:
        opened = min(0.6 * arms**0.8 / bandit.largest_gap / evaluation.sizing.own, openings / batches, 0.5)
        settings = np.append(settings, [opened / (1 - opened), max(0.4 * (batches - openings), 2 * opened), 1.3])
        directions = np.vstack([np.pad(directions, [(0, 0), (0, 3)]), np.eye(arms + 3)[arms:] * [[0.5], [0.8], [0.4]]])
        low, high = np.append(low, GROWTH_BOUNDS[0]), np.append(high, GROWTH_BOUNDS[1])

    @lru_cache(maxsize=16)
    def measure(*trial: float) -> Measure:
        return rough_measure(evaluation, build(np.array(trial)), 1)

    def exact_gauge(trials: Floats, means: Floats, effort: float) -> list[Estimate]:
        return list(evaluation.workers.map(lambda trial: measure(*trial)(means), trials))

    is_exact = not free_sizes and exact_method(evaluation, start) is not None
    gauge = exact_gauge if is_exact else simulated.gauge(evaluation, build)
    tuner = Tuner(
        search_space(start),
        gauge,
        directions,
        start.bandit.opening_batches * (not free_sizes),
        (low, high),
        evaluation.goal_points,
    )
    rounds = EXACT_ROUNDS if is_exact else NOISY_ROUNDS[:1] * free_sizes + NOISY_ROUNDS
    for move in tuner.search(settings, rounds, 0.04 if is_exact else 0.15):
        yield build(move.settings, 4 if is_exact else 3), move
