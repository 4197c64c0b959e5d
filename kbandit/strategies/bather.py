"""Bather's upper-confidence rule, with a given a or the one whose worst case is least."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..arrays import Floats
from ..errors import InputError
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..evaluation.method import PATIENCE, exact_method, rough_measure, trusts_gaussian
from ..notes import Note
from ..policies.base import search_space
from ..policies.bather import A_BOUNDS, Bather
from ..solvers.schedule import GROWTH_BOUNDS, as_share, growing_times
from ..solvers.simulation import Estimate
from ..solvers.tuning import EXACT_ROUNDS, NOISY_ROUNDS, Move, Round, Tuner, shared_directions
from ..solvers.worst_case import Measure
from ..study import limits
from ..study.fields import BY_SHAPE, MANY, ONE, Flag, Positive, Real
from ..study.model import Study
from ..study.units import standard_bandit
from ..words import rounded
from ..workers import Workers
from .base import Opened
from .design import Certificate, Design
from .sizes import Trials

Boldness = Annotated[Real, Field(ge=A_BOUNDS[0], le=A_BOUNDS[1])]
# The worst case is so flat in a that more runs than these gain nothing.
_ROUNDS = (Round(0.8, 1 / 128), Round(0.5, 1 / 64), Round(0.3, 1 / 32, climb=True), Round(0.2, 1 / 16, climb=True))
_SIMULATED = Note("simulated", "With these looks the exact recursion would be slow, so Bather's rule is simulated.")


class BatherStrategy(Opened):
    label: ClassVar[str] = "Bather's rule"
    rank: ClassVar[int] = 4

    kind: Literal["bather"] = "bather"
    a: Annotated[Annotated[Boldness, ONE] | Annotated[tuple[Boldness, ...], MANY], BY_SHAPE] | None = Field(
        None,
        title="Exploration a",
        description="The weight of the bonus for little-tried arms: one number, or one for each arm. Empty tunes it",
    )
    split: Flag = Field(False, title="Split each batch", description="By each arm's chance of the best score")
    assumed_variances: tuple[Positive, ...] | None = Field(
        None, title="Assumed variances", description="What the rule is told, one for each arm, if not the true ones"
    )
    estimate_variances: Flag = Field(
        False, title="Estimate variances", description="The rule takes each arm's variance from its opening batch"
    )
    variance_floor: Real = Field(
        0.25,
        ge=0.0001,
        le=1,
        title="Variance floor",
        description="An estimate is at least this share of the stated one",
    )
    original: Flag = Field(
        False, title="Original 1983 bonus", description="Bather's own bonus for yes/no outcomes (1.2), which has no a"
    )

    def has_exact_method(self, study: Study) -> bool:
        method = (rule := self.rule(study)).exact(Workers(1), rule.bandit.largest_gap)
        return method is not None and method.seconds <= PATIENCE["exact"]

    def check(self, study: Study) -> None:
        for key in ("a", "assumed_variances"):
            values = getattr(self, key)
            if isinstance(values, tuple) and len(values) != len(study.arms):
                raise InputError(f"has {len(values)} values for {len(study.arms)} arms; give one for each", (key,))
        for variance in self.assumed_variances or ():
            if not 1 / limits.VARIANCE_RATIO <= variance / study.largest_variance <= limits.VARIANCE_RATIO:
                raise InputError(f"{variance:g} is too far from the arms' variances", ("assumed_variances",))
        if self.original and not study.experiment.is_binary:
            raise InputError("Bather's original bonus needs a binary outcome", ("original",))
        if self.original and (self.a or self.assumed_variances or self.estimate_variances):
            raise InputError("Bather's original bonus takes no a and no variances; remove them", ("original",))
        opening = self.sizes(study)[: len(study.unknown_arms)]
        if self.estimate_variances and min(opening) < 2:
            raise InputError("needs opening batches of at least 2 items", ("estimate_variances",))
        if study.analysis.method == "limit" and not (
            self.rule(study).is_plain_pair and self.schedule == "given" and not study.rollout
        ):
            reason = "the limit is for two unknown arms, 2 looks or more, given sizes, no roll-out and the plain rule"
            raise InputError(f"{reason}; use auto", ("analysis", "method"))
        super().check(study)

    def name_in(self, study: Study) -> str:
        values = self.a if isinstance(self.a, tuple) else (self.a,)
        detail = f"a = {', '.join(f'{a:.3g}' for a in values)}" if self.a else "original" if self.original else "tuned"
        return f"{super().name_in(study)}, {detail}" + (", split" if self.split else "")

    def rule(self, study: Study) -> Bather:
        """The policy with the given a, or with a first guess at the best."""
        bandit = standard_bandit(study, self.sizes(study))
        stated = np.array(bandit.variances)
        if self.assumed_variances:
            stated = (stated > 0) * np.array(self.assumed_variances) / study.largest_variance
        a = np.full(bandit.arms, self.a or round(0.6 / bandit.arms**0.9, 2))
        floor = self.variance_floor if self.estimate_variances else None
        return Bather(bandit, a, tuple(stated.tolist()), floor, self.original, self.split)

    def designs(self, evaluation: Evaluation) -> Iterator[Design]:
        rule = self.rule(evaluation.study)
        free_a, free_sizes = not (self.a or self.original), self.schedule == "optimal"
        yield (design := Design(rule, 0, "Tuning", warnings=_slowness(evaluation, rule)))
        is_open = (free_a and rule.has_choices) or (free_sizes and rule.later_sizes)
        for tuned, move in _tune(evaluation, rule, free_a, free_sizes) if is_open else ():
            certificate = Certificate(tuple(map(evaluation.atom, move.prior_means, move.prior_weights)))
            design = Design(
                tuned, move.fraction, "Tuning", certificate, _slowness(evaluation, tuned), moves=(*design.moves, move)
            )
            yield design
        if rule.later_sizes and free_sizes:
            for dated in Trials(evaluation, design.policy).on_best_dates():
                yield replace(design, policy=dated.policy, stage=dated.stage)


def _slowness(evaluation: Evaluation, rule: Bather) -> tuple[str, ...]:
    is_slow = rule.is_plain_pair and trusts_gaussian(evaluation, rule) and not exact_method(evaluation, rule)
    return (_SIMULATED,) * is_slow


def _tune(evaluation: Evaluation, start: Bather, free_a: bool, free_sizes: bool) -> Iterator[tuple[Bather, Move]]:
    """Ever better rules. The settings are each arm's a and then the three numbers that shape any free sizes."""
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
    rounds: Sequence[Round] = EXACT_ROUNDS if is_exact else _ROUNDS
    if free_sizes:  # they gain by nearly all the runs that the figures do without
        more = min(start.simulation(evaluation.means[:1]).worth, 3)
        rounds = [replace(each, effort=more * each.effort) for each in NOISY_ROUNDS[:1] + NOISY_ROUNDS]
    for move in tuner.search(settings, rounds, 0.04 if is_exact else 0.15, is_shown=True):
        yield build(move.settings, 4 if is_exact else 3), move
