"""How a metric's columns come down to one number for a unit.

Its moments have a column for the outcome y, then one for any denominator n, then two for any earlier value: x, taken as
0 where it is missing, and m, which is 1 where it is not.
"""

from dataclasses import dataclass

import numpy as np

from .moments import Moments

ROWS = "*"
"""In place of a column: 1 for every row, so that it adds up to a unit's number of events."""


@dataclass(frozen=True)
class MetricForm:
    """`per` and `before` are columns' titles. The metric that decides has no `name`."""

    per: str | None = None
    before: str | None = None
    name: str = ""

    @property
    def width(self) -> int:
        """The columns of its moments."""
        return 1 + bool(self.per) + 2 * bool(self.before)

    def reduced(self, moments: Moments, basis: Moments) -> Moments:
        """[…, arm] of one number for a unit. The coefficients are those of the [arm] `basis`.

        A ratio R behaves as the mean of R + (y − R·n)/n̄, at each arm's own R. Adjusting takes off θ(x − x̄), with θ and
        x̄ over all the arms together.
        """
        weights, constants, means = np.zeros(basis.sums.shape), np.zeros(basis.count.shape), basis.means
        weights[:, 0] = 1
        if self.per:
            whole = basis.sum().means  # for an arm whose denominator is still 0
            means = np.where(means[:, 1:2] == 0, whole, means)
            sizes = np.where(means[:, 1] == 0, np.inf, means[:, 1])
            constants = means[:, 0] / sizes
            weights[:, 0], weights[:, 1] = 1 / sizes, -constants / sizes
        if self.before:
            *_, filled, share = basis.sum().means
            centred = np.zeros_like(weights)
            centred[:, -2:] = 1, -filled / (share or 1)
            pair = basis.mapped(np.stack([weights, centred], -1), np.stack([constants, 0 * constants], -1)).sum()
            covariance, variance = pair.cross_products[1]
            is_varied = variance > 1e-12 * pair.count * (filled / (share or 1)) ** 2
            weights = weights - (covariance / variance if is_varied else 0) * centred
        return moments.mapped(weights[..., None], constants[..., None])
