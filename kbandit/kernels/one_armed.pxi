# One batch of the one-armed recursion, for one variance. A sheet holds a function of the state: its columns are the
# running mean x and its rows the root of the scatter, r = √S, both in units of that variance.
#
# Under a flat measure a batch moves x by a Gaussian step z·σ, whatever the true mean, and adds z² to S. So every
# column moves alike, and the work is sums of shifted rows.

cdef struct Rows:
    double first
    double step
    Py_ssize_t count

cdef struct Stencil:
    Py_ssize_t first
    double weights[4]


cdef inline Stencil cubic_stencil(Rows rows, double r) noexcept nogil:
    cdef Stencil found
    cdef double u = min(max((r - rows.first) / rows.step, 0), rows.count - 1)
    found.first = clamp(floor(u) - 1, 0, rows.count - 4)
    u -= found.first
    found.weights[0] = -(u - 1) * (u - 2) * (u - 3) / 6
    found.weights[1] = u * (u - 2) * (u - 3) / 2
    found.weights[2] = -u * (u - 1) * (u - 3) / 2
    found.weights[3] = u * (u - 1) * (u - 2) / 6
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
            if fabs(z) > KERNEL_REACH:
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
    """Without the scatter. `kernel` is room for 6·late_count + 2 numbers."""
    cdef Py_ssize_t reach, tap
    if spread > late_count:
        carry_pairs(early, early_count, Rows(0, 1, 1), late, late_count, Rows(0, 1, 1), stride, shift, spread, forward)
        return
    reach = fill_kernel(kernel, spread)
    for tap in range(-reach, reach + 1):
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
    cdef double[::1] kernel = np.empty(<Py_ssize_t>(KERNEL_REACH * spread) + 2)
    cdef Py_ssize_t reach = fill_kernel(&kernel[0], spread), filled = first_filled_column(source), tap, index
    # In late's columns, the target's lie at start + i·step.
    cdef Py_ssize_t start = 0 if forward else shift, step = 1 if forward else stride
    cdef Py_ssize_t low = max((filled * stride + shift if forward else filled) - reach - start, 0) // step
    cdef Py_ssize_t width = target.shape[1] - low, origin = start + low * step - reach
    if width <= 0:
        return
    cdef double[:, ::1] padded = np.zeros((source.shape[0], width * step + 2 * reach))
    cdef double[:, ::1] pairs = np.empty((source.shape[0], width))
    cdef double[:, ::1] weights = np.empty((target.shape[0], source.shape[0]))
    cdef Py_ssize_t[:, ::1] runs = np.empty((2, target.shape[0]), np.intp)
    cdef Mixing mixing = Mixing(&weights[0, 0], source.shape[0], &runs[0, 0], &runs[1, 0])
    cdef double factor
    with nogil:
        for index in range(source.shape[0]):
            if forward:
                exchange(
                    &early[index, 0], early.shape[1], &padded[index, 0], padded.shape[1], stride, shift - origin,
                    stride, True,
                )
            else:
                exchange(&padded[index, 0], padded.shape[1], &late[index, 0], late.shape[1], 1, origin, 1, False)
        for tap in range(reach + 1):
            fill_mixing(&mixing, before, after, tap / spread if spread >= NARROWEST else 0, forward)
            factor = kernel[tap] if tap else kernel[0] / 2
            for index in range(source.shape[0]):
                fill_pairs(&pairs[index, 0], &padded[index, reach], tap, step, width)
            for index in range(target.shape[0]):
                add_mixed(&target[index, low], &mixing, index, &pairs[0, 0], factor, width)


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
        kernel = np.empty(<Py_ssize_t>(KERNEL_REACH * min(spread, late_width)) + 2)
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
