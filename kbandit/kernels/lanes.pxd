# A row holds one float for each of LANES runs. Loops over a row are short, branch-free and free of aliasing, so that
# the compiler turns them into vector instructions. Runs i and i + PAIRS can be an antithetic pair.

from libc.stdint cimport int32_t, uint32_t

cdef extern from "lanes.h" nogil:
    enum:
        LANES
        PAIRS
    # Inlined into a larger loop, some functions lose their vectorisation in GCC. Not for those declared in a .pxd.
    ctypedef void never_inline "NEVER_INLINE_VOID"
    ctypedef void always_inline "ALWAYS_INLINE_VOID"
    ctypedef float* row
    ctypedef const float* const_row
    ctypedef int32_t* places
    ctypedef const int32_t* const_places
    ctypedef double* line
    ctypedef const double* const_line
    float float_from_bits(uint32_t bits)
    uint32_t bits_of_float(float x)
    bint is_set(const unsigned char* flag)

cdef aligned_rows(Py_ssize_t count)
cdef void add_pairs(const_row first, const_row second, Py_ssize_t pairs, double* sums) noexcept nogil


# Selecting by mask leaves the compiler no branch, and no conditional store, to stumble over.
cdef inline float keep_if(bint condition, float x) noexcept nogil:
    return float_from_bits(bits_of_float(x) & -<uint32_t>condition)


cdef inline float choose(bint condition, float yes, float no) noexcept nogil:
    return float_from_bits(bits_of_float(no) ^ ((bits_of_float(yes) ^ bits_of_float(no)) & -<uint32_t>condition))


cdef inline float larger(float x, float y) noexcept nogil:
    return x if x > y else y


cdef inline void fill_row(row values, float value) noexcept nogil:
    cdef volatile float hidden = value  # GCC would fill in a known 0 by a string instruction, which is slow to start
    cdef Py_ssize_t i
    value = hidden
    for i in range(LANES):
        values[i] = value


cdef inline void scale_row(row values, const_row factors) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        values[i] *= factors[i]


cdef inline void add_scaled_row(row total, const_row values, float factor) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        total[i] += factor * values[i]


cdef inline void scale_by(row values, float factor) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        values[i] *= factor
