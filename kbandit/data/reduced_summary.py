"""A summary of a ratio, or of an outcome that is adjusted by an earlier value."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..metric_form import MetricForm
from ..moments import Moments
from .aggregate.tally import Tally, merged
from .summary import VALUES_FOR_REPLAY, ArmSummary, Summary


def reduced_summary(plain: Summary, tallies: Sequence[Tally], samples: Sequence[Floats], metric: MetricForm) -> Summary:
    """Each arm's mean and variance are exact. The shape of its outcomes, for a replay, is that of all the `samples`."""
    places = [place for place, tally in enumerate(tallies) if tally.measures]
    if not places:
        return plain
    basis = Moments.stack([tallies[place].measures[0] for place in places])
    if metric.per and (empty := np.flatnonzero(basis.means[:, 1] == 0)).size:
        reason = f"column {metric.per!r} adds up to 0 for {tallies[places[empty[0]]].name!r}, so that has no ratio"
        raise InputError(reason, source=plain.source)
    found, arms, shape = metric.reduced(basis, basis), list(plain.arms), _shape(samples, metric, basis)
    for place, own in zip(places, map(found.__getitem__, range(len(places))), strict=True):
        items, mean, squares = int(own.count), float(own.mean), max(float(own.squares), 0)
        outcomes = shape and (mean + shape[0] * (squares / items) ** 0.5, shape[1])
        arms[place] = ArmSummary(arms[place].name, items, mean, squares / (items - 1) if items > 1 else None, outcomes)
    unadjusted = float(replace(metric, before=None).reduced(basis, basis).squares.sum())
    left = min(float(found.squares.sum()) / unadjusted, 1) if unadjusted > 0 else 1.0
    outcome = f"{plain.outcome} per {metric.per}" if metric.per else plain.outcome
    return replace(plain, arms=tuple(arms), is_binary=False, outcome=outcome, metric=metric, variance_left=left)


def _shape(samples: Sequence[Floats], metric: MetricForm, basis: Moments) -> tuple[Floats, Floats] | None:
    """Values with the mean 0 and the variance 1, and their chances."""
    if not (samples and len(columns := np.concatenate(samples))):
        return None
    units = Moments.unpacked(np.ones((len(columns), 1)), columns[:, None], metric.width)
    values = metric.reduced(units, Moments.stack([basis.sum()])).mean[:, 0]
    values, counts = merged([(values, np.ones(len(values)))], VALUES_FOR_REPLAY)
    chances = counts / counts.sum()
    values = values - chances @ values
    return values / (float(chances @ values**2) ** 0.5 or 1), chances
