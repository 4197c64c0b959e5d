"""Boundary-crossing probabilities of one running mean, which goes on while it stays between two bounds.

The chance of having come this far, given the mean, is carried from look to look on a grid. It does not depend on the
true mean, so one pass serves them all. Quick enough to sit inside an optimiser.
"""

from .grid cimport IndexRange, add_step, dot, fill_density
from .one_armed cimport carry_line

import numpy as np


cdef Py_ssize_t half_width(double spread, double spacing, double lower, double upper) noexcept nogil:
    cdef double far = max(-lower if -lower < 120 * spread else 0, upper if upper < 120 * spread else 0)
    return <Py_ssize_t>(max(7.5 * spread, far + 1.5 * spread) / spacing)


def crossing_chances(
    const double[::1] spreads, const double[::1] steps, const double[::1] spacings, const long long[::1] strides,
    const double[::1] lower, const double[::1] upper, const double[::1] means,
):
    """[0, look, i] is the chance at means[i] of continuing after that look, and [1, look, i] of crossing below at it.

    Only paths within 7.5 `spreads` of 0, or within finite bounds, are followed. So [1] is right for means ≥ 0, and [0]
    for means ≤ 0 or wherever `upper` is finite: the cases in which each is a loss.
    """
    cdef Py_ssize_t looks = spreads.shape[0], look, half, width, before = 0, i
    cdef Py_ssize_t widest = 0
    for look in range(looks):
        widest = max(widest, 2 * half_width(spreads[look], spacings[look], lower[look], upper[look]) + 3)
    cdef double[:, :, ::1] out = np.zeros((2, looks, means.shape[0]))
    cdef double[:, ::1] work = np.empty((11, widest))
    cdef double* continuing = &work[0, 0]
    cdef double* arriving = &work[1, 0]
    cdef double* crossing = &work[2, 0]
    cdef double* density = &work[3, 0]
    cdef double spacing
    cdef IndexRange near
    with nogil:
        for look in range(looks):
            spacing = spacings[look]
            half = half_width(spreads[look], spacing, lower[look], upper[look])
            width = 2 * half + 1
            for i in range(width):
                arriving[i] = look == 0
            if look:
                carry_line(
                    continuing, 2 * before + 1, arriving, width, strides[look - 1], half - before * strides[look - 1],
                    steps[look - 1] / spacing, True, &work[4, 0],
                )
            for i in range(width):
                continuing[i], crossing[i] = 0, 1
            add_step(crossing, width, lower[look] / spacing + half, -1)
            add_step(continuing, width, upper[look] / spacing + half, -1)
            for i in range(width):
                continuing[i] = (continuing[i] + 1 - crossing[i]) * arriving[i]
                crossing[i] *= arriving[i]
            for i in range(means.shape[0]):
                near = fill_density(density, width, means[i] / spacing + half, spreads[look] / spacing)
                out[0, look, i] = dot(density, continuing + near.start, near.count)
                out[1, look, i] = dot(density, crossing + near.start, near.count)
            before = half
    return np.asarray(out)
