# Bather's rule for two Gaussian arms and equal later batches, at every difference δ at once.
#
# Let each arm's n-th batch carry the same noise whenever it is played. Then the second arm's count can only rise
# with δ, so one run is a staircase: steps[n] is the δ above which that arm has had at least n later batches. One
# batch moves each step by a min and a max, with no root or division, however many points the curve has.

cdef inline void move_step(
    const_row centre0, const_row boost0, float width0, const_row centre1, const_row boost1, float width1,
    const_row below, row step,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float tie, low, high
    for i in range(LANES):
        tie = (centre0[i] + width0 * boost0[i]) - (centre1[i] + width1 * boost1[i])
        low, high = below[i], step[i]
        tie = larger(tie, low)
        step[i] = tie if tie < high else high


cdef inline void add_noise(row total, const_row z, float spread, float inverse_count, row centre) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        total[i] += spread * z[i]
        centre[i] = total[i] * inverse_count


cdef inline void count_steps_below(const_row steps, int count, float difference, int32_t* below) noexcept nogil:
    """`count` is a multiple of 8; taking eight at a time keeps the sum in a register."""
    cdef Py_ssize_t i, k, first
    cdef int32_t found
    memset(below, 0, LANES * sizeof(int32_t))
    for first in range(0, count, 8):
        for i in range(LANES):
            found = 0
            for k in range(8):
                found += steps[(first + k) * LANES + i] < difference
            below[i] += found


def climb_staircase(
    const float[::1] differences,
    const float[:, ::1] counts,
    const float[:, ::1] widths,
    const float[:, ::1] spreads,
    const double[::1] freedom,
    const float[::1] truth,
    double floor,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares, over runs, of the later batches that go to the worse arm at each difference.

    After its opening and n later batches an arm has `counts[arm, n]` items and the bonus `widths[arm, n]`·(2 + ζ);
    the last of those batches had a noise of `spreads[arm, n]`. The other settings are those of BatherRule.
    """
    cdef int later = counts.shape[1], padded = (later + 7) // 8 * 8, batch, arm, n, i, lanes, worse, total, squares
    cdef Py_ssize_t point
    cdef double[:, ::1] sums = np.zeros((differences.shape[0], 2))
    cdef float[:, ::1] steps = aligned_rows(padded + 1)
    cdef float[:, :, ::1] centres = aligned_rows(2 * later).reshape(2, later, LANES)
    cdef float[:, ::1] totals = aligned_rows(2), noise = aligned_rows(2), boosts = aligned_rows(2)
    cdef float[:, ::1] estimates = aligned_rows(2)
    cdef int32_t below[LANES]
    cdef Stream nature, coins
    cdef Py_ssize_t done = 0
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&nature, keys[0], first_run + done)
            seed_stream(&coins, keys[1], first_run + done)
            for n in range(padded + 1):
                for i in range(LANES):
                    steps[n, i] = <float>3e38 if n else <float>-3e38
            memset(&totals[0, 0], 0, 2 * LANES * sizeof(float))
            for arm in range(2):
                if freedom[arm] > 0:
                    draw_chi_square(&coins, freedom[arm], &estimates[arm, 0])
                    for i in range(LANES):
                        estimates[arm, i] = <float>sqrt(max(estimates[arm, i] / freedom[arm] * truth[arm], floor))
            for batch in range(later):
                draw_normal_pair(&nature, &noise[0, 0], &noise[1, 0])
                draw_exponential_pair(&coins, &boosts[0, 0], &boosts[1, 0], 2)
                for arm in range(2):
                    add_noise(
                        &totals[arm, 0], &noise[arm, 0], spreads[arm, batch], <float>1 / counts[arm, batch],
                        &centres[arm, batch, 0],
                    )
                    if freedom[arm] > 0:
                        scale_row(&boosts[arm, 0], &estimates[arm, 0])
                for n in range(batch, -1, -1):
                    move_step(
                        &centres[0, batch - n, 0], &boosts[0, 0], widths[0, batch - n],
                        &centres[1, n, 0], &boosts[1, 0], widths[1, n],
                        &steps[n, 0], &steps[n + 1, 0],
                    )
            lanes = min(runs - done, LANES)
            for point in range(differences.shape[0]):
                count_steps_below(&steps[1, 0], padded, differences[point], below)
                total = squares = 0
                for i in range(lanes):
                    worse = below[i] if differences[point] < 0 else later - below[i]
                    total += worse
                    squares += worse * worse
                sums[point, 0] += total
                sums[point, 1] += squares
            done += LANES
    return np.asarray(sums)
