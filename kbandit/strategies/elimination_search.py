"""The search for the best rule that drops arms: by its recursion for two arms, and by simulation for more."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Self, cast

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..generators import last
from ..policies.base import search_space
from ..policies.elimination import Elimination
from ..solvers.bandit import Bandit
from ..solvers.boundary_search import BoundaryPlan, BoundarySearch
from ..solvers.crossing import NEVER, RunningMean
from ..solvers.priors import Prior
from ..solvers.probits import Harm
from ..solvers.schedule import GROWTH_BOUNDS
from ..solvers.tuning import Round, Tuner
from ..study.fields import Flag
from ..study.model import Study
from ..study.units import standard_harm
from .base import Strategy
from .design import Design
from .guarding import HeadStart, guarded, measured_room
from .sizes import SIZE_STEPS, Trials, first_shape, shaped, with_best_length

_MOST_FITTED = 30  # batches
# What each trait of a study adds to the logs of a many-armed rule's six settings, fitted to 673 long searches.
_FIRST_LOGS = np.array(
    [
        [-0.57, 0.13, -0.39, -0.3, 0.13, 0.07],  # four arms in eight batches, over a range of 40
        [0, 0, 0, 0, -0.28, 0],  # the log of the arms
        [0.26, -0.08, -0.11, -0.47, 0.18, 0],  # the log of the batches
        [-0.17, -0.15, -1.21, 0, 1.79, 0.27],  # the roll-out's share
        [0.76, -0.48, 0, 0.18, 1.9, -0.11],  # a cap on harm
        [-0.37, 0.17, 0, 0, -1.09, 0],  # how easily that harm is told from none
        [-0.54, 0.62, 0, 0, -1.28, 0],  # that cap, times the roll-out's share
        [0, -0.12, 0, 0.58, 0.37, -0.21],  # the average as the goal
        [0.1, 0, 0, -0.47, -0.17, -0.3],  # the delay, in tenths of the experiment
        [0, 0.04, -0.05, 0, 0, 0.07],  # the log of the range
        [-0.14, -0.12, 0, 0, -0.4, 0],  # the same, over the looks before the last
        [0.07, 0.05, 0, -0.27, 0, -0.06],  # the log of the arms beyond twelve
    ]
)
# The search starts within a tenth of the best, unless the study is unusual. Fewer runs let noise lead it astray.
_ROUNDS = Round(0.5, 1 / 64, climb=True, box=1.2), Round(0.4, 1 / 40, climb=True, box=1), Round(0.3, 1 / 24, box=0.8)
_SPARE_ROUNDS = (Round(0.3, 1 / 32, climb=True, box=1, is_spare=True),) * 2
# Which setting of a many-armed rule to multiply, and by what: a later last look, an earlier first, and lower bounds.
_SPARING_MOVES, _MOST_REPEATS = ((4, 4.0), (3, 0.65), (1, 0.8), (2, 0.5), (0, 0.88), (5, 0.75)), 3
_DATED_HEIGHTS = 1.2, 1 / 1.2  # a bound that suited one date need not suit the next


class Comparing(Strategy):
    """A strategy that can judge a known arm by its baseline, or by its outcomes like any other."""

    trust_baseline: Flag = Field(
        True, title="Trust the baseline", description="Judge a known arm by its baseline, and not by its own outcomes"
    )

    @classmethod
    def suggested(cls, study: Study) -> Self | None:
        # A drift misleads a comparison with the baseline, and so do outcomes that are still to come.
        is_late = study.calendar is not None and not study.calendar.by_exposure
        found, is_risky = super().suggested(study), study.arms[0].is_known and (is_late or not study.experiment.stable)
        return found.with_keys(trust_baseline=False) if found and is_risky else found

    def has_exact_method(self, study: Study) -> bool:
        return len(study.arms) == 2

    def bandit(self, evaluation: Evaluation) -> Bandit:
        """The bandit as this strategy sees it, with the first arm known or not."""
        return evaluation.bandit if self.trust_baseline else evaluation.distrusting


def best_eliminations(
    evaluation: Evaluation,
    bandit: Bandit,
    free_sizes: bool,
    kind: type[Elimination] = Elimination,
    prior: Prior | None = None,
) -> Iterator[Design]:
    """Better and better rules with the bandit's batches, or with as many. The last keeps the study's guardrails.

    Two arms' rule can be made for another `prior` than the study's goal has.
    """
    search = partial(_pair, prior=prior or evaluation.goal_prior) if bandit.arms == 2 else _many
    for design in search(evaluation, bandit, free_sizes, kind):
        yield design
    if (policy := guarded(evaluation, cast(Elimination, design.policy))) is not design.policy:
        yield Design(policy)


def _pair(
    evaluation: Evaluation, bandit: Bandit, free_sizes: bool, kind: type[Elimination], prior: Prior | None
) -> Iterator[Design]:
    share = evaluation.study.guardrails.control_share
    process = RunningMean.of(bandit, True, share)
    limit, sizing = standard_harm(evaluation.study), evaluation.even_sizing if free_sizes else None

    def rule(plan: BoundaryPlan) -> Elimination:
        return kind(replace(bandit, sizes=plan.sizes), plan.bounds, plan.shifts, share)

    # A guardrail that the best rule keeps anyway must not blur its plain, symmetric boundary.
    for harm in [limit] if not limit or limit.rules_out_symmetry(process) else [None, limit]:
        search = BoundarySearch(bandit, process, evaluation.workers, prior, harm, evaluation.is_rough)
        plans = search.with_free_sizes(len(bandit.sizes), sizing) if sizing else search.with_sizes(bandit.sizes)
        for step, plan in enumerate(plans, 1):
            yield Design(policy := rule(plan), 1 - 1 / step)
        if harm or not policy.leaves_one_arm or measured_room(evaluation, policy) >= 0:
            break
    if (limit or share) and policy.leaves_one_arm and not (prior or evaluation.is_rough):
        yield Design(rule(BoundarySearch(bandit, process, evaluation.workers, None, limit).sparing(plan, sizing)))


def _first_settings(bandit: Bandit, harm: Harm | None, is_for_average: bool) -> Floats:
    guard, rollout = harm is not None, 1 - bandit.own
    slack = min(harm.gap * math.sqrt(bandit.own / bandit.arms) / 3, 1) if harm else 0
    delay = min(10 * bandit.world.delay / bandit.items / bandit.own, 2)
    sizes = math.log(bandit.arms / 4), math.log(min(len(bandit.sizes), _MOST_FITTED) / 8)
    width = math.log(min(max(bandit.largest_gap * math.sqrt(bandit.own), 8), 1000) / 40)
    traits = [1, *sizes, rollout, guard, slack, guard * rollout, is_for_average, delay]
    traits += [width, width / max(len(bandit.sizes) - 2, 1), math.log(max(bandit.arms / 12, 1))]
    settings: Floats = np.append([1, 1, 1], first_shape(bandit)) * np.exp(traits @ _FIRST_LOGS)
    settings[4] = max(settings[4], 2 * settings[3])  # looks that have merged have no slope to part them
    return settings


def _many(evaluation: Evaluation, bandit: Bandit, free_sizes: bool, kind: type[Elimination]) -> Iterator[Design]:
    """The bound at time t is height·log(1/t)^power. Then come the head start's tilt, and the sizes' three settings."""
    batches, share = len(bandit.sizes), evaluation.study.guardrails.control_share
    head_start, sizing = HeadStart.of(evaluation), evaluation.even_sizing

    def build(settings: Floats) -> Elimination:
        sized = shaped(bandit, sizing, settings[3:]) if free_sizes and batches > 1 else bandit
        starts = np.cumsum(sized.sizes[:-1]) / bandit.items
        bounds = np.round(settings[0] * np.log(1 / starts[:-1]) ** settings[1], 2)
        return head_start.given(kind(sized, np.concatenate([[NEVER], bounds, [0]])[:batches], None, share), settings[2])

    settings = _first_settings(bandit, head_start.harm, evaluation.goal_prior is not None)
    is_free = [
        batches > 2,
        batches > 3,
        batches > 2 and bool(head_start.harm),
        *(free_sizes & (batches > np.arange(1, 4))),
    ]
    directions = np.diag(np.append([0.4, 0.4, 0.8], SIZE_STEPS))[is_free]
    yield Design(build(settings), 0.0)
    head_start = head_start.corrected(evaluation, build(settings))
    if batches == 2 and free_sizes:

        def one_look(time: float) -> Elimination:
            sized = replace(bandit, sizes=sizing.sizes(np.array([time])))
            return head_start.given(kind(sized, np.array([NEVER, 0]), None, share))

        for _ in range(1 + bool(head_start.harm)):
            policy = last(with_best_length(evaluation, one_look))
            head_start = head_start.corrected(evaluation, policy)
        yield Design(head_start.given(policy))
        return
    limits = np.append([0.05, 0.1, 0.01], GROWTH_BOUNDS[0]), np.append([6, 3, 3], GROWTH_BOUNDS[1])
    if len(directions):
        gauge, nothing = simulated.gauge(evaluation, build), np.zeros(bandit.arms)
        tuner = Tuner(search_space(build(settings)), gauge, directions, nothing, limits, evaluation.goal_points)
        for move in tuner.search(settings, _ROUNDS[: -1 if evaluation.is_rough else None] + _SPARE_ROUNDS):
            yield Design(build(settings := move.settings), move.fraction)
    head_start = head_start.corrected(evaluation, build(settings))
    if evaluation.is_rough:
        yield Design(build(settings))
        return
    is_sparing = bool(head_start.harm or share) and not evaluation.goal_prior
    trials = Trials(evaluation, build(settings), is_sparing=is_sparing)
    yield Design(trials.best)
    for place, factor in _SPARING_MOVES if is_sparing else ():
        for _ in range(_MOST_REPEATS * is_free[place]):
            before = settings, head_start
            settings = np.clip(settings * factor ** np.eye(len(settings))[place], *limits)
            head_start = head_start.corrected(evaluation, build(settings))
            if not trials.prefers(build(settings)):
                settings, head_start = before
                break
    yield Design(trials.best)
    if free_sizes:

        def refit(moved: Elimination) -> Elimination:
            return head_start.given(moved, settings[2])

        def other_bounds(best: Elimination) -> Iterator[Elimination]:
            return (
                refit(replace(best, bounds=np.append(NEVER, np.round(each * best.bounds[1:], 2))))
                for each in _DATED_HEIGHTS * (batches > 2)
            )

        yield from trials.on_best_dates(refit, other_bounds)
