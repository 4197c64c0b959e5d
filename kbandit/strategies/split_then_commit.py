"""The arms share each batch evenly, and one is dropped once it trails by enough."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self

import numpy as np

from .. import words
from ..arrays import Floats
from ..solvers.corridor import NEVER, Corridor, Elimination
from ..solvers.corridor_search import CorridorSearch
from ..solvers.schedule import as_share, growing_times
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.model import Study
from ..study.units import Units
from . import by_recursion, by_simulation
from .base import Scheduled
from .design import Design
from .evaluation import Evaluation

_RESOLUTIONS = (1.5, 2.5, 4.0)
_MOST_LISTED = 7


class SplitThenCommit(Scheduled):
    label: ClassVar[str] = "Split, then commit"

    kind: Literal["split-then-commit"] = "split-then-commit"

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        return super().suggested(study) and cls.model_validate({"schedule": cls.suggested_schedule(study)})

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        bandit, optimal = evaluation.bandit, self.schedule == "optimal"
        found: Iterator[tuple[Elimination, float]]
        if bandit.arms == 2:
            search = CorridorSearch(bandit, Corridor.of(bandit, True), evaluation.workers)
            plans = (
                search.with_free_sizes(len(bandit.sizes), evaluation.even_sizing)
                if optimal
                else search.with_sizes(bandit.sizes)
            )
            found = (
                (Elimination(replace(bandit, sizes=plan.sizes), plan.bounds), 1 - 1 / step)
                for step, plan in enumerate(plans, 1)
            )
        else:
            found = _tuned_eliminations(evaluation, optimal)
        for policy, fraction in found:
            design = even_design(evaluation, policy, "split-then-commit", _instructions(evaluation, policy))
            boundary = tuple(float(bound) if bound < NEVER else None for bound in policy.bounds[1:])
            yield replace(design, fraction=fraction, facts={"boundary": boundary})


def even_design(evaluation: Evaluation, policy: Elimination, headline: str, instructions: str) -> Design:
    """Exact for two Gaussian arms, even in a moving world, since they share its drift."""
    bandit, design = policy.bandit, Design(policy, headline, instructions)
    unmoved = not (bandit.world.trend or bandit.world.cycle) or not (bandit.has_known_arm or bandit.rates)
    if not (bandit.arms == 2 and unmoved and by_recursion.trusts_gaussian(evaluation, bandit)):
        return design
    return replace(
        design,
        exact=lambda: by_recursion.figures(
            evaluation, policy, lambda resolution: partial(policy.regret, resolution=resolution), _RESOLUTIONS
        ),
        preview=lambda: by_recursion.preview(evaluation, policy, partial(policy.regret, resolution=1.0)),
    )


def _tuned_eliminations(evaluation: Evaluation, optimal: bool) -> Iterator[tuple[Elimination, float]]:
    """The bound at time t is height·log(1/t)^power. Three more settings shape the sizes."""
    bandit, batches = evaluation.bandit, len(evaluation.bandit.sizes)
    lag = bandit.world.delay / bandit.items

    def build(settings: Floats) -> Elimination:
        sizes = bandit.sizes
        if optimal:
            times = growing_times(as_share(settings[2]), as_share(settings[3]), settings[4], batches - 1)
            sizes = evaluation.even_sizing.sizes(lag + (1 - lag) * times)
        starts = np.cumsum(sizes[:-1]) / bandit.items
        bounds = np.round(settings[0] * np.log(1 / starts[:-1]) ** settings[1], 2)
        return Elimination(replace(bandit, sizes=sizes), np.concatenate([[NEVER], bounds, [0]])[:batches])

    first = min(0.6 * bandit.arms**0.6 / bandit.reach, 0.4) / (1 + batches / 10) ** 0.5
    start = np.array([1.2, 0.6, first / (1 - first), 0.6 + batches / 4, 1.3])
    directions = np.diag([0.4, 0.4, 0.6, 0.7, 0.4])[
        [batches > 2, batches > 3, optimal and batches > 1, optimal and batches > 2, optimal and batches > 3]
    ]
    yield build(start), 0.0
    if len(directions):
        bounds = np.array([0.05, 0.1, 1e-12, 1e-6, 0.3]), np.array([6, 3, 1e3, 1e5, 8])
        tuner = Tuner(
            build(start).terrain, by_simulation.gauge(evaluation, build), directions, np.zeros(bandit.arms), bounds
        )
        for move in tuner.search(start, NOISY_ROUNDS):
            yield build(move.settings), move.fraction


def leads_in_means(policy: Elimination, units: Units) -> Floats:
    """After each batch but the last, the gap in means that drops an arm: for the two noisiest, while all are in."""
    seen, bounds = policy.timeline.looks[1:], policy.bounds[1:]
    noise = np.sqrt(sum(sorted(policy.bandit.variances)[-2:]) * policy.bandit.arms / np.maximum(seen, 1e-300))
    return np.where((bounds < NEVER) & (seen > 0), bounds * noise * units.difference, np.inf)


def lead_text(policy: Elimination, units: Units) -> list[str]:
    """For two arms: the lead in totals, after each batch but the last, that ends the test."""
    totals = leads_in_means(policy, units) * np.maximum(policy.timeline.looks[1:], 1e-300) * policy.bandit.items / 2
    return [
        "no look"
        if np.isinf(total)
        else "any lead"
        if not total
        else f"{int(total) + 1:,} or more"
        if units.is_binary
        else f"over {words.figure(total)}"
        for total in totals
    ]


def _instructions(evaluation: Evaluation, policy: Elimination) -> str:
    sizes, short = policy.bandit.sizes, 1 < len(policy.bandit.sizes) <= _MOST_LISTED
    start = f"Run {words.batch_sizes(sizes)}."
    if policy.bandit.arms > 2:
        bounds = (
            words.listed([words.figure(bound) for bound in policy.bounds[1:]]) if short else "the plan's table gives"
        )
        return (
            f"{start} Split each batch evenly among the arms still in. After each batch, drop "
            "any arm whose mean trails "
            f"the leader's by more than a number of standard errors of their difference: {bounds}{', in turn' * short}."
        )
    leads = [
        f"{text} after batch {batch}"
        for batch, text in enumerate(lead_text(policy, evaluation.units), 1)
        if text != "no look"
    ]
    margin = f": {words.listed(leads)}" if short else " in the plan's table"
    unit, (first, last) = evaluation.units.outcome_unit, evaluation.study.arms
    lead = f"its total ({unit}) is better than the other's"
    if first.is_known:
        lead = (
            f"the total ({unit}) of “{last.name}” differs, in that arm's favour, from what the baseline would give it"
        )
    return (
        f"{start} Split each batch evenly. Give all the remaining items to one arm as soon as "
        f"{lead} by the margin{margin}."
    )
