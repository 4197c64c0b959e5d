# The generators of a block of runs, and the laws that can be drawn from them.

from libc.stdint cimport uint32_t, uint64_t

from .lanes cimport LANES, row


cdef struct Stream:
    uint32_t a[LANES]
    uint32_t b[LANES]
    uint32_t c[LANES]
    uint32_t counter

# A stream that hands out less than a pair of rows at a time, and keeps the rest.
cdef struct Supply:
    Stream stream
    float kept[2 * LANES]
    Py_ssize_t left


cdef inline uint64_t splitmix(uint64_t key, uint64_t position) noexcept nogil:
    cdef uint64_t z = key + (position + 1) * 0x9E3779B97F4A7C15ULL
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef void seed_stream(Stream* stream, uint64_t key, uint64_t first_run) noexcept nogil
cdef void draw_uniform_pair(Stream* stream, row first, row second) noexcept nogil
cdef void draw_exponential_pair(Stream* stream, row first, row second, float shift) noexcept nogil
cdef void draw_normal_pair(Stream* stream, row first, row second) noexcept nogil
cdef void draw_chi_square(Stream* stream, double freedom, row out) noexcept nogil
cdef void seed_supply(Supply* supply, uint64_t key, uint64_t first_run) noexcept nogil
cdef void draw_normals(Supply* supply, row out, bint is_mirrored) noexcept nogil
cdef void draw_swapped_exponentials(Supply* supply, row first, row second, float shift) noexcept nogil
