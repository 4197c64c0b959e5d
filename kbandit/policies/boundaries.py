"""The boundary of a rule that drops arms, and how the arms of a real experiment stand against it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, Floats
from ..solvers.crossing import NEVER, RunningMean
from ..solvers.probits import Harm
from ..study.units import LEVEL, Units
from .description import Path
from .planned import PlannedPolicy
from .statistics import Decision, Statistics, Step

_HALVINGS = 12  # of the harm that a rule just keeps: to a hundredth of a standard error or less


@dataclass(frozen=True)
class _Standing:
    """How far each arm trails the leader, and the standard error of that: infinite if they cannot be compared yet."""

    leader: int
    gaps: Floats
    errors: Floats
    doubts_of_first: Floats
    """The variance of each arm's difference from the first."""


@dataclass(frozen=True)
class BoundaryPolicy(PlannedPolicy):
    """Before batch k, drop any arm that trails the leader by more than `bounds[k]` standard errors.

    The first arm has a head start of `shifts[k]` of them, and keeps `control_share` until the experiment ends.
    """

    bounds: Floats
    shifts: Floats | None = None
    control_share: float = 0.0

    @cached_property
    def looks(self) -> NDArray[np.bool_]:
        return (self.bounds < NEVER) & (self.timeline.looks > 0)

    @cached_property
    def leaves_one_arm(self) -> bool:
        return not self.bounds[self.looks].all()

    @property
    def _first_weight(self) -> float:
        """The first arm's items for each of another's. Being fixed, it keeps pooling fair under a drift."""
        return max(self.control_share * (self.bandit.arms - 1) / (1 - self.control_share), 1.0)

    @cached_property
    def first_shares(self) -> Floats:
        """The split while all arms are in."""
        weights = np.array([self._first_weight] + [1.0] * (self.bandit.arms - 1))
        return weights / weights.sum()

    @property
    def noisiest_pair(self) -> RunningMean:
        """The difference between the two noisiest arms, while all are in."""
        return RunningMean(float(np.sort(self.bandit.variances / self.first_shares)[-2:].sum()), True)

    @property
    def planned_limits(self) -> Floats:
        """[lower or upper, batch] the `limits` as planned, and NaN where there is no look."""
        bounds = np.where(self.looks, self.bounds, np.nan)
        return (0 if self.shifts is None else self.shifts) + np.array([-bounds, bounds])

    def lines_at(self, places: Counts, seen: Floats) -> tuple[Floats, Floats]:
        """The bounds and shifts of these looks. One that sees more or fewer items than planned interpolates them."""
        bounds = np.where(seen > 0, self.bounds[places], NEVER)
        is_look, (times, sloping) = bounds < NEVER, self._sloping
        shifts = np.zeros(len(bounds)) if self.shifts is None else self.shifts[places] * is_look
        if seen is not self.timeline.looks and len(times):
            moves = (bounds > 0) & is_look
            bounds = np.where(moves, np.interp(seen, times, self.bounds[sloping]), bounds)
            if self.shifts is not None:
                shifts = np.where(moves, np.interp(seen, times, self.shifts[sloping]), shifts)
        return bounds, shifts

    @cached_property
    def _sloping(self) -> tuple[Floats, Counts]:
        """The outcomes that each look with a bound above 0 sees, and its place."""
        places = np.flatnonzero(self.looks & (self.bounds > 0))
        return self.timeline.looks[places], places

    def raised(self, height: float, after: int = -1) -> Self:
        """The same rule with so much more of a head start for the first arm, at every look `after` this batch."""
        moves = self.looks & (np.arange(len(self.bounds)) > after)
        return replace(self, shifts=(0 if self.shifts is None else self.shifts) + height * moves) if height else self

    @property
    def _observed_rate(self) -> tuple[float, float, float]:
        """The bandit's `rate_line`, if standard errors follow the rate. A known arm's rate is the null."""
        return (0.0, 0.0, 0.0) if self.bandit.has_known_arm else self.bandit.rate_line

    def standing(self, known: Statistics, shift: float = 0.0) -> _Standing:
        """How the arms of a single run stand, with a head start of so many standard errors for the first arm."""
        assert known.strata
        strata, variances, (base, step, _) = known.strata, known.spread[0] ** 2, self._observed_rate
        weights = known.seen[0] * known.active[0]
        if step and (whole := weights.sum()):
            rate = base + step * (weights @ (known.mean[0] + self.bandit.costs) / whole)
            variances = variances * self.bandit.noise_at(rate)
        elif not self.bandit.rates:
            variances = strata.variances(variances)
        if self.bandit.has_known_arm:
            effects, errors = known.but(spread=np.sqrt(variances)[None]).first_run()
            doubts = np.add.outer(errors**2, errors**2)
        else:
            effects, doubts = strata.effects(variances * self.bandit.items)
        compared = (known.active[0] > 0) & (np.isfinite(doubts).sum(axis=1) > 1)
        if shift and compared[0] and compared[1:].any():
            effects[0] += shift * np.sqrt(doubts[0, 1 + np.where(compared, effects, -np.inf)[1:].argmax()])
        leader = int(np.where(compared, effects, -np.inf).argmax() if any(compared) else known.active[0].argmax())
        gaps, errors = effects[leader] - effects, np.sqrt(doubts[leader])
        return _Standing(leader, np.where(np.isfinite(errors) & (gaps <= LEVEL * errors), 0, gaps), errors, doubts[0])

    def can_compare(self, known: Statistics) -> bool:
        if not known.strata or all(compress(known.strata.counts[-1].tolist(), known.active[0].tolist())):
            return True
        return bool(np.isfinite(self.standing(known).errors[known.active[0] > 0]).all())

    def limits(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        """The last arm's leads over the first, in standard errors, between which that decision went on."""
        if decision.look != "taken":
            return -np.inf, np.inf
        return decision.limits or self._limits_at(known, self._last_looks[decision.place])

    def _limits_at(self, known: Statistics, place: int) -> tuple[float, float]:
        """A real look's limits allow for a variance that few days tell, and for less information than planned."""
        bound, shift = (each.item() for each in self.lines_at(np.array([place]), np.array([self.seen_by(known)])))
        lower, upper = float(shift - bound), float(shift + bound)
        if bound >= NEVER:
            return lower, upper
        widened = known.strata.scatter.widened if known.strata and known.strata.scatter else float
        rise, has_first = 0.0, known.active[0, 0] and known.given[0, 0]
        if known.harm and has_first and len(rivals := np.flatnonzero(known.active[0] * known.given[0])[1:]):
            standing, noises = self.standing(known), self.bandit.variances / np.maximum(known.given[0], 1e-300)
            rival = rivals[standing.gaps[rivals].argmin()]
            planned = math.sqrt((noises[0] + noises[rival]) * known.given.sum() / self.timeline.looks[place])
            observed, tested = math.sqrt(standing.doubts_of_first[rival]), self._least_harm(known.harm) / planned
            rise = max(widened(upper + tested) - widened(upper) - known.harm.gap / observed, 0)
        return widened(lower) + rise, widened(upper) + rise

    def _least_harm(self, harm: Harm) -> float:
        """The guardrail's gap or, if the rule has room to spare, the smaller one that it just keeps."""
        if harm not in self._least_harms:
            process, looks, each = self.noisiest_pair, self.looks, harm.chance / (self.bandit.arms - 1)
            lines = self.timeline.looks[looks], self.bounds[looks], None if self.shifts is None else self.shifts[looks]
            low, high = 0.0, harm.gap
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                low, high = (low, middle) if Harm(middle, each).room(process, *lines) >= 0 else (middle, high)
            self._least_harms[harm] = high
        return self._least_harms[harm]

    @cached_property
    def _least_harms(self) -> dict[Harm, float]:
        return {}

    def _continuation(self, known: Statistics, decision: Decision) -> tuple[float, float]:
        lower, upper = self.limits(known, decision)
        if np.isinf(upper):
            return lower, upper
        error = float(self.standing(known).errors.max())
        return lower * error, upper * error

    def path(self, steps: Sequence[Step], units: Units) -> Path | None:
        if self.bandit.arms > 2 or not self.looks.any():
            return None
        leads, limits = np.full(len(steps), np.nan), np.full((2, len(steps)), np.nan)
        for index, step in enumerate(steps):
            if step.known.active.all() and np.isfinite(error := (standing := self.standing(step.known)).errors.max()):
                leads[index] = (standing.gaps[0] - standing.gaps[1]) / error
                limits[:, index] = self.limits(step.known, step.decision) if step.decision else np.nan
        leads[0] = 0
        if (decision := steps[-1].decision) and not decision.is_final[0]:
            limits = np.append(limits, self.planned_limits[:, decision.place + 1 :], axis=1)
        lower, upper = np.where(np.isfinite(limits), limits, np.nan)
        return Path("Standard errors", f"Lead of {units.arms[1]}", leads, "Decides beyond", (upper, lower))
