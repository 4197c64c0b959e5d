"""Batch sizes and change dates for rules that have no recursion to choose them by."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

import numpy as np

from ..arrays import Floats
from ..evaluation import simulated
from ..evaluation.context import Evaluation
from ..evaluation.method import exact_method, goal_loss, rival_peaks, rough_measure
from ..policies.base import Policy, search_space
from ..solvers.bandit import Bandit
from ..solvers.peaks import Peak
from ..solvers.schedule import GROWTH_BOUNDS, Sizing, as_share, growing_times, most_moves
from ..solvers.sparing import preferred
from ..solvers.tuning import Round, Tuner
from .design import Design

_CLOSE = 0.02  # of a length's log: the loss is then within 0.1% of its least, unless that is at a kink
_EFFORT = 1 / 256  # of the final curve for each length; shared random numbers make that enough to compare them
_MOST_SEARCHES, _MISSED = 3, (0.003, 0.02)  # of a worst case that is exact, and of one that is simulated
_DRAWS = 64
_MOST_VARIED = 3
_FIRST_MET = 2  # peaks: the best rule's highest, at which most other rules already lose more
_ROUNDS = (
    Round(0.9, 1 / 512),
    Round(0.8, 1 / 512),
    Round(0.6, 1 / 256, is_spare=True),
    Round(0.4, 1 / 128, is_spare=True),
)

SIZE_STEPS = np.array([0.6, 0.7, 0.4])
"""The natural steps of the three settings that shape sizes."""
Planned = TypeVar("Planned", bound=Policy)


def first_shape(bandit: Bandit) -> Floats:
    """Where a search for sizes starts: the odds of the first and the last look's time, and the bend between."""
    arms, batches = bandit.arms, len(bandit.sizes)
    # Fitted to long searches. The first batch is what a close race wants, or else what the range's edge allows.
    close, edge = 0.2 * arms**0.25 / batches**0.3, 0.6 * arms**1.8 / (arms - 1) / bandit.largest_gap / bandit.own**0.5
    first = min(close * edge / math.hypot(close, edge) / bandit.own**0.5, 0.4)
    return np.array([first / (1 - first), 0.3 * batches**0.55 / bandit.own, 1.3])


def shaped(bandit: Bandit, sizing: Sizing, shape: Floats) -> Bandit:
    """With as many batches, of the sizes that these three settings give."""
    times = growing_times(as_share(shape[0]), as_share(shape[1]), shape[2], len(bandit.sizes) - 1)
    lag = bandit.world.delay / bandit.items
    return replace(bandit, sizes=sizing.sizes(lag + (sizing.own - lag) * times))


def with_best_sizes(evaluation: Evaluation, policy: Policy) -> Iterator[Design]:
    """The same rule, on ever better sizes."""

    def build(shape: Floats) -> Policy:
        return replace(policy, bandit=shaped(policy.bandit, evaluation.sizing, shape))

    start = first_shape(policy.bandit) * [0.4, 1, 1]  # a rule that drops no arm can afford an earlier first look
    directions = np.diag(SIZE_STEPS)[: len(policy.bandit.sizes) - 1]
    yield Design(best := build(start), 0.0)
    if len(directions):
        gauge, nothing = simulated.gauge(evaluation, build), np.zeros(policy.bandit.arms)
        points = evaluation.goal_points
        if points and policy.bandit.arms > 2:  # any of these draws will do, and each gets a whole block of runs
            points = points[0][:_DRAWS], np.full(_DRAWS, 1 / _DRAWS)
        tuner = Tuner(search_space(best), gauge, directions, nothing, GROWTH_BOUNDS, points)
        for move in tuner.search(start, _ROUNDS, 0.3):
            yield Design(best := build(move.settings), move.fraction)
        yield from Trials(evaluation, best, 2 * _ROUNDS[-1].effort).on_best_dates()


def with_best_length(evaluation: Evaluation, build: Callable[[float], Planned]) -> Iterator[Planned]:
    """Better and better rules of one setting, the time of the last look, by Brent's method on its log."""
    bandit, sizing = evaluation.bandit, evaluation.sizing
    earliest = (max(sizing.first, 2 * bandit.arms) + bandit.world.delay) / bandit.items
    high = math.log(sizing.last / bandit.items)
    low = min(math.log(max(earliest, min(0.1 / bandit.largest_gap, 0.05 * sizing.own))), high)
    found: dict[tuple[int, ...], tuple[float, Planned]] = {}
    peaks: list[Peak] = []

    def loss(place: float) -> float:
        policy = build(math.exp(place))
        if policy.bandit.sizes not in found:
            found[policy.bandit.sizes] = goal_loss(evaluation, policy, _EFFORT, peaks), policy
        return found[policy.bandit.sizes][0]

    yield (best := build(math.exp(guess := (low + 2 * high) / 3)))
    before = max(high - max(_CLOSE, 1.5 * sizing.least / sizing.last), low)
    from scipy.optimize import minimize_scalar  # slow to import, and the first rough curve must not wait for it

    least, may_climb = 0.0, bandit.arms > 2 and not evaluation.goal_points
    for _ in range(_MOST_SEARCHES if may_climb else 1):  # again, if the best rule has a higher peak than those known
        peaks += rival_peaks(evaluation, best, _EFFORT, peaks) if may_climb else []
        missed = _MISSED[exact_method(evaluation, best) is None]
        if least and goal_loss(evaluation, best, _EFFORT, peaks) < least * (1 + missed):
            break
        found.clear()
        latest = loss(high)  # with a roll-out, it is often the best
        if not (bandit.rollout and latest < loss(before) and latest < loss(guess)):
            minimize_scalar(loss, bounds=(low, high), method="bounded", options={"xatol": _CLOSE})
        least, best = min(found.values(), key=lambda pair: pair[0])
    yield best


