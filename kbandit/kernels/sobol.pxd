# Variates that are spread evenly over the runs of a net, and cost no arithmetic. solvers/sobol.py has the tables.
# Within a run they are independent, and each is one of LEVELS equally likely quantiles of its law.

from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .lanes cimport LANES, const_row
from .variates cimport splitmix

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
    #define __builtin_prefetch(address)
    #endif
    """
    void prefetch "__builtin_prefetch" (const float* address)

cdef enum:
    LEVELS = 65536
    DEPTHS = 1024  # places within each of a row's LANES strata
    EARLY_STAGES = 10

cdef enum:  # the rows of the quantiles
    NORMAL, EXPONENTIAL, OPPOSED


cdef struct Source:
    const float* quantiles  # [depth, stratum], and then the same with each row shuffled, and one row more
    const int32_t* net  # [dimension, the lanes' strata and then the blocks' levels]
    Py_ssize_t dimensions
    Py_ssize_t width
    uint64_t starts  # the mask of a place at which a stretch of the shuffle may begin
    Py_ssize_t blocks
    Py_ssize_t block  # within its net
    uint64_t net_key
    uint64_t block_key


cdef class Layout:
    cdef const int32_t[:, ::1] net
    cdef const float[:, ::1] quantiles
    cdef Py_ssize_t blocks, replicate

    cdef Source source(self, Py_ssize_t law, Py_ssize_t dimensions) noexcept nogil


cdef class Tally:
    cdef double[:, ::1] table
    cdef Py_ssize_t size, block, end

    cdef bint next_block(self) noexcept nogil
    cdef void add(self, Py_ssize_t point, const_row losses) noexcept nogil
    cdef sums(self)


cdef inline void start_block(Source* source, uint64_t key, Py_ssize_t block) noexcept nogil:
    source.block = block % source.blocks
    source.net_key, source.block_key = splitmix(key, block - source.block), splitmix(key, block)


cdef inline Py_ssize_t dimension_of(Py_ssize_t stage, Py_ssize_t arm, Py_ssize_t arms) noexcept nogil:
    """The net's best dimensions go to the early outcomes of the last and the first arm, which lead in a search."""
    if stage >= EARLY_STAGES:
        return stage * arms + arm
    if 0 < arm < arms - 1:
        return 2 * EARLY_STAGES + stage * (arms - 2) + arm - 1
    return 2 * stage + (arm == 0)


cdef inline void pick_strata(const float* values, const int32_t* strata, size_t shift, float* out) noexcept nogil:
    """A lane's stratum is linear in the bits of its number."""
    cdef size_t near[4]
    cdef size_t far
    cdef Py_ssize_t i, k
    for k in range(4):
        near[k] = strata[k] ^ shift
    for i in range(0, LANES, 4):
        far = strata[i]
        for k in range(4):
            out[i + k] = values[near[k] ^ far]


cdef inline const float* draw(const Source* source, Py_ssize_t dimension, float* room) noexcept nogil:
    """A row of Sobol's points, digitally shifted, in `room`. Past the net's dimensions, a stretch of the shuffle."""
    cdef const float* values
    cdef Py_ssize_t i
    if dimension >= source.dimensions:
        values = source.quantiles + LEVELS + (splitmix(source.block_key, dimension) & source.starts)
        for i in range(0, LANES + 1, 16):
            prefetch(values + i)
        return values
    cdef const int32_t* net = source.net + dimension * source.width
    cdef size_t shift = splitmix(source.net_key, dimension) % LEVELS, level = shift ^ net[LANES + source.block]
    # The next block's row is fetched now, as the tables outgrow the nearer caches.
    i = (source.block + 1) & (source.width - LANES - 1)
    values = source.quantiles + (shift ^ net[LANES + i]) % DEPTHS * LANES
    for i in range(0, LANES, 16):
        prefetch(values + i)
    pick_strata(source.quantiles + level % DEPTHS * LANES, net, level // DEPTHS, room)
    return room


cdef inline void draw_into(const Source* source, Py_ssize_t dimension, float* room) noexcept nogil:
    cdef const float* values = draw(source, dimension, room)
    if values != room:
        memcpy(room, values, LANES * sizeof(float))
