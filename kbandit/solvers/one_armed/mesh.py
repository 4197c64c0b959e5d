"""The grids of the one-armed recursion, which follow from the batches and one number, the resolution."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from ...arrays import Floats
from ...kernels import native
from ..bandit import Bandit
from ..priors import gauss_legendre

WINDOW = 7.0
"""Standard deviations of x that are kept around the true means."""
TOLERANCE = 1e-4
"""Grids are refined until two agree to this share of the scale."""
_RESOLUTIONS, _RESOLUTIONS_LEARNING_VARIANCE = (2.0, 3.0, 6.0), (1.0, 1.5, 2.25, 3.4, 5.0)
_MOST_WORK = 50_000  # batches^1.5 × resolution³, as a pass with the sum of squares grows
_ROOT_HALF_WIDTH = 3.8  # √S has a spread of at most 0.71
_ROOT_STEP = 0.45
_THINNING = 1.3  # the least ratio of one kept look's time to the last
_MARGIN = 6  # columns
Ends = tuple[float, float]
_ENDLESS = -math.inf, math.inf
_SLICES = 4  # for each row, at which a rule cuts a sheet


@dataclass(frozen=True)
class OneArmed:
    """The problem. Means range over the bandit's span, and variances from `lowest_variance` to 1."""

    bandit: Bandit
    lowest_variance: float = 1.0
    from_items: bool = False
    """Whether the sum of squares is that of single items, not only of batch totals."""
    stated_freedom: tuple[float, ...] | None = None
    """That of another problem, some of whose looks this one takes."""

    @cached_property
    def times(self) -> Floats:
        """The times of the looks: after each batch but the last."""
        return np.cumsum(self.bandit.shares)[:-1]

    @cached_property
    def freedom(self) -> Floats:
        """The degrees of freedom of the sum of squares, at each look."""
        if self.stated_freedom is not None:
            return np.array(self.stated_freedom)
        counts = (
            np.cumsum(self.bandit.sizes, dtype=float)[:-1] if self.from_items else np.arange(1.0, len(self.times) + 1)
        )
        return counts - 1

    def thinned(self) -> "OneArmed":
        """With ever fewer of the later looks. It loses a few percent more, and is far quicker to solve."""
        kept = [0]
        for look, time in enumerate(self.times.tolist()):
            if time >= _THINNING * self.times[kept[-1]]:
                kept.append(look)
        sizes = np.diff([0, *np.cumsum(self.bandit.sizes)[kept], self.bandit.items])
        bandit = replace(self.bandit, sizes=tuple(sizes.tolist()))
        return replace(self, bandit=bandit, stated_freedom=tuple(self.freedom[kept].tolist()))


def resolutions(problem: OneArmed, learns_variance: bool) -> tuple[float, ...]:
    """To refine on. With hundreds of batches the finest would take minutes; the error then says what was reached."""
    if not learns_variance:
        return _RESOLUTIONS
    work = len(problem.bandit.sizes) ** 1.5
    return _RESOLUTIONS_LEARNING_VARIANCE[
        : max(sum(work * each**3 <= _MOST_WORK for each in _RESOLUTIONS_LEARNING_VARIANCE), 2)
    ]


@dataclass(frozen=True)
class Rows:
    """Values of √(S/γ)."""

    first: float = 0.0
    step: float = 1.0
    count: int = 1

    @classmethod
    def around(cls, freedom: float, resolution: float) -> "Rows":
        if not freedom:
            return _ONE_ROW
        low, high = root_range(freedom)
        count = math.ceil((high - low) / _ROOT_STEP * resolution) + 1
        return cls(low, (high - low) / (count - 1), count)

    @cached_property
    def roots(self) -> Floats:
        return self.first + self.step * np.arange(self.count, dtype=float)

    @cached_property
    def slices(self) -> tuple[Floats, Floats]:
        """Roots between the rows, and a row's weights on those around it: its cubic basis, mirrored at r = 0."""
        if self.count == 1:
            return np.zeros(1), np.ones(1)
        places = (np.arange(-2 * _SLICES, (self.count + 1) * _SLICES) + 0.5) / _SLICES
        return np.abs(self.first + self.step * places), _BLEND


_ONE_ROW = Rows()


def _blend() -> Floats:
    u = np.abs(np.arange(-2 * _SLICES, 2 * _SLICES) + 0.5) / _SLICES
    return np.where(u < 1, (u * u - 1) * (u - 2) / 2, -(u - 1) * (u - 2) * (u - 3) / 6) / _SLICES


_BLEND = _blend()


def root_range(freedom: float) -> tuple[float, float]:
    middle = math.sqrt(freedom)
    return max(middle - _ROOT_HALF_WIDTH, 0), middle + _ROOT_HALF_WIDTH