@dataclass
class _Trial(Generic[Planned]):
    policy: Planned
    when_worse: float
    loss: float = 0.0
    met: dict[int, float] = field(default_factory=dict)
    """Its regret at those of the known peaks that its `loss` covers."""
    is_searched: bool = False


class Trials(Generic[Planned]):
    """Rules that were measured on shared random numbers, which makes a small `effort` enough to compare them.

    A rule is tried at the peaks of the rules before it, which is enough to reject most. One that passes is searched
    for peaks of its own, off the ridges too, and those join the rest.
    """

    def __init__(
        self, evaluation: Evaluation, policy: Planned, effort: float = 1 / 16, is_sparing: bool = False
    ) -> None:
        """If it `is_sparing`, a little of the worst case is given up to lose less where the challengers are worse."""
        self._evaluation, self._effort, self._is_sparing = evaluation, effort, is_sparing
        self._trials, self._peaks = list[_Trial[Planned]](), list[Peak]()
        self.best = policy

    def prefers(self, policy: Planned, is_near: bool = False) -> bool:
        """Try this rule too, and say whether it is now the best. One that `is_near` the best is not searched yet."""
        if not self._trials:
            self._add(self.best)
            self._choose(True)
        self._add(policy)
        self._choose(not is_near)
        return self.best is policy

    def _add(self, policy: Planned) -> None:
        evaluation = self._evaluation
        when_worse = simulated.loss_when_worse(evaluation, policy, self._effort / 8) if self._is_sparing else 0
        trial = _Trial(policy, when_worse)
        if evaluation.goal_points:
            trial.loss, trial.is_searched = goal_loss(evaluation, policy, self._effort / 4), True
        held = next((each.met for each in self._trials if each.policy is self.best), {})
        self._trials.append(trial)
        self._meet(trial, sorted(held, key=held.__getitem__)[-_FIRST_MET:])

    def _meet(self, trial: _Trial[Planned], places: list[int]) -> None:
        if places:
            means = search_space(trial.policy).means_of([self._peaks[each] for each in places])
            found = rough_measure(self._evaluation, trial.policy, self._effort)(means).regret.tolist()
            trial.met |= zip(places, found, strict=True)
            trial.loss = max(trial.loss, *found)

    def _choose(self, is_final: bool) -> None:
        """A loss only rises as more peaks are met, so only the favourite's must be complete."""
        while True:
            best = self._trials[preferred({at: (each.loss, each.when_worse) for at, each in enumerate(self._trials)})]
            if len(best.met) == len(self._peaks):
                if best.is_searched or not is_final:
                    self.best = best.policy
                    return
                self._peaks += rival_peaks(self._evaluation, best.policy, self._effort / 8, self._peaks)
                best.is_searched = True
            self._meet(best, [each for each in range(len(self._peaks)) if each not in best.met])

    def on_best_dates(
        self,
        refit: Callable[[Planned], Planned] = lambda same: same,
        variants: Callable[[Planned], Iterable[Planned]] = lambda _: (),
    ) -> Iterator[Design]:
        """Moves dates to neighbouring allowed ones while that helps: the nearest day need not be the best.

        Each rule is `refit` to its dates. Once no date moves, the best rule's `variants` are tried on the same dates,
        and if one is better the dates may move again.
        """
        tried, varied, evaluation = {(self.best.bandit.sizes, 0)}, 0, self._evaluation
        while evaluation.study.calendar:
            before = self.best
            sizes = before.bandit.sizes
            moves = evaluation.sizing.neighbours(sizes) if len(tried) < most_moves(sizes) else ()
            if moved := next((each for each in moves if (each, varied) not in tried), None):
                tried.add((moved, varied))
                self.prefers(refit(replace(before, bandit=replace(before.bandit, sizes=moved))), is_near=True)
            elif varied < _MOST_VARIED and any(self.prefers(each, is_near=True) for each in variants(before)):
                varied += 1
            elif self._trials:
                self._choose(True)
            if self.best is not before:
                yield Design(self.best, stage="Choosing the dates")
            elif not moved:
                return
