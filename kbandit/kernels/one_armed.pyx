"""One batch of the one-armed recursion, for one variance.

A sheet holds a function of the sufficient statistics: its columns are the running mean x and its rows the root of the
sum of squares, r = √S, both in units of that variance. Under a flat measure a batch moves x by a Gaussian step z·σ,
whatever the true mean, and adds z² to S. So every column moves alike, and the work is sums of shifted rows.
"""

from libc.math cimport exp, fabs, log, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .grid cimport (
    KERNEL_RADIUS, NARROWEST, STEP_HALF, IndexRange, add_four_rows, add_scaled, add_step, clamp, dot,
    fill_density, fill_kernel,
)
from .lanes cimport const_line, line

import numpy as np

cdef double ROUNDING = 1e-14  # of weights that should add up to 0 or 1

cdef struct Rows:
    double first
    double step
    Py_ssize_t count

cdef struct Stencil:
    Py_ssize_t first
    double weights[4]


cdef double* room_for(Py_ssize_t count) except NULL:
    """Work for one call, to be freed. An array would cost as much as a small sheet's arithmetic."""
    cdef double* room = <double*>malloc(count * sizeof(double))
    if room == NULL:
        raise MemoryError
    return room


cdef inline Stencil cubic_stencil(Rows rows, double r) noexcept nogil:
    cdef Stencil found
    cdef double u = min(max((r - rows.first) * (1 / rows.step), 0), rows.count - 1)
    found.first = max(min(<Py_ssize_t>u - 1, rows.count - 4), 0)
    u -= found.first
    found.weights[0] = -(u - 1) * (u - 2) * (u - 3) * (1.0 / 6)
    found.weights[1] = u * (u - 2) * (u - 3) / 2
    found.weights[2] = -u * (u - 1) * (u - 3) / 2
    found.weights[3] = u * (u - 1) * (u - 2) * (1.0 / 6)
    return found


