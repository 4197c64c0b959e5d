# Functions on an even grid x = (first + i)·spacing, for the recursions. Sums over such a grid integrate smooth,
# bell-shaped functions to near machine precision; `add_step` keeps that order where a decision cuts them off.

from libc.math cimport ceil, fabs, floor

cdef enum:
    STEP_HALF = 4  # a step is spread over twice this many points

cdef double GAUSSIAN_REACH = 8  # standard deviations, for densities
cdef double KERNEL_REACH = 6  # for the kernels that carry a function from one batch to the next
cdef double NARROWEST = 0.6  # spread, in points, at which a Gaussian can be sampled
NARROWEST_SPREAD = NARROWEST
cdef double STEP_POLYNOMIALS[2 * STEP_HALF][2 * STEP_HALF + 1]


cdef fill_step_polynomials():
    """The weight of each point near a step, as a polynomial in the step's place within its cell.

    It is the integral, to the right of the step, of that point's piecewise Lagrange basis function.
    """
    cdef int point, power
    nodes = np.arange(1.0 - STEP_HALF, STEP_HALF + 1)
    integrals = np.vstack([np.zeros(len(nodes)), np.linalg.inv(np.vander(nodes, increasing=True))])
    integrals[1:] /= np.arange(1, len(nodes) + 1)[:, None]
    whole_cells = np.cumsum(integrals.sum(axis=0))
    for point in range(2 * STEP_HALF):
        for power in range(2 * STEP_HALF + 1):
            STEP_POLYNOMIALS[point][power] = whole_cells[point] * (power == 0) - integrals[power, point]


fill_step_polynomials()


cdef inline Py_ssize_t clamp(double index, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    return low if index <= low else high if index >= high else <Py_ssize_t>index


cdef void add_step(line weights, Py_ssize_t count, double place, double height) noexcept nogil:
    """Add the weights that integrate `height` × a smooth function from index `place` upwards."""
    cdef Py_ssize_t cell = clamp(floor(place), -2 * STEP_HALF, count + STEP_HALF), i, point, power
    cdef double part = place - cell, value
    for i in range(max(cell + 1 - STEP_HALF, 0), min(cell + STEP_HALF + 1, count)):
        point = i - (cell + 1 - STEP_HALF)
        value = 0
        for power in range(2 * STEP_HALF, -1, -1):
            value = value * part + STEP_POLYNOMIALS[point][power]
        weights[i] += height * value
    for i in range(max(cell + STEP_HALF + 1, 0), count):
        weights[i] += height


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


cdef void fill_gaussian(line out, Py_ssize_t count, double start, double step, double height) noexcept nogil:
    """height·exp(-z²/2) at z = start + i·step, by four interleaved recurrences instead of an exp for each point."""
    cdef double values[4]
    cdef double ratios[4]
    cdef double ratio = exp(-start * step - step * step / 2), shrink = exp(-step * step), value, leap
    cdef Py_ssize_t i, k, whole = count - count % 4
    value = height * exp(-start * start / 2)
    leap = shrink * shrink * shrink * shrink
    for k in range(4):
        values[k] = value
        ratios[k] = (ratio * ratio) * (ratio * ratio) * leap * shrink * shrink
        value *= ratio
        ratio *= shrink
    leap = (leap * leap) * (leap * leap)
    for i in range(0, whole, 4):
        for k in range(4):
            out[i + k] = values[k]
            values[k] *= ratios[k]
            ratios[k] *= leap
    for i in range(whole, count):
        out[i] = values[i - whole]


cdef struct Stretch:
    Py_ssize_t start
    Py_ssize_t count


cdef inline Stretch fill_density(line out, Py_ssize_t count, double centre, double spread) noexcept nogil:
    """The normal probabilities of the points near `centre`, written from out[0]. All is in units of the spacing."""
    cdef Stretch near
    near.start = clamp(ceil(centre - GAUSSIAN_REACH * spread), 0, count)
    near.count = clamp(floor(centre + GAUSSIAN_REACH * spread) + 1, near.start, count) - near.start
    if near.count:
        fill_gaussian(out, near.count, (near.start - centre) / spread, 1 / spread, 0.3989422804014327 / spread)
    return near


cdef Py_ssize_t fill_kernel(line out, double spread) noexcept nogil:
    """Half of a Gaussian kernel that sums to 1, from its middle out. Returns the last index, at most 6·spread + 1."""
    cdef Py_ssize_t reach = <Py_ssize_t>(KERNEL_REACH * spread) + 1, i
    cdef double total
    if spread < NARROWEST:  # too narrow to sample: three points keep its variance
        out[0], out[1] = 1 - spread * spread, spread * spread / 2
        return 1
    fill_gaussian(out, reach + 1, 0, 1 / spread, 1)
    total = -1
    for i in range(reach + 1):
        total += 2 * out[i]
    for i in range(reach + 1):
        out[i] /= total
    return reach


def expectations(const double[::1] values, const double[::1] centres, double spread):
    """The mean of `values` under a normal at each centre. Centres and spread are in units of the index."""
    cdef double[::1] out = np.empty(centres.shape[0]), density = np.empty(values.shape[0])
    cdef Stretch near
    cdef Py_ssize_t i
    with nogil:
        for i in range(centres.shape[0]):
            near = fill_density(&density[0], values.shape[0], centres[i], spread)
            out[i] = dot(&density[0], &values[0] + near.start, near.count)
    return np.asarray(out)
