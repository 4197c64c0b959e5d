# A one-armed rule's table at one look: filling it from the sheets, and cutting the sheets by it.


cdef Stretch contested_columns(const float[:, ::1] score) noexcept nogil:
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
    return Stretch(first, max(last - first, 0) + 1)


cdef void fill_going(
    line weights, Py_ssize_t low, Py_ssize_t width, const float[:, ::1] score, Stretch contested,
    const double* columns, double place,
) noexcept nogil:
    """For `width` of the sheet's columns, from `low`."""
    cdef Py_ssize_t below = clamp(place, 0, score.shape[0] - 1), above = min(below + 1, score.shape[0] - 1), k
    cdef double part = min(max(place - below, 0), 1), left, right
    k = contested.start
    left = score[below, k] + part * (<double>score[above, k] - score[below, k])
    for k in range(width):
        weights[k] = left > 0
    for k in range(contested.start + 1, contested.start + contested.count):
        right = score[below, k] + part * (<double>score[above, k] - score[below, k])
        if (left > 0) != (right > 0):
            place = columns[k - 1] + (columns[k] - columns[k - 1]) * left / (left - right)
            add_step(weights, width, place - low, 1 if right > 0 else -1)
        left = right


def keep_going(
    double[:, ::1] sheet, const float[:, ::1] score, const double[::1] columns, const double[::1] slices,
    const double[:, ::1] slice_weights,
):
    """Multiply the sheet by the weights of the region where the rule's score, read bilinearly, is positive.

    `columns` places the score's columns on the sheet. The region is cut along `slices`, given as places among the
    score's rows, and `slice_weights[row, slice]` blends those cuts, so that a boundary may cross between rows.
    """
    cdef Py_ssize_t width = sheet.shape[1], index, cut, i
    cdef Stretch contested = contested_columns(score)
    # Outside these columns of the sheet, each cut is flat.
    cdef Py_ssize_t low = clamp(columns[contested.start] - STEP_HALF - 1, 0, width - 1)
    cdef Py_ssize_t high = clamp(columns[contested.start + contested.count - 1] + STEP_HALF + 3, low + 1, width)
    cdef double[:, ::1] cuts = np.empty((slices.shape[0], high - low))
    cdef double[::1] weights = np.empty(width)
    with nogil:
        for cut in range(slices.shape[0]):
            fill_going(&cuts[cut, 0], low, high - low, score, contested, &columns[0], slices[cut])
        for index in range(sheet.shape[0]):
            memset(&weights[low], 0, (high - low) * sizeof(double))
            for cut in range(slices.shape[0]):
                if slice_weights[index, cut] != 0:
                    add_scaled(&weights[low], &cuts[cut, 0], slice_weights[index, cut], high - low)
            for i in range(low):
                weights[i] = weights[low]
            for i in range(high, width):
                weights[i] = weights[high - 1]
            for i in range(width):
                sheet[index, i] *= weights[i]


def add_income(double[:, ::1] sheet, const double[::1] centres, const double[::1] weights, const double[::1] incomes,
               double spread):
    """Add Σ weight·income·(probability of the column) to every row. Returns each column's Σ weight·probability."""
    cdef Py_ssize_t width = sheet.shape[1], i
    cdef double[:, ::1] work = np.zeros((3, width))
    cdef Stretch near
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


def count_votes(const double[:, :, :, ::1] ballots):
    """The posterior mean of the parts' advantages."""
    cdef float[:, ::1] score = np.empty((ballots.shape[2], ballots.shape[3]), np.float32)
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
    return np.asarray(score)
