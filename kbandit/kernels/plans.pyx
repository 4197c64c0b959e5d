"""Backward induction over all two-armed plans: each batch's size and split follow the data.

A node is a time and a level of information, and its row holds values at LANES cells of the z-score. Values are carried
times the density of z at equal means, so the step between two levels is a Brownian bridge that no prior enters.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcmp, memcpy

from .grid cimport IndexRange, add_scaled, fill_density
from .lanes cimport (
    LANES, add_scaled_row, aligned_rows, choose, const_row, fill_row, is_set, keep_if, never_inline, row,
)
from .elementary cimport to_exp_of_negative

import numpy as np

cdef double EDGE = 4.5  # beyond this z every plan commits, which costs under 1e-5 of the scale
cdef float SELDOM = 1e-5  # a chance of arriving that a search for nature's prior need not follow
CELLS, FARTHEST_Z = LANES, EDGE

cdef enum:
    HALF = LANES // 2


cdef packed struct Node:
    double time  # the share of all items that is out
    double seen  # and whose outcomes are in
    double information
    double second  # in a steady world, the share seen on the second arm; otherwise negative

NODE = np.dtype([("time", "f8"), ("seen", "f8"), ("information", "f8"), ("second", "f8")])

cdef struct Split:
    bint is_possible
    double low
    double high


cdef inline Split split_for(double rate, double first, double second) noexcept nogil:
    """The second arm's two shares that give this information for each item, with these variances."""
    cdef double middle = 1 - rate * (first - second), square = middle * middle - 4 * rate * second
    cdef Split split
    split.is_possible = square > -1e-9 and 0 < middle < 2
    square = sqrt(square) if square > 1e-9 else 0
    split.low, split.high = (middle - square) / 2, (middle + square) / 2
    return split


cdef inline Split split_between(const Node* source, const Node* target, double first, double second) noexcept nogil:
    cdef double items = target.seen - source.seen
    cdef Split split
    if target.second < 0:
        return split_for((target.information - source.information) / items, first, second)
    split.low = split.high = (target.second - source.second) / items
    split.is_possible = 0 <= split.low <= 1
    return split


def splits_between(const Node[::1] sources, const Node[::1] targets, double first, double second):
    """[0, i] and [1, i] are the second arm's lower and higher share that lead from sources[i] to targets[i]."""
    cdef double[:, ::1] out = np.empty((2, sources.shape[0]))
    cdef Split split
    cdef Py_ssize_t i
    for i in range(sources.shape[0]):
        split = split_between(&sources[i], &targets[i], first, second)
        out[0, i], out[1, i] = split.low, split.high
    return np.asarray(out)


cdef never_inline fill_bridge(row bridge, const_row z, double kept) noexcept nogil:
    """The density of the earlier z given the later z[i], times a cell's width, for the lower HALF of the i.

    It is symmetric, so it carries a function's even and odd parts apart, in half the work: they are a row's halves.
    """
    cdef float pull = <float>sqrt(kept), sharpness = <float>(0.5 / (1 - kept)), same, opposite
    cdef float height = <float>(EDGE / LANES / sqrt(6.283185307179586 * (1 - kept)))
    cdef Py_ssize_t later, i
    for later in range(HALF):
        for i in range(HALF):
            same, opposite = z[i] - pull * z[later], z[i] + pull * z[later]
            bridge[i], bridge[HALF + i] = sharpness * same * same, sharpness * opposite * opposite
        to_exp_of_negative(bridge, LANES)
        for i in range(HALF):  # denormal numbers are slow
            same = keep_if(bridge[i] > <float>1e-12, height * bridge[i])
            opposite = keep_if(bridge[HALF + i] > <float>1e-12, height * bridge[HALF + i])
            bridge[i], bridge[HALF + i] = same + opposite, same - opposite
        bridge += LANES


cdef never_inline carry_back(
    row out, const_row folded, Py_ssize_t first, const_row bridge, const_row base, float factor
) noexcept nogil:
    """The expectation of a later row that is `folded` and 0 before its cell `first`, plus `factor` × `base`."""
    cdef float even[HALF]
    cdef float odd[HALF]
    cdef Py_ssize_t cell, i
    for i in range(HALF):
        even[i] = odd[i] = 0
    for cell in range(first, HALF):
        for i in range(HALF):
            even[i] += folded[cell] * bridge[cell * LANES + i]
        for i in range(HALF):
            odd[i] += folded[HALF + cell] * bridge[cell * LANES + HALF + i]
    for i in range(HALF):
        out[i] = (even[i] + odd[i]) + factor * base[i]
    for i in range(HALF):
        out[HALF + i] = (even[HALF - 1 - i] - odd[HALF - 1 - i]) + factor * base[HALF + i]


