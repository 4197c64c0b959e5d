# Sums, steps and Gaussians on an even grid. Short loops are inline, because a call would cost as much as they do.

from libc.math cimport ceil, floor

from .lanes cimport const_line, line

cdef extern from * nogil:
    """
    #define KBANDIT_DENSITY_RADIUS 8.0
    #define KBANDIT_KERNEL_RADIUS 6.0
    #define KBANDIT_NARROWEST 0.6
    """
    const double DENSITY_RADIUS "KBANDIT_DENSITY_RADIUS"  # standard deviations at which a density is cut off
    const double KERNEL_RADIUS "KBANDIT_KERNEL_RADIUS"  # the same for a kernel from one batch to the next
    const double NARROWEST "KBANDIT_NARROWEST"  # spread, in points, at which a Gaussian can be sampled

cdef enum:
    STEP_HALF = 4  # a step is spread over twice this many points

cdef struct IndexRange:
    Py_ssize_t start
    Py_ssize_t count


cdef void add_step(line weights, Py_ssize_t count, double place, double height) noexcept nogil
cdef void fill_gaussian(line out, Py_ssize_t count, double start, double step, double height) noexcept nogil
cdef Py_ssize_t fill_kernel(line out, double spread) noexcept nogil
cdef void fill_spacings(
    const_line variances, Py_ssize_t looks, double resolution, line steps, line spacings, long long* strides
) noexcept nogil


cdef inline Py_ssize_t clamp(double index, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    return low if index <= low else high if index >= high else <Py_ssize_t>index


cdef inline void add_scaled(line target, const_line source, double factor, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] += factor * source[i]


cdef inline void add_four_rows(
    line target, const_line rows, Py_ssize_t width, const double* weights, double factor, Py_ssize_t count
) noexcept nogil:
    cdef double w0 = factor * weights[0], w1 = factor * weights[1], w2 = factor * weights[2], w3 = factor * weights[3]
    cdef Py_ssize_t i
    for i in range(count):
        target[i] += (w0 * rows[i] + w1 * rows[width + i]) + (w2 * rows[2 * width + i] + w3 * rows[3 * width + i])


cdef inline double dot(const_line left, const_line right, Py_ssize_t count) noexcept nogil:
    """Eight partial sums, written out because the compiler may not reorder additions."""
    cdef double parts[8]
    cdef Py_ssize_t i, k, whole = count - count % 8
    for k in range(8):
        parts[k] = 0
    for i in range(0, whole, 8):
        for k in range(8):
            parts[k] += left[i + k] * right[i + k]
    for i in range(whole, count):
        parts[0] += left[i] * right[i]
    return ((parts[0] + parts[4]) + (parts[1] + parts[5])) + ((parts[2] + parts[6]) + (parts[3] + parts[7]))


cdef inline IndexRange fill_density(line out, Py_ssize_t count, double centre, double spread) noexcept nogil:
    """The normal probabilities of the points near `centre`, written from out[0]. All is in units of the spacing."""
    cdef IndexRange near
    near.start = clamp(ceil(centre - DENSITY_RADIUS * spread), 0, count)
    near.count = clamp(floor(centre + DENSITY_RADIUS * spread) + 1, near.start, count) - near.start
    if near.count:
        fill_gaussian(out, near.count, (near.start - centre) / spread, 1 / spread, 0.3989422804014327 / spread)
    return near
