"""The laws of batch totals, in the form that the simulation kernel reads.

A binomial count is its quantile at Φ(z). Below a variance of 256 that is a table of the exact jumps in z. From there
on it is the Cornish-Fisher expansion with a continuity correction, whose distribution function is within 5e-6.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..kernels import native
from .bandit import Bandit

_LARGEST_TABULATED_VARIANCE = 256


class BatchLaws(NamedTuple):
    """The laws of the batches' totals, as `BatherRule.simulate` takes them."""

    batch_class: NDArray[np.int32]
    laws: NDArray[np.void]
    opposed: int
    tables: NDArray[np.float32]
    law_of: NDArray[np.int32]


def needs_tables(bandit: Bandit, means: Floats) -> bool:
    """Whether some batch may have few events, or few of the other outcome."""
    if not bandit.rates:
        return False
    levels = _levels(bandit)
    ends = bandit.rates_at(np.array([means.min(axis=0) + levels.min(), means.max(axis=0) + levels.max()]))
    return bool(min(bandit.sizes) * (ends * (1 - ends)).min() < _LARGEST_TABULATED_VARIANCE)


def batch_laws(bandit: Bandit, means: Floats) -> BatchLaws:
    """One law for each distinct batch and arm; totals are of mean × (size / average size)."""
    # A complex number keeps two figures together through np.unique.
    batches, batch_class = np.unique(bandit.sizes + 1j * _levels(bandit), return_inverse=True)
    arms = means + 1j * bandit.true_variances
    firsts, middles, lasts = (np.unique(each, return_inverse=True) for each in np.split(arms, [1, -1], axis=1))
    starts = np.cumsum([0, len(firsts[0]), len(middles[0])])
    law_of = np.hstack(
        [start + of.reshape(len(means), -1) for start, (_, of) in zip(starts, (firsts, middles, lasts), strict=True)]
    )
    arms = np.concatenate([firsts[0], middles[0], lasts[0]])
    size, average_size = batches.real[:, None], bandit.items / len(bandit.sizes)
    is_known, weight = arms.imag == 0, size / average_size
    mean = arms.real + batches.imag[:, None] * ~is_known

    laws = np.zeros(mean.shape, native.LAW)
    laws["kind"] = np.where(is_known, native.LAW_KINDS["known"], native.LAW_KINDS["gaussian"])
    laws["shift"] = weight * mean
    laws["step"] = np.where(
        is_known, weight * math.sqrt(bandit.baseline_variance), np.sqrt(weight * arms.imag * len(bandit.sizes))
    )
    tables = [np.zeros((len(native.CELL_EDGES) - 1, 2), np.float32)]  # the kernel needs at least one
    if rates := bandit.rates:
        bases = (rates.base + rates.step * bandit.worthwhile * (np.arange(len(arms)) >= starts[1]))[~is_known]
        rate = np.clip(bases + rates.step * mean[:, ~is_known], 0, 1)
        laws[:, ~is_known] = _binomial_laws(size, rate, bases, 1 / (rates.step * average_size), tables)
    return BatchLaws(batch_class.astype(np.int32), laws, int(starts[2]), np.array(tables), law_of.astype(np.int32))


def _levels(bandit: Bandit) -> Floats:
    ends = np.cumsum(bandit.shares)
    return bandit.world.levels(ends - bandit.shares, ends)


def _binomial_laws(
    size: Floats, rate: Floats, base: Floats, step: float, tables: list[NDArray[np.float32]]
) -> NDArray[np.void]:
    """Adds the tables that they need."""
    origin, product = np.floor(size * rate), rate * (1 - rate)  # counting from the origin keeps float32 exact
    spread, skew = np.sqrt(np.maximum(size * product, 1)), (1 - 2 * rate) / 6
    laws = np.zeros(rate.shape, native.LAW)
    laws["kind"], laws["shift"], laws["step"] = native.LAW_KINDS["rounded"], (origin - size * base) * step, step
    linear, cubic = spread + (7 * product - 1) / (36 * spread), -(1 + 2 * product) / (72 * spread)
    laws["cubic"] = np.stack([size * rate - origin - skew, linear, skew, cubic], axis=-1)
    for batch, arm in np.argwhere(size * product < _LARGEST_TABULATED_VARIANCE).tolist():
        laws["kind"][batch, arm], laws["table"][batch, arm] = native.LAW_KINDS["tabulated"], len(tables)
        tables.append(_jump_table(int(size[batch, 0]), float(rate[batch, arm]), int(origin[batch, arm])))
    return laws


@lru_cache(maxsize=1024)
def _jump_table(size: int, rate: float, origin: int) -> NDArray[np.float32]:
    from scipy.special import betainc, ndtri  # slow to import, and Gaussian studies never need it

    width = int(8 * math.sqrt(size * rate * (1 - rate))) + 20
    counts = np.arange(max(origin - width, 0), min(origin + width, size))
    jumps = np.append(-ndtri(betainc(counts + 1, size - counts, rate)), np.inf)
    passed = np.searchsorted(jumps, native.CELL_EDGES[:-1])
    return np.column_stack([counts[0] + passed - origin, jumps[passed]]).astype(np.float32)
