# The generators of a block of runs, and the laws that can be drawn from them.

from libc.stdint cimport uint32_t, uint64_t

from .lanes cimport LANES, row


cdef struct Stream:
    uint32_t a[LANES]
    uint32_t b[LANES]
    uint32_t c[LANES]
    uint32_t counter


cdef void seed_stream(Stream* stream, uint64_t key, uint64_t first_run) noexcept nogil
cdef void draw_uniform_pair(Stream* stream, row first, row second) noexcept nogil
cdef void draw_exponential_pair(Stream* stream, row first, row second, float shift) noexcept nogil
cdef void draw_normal_pair(Stream* stream, row first, row second) noexcept nogil
cdef void draw_chi_square(Stream* stream, double freedom, row out) noexcept nogil
