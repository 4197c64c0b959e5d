"""Storage and sums for rows of LANES runs. The other operations on them are inline, in lanes.pxd."""

import numpy as np

RUNS_PER_BLOCK = LANES


cdef aligned_rows(Py_ssize_t count):
    """Zeroed rows that start on a cache line."""
    spare = np.zeros(count * LANES + 16, np.float32)
    cdef float[::1] values = spare
    cdef size_t skip = -<size_t>&values[0] % 64 // 4
    return spare[skip:skip + count * LANES].reshape(count, LANES)


cdef void add_pairs(const_row first, const_row second, Py_ssize_t pairs, double* sums) noexcept nogil:
    """Adds the sum and the sum of squares of the mean losses of up to PAIRS pairs."""
    cdef double means[PAIRS]
    cdef double totals[4]
    cdef double squares[4]
    cdef Py_ssize_t i, k
    for i in range(PAIRS):
        means[i] = <float>0.5 * (first[i] + second[i])
    for i in range(pairs, PAIRS):
        means[i] = 0
    for k in range(4):
        totals[k] = squares[k] = 0
    for i in range(0, PAIRS, 4):
        for k in range(4):
            totals[k] += means[i + k]
            squares[k] += means[i + k] * means[i + k]
    sums[0] += (totals[0] + totals[1]) + (totals[2] + totals[3])
    sums[1] += (squares[0] + squares[1]) + (squares[2] + squares[3])
