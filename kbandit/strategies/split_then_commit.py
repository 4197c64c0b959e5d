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
from ..solvers.schedule import GROWTH_BOUNDS, as_share, growing_times
from ..solvers.tuning import NOISY_ROUNDS, Tuner
from ..study.model import Study
from . import by_recursion, by_simulation
from .boundaries import MOST_LISTED, lead_text, leads_in_totals
from .design import Design
from .evaluation import Evaluation
from .scheduled import Scheduled

_RESOLUTIONS = (1.5, 2.5, 4.0)


class SplitThenCommit(Scheduled):
    label: ClassVar[str] = "Split, then commit"
    rank: ClassVar[int] = 0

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
        bounds = np.append([0.05, 0.1], GROWTH_BOUNDS[0]), np.append([6, 3], GROWTH_BOUNDS[1])
        tuner = Tuner(
            build(start).terrain, by_simulation.gauge(evaluation, build), directions, np.zeros(bandit.arms), bounds
        )
        for move in tuner.search(start, NOISY_ROUNDS):
            yield build(move.settings), move.fraction


def _instructions(evaluation: Evaluation, policy: Elimination) -> str:
    sizes, short = policy.bandit.sizes, 1 < len(policy.bandit.sizes) <= MOST_LISTED
    start = f"Run {words.batch_sizes(sizes)}."
    if policy.bandit.arms > 2:
        bounds = f"{words.listed([words.figure(bound) for bound in policy.bounds[1:]])}, in turn"
        return (
            f"{start} Split each batch evenly among the arms still in. After each batch, drop any arm whose mean "
            "trails the leader's by more than a number of standard errors of their difference"
            + (f": {bounds}." if short else ", which the plan's table gives.")
        )
    leads = [
        f"{lead_text(total, evaluation.units)} after batch {batch}"
        for batch, total in enumerate(leads_in_totals(policy, evaluation.units), 1)
        if np.isfinite(total)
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
