"""Variates from PCG64's raw stream, which NumPy keeps fixed, so that no later NumPy can move a signed verdict."""

import numpy as np

from ..arrays import Floats

_SEED = 1


class FixedStream:
    """Every one gives the same variates."""

    def __init__(self) -> None:
        self._bits = np.random.PCG64(_SEED)

    def random(self, size: int | tuple[int, ...]) -> Floats:
        return (self._bits.random_raw(size) >> np.uint64(11)) * 2.0**-53

    def normal(self, loc: float, scale: float, size: int | tuple[int, ...]) -> Floats:
        """By Box and Muller's transform, which gives two for each pair of uniforms."""
        count = int(np.prod(size))
        radii, angles = self.random((2, (count + 1) // 2))
        radii, angles = np.sqrt(-2 * np.log1p(-radii)), (2 * np.pi * angles).astype(np.float32)
        return loc + scale * np.concatenate([radii * np.cos(angles), radii * np.sin(angles)])[:count].reshape(size)

    def integers(self, high: int) -> int:
        return int(self._bits.random_raw()) % high
