"""How a simulation's runs are grouped: into nets, over which their variates are spread evenly, and into replicates."""

from .lanes cimport LANES, const_row

import numpy as np


cdef class Layout:
    """A net is so many `blocks`. The error comes from the scatter of groups of `replicate` runs, a power of two."""

    def __init__(self, net, quantiles, blocks, replicate):
        self.net, self.quantiles, self.blocks, self.replicate = net, quantiles, blocks, replicate

    cdef Source source(self, Py_ssize_t law, Py_ssize_t dimensions) noexcept nogil:
        """Only its first so many `dimensions` come from the net."""
        return Source(
            &self.quantiles[law, 0], &self.net[0, 0], min(dimensions, self.net.shape[0]), self.net.shape[1],
            LEVELS - 1 - (law == OPPOSED), self.blocks, 0, 0, 0,
        )


cdef class Tally:
    """At each point, the sum and the sum of squares of `count` replicates' mean losses, from the `first` one on."""

    def __init__(self, Layout layout, Py_ssize_t points, Py_ssize_t first, Py_ssize_t count):
        self.size, self.table = layout.replicate, np.zeros((points, 3))
        self.block, self.end = first * self.size // LANES - 1, (first + count) * self.size

    cdef bint next_block(self) noexcept nogil:
        self.block += 1
        return self.block * LANES < self.end

    cdef void add(self, Py_ssize_t point, const_row losses) noexcept nogil:
        cdef double* sums = &self.table[point, 0]
        cdef Py_ssize_t size = min(self.size, LANES), group, i
        cdef double mean
        for group in range(min(self.end - self.block * LANES, LANES) // size):
            if size >= 8:
                sums[2] += sum_of(losses + group * size, size)
            for i in range(size if size < 8 else 0):
                sums[2] += losses[group * size + i]
            if not ((self.block + 1) * LANES) & (self.size - 1):
                mean = sums[2] / self.size
                sums[0], sums[1], sums[2] = sums[0] + mean, sums[1] + mean * mean, 0

    cdef sums(self):
        return np.asarray(self.table)[:, :2]


cdef inline float sum_of(const_row values, Py_ssize_t count) noexcept nogil:
    cdef float parts[8]
    cdef Py_ssize_t i, k
    for k in range(8):
        parts[k] = values[k]
    for i in range(8, count, 8):
        for k in range(8):
            parts[k] += values[i + k]
    return ((parts[0] + parts[4]) + (parts[1] + parts[5])) + ((parts[2] + parts[6]) + (parts[3] + parts[7]))
