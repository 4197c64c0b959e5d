"""Runs in replicates of Sobol's points, and the tables from which kernels/sobol.pxd takes their variates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ..arrays import Counts, singles
from ..kernels import native
from .simulation import Player, Simulation

_MOST_RUNS = 8192  # of one net
_REPLICATES = 24  # at least, if there are runs enough: an error is then itself right to about a seventh
_BITS, _LANES = 16, native.RUNS_PER_BLOCK
# Joe and Kuo (2008), from the second dimension on: a primitive polynomial's bits, and its first direction numbers.
_DIRECTIONS = """
3,1 7,1,3 11,1,3,1 13,1,1,1 19,1,1,3,3 25,1,3,5,13 37,1,1,5,5,17 41,1,1,5,5,5 47,1,1,7,11,19 55,1,1,5,1,1
59,1,1,1,3,11 61,1,3,5,5,31 67,1,3,3,9,7,49 91,1,1,1,15,21,21 97,1,3,1,13,27,49 103,1,1,1,15,7,5 109,1,3,1,15,13,25
115,1,1,5,5,19,61 131,1,3,7,11,23,15,103 137,1,3,7,13,13,15,69 143,1,1,3,13,7,35,63 145,1,3,5,9,1,25,53
157,1,3,1,13,9,35,107 167,1,3,1,5,27,61,31 171,1,1,5,11,19,41,61 185,1,3,5,3,3,13,69 191,1,1,7,13,1,19,1
193,1,3,7,5,13,19,59 203,1,1,3,9,25,29,41 211,1,3,5,13,23,1,55 213,1,3,7,3,13,59,17 229,1,3,1,3,5,53,69
239,1,1,5,5,23,33,13 241,1,1,7,7,1,61,123 247,1,1,7,9,13,61,49 253,1,3,3,5,3,55,33 285,1,3,1,15,31,13,49,245
299,1,3,5,15,31,59,63,97 301,1,3,1,11,11,11,77,249 333,1,3,1,11,27,43,71,9 351,1,1,7,15,21,11,81,45
355,1,3,7,3,25,31,65,79 357,1,3,1,1,19,11,3,205 361,1,1,5,9,19,21,29,157 369,1,3,7,11,1,33,89,185
391,1,3,3,3,15,9,79,71 397,1,3,7,11,15,39,119,27 425,1,1,3,1,11,31,97,225 451,1,1,1,3,23,43,57,177
463,1,3,7,7,17,17,37,71 487,1,3,1,5,27,63,123,213 501,1,1,3,5,11,43,53,133
"""


@dataclass(frozen=True)
class SobolSimulation(Simulation):
    """Its players also take a `layout`."""

    def replicates(self, runs: int, is_reported: bool) -> tuple[int, Sequence[Player]]:
        """Replicates that share a net make up for one another, so their mean is closer than their scatter says."""
        size = min(max(2 ** (runs // _REPLICATES).bit_length() // 2, 2), _MOST_RUNS)
        layout = _layout(max(size if is_reported else _MOST_RUNS, _LANES) // _LANES, size)
        return size, [partial(play, layout=layout) for play in self.players]


@cache
def _layout(blocks: int, replicate: int) -> native.Layout:
    return native.Layout(net(), quantiles(), blocks, replicate)


def sobol_levels(count: int) -> NDArray[np.int32]:
    """[dimension, point] Sobol's first points, a power of two of them, in units of 2^-16."""
    bits, rows = count.bit_length() - 1, [[1] * _BITS]
    for word in _DIRECTIONS.split():
        polynomial, *numbers = map(int, word.split(","))
        degree = len(numbers)
        while len(numbers) < _BITS:
            number = numbers[-degree]
            for back in range(1, degree + 1):
                number ^= (polynomial >> (degree - back) & 1) * numbers[-back] << back
            numbers.append(number)
        rows.append(numbers)
    directions = np.array(rows, np.int32) << np.arange(_BITS - 1, -1, -1, dtype=np.int32)
    levels = np.zeros((len(rows), 1), np.int32)
    for bit in range(bits):
        levels = np.hstack([levels, levels ^ directions[:, bit, None]])
    return levels


@cache
def net() -> NDArray[np.int32]:
    """A point's level is that of its lane, of which only the stratum is not zero, xor that of its block."""
    levels = sobol_levels(_MOST_RUNS)
    return np.hstack([levels[:, :_LANES] * _LANES >> _BITS, levels[:, ::_LANES]])


@cache
def quantiles() -> NDArray[np.float32]:
    """Rows for the standard normal law, for 2 + Exp(1), and for normals that are opposite in neighbouring runs."""
    chances = (np.arange(2**_BITS) + 0.5) / 2**_BITS
    edges = np.linspace(-7, 7, 2**14 + 1)
    below = np.append(0, np.cumsum(np.exp(-((edges[1:] + edges[:-1]) ** 2) / 8)))  # SciPy is slow to import
    laws = singles(np.array([np.interp(chances, below / below[-1], edges), 2 - np.log1p(-chances)]))
    rows, random = laws.reshape(2, _LANES, -1).transpose(0, 2, 1), np.random.default_rng(0)
    shuffled = random.permuted(random.permutation(rows, axis=1), axis=2)
    plain = np.hstack([rows, shuffled, shuffled[:, :1]]).reshape(2, -1)
    return np.vstack([plain, laws[0, _opposed_levels(random)]])


def _opposed_levels(random: np.random.Generator) -> Counts:
    """The net's levels under an affine striped scramble, and then a shuffle of opposite pairs."""
    levels, top = np.arange(2**_BITS), 2**_BITS - 1
    for bits in (1, 2, 4, 8):
        levels ^= levels >> bits
    evens = random.permuted(np.arange(0, top, 2).reshape(_LANES // 2, -1), axis=1)
    evens = random.permuted(evens, axis=0).T.ravel()
    shuffled = np.column_stack([evens, top - evens]).ravel()
    return np.concatenate([levels.reshape(_LANES, -1).T.ravel(), shuffled, shuffled[:_LANES]])
