"""An arm's total outcome in a split batch, as an increasing function of one standard normal z.

Every point of a curve reads the same z, which is what makes curves smooth and each extra point cheap. An arm's part
differs from run to run, so its quantile is found on the spot.
"""

from libc.math cimport floorf, log1p, sqrtf

from .elementary cimport to_exp_of_negative, to_normal_below
from .lanes cimport LANES, choose, const_row, fill_row, keep_if, never_inline, row

import numpy as np


cdef void gaussian_outcome(
    const_row shares, float size, float mean, float variance, const_row z, row given, BatchOutcome* out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float count
    for i in range(LANES):
        count = shares[i] * size
        given[i] += count
        out.count[i] = count
        out.total[i] = count * mean + sqrtf(count * variance) * z[i]


cdef void take_whole_items(
    const_row shares, float size, float each, row taken, row items, row given, BatchOutcome* out
) noexcept nogil:
    """Rounds along the running total, which starts at a random fraction, so that no arm is favoured."""
    cdef Py_ssize_t i
    cdef float reached, whole
    for i in range(LANES):
        reached = taken[i] + shares[i] * size
        whole = floorf(reached)
        taken[i], items[i], out.count[i] = reached - whole, whole, whole * each
        given[i] += whole * each


cdef void binomial_outcome(
    const_row items, double rate, float mean, float success, const_row z, BatchOutcome* out
) noexcept nogil:
    """The count of the rarer outcome is its quantile at Φ(z): expanded where its variance allows, else summed.

    `mean` is the rate in standard units, in which one more success adds `success` to the total.
    """
    cdef float excess[LANES]
    cdef float sign = 1 if rate <= 0.5 else -1, rare = <float>min(rate, 1 - rate), unit = sign * success
    cdef Expansion series = expansion_of(rare)
    cdef float root, expected, deviation, whole, smallest = series.fewest
    cdef int small = 0
    cdef Py_ssize_t i
    for i in range(LANES):
        root = sqrtf(items[i]) + <float>1e-15
        excess[i] = deviation_at(&series, root, <float>1 / root, sign * z[i])
    for i in range(LANES):
        expected, deviation = items[i] * rare, excess[i]
        whole = whole_count(expected + deviation)
        deviation = choose(expected < <float>1e5, whole - expected, deviation)
        small |= (expected > 0) & (items[i] < smallest)
        excess[i] = keep_if(expected > 0, deviation)
    if small:
        sum_small_counts(items, smallest, rare, sign, z, excess)
    for i in range(LANES):
        out.total[i] = out.count[i] * mean + excess[i] * unit


cdef never_inline sum_small_counts(
    const_row items, float smallest, float rare, float sign, const_row z, row excess
) noexcept nogil:
    """Takes the chances of 0, 1, 2… from Φ(z) until it is used up, in the runs with fewer items than `smallest`."""
    cdef int places[LANES]
    cdef float tried[LANES]
    cdef float left[LANES]
    cdef float chance[LANES]
    cdef float found[LANES]
    cdef float decay = <float>-log1p(-<double>rare), odds = rare / (1 - rare)
    cdef float count = 0, factor
    cdef int is_open, some_open = 1
    cdef Py_ssize_t i, runs = 0, padded
    for i in range(LANES):
        places[runs] = i
        runs += (items[i] > 0) & (items[i] < smallest)
    padded = (runs + 7) // 8 * 8
    for i in range(padded):
        tried[i], left[i] = items[places[min(i, runs - 1)]], sign * z[places[min(i, runs - 1)]]
    for i in range(padded):
        chance[i], found[i] = tried[i] * decay, 0
    to_exp_of_negative(chance, padded)
    to_normal_below(left, padded)
    while some_open:
        some_open, factor = 0, odds / (count + 1)
        for i in range(padded):
            left[i] -= chance[i]
            chance[i] *= (tried[i] - count) * factor
            # Rounding may leave a little over for good, so the far tail ends the sum too.
            is_open = (left[i] > 0) & (chance[i] > keep_if(count > tried[i] * rare, 1e-7))
            chance[i] = keep_if(is_open, chance[i])
            found[i] += keep_if(is_open, 1)
            some_open |= is_open
        count += 1
    for i in range(runs):
        excess[places[i]] = found[i] - tried[i] * rare


def split_counts(const float[::1] items, double rate, const float[::1] z):
    """The successes that one row of normals gives among each run's items, for tests."""
    cdef BatchOutcome out
    fill_row(out.count, 0)
    binomial_outcome(&items[0], rate, 0, 1, &z[0], &out)
    return np.rint(np.array(out.total) + np.asarray(items, float) * rate)
