"""A stopping rule: at each look, a table over (mean, variance estimate) that is positive where the trial goes on."""

from dataclasses import dataclass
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

    def row_of(self, estimates: Floats) -> Floats:
        return np.interp(estimates, self.estimates, np.arange(len(self.estimates), dtype=float))

    def goes_on(self, means: Floats, estimates: Floats) -> NDArray[np.bool_]:
        from scipy.ndimage import map_coordinates

        places = np.broadcast_arrays(self.row_of(estimates), np.interp(means, self.means, np.arange(len(self.means))))
        return map_coordinates(self.score, places, output=float, order=1, mode="nearest") > 0

    def bounds(self, estimates: Floats) -> Floats:
        """Where stopping last gives way to going on as the mean rises: -inf if it never stops, inf if it never goes."""
        rows = self.row_of(estimates)
        below = rows.astype(int)
        above, part = np.minimum(below + 1, len(self.estimates) - 1), (rows - below)[:, None]
        score = self.score[below] * (1 - part) + self.score[above] * part
        rises = (score[:, :-1] <= 0) & (score[:, 1:] > 0)
        last, every = rises.shape[1] - 1 - rises[:, ::-1].argmax(axis=1), np.arange(len(rows))
        left, right, found = score[every, last], score[every, last + 1], rises.any(axis=1)
        crossing = self.means[last] + np.diff(self.means)[last] * left / np.where(found, left - right, 1)
        return np.where(found, crossing, np.where(score[:, 0] > 0, -np.inf, np.inf))

    def cut(self, sheet: Sheet) -> None:
        """Leave only what goes on."""
        roots, weights = sheet.mesh.rows[sheet.look].slices
        slices = self.row_of(sheet.variance * roots**2 / max(sheet.mesh.freedom[sheet.look], 1))
        native.keep_going(sheet.values, self.score, self.means / sheet.spacing - sheet.first, slices, weights)


@dataclass(frozen=True)
class StoppingRule:
    problem: OneArmed
    looks: tuple[Look, ...]
    start: float = 1.0
    """The chance of trying the new arm at all."""

    @classmethod
    def above(cls, problem: OneArmed, bounds: Floats, start: float = 1.0) -> "StoppingRule":
        """Go on while the running mean is above each look's bound."""
        return cls(problem, tuple(map(Look.above, bounds)), start)

    @cached_property
    def uses_scatter(self) -> bool:
        return any(len(look.estimates) > 1 for look in self.looks)

    def bounds(self, estimate: float = 1.0) -> Floats:
        return np.array([look.bounds(np.array([estimate]))[0] for look in self.looks])

    @cached_property
    def is_one_sided(self) -> bool:
        """Whether a higher mean never turns going on into stopping, so that `bounds` tell the whole rule."""
        return not any(((look.score[:, :-1] > 0) & (look.score[:, 1:] <= 0)).any() for look in self.looks)

    @cached_property
    def undecided(self) -> tuple[float, Floats]:
        """The mean below which the first look always stops, and those above which each look always goes on."""
        highs = []
        for look in self.looks:
            stops = np.flatnonzero((look.score <= 0).any(axis=0))
            highs.append(np.append(look.means, np.inf)[stops[-1] + 1] if stops.size else -np.inf)
        goes = np.flatnonzero((self.looks[0].score > 0).any(axis=0))
        return np.append(-np.inf, self.looks[0].means)[goes[0]] if goes.size else np.inf, np.array(highs)
