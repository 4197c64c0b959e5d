"""The laws of batch totals, in the form that the simulation kernel reads.

A binomial count is its quantile at Φ(z). Below a variance of 256 that is a table of the exact jumps in z. From there
on it is the Cornish-Fisher expansion with a continuity correction, whose distribution function is within 5e-6.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit

_LARGEST_TABULATED_VARIANCE = 256


@dataclass(frozen=True)
class BatchLaws:
    size_class: NDArray[np.int32]
    laws: NDArray[np.void]
    tables: NDArray[np.float32]
    law_of: NDArray[np.int32]


def batch_laws(bandit: Bandit, means: Floats) -> BatchLaws:
    """One law for each distinct batch size and (mean, variance); totals are of mean × (size / average size)."""
    sizes, size_class = np.unique(bandit.sizes, return_inverse=True)
    # A complex number keeps a mean with its variance through np.unique.
    pairs, law_of = np.unique(means + 1j * np.array(bandit.variances), return_inverse=True)
    mean, variance = pairs.real, pairs.imag
    average_size = sum(bandit.sizes) / len(bandit.sizes)
    weight = sizes[:, None] / average_size

    laws = np.zeros((len(sizes), len(pairs)), native.LAW)
    laws["kind"] = np.where(variance == 0, native.LAW_KINDS["known"], native.LAW_KINDS["gaussian"])
    laws["shift"] = weight * mean
    laws["step"] = np.where(
        variance == 0, weight * math.sqrt(bandit.baseline_variance), np.sqrt(weight * variance * len(bandit.sizes))
    )
    tables = [np.zeros((len(native.CELL_EDGES) - 1, 2), np.float32)]  # the kernel needs at least one
    if rates := bandit.rates:
        step = 1 / (rates.step * average_size)
        for column in np.flatnonzero(variance):
            rate = min(max(rates.base + rates.step * mean[column], 0.0), 1.0)
            for law, size in zip(laws[:, column], sizes.tolist(), strict=True):
                origin = math.floor(size * rate)  # counting from here keeps float32 exact
                law["shift"], law["step"] = (origin - size * rates.base) * step, step
                if size * rate * (1 - rate) < _LARGEST_TABULATED_VARIANCE:
                    law["kind"], law["table"] = native.LAW_KINDS["tabulated"], len(tables)
                    tables.append(_jump_table(size, rate, origin))
                else:
                    law["kind"], law["cubic"] = native.LAW_KINDS["rounded"], _quantile_cubic(size, rate, origin)
    return BatchLaws(size_class.astype(np.int32), laws, np.array(tables), law_of.reshape(means.shape).astype(np.int32))


def _quantile_cubic(size: int, rate: float, origin: int) -> tuple[float, float, float, float]:
    spread = math.sqrt(size * rate * (1 - rate))
    skew, product = 1 - 2 * rate, rate * (1 - rate)
    return (
        size * rate - origin - skew / 6,
        spread + (7 * product - 1) / (36 * spread),
        skew / 6,
        -(1 + 2 * product) / (72 * spread),
    )


@lru_cache(maxsize=1024)
def _jump_table(size: int, rate: float, origin: int) -> NDArray[np.float32]:
    from scipy.special import betainc, ndtri  # slow to import, and Gaussian studies never need it

    width = int(8 * math.sqrt(size * rate * (1 - rate))) + 20
    counts = np.arange(max(origin - width, 0), min(origin + width, size))
    jumps = np.append(-ndtri(betainc(counts + 1, size - counts, rate)), np.inf)
    passed = np.searchsorted(jumps, native.CELL_EDGES[:-1])
    return np.column_stack([counts[0] + passed - origin, jumps[passed]]).astype(np.float32)
