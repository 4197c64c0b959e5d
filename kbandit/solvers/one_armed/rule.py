"""A stopping rule: at each look, a table over (mean, variance estimate) that is positive where the trial goes on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, singles
from ...kernels import native
from .mesh import OneArmed, Sheet


@dataclass(frozen=True)
class Look:
    """The score is read bilinearly, and keeps its edge values outside the table. One row means S is ignored."""

    means: Floats
    estimates: Floats
    """S over its degrees of freedom."""
    score: NDArray[np.float32]
    typical_lowest: float = 1.0
    """The lowest variance that the rule was made for."""

    @classmethod
    def above(cls, bound: float) -> "Look":
        if np.isinf(bound):
            return cls(np.array([-1.0, 1.0]), np.ones(1), singles([[-np.sign(bound)] * 2]))
        return cls(np.array([bound - 1, bound + 1]), np.ones(1), singles([[-1, 1]]))

    def goes_on(self, means: Floats, estimates: Floats) -> NDArray[np.bool_]:
        means, estimates = np.broadcast_arrays(means, estimates)
        across, down = (np.ascontiguousarray(each, float).ravel() for each in (means, estimates))
        return native.read_table(self.score, self.means, self.estimates, across, down, self.undecided[1]).reshape(
            means.shape
        )

    def stops(self, estimate: float) -> Floats:
        """[range, its two ends] the means at which it stops. A table made since 0.2 has only (-inf, bound)."""
        score = self.score[0]
        if len(self.estimates) > 1:
            place = float(np.interp(estimate, self.estimates, np.arange(len(self.estimates))))
            below = min(int(place), len(self.estimates) - 2)
            score = self.score[below] + (place - below) * (self.score[below + 1] - self.score[below])
        goes = score > 0
        ends = [] if goes[0] else [-np.inf]
        for turn in np.flatnonzero(goes[1:] != goes[:-1]).tolist():
            (left, right), (low, high) = (each[turn : turn + 2].tolist() for each in (score, self.means))
            ends.append(low + (high - low) * left / (left - right))
        return np.reshape(ends + [np.inf] * (len(ends) % 2), (-1, 2))

    def bound(self, estimate: float) -> float:
        """Where stopping last gives way to going on as the mean rises: -inf if it never stops, inf if it never goes."""
        stops = self.stops(estimate).tolist()
        return max((high for low, high in stops if high < np.inf or low == -np.inf), default=-np.inf)

    def trimmed(self) -> "Look":
        """The same decisions from a table that packs well: only the scores beside the boundary are kept."""
        goes = self.score > 0
        around = np.lib.stride_tricks.sliding_window_view(np.pad(goes, 1, "edge"), (3, 3))
        near = around.any(axis=(2, 3)) != around.all(axis=(2, 3))
        columns = np.flatnonzero(near.any(axis=0))
        kept = slice(max(columns[0] - 1, 0), columns[-1] + 2) if columns.size else slice(2)
        score = np.where(near, self.score, np.where(goes, 1, -1))
        return replace(self, means=self.means[kept].copy(), score=singles(score[:, kept]))

    @cached_property
    def _turns(self) -> NDArray[np.intp]:
        return native.turning_columns(self.score)

    @cached_property
    def undecided(self) -> tuple[float, float]:
        """The mean below which it always stops, and that above which it always goes on."""
        firsts, lasts = zip(*self._turns.tolist(), strict=True)
        (first, last), edge = (min(firsts), max(lasts)), len(self.means) - 1
        low = -np.inf if not first and self.score[:, 0].max() > 0 else np.inf if first == edge else self.means[first]
        high = np.inf if last == edge and self.score[:, -1].min() <= 0 else self.means[last] if last else -np.inf
        return low, high

    def cut(self, sheet: Sheet) -> Floats:
        """Leaves only what goes on. Gives each column's sum of that, and of what has stopped."""
        (roots, weights), freedom = sheet.mesh.rows[sheet.look].slices, sheet.mesh.freedom[sheet.look]
        table, scale = (self.score, self.means, self.estimates, self._turns), sheet.variance / (freedom or 1)
        return native.keep_going(sheet.values, sheet.spacing, sheet.first, *table, roots, scale, weights)


@dataclass(frozen=True)
class StoppingRule:
    problem: OneArmed
    looks: tuple[Look, ...]
    start: float = 1.0
    """The chance of trying the new arm at all."""
    resolve: float = 1.0
    """The chance of stopping at a look whose table says to."""

    @classmethod
    def above(cls, problem: OneArmed, bounds: Floats, start: float = 1.0, resolve: float = 1.0) -> "StoppingRule":
        """Go on while the running mean is above each look's bound."""
        return cls(problem, tuple(map(Look.above, bounds)), start, resolve)

    @cached_property
    def learns_variance(self) -> bool:
        return any(len(look.estimates) > 1 for look in self.looks)

    def bounds(self, estimate: float = 1.0) -> Floats:
        if estimate == 1 or not self.learns_variance:
            return self._usual_bounds
        return np.array([look.bound(estimate) for look in self.looks])

    @cached_property
    def _usual_bounds(self) -> Floats:
        return np.array([look.bound(1.0) for look in self.looks])

    @cached_property
    def undecided(self) -> Floats:
        """[low or high, look] each look's `undecided` means."""
        return np.array([look.undecided for look in self.looks]).T
