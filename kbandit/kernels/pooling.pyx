"""Adding up a phase's days, and comparing arms within strata. A long test asks for both at every look."""

from libc.math cimport INFINITY

import numpy as np

cdef double SINGULAR = 1e-13  # of the largest information: above rounding, and below the widest ratio of variances


def pooled_outcomes(
    const double[:, :] counts, const double[:, :, :] origins, const double[:, :, :] sums,
    const double[:, :, :, :] products,
):
    """From the fields of [period, arm] `Moments`: their sum's [count, mean or squares, 1, arm], to the last digit."""
    cdef Py_ssize_t periods = counts.shape[0], arm, period, largest
    found = np.empty((3, 1, counts.shape[1]))
    cdef double[:, :, ::1] out = found
    cdef double count, origin, excess, step, moved, total, product
    for arm in range(counts.shape[1]):
        count, excess, total, product, largest = 0, 0, 0, 0, 0
        for period in range(periods):
            count += counts[period, arm]
            largest = period if counts[period, arm] > counts[largest, arm] else largest
        origin = origins[largest, arm, 0]
        if periods > 1:
            for period in range(periods):
                excess += counts[period, arm] * (origins[period, arm, 0] - origin) + sums[period, arm, 0]
            origin = origin + excess / max(count, 1) if count else 0
        for period in range(periods):
            step = origins[period, arm, 0] - origin
            moved = sums[period, arm, 0] + counts[period, arm] * step
            total += moved
            product += products[period, arm, 0, 0] + moved * step + step * sums[period, arm, 0]
        out[0, 0, arm], out[1, 0, arm] = count, origin + total / max(count, 1)
        out[2, 0, arm] = product - total * total / (count if count else INFINITY)
    return found


def arm_effects(const double[:, :] counts, const double[:, :] totals, const double[:] variances):
    """From [stratum, arm]: the effects, and [i, j] the variance of their difference, infinite if nothing links them.

    The effects of each linked group add up to 0. Arms are eliminated in turn, which only ever adds to the links.
    """
    cdef Py_ssize_t arms = counts.shape[1], stratum, i, j, k
    effects, doubts = np.zeros(arms), np.empty((arms, arms))
    cdef double[::1] effect = effects
    cdef double[:, ::1] doubt = doubts
    cdef double[:, :, ::1] work = np.zeros((3, arms + 4, arms))
    cdef double[:, ::1] links = work[0], covariance = work[1], crossed = work[2]
    cdef double* weights = &links[arms, 0]
    cdef double* scores = &links[arms + 1, 0]
    cdef double* own = &links[arms + 2, 0]  # each arm's information, given the later ones
    cdef double* group = &links[arms + 3, 0]  # its last arm
    cdef double whole, share, largest = 0
    for stratum in range(counts.shape[0]):
        whole = 0
        for i in range(arms):
            weights[i] = counts[stratum, i] / variances[i]
            whole += weights[i]
        whole = max(whole, 1e-300)
        for i in range(arms):
            share = totals[stratum, i] / variances[i] / whole
            for j in range(arms):
                links[i, j] += weights[i] / whole * weights[j]
                crossed[i, j] += share * weights[j]
    for i in range(arms):
        for j in range(arms):  # as differences between arms, which keeps the digits of a small lead at a high level
            scores[i] += crossed[i, j] - crossed[j, i]
            largest = max(largest, links[i, j] * (i != j))
    for k in range(arms):
        for i in range(k + 1, arms):
            own[k] += links[k, i]
        own[k] *= own[k] > SINGULAR * largest
        for i in range(k + 1, arms if own[k] else 0):
            share = links[k, i] / own[k]
            scores[i] += share * scores[k]
            for j in range(i + 1, arms):
                links[i, j] += share * links[k, j]
    for k in range(arms - 1, -1, -1):
        group[k], largest = k, 0
        if not own[k]:
            continue
        effect[k], covariance[k, k] = scores[k] / own[k], 1 / own[k]
        for i in range(k + 1, arms):
            share = links[k, i] / own[k]
            effect[k] += share * effect[i]
            if share > largest:
                group[k], largest = group[i], share
            for j in range(k + 1, arms):
                covariance[k, j] += share * covariance[i, j]
        for i in range(k + 1, arms):
            covariance[i, k] = covariance[k, i]
            covariance[k, k] += links[k, i] / own[k] * covariance[k, i]
    for i in range(arms):
        scores[i] = whole = 0
        for j in range(arms):
            doubt[i, j] = INFINITY
            if group[i] == group[j]:
                doubt[i, j] = max(covariance[i, i] + covariance[j, j] - 2 * covariance[i, j], 0)
                scores[i] += effect[j]
                whole += 1
        scores[i] /= whole
    for i in range(arms):
        effect[i] -= scores[i]
    return effects, doubts
