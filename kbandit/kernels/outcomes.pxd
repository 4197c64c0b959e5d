# The outcomes of a whole batch, by its Law, and of an arm's part of a split batch.

from libc.stdint cimport int32_t

from .lanes cimport LANES, const_row, row


cdef packed struct Law:
    int32_t kind
    int32_t table
    float shift
    float step
    float cubic[4]

cdef struct BatchOutcome:
    float count[LANES]
    float total[LANES]


cdef void fill_outcomes(
    const Law* laws, Py_ssize_t count, Py_ssize_t opposed, const float* tables, const float* z,
    const float* known_error, float* out,
) noexcept nogil
cdef void gaussian_outcome(
    const_row shares, float size, float mean, float variance, const_row z, row given, BatchOutcome* out
) noexcept nogil
cdef void take_whole_items(
    const_row shares, float size, float each, row taken, row items, row given, BatchOutcome* out
) noexcept nogil
cdef void binomial_outcome(
    const_row items, double rate, float mean, float success, const_row z, BatchOutcome* out
) noexcept nogil