class Mesh:
    """Shared by every variance, since x is in units of √γ and S in units of γ."""

    def __init__(self, problem: OneArmed, resolution: float, learns_variance: bool) -> None:
        self.problem, self.resolution = problem, resolution
        self.looks = len(problem.times)
        self.steps, self.spacings, self.strides = native.column_spacings(1 / problem.times, resolution)
        self.by_look: list[list[float]] = np.array([self.spacings, 1 / problem.times]).T.tolist()
        """The spacing and the running mean's variance, as Python's own numbers are quicker one at a time."""
        self.step_spreads: list[float] = (self.steps / self.spacings[1:]).tolist()
        self.freedom = (problem.freedom * learns_variance).tolist()
        # Every look interpolates between rows, and with totals alone those errors add up. Rows are cheap.
        across = max(resolution, 0 if problem.from_items else 1.2 * (self.looks / 10) ** 0.35 * resolution**0.6)
        self.rows = [Rows.around(freedom, across) for freedom in self.freedom]
        # A batch adds one degree of freedom through its step. The others, and that of a step too short for the
        # grid, are added apart.
        by_step = learns_variance & (self.steps / self.spacings[1:] >= native.NARROWEST_SPREAD)
        reached = np.append(0, np.add(self.freedom[:-1], by_step))[: self.looks]
        self.rows_by_totals = [Rows.around(freedom, across) for freedom in reached.tolist()]
        self.within_batch = [
            _chi_square_mixing(before, after, extra) if extra else None
            for before, after, extra in zip(
                self.rows_by_totals, self.rows, np.subtract(self.freedom, reached), strict=True
            )
        ]


mesh_of = lru_cache(6)(Mesh)
"""A search comes back to the same few grids."""


def _chi_square_mixing(before: Rows, after: Rows, freedom: float) -> Floats:
    """[i, j] is the weight of row j in the mean over χ² of a function at √(r_i² + χ²)."""
    roots, weights = gauss_legendre(np.array(root_range(freedom)), 32)
    excess = roots / math.sqrt(freedom) - 1  # the log density about its middle keeps its digits at any freedom
    weights = weights * np.exp((freedom - 1) * np.log1p(excess) - freedom * excess * (1 + excess / 2))
    return native.row_mixing(before.roots, roots, weights / weights.sum(), after.first, after.step, after.count)


class Sheet:
    """A function of the state at one look, for one variance, on the columns that some true means can get to."""

    def __init__(self, mesh: Mesh, variance: float, means: Floats, look: int, ends: Ends = _ENDLESS) -> None:
        """Columns beyond the `ends` are left out too, but for those that a boundary there is spread over."""
        self.mesh, self.variance, self.means, self.look = mesh, variance, means, look
        spacing, doubt = mesh.by_look[look]
        self.spacing = spacing * math.sqrt(variance)
        """In standard units. `spread`, `centres` and `first` are in columns."""
        self.spread = math.sqrt(doubt + mesh.problem.bandit.baseline_variance / variance) / spacing
        centres = means / self.spacing
        low, high = centres.item(0) - WINDOW * self.spread, centres.item(-1) + WINDOW * self.spread
        self.first = math.floor(min(max(low, ends[0] / self.spacing - _MARGIN), high - 1))
        self.centres = centres - float(self.first)
        self.width = math.ceil(max(min(high, ends[1] / self.spacing + _MARGIN) - self.first, 1)) + 1
        self.values = np.zeros((mesh.rows[look].count, self.width))

    def following(self, means: Floats, ends: Ends) -> "Sheet":
        """For these of its means."""
        late = Sheet(self.mesh, self.variance, means, self.look + 1, ends)
        if (mixing := self.mesh.within_batch[late.look]) is None:
            self._carry(late, late.values, forward=True)
        else:
            by_totals = np.zeros((len(mixing), late.width))
            self._carry(late, by_totals, forward=True)
            late.values = mixing.T @ by_totals
        return late

    def preceding(self) -> "Sheet":
        early = Sheet(self.mesh, self.variance, self.means, self.look - 1)
        early._carry(self, self.by_totals(), forward=False)
        return early

    def by_totals(self) -> Floats:
        """The values averaged over the sum of squares within the last batch."""
        mixing = self.mesh.within_batch[self.look]
        return self.values if mixing is None else mixing @ self.values

    def _carry(self, late: "Sheet", late_values: Floats, forward: bool) -> None:
        mesh, stride = self.mesh, self.mesh.strides[self.look]
        before, after = mesh.rows[self.look], mesh.rows_by_totals[late.look]
        native.carry(
            self.values,
            (before.first, before.step),
            late_values,
            (after.first, after.step),
            stride,
            self.first * stride - late.first,
            mesh.step_spreads[self.look],
            forward,
        )


def clusters(means: Floats, variance: float) -> list[slice]:
    """Runs of sorted means that can share a sheet without leaving it mostly empty, at this variance of the data."""
    apart = 12 * math.sqrt(variance)
    if len(means) and means.item(-1) - means.item(0) <= apart:
        return [slice(0, len(means))]
    cuts = [0, *(gap + 1 for gap in (means[1:] - means[:-1] > apart).nonzero()[0].tolist()), len(means)]
    return [slice(start, stop) for start, stop in pairwise(cuts) if stop > start]
