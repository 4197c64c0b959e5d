"""Simulates Bather's rule for two Gaussian arms and equal later batches, at every difference δ at once.

Let each arm's n-th batch carry the same noise whenever it is played. Then the second arm's count can only rise with δ,
so one run is a staircase: steps[n] is the δ above which that arm has had at least n later batches. One batch moves each
step by a min and a max, with no root or division, however many points the curve has.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t

from .lanes cimport (
    LANES, PAIRS, add_pairs, aligned_rows, always_inline, const_row, fill_row, is_set, larger, never_inline, row,
    scale_row,
)
from .variates cimport (
    Supply, draw_chi_square, draw_exponential_pair, draw_normals, draw_swapped_exponentials, seed_supply,
)

import numpy as np


cdef enum:
    AT_ONCE = 4  # steps moved in one pass: as many as the registers hold


cdef always_inline move_steps(
    int count, const_row centres0, const float* widths0, const_row centres1, const float* widths1, const_row factors,
    row steps,
) noexcept nogil:
    """Rows 1 to `count` of `steps`. Further up, the second arm has had more batches and the first fewer."""
    cdef float first[AT_ONCE]
    cdef float second[AT_ONCE]
    cdef Py_ssize_t i, k
    cdef float tie, low, high
    for k in range(count):
        first[k], second[k] = widths0[-k], widths1[k]
    for i in range(LANES):
        low = steps[i]
        for k in range(count):
            tie = (centres0[i - k * LANES] + first[k] * factors[i]) - (
                centres1[i + k * LANES] + second[k] * factors[i + LANES]
            )
            tie, high = larger(tie, low), steps[(k + 1) * LANES + i]
            steps[(k + 1) * LANES + i], low = tie if tie < high else high, high


cdef never_inline climb(
    int batch, const_row centres0, const float* widths0, const_row centres1, const float* widths1, const_row factors,
    row steps,
) noexcept nogil:
    """From the top down, as each step is bounded by where the one below it was."""
    cdef Py_ssize_t n = batch + 1
    while n % AT_ONCE:
        n -= 1
        move_steps(
            1, centres0 + (batch - n) * LANES, widths0 + batch - n, centres1 + n * LANES, widths1 + n, factors,
            steps + n * LANES,
        )
    while n:
        n -= AT_ONCE
        move_steps(
            AT_ONCE, centres0 + (batch - n) * LANES, widths0 + batch - n, centres1 + n * LANES, widths1 + n, factors,
            steps + n * LANES,
        )


cdef inline void add_noise(row total, const_row z, float spread, float inverse_count, row centre) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        total[i] += spread * z[i]
        centre[i] = total[i] * inverse_count


cdef never_inline count_worse(const_row steps, int count, float difference, row below) noexcept nogil:
    cdef int32_t found[LANES]
    cdef Py_ssize_t i, n
    for i in range(LANES):
        found[i] = 0
    for n in range(count):
        for i in range(LANES):
            found[i] += steps[n * LANES + i] < difference
    for i in range(LANES):
        below[i] = found[i] if difference < 0 else count - found[i]


def climb_staircase(
    const float[::1] differences,
    const float[:, ::1] counts,
    const float[:, ::1] widths,
    const float[:, ::1] spreads,
    const double[::1] freedom,
    const float[::1] truth,
    double floor,
    bint is_symmetric,
    const uint64_t[::1] keys,
    Py_ssize_t first_pair,
    Py_ssize_t pairs,
    const unsigned char[::1] cancelled,
):
    """At each difference, the sum and the sum of squares of the pairs' mean number of later batches on the worse arm.

    After its opening and n later batches an arm has `counts[arm, n]` items and the bonus `widths[arm, n]`·(2 + ζ);
    the last of those batches had a noise of `spreads[arm, n]`. The other settings are those of BatherRule.
    If the arms are alike, a staircase read at -δ is the run in which they swap their luck, so it gives a whole pair.
    """
    cdef int later = counts.shape[1], batch, arm, n, i
    cdef Py_ssize_t point, done = 0
    cdef double[:, ::1] sums = np.zeros((differences.shape[0], 2))
    cdef float[:, ::1] steps = aligned_rows(later + 1)
    cdef float[:, :, ::1] centres = aligned_rows(2 * later).reshape(2, later, LANES)
    cdef float[:, ::1] totals = aligned_rows(2), factors = aligned_rows(2), estimates = aligned_rows(2)
    cdef float[:, ::1] work = aligned_rows(2)
    cdef Supply outcome_supply, policy_supply
    with nogil:
        while done < pairs and not is_set(&cancelled[0]):
            seed_supply(&outcome_supply, keys[0], 2 * (first_pair + done))
            seed_supply(&policy_supply, keys[1], 2 * (first_pair + done))
            for n in range(later + 1):
                fill_row(&steps[n, 0], 3e38 if n else -3e38)
            for arm in range(2):
                fill_row(&totals[arm, 0], 0)
                if freedom[arm] > 0:
                    draw_chi_square(&policy_supply.stream, freedom[arm], &estimates[arm, 0])
                    for i in range(LANES):
                        estimates[arm, i] = <float>sqrt(max(estimates[arm, i] / freedom[arm] * truth[arm], floor))
            for batch in range(later):
                if is_symmetric:
                    draw_exponential_pair(&policy_supply.stream, &factors[0, 0], &factors[1, 0], 2)
                else:
                    draw_swapped_exponentials(&policy_supply, &factors[0, 0], &factors[1, 0], 2)
                for arm in range(2):
                    draw_normals(&outcome_supply, &work[0, 0], not is_symmetric)
                    add_noise(
                        &totals[arm, 0], &work[0, 0], spreads[arm, batch], <float>1 / counts[arm, batch],
                        &centres[arm, batch, 0],
                    )
                    if freedom[arm] > 0:
                        scale_row(&factors[arm, 0], &estimates[arm, 0])
                climb(
                    batch, &centres[0, 0, 0], &widths[0, 0], &centres[1, 0, 0], &widths[1, 0], &factors[0, 0],
                    &steps[0, 0],
                )
            for point in range(differences.shape[0]):
                count_worse(&steps[1, 0], later, differences[point], &work[0, 0])
                if is_symmetric:
                    count_worse(&steps[1, 0], later, -differences[point], &work[1, 0])
                    add_pairs(&work[0, 0], &work[1, 0], pairs - done, &sums[point, 0])
                    add_pairs(&work[0, PAIRS], &work[1, PAIRS], max(pairs - done - PAIRS, 0), &sums[point, 0])
                else:
                    add_pairs(&work[0, 0], &work[0, PAIRS], pairs - done, &sums[point, 0])
            done += LANES if is_symmetric else PAIRS
    return np.asarray(sums)
