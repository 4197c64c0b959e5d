"""Choosing a grid: refine until two grids agree, and report their difference as the error."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from ..arrays import Floats
from ..generators import last

Value = TypeVar("Value")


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
