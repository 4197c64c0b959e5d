# Variates that are spread evenly over the runs of a replicate, and cost no arithmetic. solvers/sobol.py makes the tables.
# Within a run they are independent, and each is one of LEVELS equally likely quantiles of its law.

from libc.stdint cimport int32_t, uint64_t

from .lanes cimport LANES, const_places, const_row, row
from .variates cimport splitmix

cdef enum:
    LEVELS = 65536
    DEPTHS = 1024  # places within each of a row's LANES strata


cdef struct Source:
    const float* quantiles  # [depth, stratum], and then the same with each row shuffled, and one row more
    const int32_t* net  # [dimension, the lanes' strata and then the blocks' levels]
    Py_ssize_t dimensions
    Py_ssize_t width
    Py_ssize_t block  # within its replicate
    uint64_t replicate_key
    uint64_t block_key


cdef inline void start_block(Source* source, uint64_t key, Py_ssize_t block, Py_ssize_t blocks) noexcept nogil:
    """A replicate is so many `blocks`."""
    source.block = block % blocks
    source.replicate_key, source.block_key = splitmix(key, block - source.block), splitmix(key, block)


cdef inline void pick_strata(const_row values, const_places strata, int32_t shift, row out) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = values[strata[i] ^ shift]


cdef inline const float* draw(const Source* source, Py_ssize_t dimension, row room) noexcept nogil:
    """A row of Sobol's points, digitally shifted, in `room`. Past the net's dimensions, a stretch of the shuffle."""
    if dimension >= source.dimensions:
        return source.quantiles + LEVELS + splitmix(source.block_key, dimension) % LEVELS
    cdef const int32_t* net = source.net + dimension * source.width
    cdef int32_t level = <int32_t>(splitmix(source.replicate_key, dimension) % LEVELS) ^ net[LANES + source.block]
    pick_strata(source.quantiles + level % DEPTHS * LANES, net, level // DEPTHS, room)
    return room
