"""What a search needs of a boundary: the loss at each true mean, and its slopes in every look's settings.

One pass forward carries the chance of having come so far, as in `crossing`. One pass back carries what it is worth to
be at each point, for all the means side by side.
"""

from libc.math cimport ceil, exp, floor, sqrt
from libc.string cimport memset

from .grid cimport STEP_HALF, IndexRange, add_four_rows, add_scaled, add_step, clamp, fill_gaussian
from .lanes cimport const_line, line, never_inline

import numpy as np

cdef double POINTS_PER_SPREAD = 1.7, PEAK = 0.3989422804014327
cdef double RADIUS = 5.5, WIDEST = 12  # standard deviations: of a Gaussian, and of a bound
cdef double CLOSEST = 1.001  # of two looks' variances: a closer look is taken to see that much less than the next
cdef double NUDGE = 1e-4  # of a point, for the slopes of a step's weights

cdef enum:  # for each point: the chance of arriving, the steps at the two bounds, and the slopes of those
    ARRIVING, OVER_LOW, OVER_HIGH, BY_STEP, BY_LOW, BY_HIGH

cdef enum:  # for each mean: a look's three chances, the slopes in its two bounds, and the chances' weights in the loss
    BELOW, GOING, ABOVE, MOVING, MOVING_HIGH, ON_BELOW, ON_GOING, ON_ABOVE

cdef struct Look:
    # The grid is (first + j)·spacing for j < count. Paths go on only from `start` up to `end`.
    double variance, spread, step, spacing, low, high
    bint is_crowded
    Py_ssize_t first, count, start, end, offset


cdef Py_ssize_t lay_out(
    Look* looks, const double[:, ::1] lines, double variance, double shared_variance, bint two_sided
) noexcept nogil:
    """Each look has a grid of its own, so that two close looks make only theirs fine. Returns all their points."""
    cdef Py_ssize_t count = lines.shape[1], k, points = 0
    cdef double least = 0, error, narrowest, reach, low, high, below = -1e300, above = 1e300
    cdef Look* look
    for k in range(count - 1, -1, -1):
        look = looks + k
        look.is_crowded = variance / lines[1, k] < least
        look.variance = max(variance / lines[1, k], least)
        look.step = sqrt(look.variance - (looks[k + 1].variance if k + 1 < count else 0))
        least = look.variance * CLOSEST
    for k in range(count):
        look, error = looks + k, sqrt(looks[k].variance)
        narrowest = min(0.4 * error, look.step, looks[k - 1].step if k else error)
        look.spread, look.spacing = sqrt(look.variance + shared_variance), narrowest / POINTS_PER_SPREAD
        low = min(max(lines[3, k] - lines[2, k], -WIDEST), WIDEST) * error
        high = min(max(lines[3, k] + lines[2, k], -WIDEST), WIDEST) * error if two_sided else RADIUS * look.spread
        reach = max(RADIUS * look.spread, max(-low, high) + (STEP_HALF + 1) * look.spacing)
        look.first = <Py_ssize_t>floor(max(below, -reach) / look.spacing)
        look.count = max(<Py_ssize_t>floor(min(above, reach) / look.spacing) + 1 - look.first, 1)
        look.low, look.high = low / look.spacing - look.first, high / look.spacing - look.first
        look.start = clamp(floor(look.low) + 1 - STEP_HALF, 0, look.count)
        look.end = clamp(floor(look.high) + 1 + STEP_HALF, look.start, look.count)
        below = (look.first + look.start) * look.spacing - RADIUS * look.step
        above = (look.first + look.end) * look.spacing + RADIUS * look.step
        look.offset, points = points, points + look.count
    return points


cdef inline IndexRange fill_move(line out, const Look* look, Py_ssize_t j, double* z) noexcept nogil:
    """The weights that point j has at the next look's points, and the first of those in steps from it."""
    cdef const Look* after = look + 1
    cdef double centre = (look.first + j) * look.spacing / after.spacing - after.first
    cdef double spread = look.step / after.spacing
    cdef IndexRange near
    near.start = clamp(ceil(centre - RADIUS * spread), 0, after.count)
    near.count = clamp(floor(centre + RADIUS * spread) + 1, near.start, after.count) - near.start
    z[0] = (near.start - centre) / spread
    if near.count:
        fill_gaussian(out, near.count, z[0], 1 / spread, PEAK * look.spacing / look.step)
    return near


