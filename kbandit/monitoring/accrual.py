"""What a rule knows at each look, from the observations that the look can see."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, count

import numpy as np

from ..errors import InputError
from ..kernels import native
from ..observations import Observations
from ..policies.base import Policy
from ..policies.statistics import Decision, Statistics
from ..study.model import Study
from ..study.units import Units, standard_harm
from .clock import Clock, Look
from .phases import Phases
from .scatter import scatter_of

_ALLOCATION = ("handed", "given", "active", "batches", "looks", "path")


class Accrual:
    """Each batch or day is a stratum, or each phase where outcomes come late. It is quickest for looks in their order.

    `decision_at` gives the decision that was in force at a time.
    """

    def __init__(
        self, study: Study, policy: Policy, clock: Clock, decision_at: Callable[[int], Decision | None]
    ) -> None:
        self._study, self._units, self._policy, self._clock = study, Units.of(study), policy, clock
        self.phases = Phases(clock.observations, decision_at)
        self._start, harm = policy.start(), standard_harm(study)
        self._harm = harm if harm and harm.gap else None
        self._received = self._start, clock.observations, 0
        """The statistics so far, and the observations and the number of periods that they are of."""

    def at(self, look: Look, allocated: Statistics) -> Statistics:
        """The look's outcomes, beside what `allocated` says of the items given out and the arms still in."""
        if self._clock.is_late:
            known = self._of_phases(look, allocated)
        else:
            known, observations, periods = self._received
            if (seen := self._clock.as_seen_by(look)) is not observations or look.periods < periods:
                known, periods = self._start, 0
            known = self._receiving(known, seen[periods : look.periods].whole())
            self._received = known, seen, look.periods
            known = self._with_scatter(known, [seen[: look.periods]])
        pace = (known.seen.sum() + known.unneeded) * known.items / max(look.forecast or 0, 1)
        return known.but(
            **{name: getattr(allocated, name) for name in _ALLOCATION},
            awaited=look.awaited / known.items,
            pace=1.0 if look.forecast is None else float(pace) or 1.0,
            keeps_dates=look.forecast is not None,
            harm=self._harm,
        )

    def of(self, periods: Observations) -> Statistics:
        """The outcomes of these periods alone."""
        return self._with_scatter(self._receiving(self._start, periods.whole()), [periods])

    def _of_phases(self, look: Look, allocated: Statistics) -> Statistics:
        known = self._start
        counted = [each.periods for each in self.phases.within(look.periods) if each.counts]
        for periods in counted:
            known = self._receiving(known, periods, as_one=True)
        assert known.strata
        # A dropped arm's totals stop where it parted, so they must not link the phases of the others.
        if 1 < np.count_nonzero(allocated.active) < allocated.active.size:
            known = known.but(strata=known.strata.of_arms(allocated.active[0] > 0))
        return self._with_scatter(known, counted)

    def _receiving(self, known: Statistics, new: Observations, as_one: bool = False) -> Statistics:
        """A known arm's outcomes are never needed, so its items count as seen at once."""
        units, outcomes, given = self._units, new.outcomes, new.given
        if as_one:
            figures, given = native.pooled_outcomes(*vars(outcomes).values()), given.sum(axis=0, keepdims=True)
        else:
            figures = np.array([outcomes.count, outcomes.mean, outcomes.squares])
        counts = figures[0].astype(np.int64)
        means, squares = units.standard_means(figures[1]), figures[2] / units.variance
        for place in compress(count(), map(any, given.tolist())):
            period = slice(place, place + 1)
            if known.learning != "nothing" and np.isnan(squares[period][known.needs_squares(counts[period])]).any():
                reason = "this rule learns the variance from single items, so it needs a variance column"
                raise InputError(f"{self._clock.named(new.times[period])}: {reason}")
            known = known.receiving(counts[period], means[period], squares[period])
        if known.spread[0, 0]:
            return known
        return known.but(unneeded=known.unneeded + (given - counts)[:, 0].sum() / known.items)

    def _with_scatter(self, known: Statistics, parts: Sequence[Observations]) -> Statistics:
        study, strata = self._study, known.strata
        assert strata
        if self._units.is_binary or not (self._clock.is_dated and parts) or strata.is_observed[known.seen[0] > 0].all():
            return known
        counts, totals = (
            np.concatenate([getattr(each.outcomes, name) for each in parts]) for name in ("count", "total")
        )
        planned = np.array([study.planned_variance(arm) for arm in study.arms])
        has_levels = not (study.experiment.stable and study.arms[0].is_known)
        scatter = scatter_of(counts, totals, planned, has_levels, self._clock.is_late)
        return known.but(strata=replace(strata, scatter=scatter))