cdef inline Py_ssize_t fold(row out, const_row values) noexcept nogil:
    """Into the even and the odd part. Returns the first cell at which either is not 0."""
    cdef Py_ssize_t i
    for i in range(HALF):
        out[i], out[HALF + i] = values[i] + values[LANES - 1 - i], values[i] - values[LANES - 1 - i]
    for i in range(HALF):
        if out[i] or out[HALF + i]:
            return i
    return HALF


cdef never_inline try_batch(
    row values, row choices, const_row later, const_row stakes, float on_first, float on_second, float target,
    Py_ssize_t stages,
) noexcept nogil:
    """`choices` may be NULL."""
    cdef Py_ssize_t _, i
    cdef float value
    cdef float cost[LANES]
    for i in range(LANES):
        cost[i] = on_first * stakes[LANES + i] + on_second * stakes[2 * LANES + i]
    for _ in range(stages):
        if choices:
            for i in range(LANES):
                choices[i] = choose(later[i] + cost[i] < values[i], target, choices[i])
            choices += LANES
        for i in range(LANES):
            value = later[i] + cost[i]
            values[i] = value if value < values[i] else values[i]
        values += LANES
        later += LANES


def solve_plans(
    const Node[::1] nodes,
    const long long[::1] firsts,
    const float[:, :, ::1] stakes,
    Py_ssize_t looks,
    double first,
    double second,
    double shortest,
    bint with_choices,
    const unsigned char[::1] cancelled,
):
    """The Bayes risk, and [node, looks left, cell] the node that the next batch leads to, or -1 to commit.

    Level j holds the nodes from `firsts[j]` on, by rising time, and level 0 only the start. `stakes[j]` are the rates
    of loss of the better choice, and the further ones of the first arm and of the second. With `looks` 0 there is no
    limit to them, and one entry for each node. Values are kept less that of committing, so most of their cells are 0.
    """
    cdef Py_ssize_t levels = firsts.shape[0] - 1, count = nodes.shape[0], stages = looks + 1, is_limited = looks > 0
    chosen = np.full((count * with_choices, stages, LANES), -1, np.float32)
    cdef float[:, :, ::1] choices = chosen
    cdef float[:, ::1] values = aligned_rows(count * stages), bridge = aligned_rows(HALF), later = aligned_rows(stages)
    cdef float[:, ::1] work = aligned_rows(3)
    cdef int32_t[::1] reach = np.empty(count * stages, np.int32)  # where each folded row starts; -1 if like the last
    cdef float* z = &work[0, 0]
    cdef float* folded = &work[1, 0]
    cdef float* learning = &work[2, 0]  # what one more look is worth for each item left
    cdef Py_ssize_t level, ahead, source, target, stage, low, high, i
    cdef double size, risk = 0
    cdef Split split
    with nogil:
        for i in range(LANES):
            z[i] = <float>(EDGE * ((2 * i + 1.0) / LANES - 1))
        for level in range(levels - 1, -1, -1):
            # Each look rises a level at least, and only the start has all its looks left.
            low = max(looks - level, is_limited)
            high = stages if level == 0 or not is_limited else looks
            for ahead in range(level + 1, levels if low < high and not is_set(&cancelled[0]) else 0):
                fill_bridge(&bridge[0, 0], z, nodes[firsts[level]].information / nodes[firsts[ahead]].information)
                carry_back(
                    learning, folded, fold(folded, &stakes[ahead, 0, 0]), &bridge[0, 0], &stakes[level, 0, 0], -1
                )
                for target in range(firsts[ahead], firsts[ahead + 1]):
                    for stage in range(low, high):
                        i = target * stages + stage - is_limited
                        if stage > low and reach[i] < 0:  # a look to spare
                            memcpy(&later[stage, 0], &later[stage - 1, 0], sizeof(float) * LANES)
                            continue
                        while reach[i] < 0:
                            i -= 1
                        carry_back(
                            &later[stage, 0], &values[i, 0], reach[i], &bridge[0, 0], learning,
                            <float>(1 - nodes[target].time),
                        )
                    for source in range(firsts[level], firsts[level + 1]):
                        size = nodes[target].time - nodes[source].time
                        if size < shortest:
                            break
                        split = split_between(&nodes[source], &nodes[target], first, second)
                        if split.is_possible:
                            try_batch(
                                &values[source * stages + low, 0], &choices[source, low, 0] if with_choices else NULL,
                                &later[low, 0], &stakes[level, 0, 0], <float>(size * (1 - split.high)),
                                <float>(size * split.low), <float>target, high - low,
                            )
            for i in range(firsts[level + 1] * stages - 1 if level else -1, firsts[level] * stages - 1, -1):
                if i % stages and not memcmp(&values[i, 0], &values[i - 1, 0], sizeof(float) * LANES):
                    reach[i] = -1
                else:
                    reach[i] = fold(folded, &values[i, 0])
                    memcpy(&values[i, 0], folded, sizeof(float) * LANES)
        for i in range(LANES):
            risk += (values[looks, i] + <double>stakes[0, 0, i]) * (2 * EDGE / LANES)
    return risk, chosen