cdef void carry_forward(const Look* looks, Py_ssize_t count, double[:, ::1] points, line move) noexcept nogil:
    """Fills all that no true mean enters."""
    cdef const Look* look
    cdef Py_ssize_t k, j, i, at
    cdef double going, z, leap
    cdef IndexRange near
    for j in range(looks.count):
        points[ARRIVING, j] = 1
    for k in range(count):
        look, at = looks + k, looks[k].offset
        for i in range(2):
            z = look.high if i else look.low
            add_step(&points[OVER_LOW + i, at], look.count, z, 1)
            add_step(&points[BY_LOW + i, at], look.count, z + NUDGE, 0.5 / NUDGE / look.spacing)
            add_step(&points[BY_LOW + i, at], look.count, z - NUDGE, -0.5 / NUDGE / look.spacing)
        for j in range(look.start, look.end if k + 1 < count else 0):
            going = points[ARRIVING, at + j] * (points[OVER_LOW, at + j] - points[OVER_HIGH, at + j])
            near, leap = fill_move(move, look, j, &z), looks[k + 1].spacing / look.step
            add_scaled(&points[ARRIVING, at + look.count + near.start], move, going, near.count)
            for i in range(near.count):
                move[i] *= (z + <int>i * leap) * (z + <int>i * leap) - 1
            going /= 2 * look.step * look.step
            add_scaled(&points[BY_STEP, at + look.count + near.start], move, going, near.count)


cdef void fill_densities(line out, line work, const Look* look, const_line means, Py_ssize_t lanes) noexcept nogil:
    """[point, mean], by a recurrence from the first point."""
    cdef double leap = look.spacing / look.spread, shrink = exp(-leap * leap), z
    cdef Py_ssize_t i, j
    for i in range(lanes):
        z = look.first * leap - means[i] / look.spread
        out[i] = work[i] = 0
        if max(-RADIUS - look.count * leap, -37) < z < RADIUS:  # exp underflows further out
            out[i], work[i] = PEAK * leap * exp(-z * z / 2), exp(-z * leap - leap * leap / 2)
    for j in range(1, look.count):
        for i in range(lanes):
            out[j * lanes + i] = out[(j - 1) * lanes + i] * work[i]
            work[i] *= shrink


cdef never_inline weigh_point(
    line worth, line by_variance, const_line density, const_line means, const_line on_below, const_line on_going,
    const_line on_above, double low, double high, double place, double scale, double arriving, Py_ssize_t lanes,
) noexcept nogil:
    """Turns the later looks' `worth` of a point into that of arriving there."""
    cdef Py_ssize_t i
    cdef double own
    for i in range(lanes):
        own = density[i] * ((1 - low) * on_below[i] + (low - high) * on_going[i] + high * on_above[i])
        worth[i] = own + (low - high) * worth[i]
        by_variance[i] += own * ((place - means[i]) * (place - means[i]) * scale - 1) * (arriving * scale / 2)


