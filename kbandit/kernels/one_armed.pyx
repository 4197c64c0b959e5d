"""One batch of the one-armed recursion, for one variance.

A sheet holds a function of the sufficient statistics: its columns are the running mean x and its rows the root of the
sum of squares, r = √S, both in units of that variance. Under a flat measure a batch moves x by a Gaussian step z·σ,
whatever the true mean, and adds z² to S. So every column moves alike, and the work is sums of shifted rows.
"""

from libc.math cimport exp, fabs, floor, log, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from .grid cimport (
    KERNEL_RADIUS, NARROWEST, STEP_HALF, IndexRange, add_four_rows, add_scaled, add_step, clamp, fill_density,
    fill_kernel,
)
from .lanes cimport const_line, line

import numpy as np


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
    cdef double u = min(max((r - rows.first) / rows.step, 0), rows.count - 1)
    found.first = clamp(floor(u) - 1, 0, rows.count - 4)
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
    cdef Py_ssize_t width = target.shape[1] - low, origin = start + low * step - radius, tap, index
    if width <= 0:
        return
    cdef Py_ssize_t wider = width * step + 2 * radius
    cdef double* kernel = room_for(radius + 1 + sources * (wider + width + targets) + 2 * targets)
    cdef double* padded = kernel + radius + 1
    cdef double* pairs = padded + sources * wider
    cdef Py_ssize_t* runs = <Py_ssize_t*>(pairs + sources * (width + targets))
    cdef Mixing mixing = Mixing(pairs + sources * width, sources, runs, runs + targets)
    cdef double factor
    with nogil:
        fill_kernel(kernel, spread)
        memset(padded, 0, sources * wider * sizeof(double))
        for index in range(sources):
            if forward:
                exchange(&early[index, 0], early.shape[1], padded + index * wider, wider, stride, shift - origin,
                         stride, True)
            else:
                exchange(padded + index * wider, wider, &late[index, 0], late.shape[1], 1, origin, 1, False)
        for tap in range(radius + 1):
            fill_mixing(&mixing, before, after, tap / spread if spread >= NARROWEST else 0, forward)
            factor = kernel[tap] if tap else kernel[0] / 2
            for index in range(sources):
                fill_pairs(pairs + index * width, padded + index * wider + radius, tap, step, width)
            for index in range(targets):
                add_mixed(&target[index, low], &mixing, index, pairs, factor, width)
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


cdef IndexRange boundary_columns(const float[:, ::1] score) noexcept nogil:
    """Every row stops up to the first of these columns and goes on from the last, unless that is the table's edge."""
    cdef Py_ssize_t index, k, first = score.shape[1] - 1, last = 0
    for index in range(score.shape[0]):
        for k in range(first):
            if score[index, k + 1] > 0 or score[index, k] > 0:
                first = k
                break
        for k in range(score.shape[1] - 1, last, -1):
            if not (score[index, k - 1] > 0 and score[index, k] > 0):
                last = k
                break
    return IndexRange(first, max(last - first, 0) + 1)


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
    const double[::1] means, const double[::1] estimates,
):
    """Whether the score, read bilinearly, is positive at each of these points."""
    cdef unsigned char[::1] goes = np.ones(means.shape[0], np.uint8)
    cdef IndexRange boundary = boundary_columns(score)
    cdef Py_ssize_t last = boundary.start + boundary.count - 1, edge = score.shape[1] - 1, i, k
    cdef double row, column
    with nogil:
        for i in range(means.shape[0]):
            if means[i] < table_means[last] or last == edge:
                row, column = place_among(table_estimates, estimates[i]), place_among(table_means, means[i])
                k = <Py_ssize_t>column
                column -= k
                goes[i] = score_at(score, row, k) * (1 - column) + score_at(score, row, min(k + 1, edge)) * column > 0
    return np.asarray(goes).view(bool)


