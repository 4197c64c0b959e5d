"""The pairs of sample sizes that a two-armed experiment can pass through, and a rule's exact regret on them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...kernels import native
from ...workers import Workers
from ..bandit import Bandit, World

WINDOW = 7.0
"""Standard deviations of Y that are kept around the true differences."""
MOST_NODES = 130_000  # 510 equal batches, or 18 that all differ
_NEARLY_EQUAL = 100  # items in a batch, from which one more changes no figure visibly


def _later_units(sizes: tuple[int, ...], smallest: int) -> tuple[float, ...]:
    """Sizes of at least `smallest` that differ by one item count as equal, which keeps the lattice to K²/2 nodes.

    The last, which may hold a roll-out, adds no node whatever its size.
    """
    later = sizes[2:]
    if _are_equal(later, smallest):
        return (1,) * len(later)
    return (*(1,) * len(rest), later[-1] * len(rest) / sum(rest)) if _are_equal(rest := later[:-1], smallest) else later


def _are_equal(sizes: tuple[int, ...], smallest: int) -> bool:
    return bool(sizes) and max(sizes) - min(sizes) <= (min(sizes) >= smallest)


def has_lattice(sizes: tuple[int, ...], roughly: bool = False) -> bool:
    """Whether the batches after the two openings make few enough nodes.

    `roughly` lets small batches count as equal too, which will do for making a rule but not for stating its regret.
    """
    reached, nodes = {0.0}, 0
    for unit in _later_units(sizes, 1 if roughly else _NEARLY_EQUAL):
        if (nodes := nodes + len(reached)) > MOST_NODES:
            return False
        reached |= {count + unit for count in reached}
    return len(sizes) > 2


@dataclass(frozen=True)
class Lattice:
    """One node for each decision that can arise, layer by layer."""

    bandit: Bandit
    times: Floats
    """[node, arm]"""
    children: NDArray[np.int64]
    layers: NDArray[np.int64]
    shares: Floats
    """The share of all items in the batch that each layer decides."""

    @classmethod
    def of(cls, bandit: Bandit) -> "Lattice":
        units = _later_units(bandit.sizes, _NEARLY_EQUAL if has_lattice(bandit.sizes) else 1)
        unit_share = sum(bandit.sizes[2:]) / sum(bandit.sizes) / sum(units)
        counts, spent = np.zeros(1), 0.0
        times, children, layers = [], [], [0]
        for unit in units:
            times.append(np.column_stack([spent - counts, counts]))
            layers.append(layers[-1] + len(counts))
            counts, places = np.unique([counts, counts + unit], return_inverse=True)
            children.append(places.reshape(2, -1).T + layers[-1])
            spent += unit
        children[-1][:] = -1
        return cls(
            bandit,
            bandit.shares[:2] + unit_share * np.concatenate(times),
            np.ascontiguousarray(np.concatenate(children)),
            np.array(layers),
            unit_share * np.array(units, float),
        )

    @cached_property
    def variances(self) -> Floats:
        return (np.array(self.bandit.variances) / self.times).sum(axis=1)

    @cached_property
    def _narrowest(self) -> float:
        inner = self.children[:, 0] >= 0
        steps = self.variances[inner, None] - self.variances[self.children[inner]]
        least = float(self.variances.min())
        # An arm of tiny variance, or a tiny batch, moves Y too little to be worth a grid of its own.
        return math.sqrt(min(max(float(steps.min(initial=least)), least / (1600 + 8 * len(self.shares))), 0.06 * least))

    def spacing(self, resolution: float) -> float:
        return self._narrowest / resolution

    def windows(self, low: Floats | float, high: Floats | float, spacing: float) -> NDArray[np.int64]:
        extent = WINDOW * np.sqrt(self.variances)
        ends = np.floor((low - extent) / spacing), np.ceil((high + extent) / spacing) + 1
        return np.column_stack(ends).astype(np.int64)

    @cached_property
    def grid_points(self) -> float:
        """Roughly those of one pass."""
        spreads = np.sqrt(self.variances)
        return 2 * float((WINDOW * spreads + np.minimum(self.bandit.largest_gap, 12 * spreads)).sum()) / self._narrowest

    @property
    def rounding_error(self) -> float:
        """A bound, relative to the regret, on the effect of taking nearly equal batches as equal."""
        later = self.bandit.sizes[2:]
        return 0.1 / min(later) if len(set(later)) > len(set(self.shares)) else 0.0


@lru_cache(maxsize=8)
def lattice_of(bandit: Bandit) -> Lattice:
    """The same for every world. The sizes must pass `has_lattice`, at least roughly."""
    return Lattice.of(replace(bandit, world=World()))


@dataclass(frozen=True)
class LatticeRule:
    """At each node the second arm is played if Y + widths[1]·ζ₁ > bound + widths[0]·ζ₀, with ζ ~ Exp(1)."""

    lattice: Lattice
    bounds: Floats
    widths: Floats

    @classmethod
    def bather(cls, lattice: Lattice, a: Floats, stated_variances: tuple[float, ...]) -> "LatticeRule":
        widths = a * np.sqrt(np.array(stated_variances) / lattice.times)
        return cls(lattice, 2 * (widths[:, 0] - widths[:, 1]), widths)

    def curve(self, farthest: float, workers: Workers, resolution: float) -> "ExactCurve":
        """One pass, good for every difference up to `farthest` either way."""
        lattice, spacing = self.lattice, self.lattice.spacing(resolution)
        # Beyond this the opening batches settle the matter for good.
        settled = float(
            (np.abs(self.bounds) + WINDOW * np.sqrt(lattice.variances) + 30 * self.widths.max(axis=1)).max()
        )
        extent = min(farthest, settled)
        windows, final = lattice.windows(-extent, extent, spacing), float(lattice.variances.min()) / 2 / spacing**2
        times = native.walk_lattice(
            lattice.variances / spacing**2,
            lattice.children,
            windows,
            np.column_stack([self.bounds, self.widths]) / spacing,
            lattice.times,
            lattice.shares[-1],
            final,
            workers.flag,
        )
        workers.check()
        return ExactCurve(times, int(windows[0, 0]), spacing, math.sqrt(final), extent)


@dataclass(frozen=True)
class ExactCurve:
    """Call it with differences for their regret."""

    times: Floats
    first: int
    spacing: float
    spread: float
    extent: float

    def __call__(self, differences: Floats) -> Floats:
        centres = np.clip(differences, -self.extent, self.extent) / self.spacing - self.first
        regret = np.abs(differences)
        for arm, worse in enumerate((differences >= 0, differences < 0)):
            regret[worse] *= native.expectations(self.times[arm], centres[worse], self.spread)
        return regret
