"""Grids of true means and variances, and refining a grid until two agree."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ..arrays import Floats
from ..generators import last

Value = TypeVar("Value")


def stretched_grid(end: float, points: int, core: float = 3.0) -> Floats:
    """`points` values after 0 and up to `end`: evenly spaced within about `core`, where peaks lie, then geometric."""
    grid = core * np.sinh(np.arange(1, points + 1) * (math.asinh(end / core) / points))
    grid[-1] = end
    return grid


def dense_grid(span: tuple[float, float], core: float, fineness: float = 1.0) -> Floats:
    """Means across the span, close enough near 0 for a prior on them to be as bad as any, and sparse far out."""

    def side(end: float) -> Floats:
        top = math.asinh(end / core)
        near = np.linspace(0, min(top, 2.2), max(math.ceil(min(top, 2.2) / 0.04 * fineness), 12) + 1)
        far = np.linspace(near[-1], top, math.ceil((top - near[-1]) / 0.07 * fineness) + 1)
        return np.append(core * np.sinh(np.append(near[1:], far[1:])[:-1]), end)

    return np.concatenate([-side(-span[0])[::-1], side(span[1])])


def parabola_top(x: Iterable[float], y: Iterable[float]) -> tuple[float, float]:
    """The top of the parabola through three points, between the outer two."""
    (x0, x1, x2), (y0, y1, y2) = map(float, x), map(float, y)
    left, right = (y1 - y0) / (x1 - x0), (y2 - y1) / (x2 - x1)
    if (bend := (right - left) / (x2 - x0)) >= 0:
        return max((x0, y0), (x1, y1), (x2, y2), key=lambda point: point[1])
    top = min(max((x0 + x1 - left / bend) / 2, x0), x2)
    return top, y0 + (top - x0) * (left + bend * (top - x1))


def variance_grid(lowest: float, fineness: float = 1.0) -> Floats:
    """Rising from `lowest` to 1, about 28% apart: regret changes slowly with the log of the variance."""
    count = min(math.ceil(-math.log(lowest) / 0.25), 12)
    return np.geomspace(1, lowest, round(count * fineness) + 1)[::-1].copy()


def refine(
    compute: Callable[[float], Value],
    figures: Callable[[Value], Floats],
    resolutions: Sequence[float],
    tolerance: float,
) -> Iterator[tuple[Value, Floats]]:
    """Each resolution's value from the second on, with the error of its figures. The last may miss `tolerance`."""
    coarse = figures(compute(resolutions[0]))
    for resolution in resolutions[1:]:
        value = compute(resolution)
        fine = figures(value)
        # Two grids can agree by luck, and both cut off the same far tails.
        error = np.abs(fine - coarse) + tolerance / 10 * (fine != 0)
        yield value, error
        if (error <= tolerance * np.maximum(1, np.abs(fine) / 10)).all():
            return
        coarse = fine


def refined(
    compute: Callable[[float], Value],
    figures: Callable[[Value], Floats],
    resolutions: Sequence[float],
    tolerance: float,
) -> tuple[Value, Floats]:
    return last(refine(compute, figures, resolutions, tolerance))