cdef void fill_continuation(
    line weights, Py_ssize_t width, const float[:, ::1] score, IndexRange boundary, const double* means, double spacing,
    double first, double place,
) noexcept nogil:
    """For `width` columns, at the means (first + i)·spacing, along this place among the score's rows."""
    cdef double left = score_at(score, place, boundary.start), right, crossing
    cdef Py_ssize_t k
    for k in range(width):
        weights[k] = left > 0
    for k in range(boundary.start + 1, boundary.start + boundary.count):
        right = score_at(score, place, k)
        if (left > 0) != (right > 0):
            crossing = means[k - 1] + (means[k] - means[k - 1]) * left / (left - right)
            add_step(weights, width, crossing / spacing - first, 1 if right > 0 else -1)
        left = right


def keep_going(
    double[:, ::1] sheet, double spacing, double first, const float[:, ::1] score, const double[::1] means,
    const double[::1] estimates, const double[::1] slices, double scale, const double[:, ::1] slice_weights,
):
    """Multiply the sheet by the weights of the region where the rule's score, read bilinearly, is positive.

    The sheet's columns are the means (first + i)·spacing. The region is cut along the estimates scale·slices², and
    `slice_weights[row, slice]` blends those cuts, so that a boundary may cross between rows.
    Returns each column's sum of what goes on, and of what has stopped.
    """
    cdef Py_ssize_t width = sheet.shape[1], index, cut, i
    cdef IndexRange boundary = boundary_columns(score)
    # Outside these columns of the sheet, each cut is flat.
    cdef Py_ssize_t low = clamp(means[boundary.start] / spacing - first - STEP_HALF - 1, 0, width - 1)
    cdef Py_ssize_t high = clamp(
        means[boundary.start + boundary.count - 1] / spacing - first + STEP_HALF + 3, low + 1, width
    )
    sums = np.zeros((2, width))
    cdef double[:, ::1] totals = sums
    cdef double* weights = room_for(width + slices.shape[0] * (high - low))
    cdef double* cuts = weights + width
    with nogil:
        for cut in range(slices.shape[0]):
            fill_continuation(
                cuts + cut * (high - low), high - low, score, boundary, &means[0], spacing, first + low,
                place_among(estimates, scale * slices[cut] * slices[cut]),
            )
        for index in range(sheet.shape[0]):
            memset(weights + low, 0, (high - low) * sizeof(double))
            for cut in range(slices.shape[0]):
                if slice_weights[index, cut] != 0:
                    add_scaled(weights + low, cuts + cut * (high - low), slice_weights[index, cut], high - low)
            for i in range(low):
                weights[i] = weights[low]
            for i in range(high, width):
                weights[i] = weights[high - 1]
            divide_row(&sheet[index, 0], weights, &totals[0, 0], &totals[1, 0], width)
        free(weights)
    return sums


