# Paper B's two-armed recursion (3.14)-(3.17), on the difference Y of the arms' running means.
#
# A node is a pair of sample sizes, at which Y has the variance V. Under a flat measure on the true difference, moving
# to a child blurs any function of Y by a Gaussian of variance V - V′. Forwards, that function is the chance of having
# come to the node given Y: it lies in [0, 1] and does not depend on the truth, so no tail is lost to underflow.
# All lengths here are in units of the grid's spacing.

cdef double NEGLIGIBLE = 1e-13
cdef double LAGUERRE[2][6]
LAGUERRE = np.polynomial.laguerre.laggauss(6)


cdef inline void add_decay(double* values, Py_ssize_t count, Py_ssize_t way, double value, double ratio) noexcept nogil:
    """Add value·ratio^i at values[i·way], as four interleaved series."""
    cdef double terms[4]
    cdef Py_ssize_t i, k, whole = count - count % 4
    for k in range(4):
        terms[k] = value
        value *= ratio
    ratio = (ratio * ratio) * (ratio * ratio)
    for i in range(0, whole, 4):
        for k in range(4):
            values[(i + k) * way] += terms[k]
            terms[k] *= ratio
    for i in range(whole, count):
        values[i * way] += terms[i - whole]


cdef void add_ramp(double* weights, Py_ssize_t count, double place, double width, double height) noexcept nogil:
    """Add the weights of height·P(place + width·ζ < Y), ζ ~ Exp(1). `width` may be negative.

    A gentle ramp is sampled, and Euler-Maclaurin terms make up for its kink. A sharp one is a mixture of steps.
    """
    cdef Py_ssize_t right = clamp(ceil(place), 0, count), reach, i
    cdef double t = right - place, rate, b2, b3, b4, level, slope
    if fabs(width) < 1:
        for i in range(6):
            add_step(weights, count, place + width * LAGUERRE[0][i], height * LAGUERRE[1][i])
        return
    rate, reach = 1 / width, <Py_ssize_t>min(36 * fabs(width), count)
    for i in range(right, count):
        weights[i] += height
    if width > 0 and right < count:
        add_decay(weights + right, min(reach, count - right), 1, -height * exp(-t * rate), exp(-rate))
    elif width < 0 and right > 0:
        add_decay(weights + right - 1, min(reach, right), -1, height * exp((1 - t) * rate), exp(rate))
    if 0 < right < count:
        b2, b3 = (t * (t - 1) + 1.0 / 6) / 2, t * (t - 1) * (t - 0.5) / 6  # Bernoulli polynomials over factorials
        b4 = (t * t * (t - 1) * (t - 1) - 1.0 / 30) / 24
        level = height * rate * (b2 - rate * (b3 - rate * b4))
        slope = height * rate * (2 * b3 - 3 * rate * b4)
        weights[right - 1] += level * t - slope
        weights[right] += level * (1 - t) + slope


cdef blur_room(const double[::1] variances, const long long[:, ::1] windows):
    return np.empty(int(np.ptp(windows) + 40 * sqrt(variances[0]) + 256))


def walk_lattice(
    const double[::1] variances,
    const long long[:, ::1] children,
    const long long[:, ::1] windows,
    const double[:, ::1] choices,
    const double[:, ::1] times,
    double last_share,
    double final_variance,
    const unsigned char[::1] cancelled,
):
    """Each arm's expected time as a function of Y on windows[0]; blurred by `final_variance`, it is that of the truth.

    Nodes come parents first, and children of -1 mark the last decision. `choices[node]` is (place, width₀, width₁):
    the second arm is played if Y + width₁·ζ₁ > place + width₀·ζ₀.
    """
    cdef Py_ssize_t node, arm, child, count, i, width = windows[0, 1] - windows[0, 0]
    cdef double[:, ::1] out = np.zeros((2, width)), parts = np.empty((3, width))
    cdef double[::1] room = blur_room(variances, windows)
    cdef Spans reached = Spans(variances.shape[0])
    cdef Span* here = reached.hold(0, windows[0, 0], windows[0, 1])
    cdef Span part, total
    cdef double both, place
    with nogil:
        here.low, here.high = here.first, here.end
        for i in range(width):
            here.values[i] = 1
        for node in range(variances.shape[0]):
            here = &reached.spans[node]
            count = here.high - here.low
            if here.values == NULL or count <= 0 or is_set(&cancelled[0]):
                reached.drop(node)
                continue
            memset(&parts[1, 0], 0, count * sizeof(double))
            place, both = choices[node, 0] - here.low, choices[node, 1] + choices[node, 2]
            if both == 0:
                add_step(&parts[1, 0], count, place, 1)
            else:
                add_ramp(&parts[1, 0], count, place, choices[node, 1], choices[node, 1] / both)
                add_ramp(&parts[1, 0], count, place, -choices[node, 2], choices[node, 2] / both)
            for i in range(count):
                parts[1, i] *= at(here, here.low)[i]
                parts[0, i] = at(here, here.low)[i] - parts[1, i]
            for arm in range(2):
                child = children[node, arm]
                if child < 0:
                    for i in range(count):
                        parts[2, i] = times[node, arm] * at(here, here.low)[i] + last_share * parts[arm, i]
                part = Span(&parts[2 if child < 0 else arm, 0], here.low, here.low, here.high, here.high)
                trim(&part, NEGLIGIBLE)
                if child < 0:
                    total = span_in(&out[arm, 0], windows[0, 0], windows[0, 1])
                    add_blurred(&total, &part, sqrt(variances[node] - final_variance), &room[0])
                elif part.low < part.high:
                    add_blurred(
                        reached.hold(child, windows[child, 0], windows[child, 1]), &part,
                        sqrt(max(variances[node] - variances[child], 0)), &room[0],
                    )
            reached.drop(node)
    return np.asarray(out)


