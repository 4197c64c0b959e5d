"""Two arms' looks that are still to come, and intervals that stay exact when an amendment replaces them.

The method is the backward image of Gao, Liu and Mehta (2013). Given the results at the amendment, the outcome under
the new plan has some chance of being exceeded. The old plan's outcome with the same chance stands in for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..policies.elimination import Elimination
from ..policies.statistics import Statistics
from ..solvers.inference import Tail, stagewise_tail

_LEAST_GROWTH = 1.01  # of the information from one look to the next: an overdue look is taken to see a little more
_REACH, _HALVINGS = 9, 32  # standard errors within which an image is sought


def looks_left(policy: Elimination, known: Statistics, taken: int) -> Floats:
    """[look, 3] for the looks after batch `taken`: the items that each should see, and its two limits.

    The limits are in standard errors. The last row ends the test, so its limits are equal.
    """
    places = np.flatnonzero(policy.looks & (np.arange(len(policy.looks)) > taken))
    rows = np.column_stack([policy.timeline.looks[places], *policy.planned_limits[:, places]])
    if not len(rows) or rows[-1, 1] < rows[-1, 2]:
        rows = np.vstack([rows, [policy.bandit.own, 0, 0]])
    return rows * [known.pace * known.items, 1, 1]


def growth(items: Floats, so_far: float) -> Floats:
    """Each look's information over that so far."""
    steps = _LEAST_GROWTH ** np.arange(1, len(items) + 1)
    return np.maximum.accumulate(np.maximum(items / so_far / steps, 1)) * steps


@dataclass(frozen=True)
class Interim:
    """Where an amendment found the estimate, and the looks that the old plan had left."""

    estimate: float
    variance: float
    looks: Floats
    """[look, 3] each one's variance, and the estimates between which the test would go on."""

    @classmethod
    def of(cls, estimate: float, variance: float, items: float, left: Floats) -> "Interim":
        """`items` have been seen, and `left` is as `looks_left` gives it."""
        variances = variance / growth(left[:, 0], items)
        return cls(estimate, variance, np.column_stack([variances, left[:, 1:] * np.sqrt(variances)[:, None]]))

    def tail(self, looks: Floats) -> Tail:
        """Given this interim, for a test that goes on at each of these looks and ends at the last one's limit."""
        variances = np.minimum(looks[:, 0], self.variance / (1 + 1e-6 * np.arange(1, len(looks) + 1)))
        added = 1 / variances - 1 / self.variance
        lower, upper = (looks[:, 1:].T / variances - self.estimate / self.variance) / added
        return stagewise_tail(1 / added, lower[:-1], upper[:-1], float(upper[-1]))

    def image(self, looks: Floats, delta: float) -> Floats:
        """The old plan's looks, up to the outcome that is as high as that of the new plan's `looks`."""
        above, below = self.tail(looks)(delta)

        def ending(place: int, estimate: float) -> Floats:
            return np.vstack([self.looks[:place], [self.looks[place, 0], estimate, estimate]])

        def is_higher(place: int, estimate: float) -> bool:
            """Whether the outcome is higher than an end at this look and estimate."""
            its_above, its_below = self.tail(ending(place, estimate))(delta)
            return above < its_above if above < below else below > its_below

        last = len(self.looks) - 1
        exits = (at for at in range(last) if is_higher(at, self.looks[at, 2]) or not is_higher(at, self.looks[at, 1]))
        place = next(exits, last)
        kept = self.looks[place, 0] / self.variance  # the weight of the results so far
        middle, reach = kept * self.estimate + (1 - kept) * delta, _REACH * np.sqrt(self.looks[place, 0] * (1 - kept))
        for _ in range(_HALVINGS):
            reach /= 2
            middle += reach if is_higher(place, middle) else -reach
        return ending(place, middle)


def amended_tail(looks: Floats, interims: Sequence[Interim], shared_variance: float) -> Tail:
    """`looks` are those really taken, as in `Interim`. The last is where the test ended."""

    def tail(delta: float) -> tuple[float, float]:
        path = looks
        for interim in reversed(interims):
            is_later = np.append(path[:-1, 0] < interim.variance, True)
            path = np.vstack([path[~is_later], interim.image(path[is_later], delta)])
        return stagewise_tail(path[:, 0], path[:-1, 1], path[:-1, 2], float(path[-1, 2]), shared_variance)(delta)

    return tail