cdef inline void divide_row(line values, const_line weights, line going, line stopped, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        stopped[i] += values[i] - values[i] * weights[i]
        values[i] *= weights[i]
        going[i] += values[i]


def add_income(double[:, ::1] sheet, const double[::1] centres, const double[::1] weights, const double[::1] incomes,
               double spread):
    """Add Σ weight·income·(probability of the column) to every row. Returns each column's Σ weight·probability."""
    cdef Py_ssize_t width = sheet.shape[1], i
    cdef double[:, ::1] work = np.zeros((3, width))
    cdef IndexRange near
    with nogil:
        for i in range(centres.shape[0]):
            near = fill_density(&work[2, 0], width, centres[i], spread)
            add_scaled(&work[0, 0] + near.start, &work[2, 0], weights[i], near.count)
            add_scaled(&work[1, 0] + near.start, &work[2, 0], weights[i] * incomes[i], near.count)
        for i in range(sheet.shape[0]):
            add_scaled(&sheet[i, 0], &work[1, 0], 1, width)
    return np.asarray(work[0])


cdef inline double relative_weight(double log_weight, double top) noexcept nogil:
    return 1 if log_weight == top else exp(log_weight - top)


def cast_vote(
    const double[:, ::1] sheet, const double[::1] evidence, const double[::1] columns, const double[::1] rows,
    const double[::1] row_logs, const double[::1] centres, const double[::1] log_weights, double spread,
    double[:, :, ::1] ballot,
):
    """One part of the prior on each cell of the rule's table: ballot[0] is its advantage of going on, sheet / evidence,
    and ballot[1] its log posterior weight, which stays exact however far the cell lies from the sheet.
    """
    cdef Py_ssize_t width = sheet.shape[1], k, i, index, left, below, above
    cdef double[::1] logs = np.empty(centres.shape[0])
    cdef double top, total, z, place, w0, w1, part
    with nogil:
        for k in range(columns.shape[0]):
            top, total = -1e308, 0
            for i in range(centres.shape[0]):
                z = (columns[k] - centres[i]) / spread
                logs[i] = log_weights[i] - z * z / 2
                top = max(top, logs[i])
            for i in range(centres.shape[0]):
                if logs[i] > top - 20:
                    total += relative_weight(logs[i], top)
            top += log(total)
            place = min(max(columns[k], 0), width - 1)
            left = clamp(place, 0, width - 2)
            w0, w1 = (left + 1 - place) / (evidence[left] + 1e-300), (place - left) / (evidence[left + 1] + 1e-300)
            for index in range(rows.shape[0]):
                below = clamp(rows[index], 0, sheet.shape[0] - 1)
                above = min(below + 1, sheet.shape[0] - 1)
                part = min(max(rows[index] - below, 0), 1)
                ballot[0, index, k] = (
                    (1 - part) * (w0 * sheet[below, left] + w1 * sheet[below, left + 1])
                    + part * (w0 * sheet[above, left] + w1 * sheet[above, left + 1])
                )
                ballot[1, index, k] = top + row_logs[index]


cdef Py_ssize_t best_crossing(
    const float* score, const double* logs, const double* totals, const double* means, Py_ssize_t count
) noexcept nogil:
    """The column from which to go on, and under which to stop, that gains most. A cell weighs exp(log)·total."""
    cdef Py_ssize_t k, best = count, rises = score[count - 1] <= 0
    cdef double top = -1e308, gain = 0, most = 0 if rises else -1e308
    for k in range(count):
        top = max(top, logs[k])
        if score[k] > 0 and (k == 0 or score[k - 1] <= 0):
            best, rises = k, rises + 1
    if rises == 1:
        return best
    best = count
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


def count_votes(const double[:, :, :, ::1] ballots, const double[::1] means, bint one_boundary):
    """The posterior mean of the parts' advantages. With `one_boundary`, each row is positive only above some mean."""
    cdef float[:, ::1] score = np.empty((ballots.shape[2], ballots.shape[3]), np.float32)
    cdef double[:, ::1] mass = np.empty((2, ballots.shape[3]))
    cdef Py_ssize_t index, k, part
    cdef double top, weight, total, weighted
    with nogil:
        for index in range(score.shape[0]):
            for k in range(score.shape[1]):
                top, total, weighted = -1e308, 0, 0
                for part in range(ballots.shape[0]):
                    top = max(top, ballots[part, 1, index, k])
                for part in range(ballots.shape[0]):
                    if ballots[part, 1, index, k] > top - 25:
                        weight = relative_weight(ballots[part, 1, index, k], top)
                        total += weight
                        weighted += weight * ballots[part, 0, index, k]
                score[index, k] = <float>(weighted / total)
                mass[0, k], mass[1, k] = top, total
            if one_boundary:
                k = best_crossing(&score[index, 0], &mass[0, 0], &mass[1, 0], &means[0], score.shape[1])
                straighten(&score[index, 0], score.shape[1], k)
    return np.asarray(score)