def plan_items(
    const Node[::1] nodes, const long long[::1] firsts, const float[:, :, ::1] choices,
    const unsigned char[:, ::1] favours_second, double first, double second,
):
    """[arm, level, cell] the share of all items that `solve_plans`' choices give the arm from there, given that z."""
    cdef Py_ssize_t stages = choices.shape[1], level, node, stage, cell, place, target, i
    cdef float[:, ::1] arrivals = aligned_rows(nodes.shape[0] * stages), work = aligned_rows(2)
    cdef unsigned char[::1] is_reached = np.zeros(nodes.shape[0] * stages, np.uint8)
    cdef double[:, :, ::1] items = np.zeros((2, firsts.shape[0] - 1, LANES))
    cdef float* z = &work[0, 0]
    cdef float* step = &work[1, 0]
    cdef float pull = 0, sharpness = 0, height = 0, arrived
    cdef double size = 0, kept, share
    cdef Py_ssize_t before
    cdef Split split = Split(True, 0, 1)
    with nogil:
        for i in range(LANES):
            z[i] = <float>(EDGE * ((2 * i + 1.0) / LANES - 1))
        fill_row(&arrivals[stages - 1, 0], 1)
        is_reached[stages - 1] = True
        for level in range(firsts.shape[0] - 1):
            for place in range(firsts[level] * stages, firsts[level + 1] * stages):
                node, stage, before = place // stages, place % stages, -2
                for cell in range(LANES * is_reached[place]):
                    arrived, target = arrivals[place, cell], <Py_ssize_t>choices[node, stage, cell if level else HALF]
                    if target != before and target < 0:
                        size, split = 1 - nodes[node].time, Split(True, 0, 1)
                    elif target != before:
                        size, kept = nodes[target].time - nodes[node].time, nodes[node].information
                        split = split_between(&nodes[node], &nodes[target], first, second)
                        kept /= nodes[target].information
                        pull, sharpness = <float>sqrt(kept), <float>(0.5 / (1 - kept))
                        height = <float>(2 * EDGE / LANES / sqrt(6.283185307179586 * (1 - kept)))
                    share, before = split.high if favours_second[level, cell if level else HALF] else split.low, target
                    items[0, level, cell] += arrived * size * (1 - share)
                    items[1, level, cell] += arrived * size * share
                    if target < 0 or arrived < SELDOM:
                        continue
                    for i in range(LANES):
                        step[i] = min(sharpness * (z[cell] - pull * z[i]) * (z[cell] - pull * z[i]), 40)
                    to_exp_of_negative(step, LANES)
                    is_reached[target * stages + stage - 1] = True
                    add_scaled_row(&arrivals[target * stages + stage - 1, 0], step, arrived * height)
    return np.asarray(items)


def arrival_chances(const double[::1] informations, const int32_t[:, ::1] targets):
    """[node, cell] the chance of having come to the node, given its z. No true difference enters it.

    Every target is a later row, or negative. The cells may be any number.
    """
    cdef Py_ssize_t cells = targets.shape[1], node, cell, target
    cdef double[:, ::1] arrivals = np.zeros((targets.shape[0], cells))
    cdef double[::1] density = np.empty(cells)
    cdef double middle = (cells - 1) / 2.0, width = 2 * EDGE / cells, pull
    cdef IndexRange near
    arrivals[0, :] = 1
    if targets[0, 0] >= 0:
        arrivals[targets[0, 0], :] = 1
    with nogil:
        for node in range(1, targets.shape[0]):
            for cell in range(cells):
                target = targets[node, cell]
                if target < 0 or arrivals[node, cell] < 1e-12:
                    continue
                pull = sqrt(informations[node] / informations[target])
                near = fill_density(
                    &density[0], cells, (cell - middle) / pull + middle, sqrt(1 - pull * pull) / (pull * width)
                )
                add_scaled(&arrivals[target, 0] + near.start, &density[0], arrivals[node, cell] / pull, near.count)
    return np.asarray(arrivals)
