"""The chance that each of several independent, nearly Gaussian scores is the highest."""

from libc.math cimport erfc, exp, sqrt

from .grid cimport dot

import numpy as np

cdef enum:
    FARTHEST = 9  # standard errors
    NODES_PER_UNIT = 64  # between which a Taylor series is good to 2e-8
    NODES = 2 * FARTHEST * NODES_PER_UNIT + 1

cdef double REACH = 5.7  # standard errors
cdef double[NODES] BELOW, DENSITY


cdef void fill_tables() noexcept:
    cdef Py_ssize_t node
    cdef double z
    for node in range(NODES):
        z = <double>node / NODES_PER_UNIT - FARTHEST
        BELOW[node], DENSITY[node] = erfc(-z / sqrt(2)) / 2, exp(-z * z / 2) / sqrt(6.283185307179586)


fill_tables()


cdef inline double within(double z) noexcept nogil:
    return z if -FARTHEST < z < FARTHEST else FARTHEST if z > 0 else -FARTHEST


cdef inline double read_law(double z, double skew, double* hazard) noexcept nogil:
    """The distribution function, by the first term of Cornish and Fisher. `hazard` gets its log's slope."""
    cdef double slope = 1 - skew / 3 * z, normal = within(z - skew / 6 * (z * z - 1))
    cdef Py_ssize_t node = <Py_ssize_t>((normal + FARTHEST) * NODES_PER_UNIT + 0.5)
    cdef double at = <double>node / NODES_PER_UNIT - FARTHEST, h = normal - at, bend = (at * at - 1) * h * h / 2
    cdef double below = BELOW[node] + DENSITY[node] * h * (1 - at * h / 2 + bend * (1.0 / 3))
    hazard[0] = slope * DENSITY[node] * (1 - at * h + bend) / below
    return below


def chances_of_highest(
    const double[:, :] scores, const double[:, :] spreads, const double[:, :] skews, Py_ssize_t points
):
    """All are [row, arm]. The integral over the highest score takes so many points."""
    cdef Py_ssize_t arms = scores.shape[1], row, arm, i
    cdef double[:, ::1] chances = np.empty((scores.shape[0], arms)), below = np.empty((2, points))
    cdef double[:, ::1] hazards = np.empty((arms, points))
    cdef Py_ssize_t[::1] kinds = np.empty(arms, np.intp)  # neighbours that are alike share one integral
    cdef double low, high, first, step, total, chance = 0
    with nogil:
        for row in range(scores.shape[0]):
            low = high = -1e300
            for arm in range(arms):
                low = max(low, scores[row, arm] - REACH * spreads[row, arm])
                high = max(high, scores[row, arm] + REACH * spreads[row, arm])
                kinds[arm] = kinds[arm - 1] if arm and (
                    scores[row, arm] == scores[row, arm - 1] and spreads[row, arm] == spreads[row, arm - 1]
                    and skews[row, arm] == skews[row, arm - 1]
                ) else arm
            below[1, :] = 1  # of all the arms
            for arm in range(arms):
                first = (low - scores[row, arm]) / spreads[row, arm]
                step = (high - low) / (points - 1) / spreads[row, arm]
                for i in range(points if kinds[arm] == arm else 0):
                    below[0, i] = read_law(within(first + i * step), skews[row, arm], &hazards[arm, i])
                for i in range(points):
                    below[1, i] *= below[0, i]
            total = 0
            for arm in range(arms):
                if kinds[arm] == arm:
                    chance = dot(&hazards[arm, 0], &below[1, 0], points) / spreads[row, arm]
                chances[row, arm], total = chance, total + chance
            for arm in range(arms):
                chances[row, arm] /= total
    return np.asarray(chances)
