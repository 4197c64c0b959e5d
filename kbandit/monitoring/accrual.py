"""What a rule knows at each look, from the observations that the look can see."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..observations import Observations
from ..policies.base import Policy
from ..policies.statistics import Statistics
from ..study.units import Units
from .clock import Clock, Look


class Accrual:
    """Serves looks in their order, each adding the periods that are new to it. Each batch or day is a stratum."""

    def __init__(self, clock: Clock, policy: Policy, units: Units) -> None:
        self._clock, self._units = clock, units
        self._received, self._periods = policy.start(), 0

    def at(self, look: Look, allocated: Statistics) -> Statistics:
        """The look's outcomes, beside what `allocated` says of the items given out and the arms still in."""
        known = self._received = self._receiving(self._received, self._clock.observations[self._periods : look.periods])
        self._periods = look.periods
        pace = (known.seen.sum() + known.unneeded) * known.items / max(look.forecast or 0, 1)
        return replace(
            known,
            **{name: getattr(allocated, name) for name in ("handed", "given", "active", "batches", "looks", "path")},
            awaited=look.awaited / known.items,
            pace=1.0 if look.forecast is None else float(pace) or 1.0,
        )

    def _receiving(self, known: Statistics, new: Observations) -> Statistics:
        """A known arm's outcomes are never needed, so its items count as seen at once."""
        new, units = new.whole(), self._units
        counts, unlogged = new.outcomes.count.astype(np.int64), (new.given - new.outcomes.count)[:, 0].sum()
        means, squares = units.standard_means(new.outcomes.mean), new.outcomes.squares / units.variance
        for place, time in enumerate(new.times.tolist()):
            period = slice(place, place + 1)
            if known.learning != "nothing" and np.isnan(squares[period][known.needs_squares(counts[period])]).any():
                reason = "this rule learns the variance from single items, so it needs a variance column"
                raise InputError(f"{self._clock.named([time])}: {reason}")
            known = known.receiving(counts[period], means[period], squares[period])
        return replace(known, unneeded=known.unneeded + (known.spread[0, 0] == 0) * unlogged / known.items)