def worse_shares(
    const double[:, ::1] lines, const double[::1] means, double variance, double shared_variance, bint two_sided,
    double holdback, double own,
):
    """[i] the worse arm's share of the items at means[i], and [line·looks + look, i] its slopes, by one pass back.

    The `lines` are the looks' times, what they see, their bounds and their shifts. At the last mean, which is at most
    0, it is the chance that the last arm wins instead. The first arm keeps its `holdback` until the time `own`.
    Unless it is `two_sided`, the last arm gets every item until it falls below its bound.
    """
    cdef Py_ssize_t count = lines.shape[1], lanes = means.shape[0], last = lanes - 1, widest = 0, k, j, i, at, side
    cdef unsigned char[::1] room = bytearray(count * sizeof(Look))
    cdef Look* looks = <Look*>&room[0]
    cdef double[:, ::1] points = np.zeros((6, lay_out(looks, lines, variance, shared_variance, two_sided) + 1))
    for k in range(count):
        widest = max(widest, looks[k].count)
    found = np.zeros((4 * count + 1, lanes))
    cdef double[:, ::1] out = found, work = np.empty((3 * widest + 8 + widest // lanes + 1, lanes))
    cdef double* density = &work[0, 0]
    cdef double* worth = &work[widest, 0]
    cdef double* later = &work[2 * widest, 0]
    cdef double[:, ::1] rows = work[3 * widest:]
    cdef double* move = &rows[8, 0]
    cdef double* shares = &out[4 * count, 0]
    cdef double time, held, next_time = 1, next_held = 0, easing, arriving, low, high, z, error, ahead, wrong, split
    cdef const Look* look
    cdef IndexRange near
    with nogil:
        carry_forward(looks, count, points, move)
        for k in range(count - 1, -1, -1):
            look, time = looks + k, lines[0, k]
            held, easing = holdback * max(own - time, 0), holdback * (time < own)
            fill_densities(density, &rows[BELOW, 0], look, &means[0], lanes)
            memset(&rows[BELOW, 0], 0, 5 * lanes * sizeof(double))
            memset(worth, 0, look.count * lanes * sizeof(double))
            for i in range(last):
                ahead = means[i] > 0
                rows[ON_GOING, i] = (next_time - time) * (0.5 if two_sided else 1 - ahead) + ahead * (next_held - held)
                rows[ON_BELOW, i], rows[ON_ABOVE, i] = ahead * (1 - time - held), (1 - ahead) * (1 - time - held)
            rows[ON_BELOW, last], rows[ON_GOING, last], rows[ON_ABOVE, last] = 0, 0, 1
            for j in range(look.count):
                at = look.offset + j
                arriving, low, high = points[ARRIVING, at], points[OVER_LOW, at], points[OVER_HIGH, at]
                if k + 1 < count and look.start <= j < look.end:
                    near = fill_move(move, look, j, &z)
                    add_rows(worth + j * lanes, later + near.start * lanes, move, near.count, lanes)
                for side in range(3):
                    z = 1 - low if side == BELOW else low - high if side == GOING else high
                    if z:
                        add_scaled(&rows[side, 0], density + j * lanes, z * arriving, lanes)
                for side in range(2):  # a bound that moves trades going on for leaving on its side
                    z = points[BY_LOW + side, at] * arriving * (1 - 2 * side)
                    if -STEP_HALF <= j - (look.high if side else look.low) <= STEP_HALF:
                        add_scaled(&rows[MOVING + side, 0], worth + j * lanes, z, lanes)
                        add_traded(
                            &rows[MOVING + side, 0], density + j * lanes, &rows[ON_GOING, 0],
                            &rows[ON_ABOVE if side else ON_BELOW, 0], z, lanes,
                        )
                weigh_point(
                    worth + j * lanes, &out[count + k, 0], density + j * lanes, &means[0], &rows[ON_BELOW, 0],
                    &rows[ON_GOING, 0], &rows[ON_ABOVE, 0], low, high, (look.first + j) * look.spacing,
                    1 / (look.spread * look.spread), arriving, lanes,
                )
                if k:
                    add_scaled(&out[count + k - 1, 0], worth + j * lanes, points[BY_STEP, at], lanes)
                    add_scaled(&out[count + k, 0], worth + j * lanes, -points[BY_STEP, at], lanes)
            error = sqrt(look.variance)
            for i in range(lanes):
                low, high, ahead = rows[MOVING, i] * error, rows[MOVING + 1, i] * error, means[i] > 0
                out[2 * count + k, i], out[3 * count + k, i] = high - low, high + low
                out[count + k, i] += ((high - low) * lines[2, k] + (high + low) * lines[3, k]) / (2 * look.variance)
                for side in range(3):
                    shares[i] += rows[side, i] * rows[ON_BELOW + side, i]
                if i == last:
                    continue
                wrong, split = rows[BELOW, i] if ahead else rows[ABOVE, i], 0.5 if two_sided else 1 - ahead
                out[k, i] = ((k == 0) - rows[GOING, i]) * (split - ahead * easing) - wrong * (1 - easing)
                if k + 1 < count:
                    out[k + 1, i] += rows[GOING, i] * (split - ahead * holdback * (next_time < own))
                if k == 0:
                    shares[i] += time * split + ahead * held
            worth, later, next_time, next_held = later, worth, time, held
        for k in range(count):  # from slopes in the variance to those in what is seen
            if looks[k].is_crowded:
                add_scaled(&out[count + k + 1, 0], &out[count + k, 0], CLOSEST, lanes)
            for i in range(lanes):
                out[count + k, i] *= 0 if looks[k].is_crowded else -looks[k].variance / lines[1, k]
    return found[4 * count], found[:4 * count]


cdef never_inline add_rows(
    line total, const_line rows, const_line weights, Py_ssize_t count, Py_ssize_t lanes
) noexcept nogil:
    cdef Py_ssize_t k, whole = count - count % 4
    for k in range(0, whole, 4):
        add_four_rows(total, rows + k * lanes, lanes, weights + k, 1, lanes)
    for k in range(whole, count):
        add_scaled(total, rows + k * lanes, weights[k], lanes)


cdef inline void add_traded(
    line total, const_line density, const_line gained, const_line lost, double factor, Py_ssize_t lanes
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lanes):
        total[i] += factor * density[i] * (gained[i] - lost[i])
