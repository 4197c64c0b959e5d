"""Lowering the highest of several smooth functions, by sequential quadratic programming.

Unlike SciPy's, the search can start from the curvature that a nearby problem has taught, and tells what each step
promises. That makes it cheap to try many neighbouring schedules.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

Heights = Callable[[Floats], tuple[Floats, Callable[[], Floats]]]
"""From settings: the functions, of which the last need only stay at most 0, and a way to [function, setting] slopes."""

_LONGEST = 0.7  # step of any one setting
_MEMORY = 4  # steps: the height may rise for a while, or a curved ridge would hold the search up
_MOST_CUTS = 6
_MOST_GROWTH = 1.4  # of all the axes' squares in one step


@dataclass(frozen=True)
class Point:
    x: Floats
    heights: Floats
    weights: Floats
    """The functions' Lagrange multipliers."""
    axes: Floats
    """Columns along which the curvature is about 1."""
    promise: float
    """What the next step should take off the `height`."""

    def height(self, price: float | None = None) -> float:
        """The highest function, once any breach of the limit has been paid for."""
        return _merit(self.heights, self.weights[-1] if price is None else price)


def descend(heights_at: Heights, x: Floats, limits: Floats, axes: Floats) -> Iterator[Point]:
    """The points on the way, for as long as any step helps. `limits` are the settings' lowest and highest."""
    heights, slopes_at = heights_at(x := _within(x, limits))
    slopes, passed, price = slopes_at(), list[Floats](), 0.0
    while True:
        room, tilts = np.minimum([x - limits[0], limits[1] - x], _LONGEST).ravel(), slopes @ axes
        step, weights = _step(heights, tilts, axes, room)
        price = max(1.5 * weights[-1], (price + 1.5 * weights[-1]) / 2)
        promise = _merit(heights, price) - _merit(heights + tilts @ step, price)
        yield Point(x, heights, weights, axes, promise)
        passed = [*passed[1 - _MEMORY :], heights]
        highest, bend = max(_merit(each, price) for each in passed), None
        for cut in range(_MOST_CUTS):
            length = 0.35 ** max(cut - 1, 0)
            taken = step if bend is None else length * (step + length * bend)
            tried, slopes_at = heights_at(moved := _within(x + axes @ taken, limits))
            if _merit(tried, price) <= highest - 0.05 * length * promise:
                break
            if bend is None:  # follow the ridge's curve, as the straight step has shown it
                bend = _step(tried - tilts @ step, tilts, axes, room)[0] - step
                bend *= bend @ bend < step @ step
        else:
            return
        if not taken.any():
            return
        x, heights, slopes = moved, tried, slopes_at()
        axes = _learnt(axes, taken, weights @ slopes @ axes - weights @ tilts)


def _within(x: Floats, limits: Floats) -> Floats:
    """A setting that is a rounding error from its lowest is put there, so that a bound of 0 is exactly that."""
    return np.where(x < limits[0] + 1e-9, limits[0], np.minimum(x, limits[1]))


def _merit(heights: Floats, price: float) -> float:
    return float(heights[:-1].max() + price * max(heights[-1], 0))


def _step(heights: Floats, tilts: Floats, axes: Floats, room: Floats) -> tuple[Floats, Floats]:
    """The quadratic model's best step along the axes, and the multipliers: Lawson and Hanson's least distance."""
    from scipy.optimize import nnls

    count, size = tilts.shape
    table, target = np.zeros((size + 2, count + 2 * size)), np.zeros(size + 2)
    table[:size, :count], table[:size, count : count + size], table[:size, count + size :] = -tilts.T, axes.T, -axes.T
    table[-2, : count - 1] = target[-1] = 1
    table[-1, :count], table[-1, count:] = heights, -room
    table[-1, : count - 1] += 1 - heights[:-1].max()
    for _ in range(8):
        weights, distance = nnls(table, target, maxiter=30 * table.shape[1])
        if distance > 0.2:
            break
        table[-1, count - 1] /= 2  # the limit is out of one step's reach
    weights /= max(distance**2, 1e-12)
    return table[:size] @ weights, weights[:count]


def _learnt(axes: Floats, step: Floats, change: Floats) -> Floats:
    """After a step that changed the slope so: the BFGS update, with Powell's damping, and rescaled while too stiff."""
    square, curvature = float(step @ step), float(step @ change)
    if curvature < 0.2 * square:
        change, curvature = step + (change - step) * (0.8 * square / (square - curvature)), 0.2 * square
    growth = math.sqrt(min(max(square / curvature, 1), _MOST_GROWTH))
    turn = step / math.sqrt(square * curvature) - change * (growth / curvature)
    return growth * axes + (axes @ step)[:, None] * turn
