# The limit of small batches: paper B's scheme (3.21)-(3.22), transposed so that one pass serves every difference.
# The state is s = Y·I, with I = 1/V, which is the paper's u rescaled: at equal means it diffuses in the clock I.


cdef inline void add_diffused(line target, const_line source, double rate, Py_ssize_t count) noexcept nogil:
    """source[-1] and source[count] are read too."""
    cdef Py_ssize_t i
    for i in range(count):
        target[i] += (1 - rate) * source[i] + rate / 2 * (source[i - 1] + source[i + 1])


def diffuse(
    const double[:, ::1] arm_variances,
    const double[:, ::1] widths,
    const double[::1] start,
    double spacing,
    double farthest,
    const unsigned char[::1] cancelled,
):
    """The final probabilities [n, s] at equal means, where n of the steps went to the second arm.

    After n steps an arm's mean has `arm_variances[arm, n]` and its bonus `widths[arm, n]`. `start` is the law of s
    after the opening, centred on s = 0. Only differences up to `farthest` are provided for.
    """
    cdef Py_ssize_t steps = widths.shape[1] - 1, width = start.shape[0], middle = width // 2, step, n, arm, i
    cdef double[:, ::1] mass = np.zeros((steps + 2, width)), parts = np.zeros((2, width + 4))
    cdef long long[:, ::1] spans = np.tile(np.array([width, 0], np.longlong), (steps + 2, 1))
    cdef Py_ssize_t low, high, count, reach
    cdef double information, gained, first, second, place, cell
    mass[0, :] = start
    spans[0, 0], spans[0, 1] = 0, width
    with nogil:
        for step in range(steps):
            if is_set(&cancelled[0]):
                break
            for n in range(step, -1, -1):
                information = 1 / (arm_variances[0, step - n] + arm_variances[1, n])
                cell = information / (spacing * spacing)  # the variance of s in points
                reach = min(<Py_ssize_t>(farthest * information / spacing + 6 * sqrt(cell)) + 4, middle - 1)
                low, high = max(spans[n, 0], middle - reach), min(spans[n, 1], middle + reach + 1)
                while low < high and is_faint(mass[n, low], low - middle, cell):
                    low += 1
                while low < high and is_faint(mass[n, high - 1], high - 1 - middle, cell):
                    high -= 1
                count = high - low
                if count > 0:
                    first, second = widths[0, step - n] * information / spacing, widths[1, n] * information / spacing
                    place = 2 * (first - second) + middle - low
                    memset(&parts[1, 2], 0, (count + 2) * sizeof(double))
                    add_cell_chances(&parts[1, 2], count, place, first, second)
                    for i in range(count):
                        parts[1, 2 + i] *= mass[n, low + i]
                        parts[0, 2 + i] = mass[n, low + i] - parts[1, 2 + i]
                    parts[0, 2 + count] = parts[0, 3 + count] = 0
                if spans[n, 1] > spans[n, 0]:
                    memset(&mass[n, spans[n, 0]], 0, (spans[n, 1] - spans[n, 0]) * sizeof(double))
                spans[n, 0], spans[n, 1] = width, 0
                for arm in range(2 if count > 0 else 0):
                    gained = 1 / (arm_variances[0, step - n + 1 - arm] + arm_variances[1, n + arm]) - information
                    add_diffused(&mass[n + arm, low - 1], &parts[arm, 1], gained / (spacing * spacing), count + 2)
                    spans[n + arm, 0] = min(spans[n + arm, 0], low - 1)
                    spans[n + arm, 1] = max(spans[n + arm, 1], high + 1)
    return np.asarray(mass[:steps + 1])


cdef inline bint is_faint(double mass, double s, double variance) noexcept nogil:
    """Small against the normal law of s, and so at any true difference."""
    return mass < 1e-280 or mass < 1e-13 * exp(-s * s / (2 * variance))


cdef void add_cell_chances(double* chances, Py_ssize_t count, double place, double first, double second) noexcept nogil:
    """The second arm's chance (3.14), averaged over each cell."""
    cdef double both = first + second, cell = floor(place + 0.5), before = place - cell + 0.5, after = 1 - before
    cdef double rise = exp(-after / first), fall = exp(-before / second)
    cdef double rising = first * first / both, falling = second * second / both
    cdef Py_ssize_t right = clamp(cell + 1, 0, count), left = clamp(cell, 0, count), i
    cdef double ratio = exp(-1 / first)
    for i in range(right, count):
        chances[i] = 1
    if right < count:
        add_decay(
            chances + right, <Py_ssize_t>min(36 * first + 1, count - right), 1,
            -rising * (1 - ratio) * (rise if right == cell + 1 else exp((place + 0.5 - right) / first)), ratio,
        )
    ratio = exp(-1 / second)
    if left > 0:
        add_decay(
            chances + left - 1, <Py_ssize_t>min(36 * second + 1, left), -1,
            falling * (1 - ratio) * (fall if left == cell else exp((left - 0.5 - place) / second)), ratio,
        )
    if left < right:
        chances[left] = after - rising * (1 - rise) + falling * (1 - fall)
