"""The lowest point of the highest of some convex quadratics, by a primal-dual interior-point method.

A tuner asks for it in every round. SciPy's SLSQP takes twenty times as long, nearly all of that around its callbacks.
"""

from libc.math cimport sqrt

import numpy as np

cdef enum:
    MOST_STEPS = 60
cdef double CENTRING = 0.15, TO_EDGE = 0.99, SETTLED = 1e-11


cdef void solve(double[:, ::1] table, double[::1] target) noexcept nogil:
    """In place, by Cholesky's method on the lower triangle."""
    cdef Py_ssize_t size = target.shape[0], i, j, k
    cdef double value
    for i in range(size):
        for j in range(i + 1):
            value = table[i, j]
            for k in range(j):
                value -= table[i, k] * table[j, k]
            table[i, j] = value / table[j, j] if j < i else sqrt(max(value, 1e-14 * table[i, i]))
        for k in range(i):
            target[i] -= table[i, k] * target[k]
        target[i] /= table[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            target[i] -= table[k, i] * target[k]
        target[i] /= table[i, i]


def least_within(
    const double[::1] costs, const double[::1] tolls, const double[::1] levels, const double[:, ::1] slopes,
    const double[:, ::1] bends,
):
    """Minimise costs·z + tolls·z², where each row's level + slopes·z + bends·z² is at most 0.

    Returns z and the rows' multipliers. No toll or bend may be negative, and all should be of about the same size.
    """
    cdef Py_ssize_t rows = levels.shape[0], size = costs.shape[0], row, i, j
    cdef double[::1] z = np.zeros(size), move = np.empty(size), slacks = np.maximum(np.negative(levels), 1)
    cdef double[::1] weights = np.reciprocal(slacks), breaches = np.empty(rows)
    cdef double[:, ::1] tilts = np.empty((rows, size)), table = np.empty((size, size)), changes = np.empty((2, rows))
    cdef double gap, length
    with nogil:
        for _ in range(MOST_STEPS):
            gap = 0
            for row in range(rows):
                gap += weights[row] * slacks[row] / rows
            if gap < SETTLED:
                break
            table[:, :] = 0
            for i in range(size):
                table[i, i], move[i] = 2 * tolls[i], -costs[i] - 2 * tolls[i] * z[i]
            for row in range(rows):
                breaches[row] = levels[row] + slacks[row]
                for i in range(size):
                    breaches[row] += (slopes[row, i] + bends[row, i] * z[i]) * z[i]
                    tilts[row, i] = slopes[row, i] + 2 * bends[row, i] * z[i]
                for i in range(size):
                    move[i] -= tilts[row, i] * (weights[row] * breaches[row] + CENTRING * gap) / slacks[row]
                    table[i, i] += 2 * weights[row] * bends[row, i]
                    for j in range(i + 1):
                        table[i, j] += weights[row] / slacks[row] * tilts[row, i] * tilts[row, j]
            solve(table, move)
            length = 1
            for row in range(rows):
                changes[0, row] = -breaches[row]
                for i in range(size):
                    changes[0, row] -= tilts[row, i] * move[i]
                changes[1, row] = (CENTRING * gap - weights[row] * changes[0, row]) / slacks[row] - weights[row]
                if changes[0, row] < 0:
                    length = min(length, -TO_EDGE * slacks[row] / changes[0, row])
                if changes[1, row] < 0:
                    length = min(length, -TO_EDGE * weights[row] / changes[1, row])
            for i in range(size):
                z[i] += length * move[i]
            for row in range(rows):
                slacks[row] += length * changes[0, row]
                weights[row] += length * changes[1, row]
    return np.asarray(z), np.asarray(weights)
