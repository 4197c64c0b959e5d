"""An arm's total outcome in a split batch, as an increasing function of one standard normal z.

Every point of a curve reads the same z, which is what makes curves smooth and each extra point cheap. An arm's part
differs from run to run, so its quantile is found on the spot.
"""

from libc.math cimport floorf, log1p, sqrtf

from .elementary cimport to_exp_of_negative, to_normal_below
from .lanes cimport LANES, choose, const_row, fill_row, keep_if, larger, never_inline, row

import numpy as np

cdef float SUMMED_VARIANCE = 6  # from here, one more term keeps an Expansion within 2e-4 (Giles, 2016)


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
    cdef float product = series.spread * series.spread, smallest = SUMMED_VARIANCE / product
    cdef float quartic = (2 * rare - 1) * (2 + product) / (1620 * product), root, inverse, q, expected, deviation, whole
    cdef int small = 0
    cdef Py_ssize_t i
    for i in range(LANES):
        root, q = sqrtf(larger(items[i], smallest)), z[i] * z[i]
        inverse = <float>1 / root
        excess[i] = deviation_at(&series, root, inverse, sign * z[i])
        excess[i] += quartic * inverse * inverse * (<float>16 - q * (<float>7 + <float>3 * q))
    for i in range(LANES):
        expected, deviation = items[i] * rare, excess[i]
        whole = -larger(-whole_count(expected + deviation), -items[i])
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
    cdef float tried[LANES]
    cdef float left[LANES]
    cdef float chance[LANES]
    cdef float found[LANES]
    cdef float factors[4]
    cdef float decay = <float>-log1p(-<double>rare), odds = rare / (1 - rare), count = 0, rest, each, taken, more
    cdef int some_open = 1
    cdef Py_ssize_t i, k
    for i in range(LANES):
        tried[i], left[i] = keep_if(items[i] < smallest, items[i]), sign * z[i]
        chance[i] = tried[i] * decay
    to_exp_of_negative(chance, LANES)
    to_normal_below(left, LANES)
    fill_row(found, 0)
    for i in range(LANES):
        left[i] = -larger(-left[i], -0.999995)  # or else rounding could leave a little over for good
    while some_open and count < 32:
        some_open = 0
        for k in range(4):
            factors[k] = odds / (count + k + 1)
        for i in range(LANES):
            rest, each, taken, more = left[i], chance[i], found[i], tried[i] - count
            for k in range(4):
                rest -= each
                each *= larger(more, 0) * factors[k]
                taken += keep_if(rest > 0, 1)
                more -= <float>1
            left[i], chance[i], found[i] = rest, keep_if(rest > 0, each), taken
            some_open |= rest > 0
        count += 4
    for i in range(LANES):
        excess[i] = choose(items[i] < smallest, found[i] - tried[i] * rare, excess[i])


def split_counts(const float[::1] items, double rate, const float[::1] z):
    """The successes that one row of normals gives among each run's items, for tests."""
    cdef BatchOutcome out
    fill_row(out.count, 0)
    binomial_outcome(&items[0], rate, 0, 1, &z[0], &out)
    return np.rint(np.array(out.total) + np.asarray(items, float) * rate)