cdef inline void exchange(
    double* coarse, Py_ssize_t coarse_count, double* fine, Py_ssize_t fine_count, Py_ssize_t stride, Py_ssize_t shift,
    double factor, bint to_fine,
) noexcept nogil:
    """Add factor × one side to the other, pairing coarse[i] with fine[i·stride + shift]."""
    cdef Py_ssize_t low = max((stride - 1 - shift) // stride, 0), i
    cdef Py_ssize_t high = min(max(fine_count - shift + stride - 1, 0) // stride, coarse_count)
    if stride == 1 and to_fine:
        add_scaled(fine + low + shift, coarse + low, factor, high - low)
    elif stride == 1:
        add_scaled(coarse + low, fine + low + shift, factor, high - low)
    elif to_fine:
        for i in range(low, high):
            fine[i * stride + shift] += factor * coarse[i]
    else:
        for i in range(low, high):
            coarse[i] += factor * fine[i * stride + shift]


cdef void carry_pairs(
    double* early, Py_ssize_t early_count, Rows before, double* late, Py_ssize_t late_count, Rows after,
    Py_ssize_t stride, Py_ssize_t shift, double spread, bint forward,
) noexcept nogil:
    """Column by column, for a batch so large that its step is far wider than the late sheet."""
    cdef Py_ssize_t i, j, index, k
    cdef double z, r, weight
    cdef double* cell
    cdef Stencil stencil = Stencil(0, [1, 0, 0, 0])
    for i in range(early_count):
        for j in range(late_count):
            z = (j - shift - <double>i * stride) / spread
            if fabs(z) > KERNEL_RADIUS:
                continue
            weight = 0.3989422804014327 * exp(-z * z / 2) / spread * (stride if forward else 1)
            for index in range(before.count):
                r = before.first + index * before.step
                if after.count > 1:
                    stencil = cubic_stencil(after, sqrt(r * r + z * z))
                for k in range(min(after.count, 4)):
                    cell = late + (stencil.first + k) * late_count + j
                    if forward:
                        cell[0] += weight * stencil.weights[k] * early[index * early_count + i]
                    else:
                        early[index * early_count + i] += weight * stencil.weights[k] * cell[0]


cdef void carry_line(
    double* early, Py_ssize_t early_count, double* late, Py_ssize_t late_count, Py_ssize_t stride, Py_ssize_t shift,
    double spread, bint forward, double* kernel,
) noexcept nogil:
    """Without the sum of squares. `kernel` is work for 6·late_count + 2 numbers."""
    cdef Py_ssize_t radius, tap
    if spread > late_count:
        carry_pairs(early, early_count, Rows(0, 1, 1), late, late_count, Rows(0, 1, 1), stride, shift, spread, forward)
        return
    radius = fill_kernel(kernel, spread)
    for tap in range(-radius, radius + 1):
        exchange(
            early, early_count, late, late_count, stride, shift + tap,
            kernel[max(tap, -tap)] * (stride if forward else 1), forward,
        )


cdef struct Mixing:
    # weights[row·stride + k] is the weight of source row k in a target row, for first[row] ≤ k < end[row].
    double* weights
    Py_ssize_t stride
    Py_ssize_t* first
    Py_ssize_t* end


cdef void fill_mixing(Mixing* mixing, Rows before, Rows after, double z, bint forward) noexcept nogil:
    """How rows pass to each other when a step adds z² to S."""
    cdef Py_ssize_t index, k, target, source
    cdef double r
    cdef Stencil stencil
    for target in range(after.count if forward else before.count):
        mixing.first[target] = mixing.end[target] = 0
    for index in range(before.count):
        r = before.first + index * before.step
        stencil = cubic_stencil(after, sqrt(r * r + z * z))
        for k in range(4):  # each target's sources come in an unbroken rising run
            target = stencil.first + k if forward else index
            source = index if forward else stencil.first + k
            if mixing.end[target] == 0:
                mixing.first[target] = source
            mixing.end[target] = source + 1
            mixing.weights[target * mixing.stride + source] = stencil.weights[k]


cdef void add_mixed(
    double* target, const Mixing* mixing, Py_ssize_t index, const double* rows, double factor, Py_ssize_t width
) noexcept nogil:
    cdef const double* weights = mixing.weights + index * mixing.stride
    cdef Py_ssize_t source = mixing.first[index]
    while source + 4 <= mixing.end[index]:
        add_four_rows(target, rows + source * width, width, weights + source, factor, width)
        source += 4
    for source in range(source, mixing.end[index]):
        add_scaled(target, rows + source * width, factor * weights[source], width)


cdef inline void fill_pairs(
    line out, const_line centre, Py_ssize_t tap, Py_ssize_t stride, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    if stride == 1:
        for i in range(count):
            out[i] = centre[i - tap] + centre[i + tap]
    else:
        for i in range(count):
            out[i] = centre[i * stride - tap] + centre[i * stride + tap]


cdef Py_ssize_t first_filled_column(const double[:, ::1] sheet) noexcept nogil:
    cdef Py_ssize_t first = sheet.shape[1], index, i
    for index in range(sheet.shape[0]):
        for i in range(first):
            if sheet[index, i] != 0:
                first = i
                break
    return first


cdef carry_sheet(
    double[:, ::1] early, Rows before, double[:, ::1] late, Rows after, Py_ssize_t stride, Py_ssize_t shift,
    double spread, bint forward,
):
    """Steps of +tap and -tap add the same to S, so they travel together. Columns that have stopped are skipped."""
    cdef double[:, ::1] source = early if forward else late, target = late if forward else early
    cdef Py_ssize_t radius = <Py_ssize_t>(KERNEL_RADIUS * spread) + 1 if spread >= NARROWEST else 1
    cdef Py_ssize_t filled = first_filled_column(source), sources = source.shape[0], targets = target.shape[0]
    # In late's columns, the target's lie at start + i·step.
    cdef Py_ssize_t start = 0 if forward else shift, step = 1 if forward else stride
    cdef Py_ssize_t low = max((filled * stride + shift if forward else filled) - radius - start, 0) // step
    cdef Py_ssize_t width = target.shape[1] - low, origin = start + low * step - radius, last, tap, index
    if width <= 0:
        return
    width = (width + 7) // 8 * 8  # the work's rows fill whole cache lines
    cdef Py_ssize_t wider = width * step + 2 * radius
    cdef double* kernel = room_for(radius + 9 + sources * (wider + width + targets) + targets * (width + 2))
    cdef double* padded = kernel + radius + 1
    cdef double* sums = <double*>((<size_t>(padded + sources * wider) + 63) // 64 * 64)
    cdef double* pairs = sums + targets * width
    cdef Py_ssize_t* runs = <Py_ssize_t*>(pairs + sources * (width + targets))
    cdef Mixing mixing = Mixing(pairs + sources * width, sources, runs, runs + targets)
    cdef double factor
    with nogil:
        last = fill_kernel(kernel, spread) - (spread >= NARROWEST)
        if last < radius:  # that tap weighs under 1e-8
            kernel[last] += kernel[radius]
        memset(padded, 0, (pairs - padded) * sizeof(double))
        for index in range(sources):
            if forward:
                exchange(&early[index, 0], early.shape[1], padded + index * wider, wider, stride, shift - origin,
                         stride, True)
            else:
                exchange(padded + index * wider, wider, &late[index, 0], late.shape[1], 1, origin, 1, False)
        for tap in range(last + 1):
            fill_mixing(&mixing, before, after, tap / spread if spread >= NARROWEST else 0, forward)
            factor = kernel[tap] if tap else kernel[0] / 2
            for index in range(sources):
                fill_pairs(pairs + index * width, padded + index * wider + radius, tap, step, width)
            for index in range(targets):
                add_mixed(sums + index * width, &mixing, index, pairs, factor, width)
        for index in range(targets):
            add_scaled(&target[index, low], sums + index * width, 1, target.shape[1] - low)
        free(kernel)


def carry(
    double[:, ::1] early, tuple early_rows, double[:, ::1] late, tuple late_rows,
    Py_ssize_t stride, Py_ssize_t shift, double spread, bint forward,
):
    """Add to `late` what a batch makes of `early`, or to `early` the mean of `late` over that batch.

    early[:, i] lies at late[:, i·stride + shift], and `spread` is σ in late's columns. Rows are (first r, step).
    """
    cdef Rows before = Rows(early_rows[0], early_rows[1], early.shape[0])
    cdef Rows after = Rows(late_rows[0], late_rows[1], late.shape[0])
    cdef Py_ssize_t width = early.shape[1], late_width = late.shape[1]
    cdef double[::1] kernel
    if after.count == 1:
        kernel = np.empty(<Py_ssize_t>(KERNEL_RADIUS * min(spread, late_width)) + 2)
        with nogil:
            carry_line(&early[0, 0], width, &late[0, 0], late_width, stride, shift, spread, forward, &kernel[0])
    elif spread > late_width:
        with nogil:
            carry_pairs(&early[0, 0], width, before, &late[0, 0], late_width, after, stride, shift, spread, forward)
    else:
        carry_sheet(early, before, late, after, stride, shift, spread, forward)


def row_mixing(
    const double[::1] roots, const double[::1] added, const double[::1] weights, double first, double step,
    Py_ssize_t count,
):
    """[i, j] is the weight of row j in the weighted mean, over `added`, of a function at √(roots[i]² + added²)."""
    cdef double[:, ::1] mixing = np.zeros((roots.shape[0], count))
    cdef Stencil stencil
    cdef Py_ssize_t i, node, k
    for i in range(roots.shape[0]):
        for node in range(added.shape[0]):
            stencil = cubic_stencil(Rows(first, step, count), sqrt(roots[i] * roots[i] + added[node] * added[node]))
            for k in range(4):
                mixing[i, stencil.first + k] += weights[node] * stencil.weights[k]
    return np.asarray(mixing)


# A one-armed rule's table at one look: filling it from the sheets, and cutting the sheets by it.


def turning_columns(const float[:, ::1] score):
    """[row, 2] it stops up to the first of these columns and goes on from the last, unless that is the table's edge."""
    found = np.empty((score.shape[0], 2), np.intp)
    cdef Py_ssize_t[:, ::1] turns = found
    cdef Py_ssize_t edge = score.shape[1] - 1, index, first, last
    for index in range(score.shape[0]):
        first, last = 0, edge
        while first < edge and not (score[index, first] > 0 or score[index, first + 1] > 0):
            first += 1
        while last > 0 and score[index, last] > 0 and score[index, last - 1] > 0:
            last -= 1
        turns[index, 0], turns[index, 1] = first, last
    return found


cdef inline double place_among(const double[::1] grid, double value) noexcept nogil:
    """The index at which a rising grid, read linearly, has this value; or that of its nearer end."""
    cdef Py_ssize_t low = 0, high = grid.shape[0] - 1, middle
    if value <= grid[low] or value >= grid[high]:
        return low if value <= grid[low] else high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if grid[middle] <= value else (low, middle)
    return low + (value - grid[low]) / (grid[high] - grid[low])


cdef inline double score_at(const float[:, ::1] score, double place, Py_ssize_t column) noexcept nogil:
    cdef Py_ssize_t below = <Py_ssize_t>place, above = min(below + 1, score.shape[0] - 1)
    return score[below, column] + (place - below) * (<double>score[above, column] - score[below, column])


def read_table(
    const float[:, ::1] score, const double[::1] table_means, const double[::1] table_estimates,
    const double[::1] means, const double[::1] estimates, double high,
):
    """Whether the score, read bilinearly, is positive at each of these points. Above the `high` mean it always is."""
    cdef unsigned char[::1] goes = np.ones(means.shape[0], np.uint8)
    cdef Py_ssize_t edge = score.shape[1] - 1, i, k
    cdef double row, column
    with nogil:
        for i in range(means.shape[0]):
            if means[i] <= high:
                row, column = place_among(table_estimates, estimates[i]), place_among(table_means, means[i])
                k = <Py_ssize_t>column
                column -= k
                goes[i] = score_at(score, row, k) * (1 - column) + score_at(score, row, min(k + 1, edge)) * column > 0
    return np.asarray(goes).view(bool)


cdef struct Cut:
    # Along one estimate, the weights start at `before` and change by changes[i] at each column of `near`.
    double before
    IndexRange near
    double* changes


cdef inline void fill_cut(
    Cut* cut, Py_ssize_t width, const float[:, ::1] score, const Py_ssize_t[:, ::1] turns, const double* means,
    double per_mean, double first, double place,
) noexcept nogil:
    """For `width` columns at the means (first + i)/per_mean, along this place among the score's rows."""
    cdef Py_ssize_t below = <Py_ssize_t>place, above = min(below + 1, score.shape[0] - 1), k
    cdef Py_ssize_t start = min(turns[below, 0], turns[above, 0]), end = max(turns[below, 1], turns[above, 1], start)
    cdef Py_ssize_t low = clamp(means[start] * per_mean - first - STEP_HALF - 1, 0, width - 1)
    cdef Py_ssize_t count = clamp(means[end] * per_mean - first + STEP_HALF + 3, low + 1, width) - low
    cdef double left = score_at(score, place, start), right, crossing
    cut.before, cut.near = left > 0, IndexRange(low, count)
    memset(cut.changes, 0, count * sizeof(double))
    for k in range(start + 1, end + 1):
        right = score_at(score, place, k)
        if (left > 0) != (right > 0):
            crossing = means[k - 1] + (means[k] - means[k - 1]) * left / (left - right)
            add_step(cut.changes, count, crossing * per_mean - first - low, 1 if right > 0 else -1)
        left = right
    for k in range(count - 1, 0, -1):
        cut.changes[k] -= cut.changes[k - 1]


def keep_going(
    double[:, ::1] sheet, double spacing, double first, const float[:, ::1] score, const double[::1] means,
    const double[::1] estimates, const Py_ssize_t[:, ::1] turns, const double[::1] slices, double scale,
    const double[::1] blend,
):
    """Multiply the sheet by the weights of the region where the rule's score, read bilinearly, is positive.

    The sheet's columns are the means (first + i)·spacing. The region is cut along the estimates scale·slices², and
    each row takes a `blend` of the cuts around it, so that a boundary may cross between rows.
    Returns each column's sum of what goes on, and of what has stopped.
    """
    cdef Py_ssize_t width = sheet.shape[1], blended = blend.shape[0], filled = 0, ring = 0, index, k, i, low, high
    cdef Py_ssize_t stride = (slices.shape[0] - blended) // max(sheet.shape[0] - 1, 1)
    sums = np.zeros((2, width))
    cdef double[:, ::1] totals = sums
    cdef double* weights = room_for((1 + blended) * width + blended * sizeof(Cut) // sizeof(double) + slices.shape[0])
    cdef Cut* cuts = <Cut*>(weights + (1 + blended) * width)  # a ring of those that one row blends
    cdef double* places = <double*>(cuts + blended)
    cdef Cut* cut
    cdef double weight, per_mean = 1 / spacing
    with nogil:
        for k in range(slices.shape[0]):  # apart from the cuts, which would each wait for theirs
            places[k] = place_among(estimates, scale * slices[k] * slices[k])
        for index in range(sheet.shape[0]):
            while filled < index * stride + blended:
                cuts[ring].changes = weights + (1 + ring) * width
                fill_cut(cuts + ring, width, score, turns, &means[0], per_mean, first, places[filled])
                filled, ring = filled + 1, ring + 1 if ring + 1 < blended else 0
            low, high, weight = width, 0, 0
            for k in range(blended):
                low, high = min(low, cuts[k].near.start), max(high, cuts[k].near.start + cuts[k].near.count)
            memset(weights + low, 0, (high - low) * sizeof(double))
            cut = cuts + ring
            for k in range(blended):
                add_scaled(weights + cut.near.start, cut.changes, blend[k], cut.near.count)
                weight += blend[k] * cut.before
                cut = cut + 1 if cut + 1 < cuts + blended else cuts
            divide_evenly(&sheet[index, 0], weight, &totals[0, 0], &totals[1, 0], low)
            for i in range(low, high):
                weight += weights[i]
                weights[i] = weight if fabs(weight) > ROUNDING else 0  # so that stopped columns can be skipped
            divide_row(&sheet[index, low], weights + low, &totals[0, low], &totals[1, low], high - low)
            divide_evenly(&sheet[index, 0] + high, weight, &totals[0, 0] + high, &totals[1, 0] + high, width - high)
        free(weights)
    return sums


cdef inline void divide_evenly(line values, double weight, line going, line stopped, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    if fabs(weight - 1) < ROUNDING:
        add_scaled(going, values, 1, count)
        return
    for i in range(count):
        stopped[i] += values[i] - values[i] * weight
        values[i] *= weight
        going[i] += values[i]


cdef inline void divide_row(line values, const_line weights, line going, line stopped, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        stopped[i] += values[i] - values[i] * weights[i]
        values[i] *= weights[i]
        going[i] += values[i]


def update_chances(
    double[::1] chances, const double[:, ::1] sums, const double[::1] centres, double spread, double last_whole
):
    """The chance of going on at each rising centre, from the column sums of what goes on and of what has stopped.

    Above `last_whole` the sheet ends too soon to show all that goes on, so what stops is taken off instead.
    """
    cdef Py_ssize_t width = sums.shape[1], ended = width, i
    cdef double* density = room_for(width)
    cdef IndexRange near
    with nogil:
        while ended and fabs(sums[1, ended - 1]) <= ROUNDING * fabs(sums[0, ended - 1]):
            ended -= 1
        for i in range(centres.shape[0]):
            if centres[i] <= last_whole:
                near = fill_density(density, width, centres[i], spread)
                chances[i] = dot(density, &sums[0, 0] + near.start, near.count)
            else:
                near = fill_density(density, ended, centres[i], spread)
                chances[i] -= dot(density, &sums[1, 0] + near.start, near.count)
        free(density)


cdef void add_income(
    double[:, ::1] sheet, double* evidence, const double* centres, const double[:, ::1] points, double spacing,
    double spread, double share,
) noexcept nogil:
    """Add to every row a batch's income, weighted by each column's density, whose sum over the points is `evidence`.

    That is followed by room for two more rows. Densities are per standard unit, which a change of spacing leaves alone.
    """
    cdef Py_ssize_t width = sheet.shape[1], i
    cdef double* income = evidence + width
    cdef double* density = income + width
    cdef double weight
    cdef IndexRange near
    memset(evidence, 0, 2 * width * sizeof(double))
    for i in range(points.shape[1]):
        near, weight = fill_density(density, width, centres[i], spread), points[1, i] / spacing
        add_scaled(evidence + near.start, density, weight, near.count)
        add_scaled(income + near.start, density, weight * (points[0, i] * share), near.count)
    for i in range(sheet.shape[0]):
        add_scaled(&sheet[i, 0], income, 1, width)


cdef inline double relative_weight(double log_weight, double top) noexcept nogil:
    """0 where a product of two would be slow to work with."""
    return 1 if log_weight == top else exp(log_weight - top) if log_weight > top - 300 else 0


def cast_vote(
    double[:, ::1] sheet, tuple columns, tuple rows, const double[:, ::1] points, double share, double variance,
    double freedom, const double[::1] means, const double[::1] estimates, double[:, ::1] advantages,
    double[::1] row_logs, double[::1] column_logs,
):
    """Add the income of a batch of this `share` to the sheet of one part of the prior, and read it on the rule's table.

    Each cell gets the advantage of going on, sheet / evidence. Each row and column gets what it adds to the part's log
    posterior weight, which stays exact however far the cell lies from the sheet. `columns` are (spacing, first,
    spread), `rows` are (first r, step), and `points` the part's means, shares of its weight, and log weights.
    """
    cdef double spacing = columns[0], first = columns[1], spread = columns[2], first_root = rows[0], step = rows[1]
    cdef Py_ssize_t width = sheet.shape[1], count = means.shape[0], atoms = points.shape[1], k, i, index, below, above
    cdef double* logs = room_for(2 * atoms + 3 * width + 3 * count)
    cdef double* centres = logs + atoms
    cdef double* evidence = centres + atoms
    cdef double* blended = evidence + width
    cdef double* w0 = evidence + 3 * width
    cdef double* w1 = w0 + count
    cdef Py_ssize_t* lefts = <Py_ssize_t*>(w1 + count)
    cdef double top, total, z, place, part, squares, base = freedom * log(variance) / 2 + log(spread * spacing)
    with nogil:
        for i in range(atoms):
            centres[i] = points[0, i] / spacing - first
        add_income(sheet, evidence, centres, points, spacing, spread, share)
        for k in range(count):
            top, total, place = -1e308, 0, means[k] / spacing - first
            for i in range(atoms):
                z = (place - centres[i]) * (1 / spread)
                logs[i] = points[2, i] - z * z / 2
                top = max(top, logs[i])
            for i in range(atoms):
                if logs[i] > top - 20:
                    total += relative_weight(logs[i], top)
            column_logs[k] = top + log(total) if total > 1 else top
            place = min(max(place, 0), width - 1)
            lefts[k] = i = clamp(place, 0, width - 2)
            w0[k], w1[k] = (i + 1 - place) / (evidence[i] + 1e-300), (place - i) / (evidence[i + 1] + 1e-300)
        for index in range(estimates.shape[0]):
            squares = estimates[index] * (freedom / variance)
            row_logs[index], place = -squares / 2 - base, (sqrt(squares) - first_root) / step
            below = clamp(place, 0, sheet.shape[0] - 1)
            above = min(below + 1, sheet.shape[0] - 1)
            part = min(max(place - below, 0), 1)
            fill_blend(blended, &sheet[below, 0], &sheet[above, 0], part, width)
            for k in range(count):
                advantages[index, k] = w0[k] * blended[lefts[k]] + w1[k] * blended[lefts[k] + 1]
        free(logs)


cdef inline void fill_blend(line out, const_line one, const_line other, double part, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = (1 - part) * one[i] + part * other[i]


cdef Py_ssize_t best_crossing(
    const float* score, const double* logs, const double* totals, const double* means, Py_ssize_t count
) noexcept nogil:
    """The column from which to go on, and under which to stop, that gains most. A cell weighs exp(log)·total."""
    cdef Py_ssize_t k, best = count, rises = score[count - 1] <= 0
    cdef double top = -1e308, gain = 0, most = 0 if rises else -1e308
    for k in range(count):
        if score[k] > 0 and (k == 0 or score[k - 1] <= 0):
            best, rises = k, rises + 1
    if rises == 1:
        return best
    best = count
    for k in range(count):
        top = max(top, logs[k])
    for k in range(count - 1, -1, -1):
        gain += score[k] * exp(logs[k] - top) * totals[k] * (means[min(k + 1, count - 1)] - means[max(k - 1, 0)])
        if score[k] > 0 and (k == 0 or score[k - 1] <= 0) and gain > most:
            best, most = k, gain
    return best


cdef void straighten(float* score, Py_ssize_t count, Py_ssize_t crossing) noexcept nogil:
    """Make the scores rise, so that a blend of two such rows has a single boundary too."""
    cdef Py_ssize_t k
    for k in range(crossing + 1, count):
        score[k] = max(score[k], score[k - 1])
    for k in range(crossing - 2, -1, -1):
        score[k] = min(score[k], score[k + 1])


cdef inline void add_votes(
    line totals, line weighted, const_line weights, const_line advantages, double factor, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        totals[k] += factor * weights[k]
        weighted[k] += factor * weights[k] * advantages[k]


def count_votes(
    const double[:, :, ::1] advantages, const double[:, ::1] row_logs, const double[:, ::1] column_logs,
    const double[::1] means, bint one_boundary,
):
    """The posterior mean of the parts' advantages. With `one_boundary`, each row is positive only above some mean.

    A part's weight is a row's factor times a column's, so a cell needs an exp of its own only if that underflows.
    """
    cdef Py_ssize_t parts = advantages.shape[0], count = means.shape[0], index, k, part
    found = np.empty((advantages.shape[1], count), np.float32)
    cdef float[:, ::1] score = found
    cdef double* tops = room_for((4 + parts) * count)
    cdef double* logs = tops + count
    cdef double* totals = logs + count
    cdef double* weighted = totals + count
    cdef double* factors = weighted + count
    cdef double top, weight
    with nogil:
        for k in range(count):
            tops[k] = -1e308
            for part in range(parts):
                tops[k] = max(tops[k], column_logs[part, k])
            for part in range(parts):
                factors[part * count + k] = relative_weight(column_logs[part, k], tops[k])
        for index in range(score.shape[0]):
            top = -1e308
            for part in range(parts):
                top = max(top, row_logs[part, index])
            memset(totals, 0, 2 * count * sizeof(double))
            for part in range(parts):
                weight = relative_weight(row_logs[part, index], top)
                add_votes(totals, weighted, factors + part * count, &advantages[part, index, 0], weight, count)
            for k in range(count):
                logs[k] = top + tops[k]
                if totals[k] < 1e-100:
                    logs[k], totals[k], weighted[k] = -1e308, 0, 0
                    for part in range(parts):
                        logs[k] = max(logs[k], row_logs[part, index] + column_logs[part, k])
                    for part in range(parts):
                        weight = relative_weight(row_logs[part, index] + column_logs[part, k], logs[k])
                        totals[k] += weight
                        weighted[k] += weight * advantages[part, index, k]
            for k in range(count):
                score[index, k] = <float>(weighted[k] / totals[k])
            if one_boundary:
                straighten(&score[index, 0], count, best_crossing(&score[index, 0], logs, totals, &means[0], count))
        free(tops)
    return found
