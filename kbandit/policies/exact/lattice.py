"""The exact regret of a two-armed rule with whole batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from ...arrays import Floats
from ...solvers.bandit import Bandit
from ...solvers.two_armed.lattice import ExactCurve, LatticeRule
from ...solvers.two_armed.limit import limit_curves
from .base import ExactRegret


@dataclass(frozen=True)
class LatticeRegret(ExactRegret):
    """Paper B's recursion. One pass serves every difference up to `farthest`, so passes are kept."""

    rule: LatticeRule
    farthest: float
    grids: tuple[float, ...]
    is_optional: bool = False
    """True unless the rule came from this very recursion, and has so shown that it can be waited for."""
    _passes: dict[float, ExactCurve] = field(default_factory=dict)

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        self.prepare([resolution])
        return self._passes[resolution](means[:, 1] - means[:, 0])

    def prepare(self, resolutions: Sequence[float]) -> None:
        wanted = [each for each in resolutions if each not in self._passes]
        passes = self.workers.map(partial(self.rule.curve, self.farthest, self.workers), wanted)
        self._passes.update(zip(wanted, passes, strict=True))

    @property
    def resolutions(self) -> Sequence[float]:
        return self.grids

    @property
    def relative_error(self) -> float:
        return self.rule.lattice.rounding_error

    @property
    def seconds(self) -> float:
        return 16e-9 * self.rule.lattice.grid_points * self.is_optional


@dataclass(frozen=True)
class LimitRegret(ExactRegret):
    """Paper B's limit. A resolution is a number of steps, extrapolated from half as many."""

    name = "limit"
    resolutions = (700, 1400)
    rough = 200
    searching = 200

    bandit: Bandit
    widths: Floats
    """Each arm's a, times its stated standard deviation."""
    farthest: float
    _curves: dict[float, Callable[[Floats], Floats]] = field(default_factory=dict)

    def regret(self, means: Floats, resolution: float, variance: float = 1.0) -> Floats:
        self.prepare([resolution])
        return self._curves[resolution](means[:, 1] - means[:, 0])

    def prepare(self, resolutions: Sequence[float]) -> None:
        if wanted := [each for each in resolutions if each not in self._curves]:
            steps = [int(wanted[0]) // 2, *map(int, wanted)]
            curves = limit_curves(self.bandit, self.widths, self.farthest, steps, self.workers)
            self._curves.update(zip(wanted, curves, strict=True))
