"""Boundary-crossing probabilities of one running mean, which goes on while it stays between two bounds.

The chance of having come this far, given the mean, is carried from look to look on a grid. It does not depend on the
true mean, so one pass serves them all. It takes many boundaries at once, as an optimiser's finite differences are.
"""

from libc.math cimport floor

from .grid cimport STEP_HALF, IndexRange, add_step, clamp, dot, fill_density, fill_spacings
from .one_armed cimport carry_line

import numpy as np

# Standard errors beyond which a bound is none. A rule's own are a hundred times as far at the lowest variance.
cdef double FARTHEST = 1000


cdef Py_ssize_t half_width(double spread, double spacing, double lower, double upper) noexcept nogil:
    cdef double far = max(-lower if -lower < FARTHEST * spread else 0, upper if upper < FARTHEST * spread else 0)
    return <Py_ssize_t>(max(7.5 * spread, far + 1.5 * spread) / spacing)


def crossing_chances(
    const double[:, ::1] variances, const double[:, ::1] lower, const double[:, ::1] upper,
    const double[:, :] means, double shared_variance, double resolution,
):
    """[0, trial, look, i] is the chance at means[trial, i] of going on after that look, and [1] of crossing below.

    Only paths within 7.5 standard errors of 0, or within finite bounds, are followed. So [1] is right for means ≥ 0,
    and [0] for means ≤ 0 or wherever `upper` is finite: the cases in which each is a loss.
    """
    cdef Py_ssize_t trials = variances.shape[0], looks = variances.shape[1], trial, look, widest = 0
    cdef double[:, :, :, ::1] out = np.zeros((2, trials, looks, means.shape[1]))
    cdef double[:, ::1] steps = np.empty((trials, looks)), spacings = np.empty((trials, looks))
    cdef double[:, ::1] spreads = np.sqrt(np.add(variances, shared_variance))
    cdef long long[:, ::1] strides = np.empty((trials, looks), np.longlong), halves = np.empty_like(strides)
    for trial in range(trials):
        fill_spacings(
            &variances[trial, 0], looks, resolution, &steps[trial, 0], &spacings[trial, 0], &strides[trial, 0]
        )
        for look in range(looks):
            halves[trial, look] = half_width(
                spreads[trial, look], spacings[trial, look], lower[trial, look], upper[trial, look]
            )
            widest = max(widest, 2 * halves[trial, look] + 3)
    cdef double[:, ::1] work = np.empty((11, widest))
    cdef double* continuing = &work[0, 0]
    cdef double* arriving = &work[1, 0]
    cdef double* crossing = &work[2, 0]
    cdef double* density = &work[3, 0]
    cdef Py_ssize_t half, width, stride, start = 0, end = 0, i
    cdef double spacing, spread, low, high
    cdef IndexRange near
    with nogil:
        for trial in range(trials):
            for look in range(looks):
                spacing, half = spacings[trial, look], halves[trial, look]
                low, high = lower[trial, look] / spacing + half, upper[trial, look] / spacing + half
                width = clamp(floor(max(low, high)) + STEP_HALF + 1, 1, 2 * half + 1)  # above, nothing is asked for
                for i in range(width):
                    arriving[i] = look == 0
                if look:
                    stride = strides[trial, look - 1]
                    carry_line(
                        continuing + start, end - start, arriving, width, stride,
                        half + (start - halves[trial, look - 1]) * stride, steps[trial, look - 1] / spacing, True,
                        &work[4, 0],
                    )
                for i in range(width):
                    continuing[i], crossing[i] = 0, 1
                add_step(crossing, width, low, -1)
                add_step(continuing, width, high, -1)
                for i in range(width):
                    continuing[i] = (continuing[i] + 1 - crossing[i]) * arriving[i]
                    crossing[i] *= arriving[i]
                start, end = clamp(floor(min(low, high)) - STEP_HALF, 0, width), width
                spread = spreads[trial, look] / spacing
                for i in range(means.shape[1]):
                    near = fill_density(density, width, means[trial, i] / spacing + half, spread)
                    out[0, trial, look, i] = dot(density, continuing + near.start, near.count)
                    out[1, trial, look, i] = dot(density, crossing + near.start, near.count)
    return np.asarray(out)