cdef double strongest_crossing(const double* first, const double* second, Py_ssize_t count, double none) noexcept nogil:
    """Where the second arm's risk falls below the first's. Weaker crossings are rounding in the tails."""
    cdef double left, right, strongest = 0, place = none, bend
    cdef Py_ssize_t i
    for i in range(1, count - 2):
        left, right = first[i] - second[i], first[i + 1] - second[i + 1]
        if left <= 0 < right and right - left > strongest:
            strongest = right - left
            place = -left / strongest
            bend = (first[i - 1] - second[i - 1] - left - right + first[i + 2] - second[i + 2]) / 4
            place = i + min(max(place + bend * place * (1 - place) / strongest, 0), 1)
    return place


def solve_lattice(
    const double[::1] variances,
    const long long[:, ::1] children,
    const long long[:, ::1] windows,
    const long long[::1] layers,
    const double[::1] shares,
    const double[::1] myopic,
    const double[::1] centres,
    const double[::1] stakes,
    const unsigned char[::1] cancelled,
):
    """The Bayes strategy: (3.15) with the minimum over arms. Returns its risk after the opening and each node's bound.

    The prior has points at `centres`, each with stake = weight × difference. Nodes layers[k] to layers[k + 1] decide a
    batch of shares[k]. Where a node's risks never cross, its `myopic` bound stands.
    """
    cdef Py_ssize_t layer, node, arm, child, count, i, first, width = np.max(np.diff(windows))
    cdef double[::1] bounds = np.empty(variances.shape[0]), room = blur_room(variances, windows)
    cdef double[:, ::1] risks = np.empty((3, width))
    cdef Spans later = Spans(variances.shape[0])
    cdef Span* here
    cdef Span option
    cdef Stretch near
    cdef double place, risk = 0
    with nogil:
        for layer in range(shares.shape[0] - 1, -1, -1):
            if is_set(&cancelled[0]):
                break
            for node in range(layers[layer], layers[layer + 1]):
                first, count = windows[node, 0], windows[node, 1] - windows[node, 0]
                for arm in range(2):
                    memset(&risks[arm, 0], 0, count * sizeof(double))
                    child, option = children[node, arm], span_in(&risks[arm, 0], first, first + count)
                    if child >= 0:
                        add_blurred(
                            &option, &later.spans[child], sqrt(max(variances[node] - variances[child], 0)), &room[0]
                        )
                for i in range(centres.shape[0]):
                    near = fill_density(&risks[2, 0], count, centres[i] - first, sqrt(variances[node]))
                    add_scaled(
                        &risks[stakes[i] < 0, 0] + near.start, &risks[2, 0], shares[layer] * fabs(stakes[i]), near.count
                    )
                place = strongest_crossing(&risks[0, 0], &risks[1, 0], count, myopic[node] - first)
                bounds[node] = place + first
                here = later.hold(node, first, first + count)
                add_step(here.values, count, place, 1)
                for i in range(count):
                    here.values[i] = risks[0, i] + here.values[i] * (risks[1, i] - risks[0, i])
                here.low, here.high = first, first + count
                trim(here, NEGLIGIBLE * 1e-3)
            for node in range(layers[layer + 1], layers[min(layer + 2, shares.shape[0])]):
                later.drop(node)
        for i in range(later.spans[0].high - later.spans[0].low):
            risk += at(&later.spans[0], later.spans[0].low)[i]
    return risk, np.asarray(bounds)
