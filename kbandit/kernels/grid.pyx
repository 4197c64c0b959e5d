"""Functions on an even grid x = (first + i)·spacing, for the recursions.

Sums over such a grid integrate smooth, bell-shaped functions to near machine precision; `add_step` keeps that order
where a decision cuts them off.
"""

from libc.math cimport exp, floor, sqrt

from .lanes cimport const_line, line

import numpy as np

NARROWEST_SPREAD = NARROWEST
cdef double POINTS_PER_SPREAD = 1.4  # at a resolution of 1
cdef double STEP_POLYNOMIALS[2 * STEP_HALF + 1][2 * STEP_HALF]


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
            STEP_POLYNOMIALS[power][point] = whole_cells[point] * (power == 0) - integrals[power, point]


fill_step_polynomials()


cdef void add_step(line weights, Py_ssize_t count, double place, double height) noexcept nogil:
    """Add the weights that integrate `height` × a smooth function from index `place` upwards."""
    cdef Py_ssize_t cell = clamp(floor(place), -2 * STEP_HALF, count + STEP_HALF), i, point, power
    cdef double part = place - cell
    cdef double values[2 * STEP_HALF]
    for point in range(2 * STEP_HALF):
        values[point] = 0
    for power in range(2 * STEP_HALF, -1, -1):
        for point in range(2 * STEP_HALF):
            values[point] = values[point] * part + STEP_POLYNOMIALS[power][point]
    for i in range(max(cell + 1 - STEP_HALF, 0), min(cell + STEP_HALF + 1, count)):
        weights[i] += height * values[i - (cell + 1 - STEP_HALF)]
    for i in range(max(cell + STEP_HALF + 1, 0), count):
        weights[i] += height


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


cdef Py_ssize_t fill_kernel(line out, double spread) noexcept nogil:
    """Half of a Gaussian kernel that sums to 1, from its middle out. Returns the last index, at most 6·spread + 1."""
    cdef Py_ssize_t radius = <Py_ssize_t>(KERNEL_RADIUS * spread) + 1, i
    cdef double total
    if spread < NARROWEST:  # too narrow to sample: three points keep its variance
        out[0], out[1] = 1 - spread * spread, spread * spread / 2
        return 1
    fill_gaussian(out, radius + 1, 0, 1 / spread, 1)
    total = -1
    for i in range(radius + 1):
        total += 2 * out[i]
    for i in range(radius + 1):
        out[i] /= total
    return radius


cdef void fill_spacings(
    const_line variances, Py_ssize_t looks, double resolution, line steps, line spacings, long long* strides
) noexcept nogil:
    """For a mean with these falling variances: the grids' spacings, and each step's spread and ratio of spacings."""
    cdef double spread, narrowest, least = 1e300, most_points = max(40, 1.5 * sqrt(looks))
    cdef Py_ssize_t look
    for look in range(looks):
        spread = sqrt(variances[look])
        steps[look] = sqrt(max(variances[look] - variances[look + 1], 0)) if look + 1 < looks else spread
        # A batch of a few items among billions must not set the grid.
        narrowest = max(min(0.4 * spread, steps[look]), spread / most_points)
        least = min(least, narrowest)
        spacings[look] = least / (POINTS_PER_SPREAD * resolution)
    for look in range(looks - 2, -1, -1):
        strides[look] = <long long>(spacings[look] / spacings[look + 1] + 1e-9)
        spacings[look] = spacings[look + 1] * strides[look]


def column_spacings(const double[::1] variances, double resolution):
    """The steps, spacings and strides of `fill_spacings`."""
    cdef Py_ssize_t looks = variances.shape[0]
    cdef double[::1] steps = np.empty(looks), spacings = np.empty(looks)
    cdef long long[::1] strides = np.empty(looks, np.longlong)
    fill_spacings(&variances[0], looks, resolution, &steps[0], &spacings[0], &strides[0])
    return np.asarray(steps[:looks - 1]), np.asarray(spacings), list(strides[:looks - 1])


def expectations(const double[::1] values, const double[::1] centres, double spread):
    """The mean of `values` under a normal at each centre. Centres and spread are in units of the index."""
    cdef double[::1] out = np.empty(centres.shape[0]), density = np.empty(values.shape[0])
    cdef IndexRange near
    cdef Py_ssize_t i
    with nogil:
        for i in range(centres.shape[0]):
            near = fill_density(&density[0], values.shape[0], centres[i], spread)
            out[i] = dot(&density[0], &values[0] + near.start, near.count)
    return np.asarray(out)
