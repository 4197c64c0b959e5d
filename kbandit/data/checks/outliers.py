"""A few values far from all the others: codes for a missing answer, or slips. They decide the variance, so the plan."""

from collections.abc import Sequence

import numpy as np

from ...notes import Note, Option
from ...words import Noun, listed, percent
from ..aggregate.tally import Tally

_MOST_VALUES = 3  # as in 997, 998 and 999; more are a tail
_LARGEST_SHARE = 1 / 3  # of the items; more are a part of the outcome's own spread
_LEAST_GAP = 2  # times as far out as any other value: -99 among scores from 0 to 100
_FEWEST_ITEMS = 6  # among fewer, any one item can make most of the variance
_FEW_ITEMS = 20  # among fewer, wide gaps come by chance, so the gap must be wider in proportion


def outlier_notes(arms: Sequence[Tally], item: Noun) -> list[str]:
    """A warning that names the values which make most of an arm's variance, if any do. Each row must be one item."""
    if not (found := [each for arm in arms if (each := _outliers(arm, item))]):
        return []
    template = (
        "Far from every other value, and most of the arm's variance: {found}. "
        "If that is a mistake or a code for a missing value, leave it out with {option}."
    )
    return [Note("outliers", template, found=listed(found, 4), option=Option("skip", "VALUE"))]


def _outliers(arm: Tally, item: Noun) -> str | None:
    values, counts = arm.values()
    if len(values) < 3 or arm.items < _FEWEST_ITEMS:
        return None
    distances = np.abs(values - values[np.searchsorted(np.cumsum(counts), arm.items / 2)])
    order, gap = np.argsort(-distances), _LEAST_GAP * max(_FEW_ITEMS / arm.items, 1)
    for count in range(min(_MOST_VALUES, len(values) - 2), 0, -1):
        far, rest = order[:count], order[count:]
        if distances[far[-1]] > gap * distances[rest[0]] and counts[far].sum() <= _LARGEST_SHARE * arm.items:
            scatter = counts[rest] @ (values[rest] - np.average(values[rest], weights=counts[rest])) ** 2
            if (share := 1 - float(scatter) / arm.between) > 1 / 2:
                shown = listed([f"{value:.12g}" for value in values[far]])
                items = item.counted(int(counts[far].sum()))
                return f"{shown} in “{arm.name}” ({items}, {percent(share, 2)})"
    return None
