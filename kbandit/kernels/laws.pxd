# The laws of whole batches' totals.

from libc.stdint cimport int32_t


cdef struct Law:
    int32_t kind
    int32_t table
    float shift
    float step
    float cubic[4]


cdef class BatchLaws:
    cdef Law* laws
    cdef float[:, ::1] tables
    cdef int32_t[:, ::1] law_of
    cdef Py_ssize_t kinds, opposed

    cdef void fill(self, Py_ssize_t batch, const float* z, const float* known_error, float* out) noexcept nogil
