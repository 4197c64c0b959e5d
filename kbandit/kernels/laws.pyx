"""A whole batch's total outcome, as an increasing function of one standard normal z.

Such a batch has the same size in every run, so its law is prepared beforehand. A binomial count is its quantile at
Φ(z). Below a variance of 256 that is a table of its jumps in z. From there on it is the Cornish-Fisher expansion with a
continuity correction. Either way the distribution function is within 5e-6.
"""

from libc.math cimport erfc, floor, sqrt
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free

from .lanes cimport LANES, const_row, row

import numpy as np


cdef enum:
    UNUSED = 0
    GAUSSIAN = 1  # shift + step·z
    ROUNDED = 2  # shift + step·round(cubic in z)
    TABULATED = 3  # shift + step·(count looked up by z)
    KNOWN = 4  # shift + step·(this run's error in the known mean)
    CELLS = 192  # of a table, each 1/CELLS_PER_UNIT wide and holding at most one jump; they cover |z| < 4.5
    REACH = 120  # counts on either side of the mean that a table can need
    MOST_TABULATED = 256

LARGEST_TABULATED_VARIANCE = MOST_TABULATED

cdef double CELLS_PER_UNIT = 64.0 / 3
cdef double BELOW[CELLS + 1]  # Φ at the cells' edges
BELOW = [erfc((CELLS // 2 - edge) / CELLS_PER_UNIT / sqrt(2)) / 2 for edge in range(CELLS + 1)]


cdef void tabulate(double size, double rate, double origin, float* table) noexcept:
    """A cell is the count at its left edge, less `origin`, and the z at which that count goes up by one."""
    cdef double chances[2 * REACH + 2]
    cdef double* chance = chances + REACH
    cdef int reach = <int>(6 * sqrt(size * rate * (1 - rate))) + 12, k, cell
    cdef int low = <int>-min(origin, reach), high = <int>min(size - origin, reach * (rate > 0))
    cdef double total = 1, below, part, edge
    chance[0] = 1
    for k in range(high):
        chance[k + 1] = chance[k] * ((size - origin - k) * rate / ((origin + k + 1) * (1 - rate)))
        total += chance[k + 1]
    for k in range(0, low, -1):
        chance[k - 1] = chance[k] * ((origin + k) * (1 - rate) / ((size - origin - k + 1) * rate))
        total += chance[k - 1]
    k, below = low, chance[low] / total
    for cell in range(CELLS):
        while below < BELOW[cell] and k < high:
            k += 1
            below += chance[k] / total
        table[2 * cell], table[2 * cell + 1] = k, 99
        if below < BELOW[cell + 1]:
            part, edge = (below - BELOW[cell]) / (BELOW[cell + 1] - BELOW[cell]), cell - CELLS // 2
            part -= (edge + 0.5) / (2 * CELLS_PER_UNIT * CELLS_PER_UNIT) * part * (1 - part)  # Φ bends within the cell
            table[2 * cell + 1] = <float>((edge + part) / CELLS_PER_UNIT)


cdef void set_binomial(Law* law, double size, double rate, double base, double step) noexcept:
    cdef double origin = floor(size * rate), product = rate * (1 - rate)  # counting from the origin keeps float32 exact
    cdef double spread = sqrt(max(size * product, 1)), skew = (1 - 2 * rate) / 6
    law.kind = TABULATED if size * product < MOST_TABULATED else ROUNDED
    law.shift, law.step = <float>((origin - size * base) * step), <float>step
    law.cubic[0], law.cubic[2] = <float>(size * rate - origin - skew), <float>skew
    law.cubic[1] = <float>(spread + (7 * product - 1) / (36 * spread))
    law.cubic[3] = <float>(-(1 + 2 * product) / (72 * spread))


cdef inline void find_cells(const_row z, float sign, int32_t* cells) noexcept nogil:
    cdef Py_ssize_t i
    cdef float scale = <float>(sign * CELLS_PER_UNIT)
    for i in range(LANES):
        cells[i] = 2 * <int32_t>(z[i] * scale + <float>(CELLS // 2))


cdef inline void fill_linear(const Law* law, const_row z, float sign, row out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = sign * law.step
    for i in range(LANES):
        out[i] = shift + step * z[i]


cdef inline void fill_rounded(const Law* law, const_row z, float sign, row out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = law.step, count
    cdef float c0 = law.cubic[0], c1 = sign * law.cubic[1], c2 = law.cubic[2], c3 = sign * law.cubic[3]
    cdef float rounder = 12582912  # adding 1.5·2^23 drops the fraction
    for i in range(LANES):
        count = c0 + z[i] * (c1 + z[i] * (c2 + z[i] * c3))
        out[i] = shift + step * ((count + rounder) - rounder)


cdef inline void fill_tabulated(
    const Law* law, const_row table, const_row z, float sign, const int32_t* cells, row out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = law.step
    for i in range(LANES):
        out[i] = shift + step * (table[cells[i]] + (<float>1 if sign * z[i] > table[cells[i] + 1] else <float>0))


cdef class BatchLaws:
    """One law for each kind of batch and each distinct arm among the rows of `means`. Totals are of mean × size.

    A row of `batches` is a size, in units of so many `items`, the common level, and the one arm that can get the batch,
    or -1. `variances` are those of such a unit's mean; a known arm has none, but an error of `known_spread`. If
    `rate_step` is not 0, a mean d is the rate `base_rate + rate_step·d`, a challenger's being net of `worthwhile`.
    """

    def __init__(
        self, const double[:, ::1] batches, const double[:, :] means, const double[::1] variances, double known_spread,
        double items, double base_rate, double rate_step, double worthwhile,
    ):
        cdef Py_ssize_t arms = means.shape[1], batch, point, arm, kind, tabulated = 0
        cdef double size, mean, base, rate
        cdef Law* law
        cdef dict places = {}
        cdef list waiting = []
        self.law_of = np.empty((means.shape[0], arms), np.int32)
        for arm in range(arms):
            self.opposed = len(places)
            for point in range(means.shape[0]):
                key = means[point, arm], variances[arm], (arm > 0) + (arm == arms - 1)
                self.law_of[point, arm] = places.setdefault(key, len(places))
        self.kinds = len(places)
        self.laws = <Law*>calloc(batches.shape[0] * self.kinds, sizeof(Law))
        if self.laws == NULL:
            raise MemoryError
        for batch in range(batches.shape[0]):
            size, arm = batches[batch, 0], <Py_ssize_t>batches[batch, 2]
            for arm in range(max(arm, 0), arm + 1 if arm >= 0 else arms):
                for point in range(means.shape[0]):
                    kind = batch * self.kinds + self.law_of[point, arm]
                    law, mean = self.laws + kind, means[point, arm] + batches[batch, 1]
                    if law.kind != UNUSED:
                        continue
                    if variances[arm] == 0:
                        law.kind, law.shift, law.step = KNOWN, size * means[point, arm], size * known_spread
                    elif rate_step == 0:
                        law.kind, law.shift, law.step = GAUSSIAN, size * mean, sqrt(size * variances[arm])
                    else:
                        base = base_rate + rate_step * worthwhile * (arm > 0)
                        rate = min(max(base + rate_step * mean, 0), 1)
                        set_binomial(law, floor(size * items + 0.5), rate, base, 1 / (rate_step * items))
                        if law.kind == TABULATED:
                            law.table = len(waiting)
                            waiting.append((floor(size * items + 0.5), rate))
        self.tables = np.empty((len(waiting) + 1, 2 * CELLS), np.float32)
        for size, rate in waiting:
            tabulate(size, rate, floor(size * rate), &self.tables[tabulated, 0])
            tabulated += 1

    def __dealloc__(self):
        free(self.laws)

    def totals(self, const float[::1] z):
        """What the last arm's first law makes of one row of normals within ±4.5, for tests."""
        cdef float[:, ::1] out = np.empty((self.kinds, LANES), np.float32)
        self.fill(0, &z[0], &z[0], &out[0, 0])
        return np.asarray(out[self.opposed])

    cdef void fill(self, Py_ssize_t batch, const float* z, const float* known_error, float* out) noexcept nogil:
        """A row for each law in use. All but the last arm's read -z, so that z moves that arm's lead one way."""
        cdef int32_t cells[LANES]
        cdef float sign, cells_sign = 0
        cdef const Law* law
        cdef Py_ssize_t i
        for i in range(self.kinds):
            law, sign = self.laws + batch * self.kinds + i, -1 if i < self.opposed else 1
            if law.kind == TABULATED:
                if cells_sign != sign:
                    find_cells(z, sign, cells)
                    cells_sign = sign
                fill_tabulated(law, &self.tables[law.table, 0], z, sign, cells, out + i * LANES)
            elif law.kind == ROUNDED:
                fill_rounded(law, z, sign, out + i * LANES)
            elif law.kind != UNUSED:
                fill_linear(law, known_error if law.kind == KNOWN else z, sign, out + i * LANES)
