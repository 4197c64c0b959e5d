"""Paper B's two-armed recursion (3.14)-(3.17), on the difference Y of the arms' running means, and its limit.

A node is a pair of sample sizes, at which Y has the variance V. Under a flat measure on the true difference, moving
to a child convolves any function of Y with a Gaussian of variance V - V′. Forwards, that function is the chance of
having come to the node given Y: it lies in [0, 1] and does not depend on the truth, so no tail is lost to underflow.
All lengths here are in units of the grid's spacing.
"""

cimport cython
from libc.math cimport ceil, exp, fabs, floor, sqrt
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from .grid cimport KERNEL_RADIUS, IndexRange, add_four_rows, add_scaled, add_step, clamp, dot, fill_density, fill_kernel
from .lanes cimport const_line, is_set, line

import numpy as np

cdef double NEGLIGIBLE = 1e-13
cdef double LAGUERRE[2][6]
LAGUERRE = np.polynomial.laguerre.laggauss(6)


# A function that is zero outside a range of the grid.
cdef struct Span:
    double* values  # values[0] is at `first`
    Py_ssize_t first
    Py_ssize_t low  # only [low, high) can be non-zero
    Py_ssize_t high
    Py_ssize_t end


cdef inline Span span_in(double* values, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    return Span(values, first, end, first, end)


cdef inline double* at(const Span* span, Py_ssize_t index) noexcept nogil:
    return span.values + (index - span.first)


cdef inline void trim(Span* span, double negligible) noexcept nogil:
    while span.low < span.high and fabs(at(span, span.low)[0]) < negligible:
        span.low += 1
    while span.low < span.high and fabs(at(span, span.high - 1)[0]) < negligible:
        span.high -= 1


cdef void add_convolved(Span* target, const Span* source, double spread, double* work) noexcept nogil:
    """A wide Gaussian convolution is two halves with a coarse grid between, so its cost does not grow with its width.

    `work` holds the source's length plus 40·spread + 64 numbers.
    """
    if source.low >= source.high:
        return
    cdef bint direct = spread < 4
    cdef Py_ssize_t radius = <Py_ssize_t>(KERNEL_RADIUS * spread) + 1, low, high, tap, stride, middle
    cdef double* kernel = work + radius
    cdef double* padded = work + 2 * radius + 4
    cdef double value
    radius = fill_kernel(kernel, spread if direct else spread * 0.7071067811865476)
    for tap in range(1, radius + 1):
        kernel[-tap] = kernel[tap]
    low = max(source.low - (radius if direct else 2 * radius), target.first)
    high = min(source.high + (radius if direct else 2 * radius), target.end)
    if low >= high:
        return
    target.low, target.high = min(target.low, low), max(target.high, high)
    if direct:
        memset(kernel + radius + 1, 0, 3 * sizeof(double))
        memset(padded, 0, (source.high - source.low + 4 * radius + 4) * sizeof(double))
        add_scaled(padded + 2 * radius, at(source, source.low), 1, source.high - source.low)
        for tap in range(-radius, radius + 1, 4):
            add_four_rows(at(target, low), padded + 2 * radius + low - source.low + tap, 1, kernel + tap, 1, high - low)
        return
    stride = <Py_ssize_t>(spread / 2)
    middle = max(source.low, target.first) - radius
    while middle < min(source.high, target.end) + radius:
        low, high = max(middle - radius, source.low), min(middle + radius + 1, source.high)
        value = stride * dot(kernel + low - middle, at(source, low), high - low) if low < high else 0
        low, high = max(middle - radius, target.first), min(middle + radius + 1, target.end)
        add_scaled(at(target, low), kernel + low - middle, value, high - low)
        middle += stride


@cython.internal
cdef class Spans:
    """A function at each node, held only while it is needed."""

    cdef Span* spans
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t count):
        self.spans = <Span*>calloc(count, sizeof(Span))
        if self.spans == NULL:
            raise MemoryError
        self.count = count

    def __dealloc__(self):
        cdef Py_ssize_t node
        for node in range(self.count):
            self.drop(node)
        free(self.spans)

    cdef Span* hold(self, Py_ssize_t node, Py_ssize_t first, Py_ssize_t end) except NULL nogil:
        if self.spans[node].values == NULL:
            self.spans[node] = span_in(<double*>calloc(end - first + 1, sizeof(double)), first, end)
            if self.spans[node].values == NULL:
                with gil:
                    raise MemoryError
        return &self.spans[node]

    cdef void drop(self, Py_ssize_t node) noexcept nogil:
        free(self.spans[node].values)
        self.spans[node].values = NULL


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
    cdef Py_ssize_t right = clamp(ceil(place), 0, count), radius, i
    cdef double t = right - place, rate, b2, b3, b4, level, slope
    if fabs(width) < 1:
        for i in range(6):
            add_step(weights, count, place + width * LAGUERRE[0][i], height * LAGUERRE[1][i])
        return
    rate, radius = 1 / width, <Py_ssize_t>min(36 * fabs(width), count)
    for i in range(right, count):
        weights[i] += height
    if width > 0 and right < count:
        add_decay(weights + right, min(radius, count - right), 1, -height * exp(-t * rate), exp(-rate))
    elif width < 0 and right > 0:
        add_decay(weights + right - 1, min(radius, right), -1, height * exp((1 - t) * rate), exp(rate))
    if 0 < right < count:
        b2, b3 = (t * (t - 1) + 1.0 / 6) / 2, t * (t - 1) * (t - 0.5) / 6  # Bernoulli polynomials over factorials
        b4 = (t * t * (t - 1) * (t - 1) - 1.0 / 30) / 24
        level = height * rate * (b2 - rate * (b3 - rate * b4))
        slope = height * rate * (2 * b3 - 3 * rate * b4)
        weights[right - 1] += level * t - slope
        weights[right] += level * (1 - t) + slope


cdef convolution_work(const double[::1] variances, const long long[:, ::1] windows):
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
    """Each arm's expected time as a function of Y on windows[0]; convolved by `final_variance`, that of the truth.

    Nodes come parents first, and children of -1 mark the last decision. `choices[node]` is (place, width₀, width₁):
    the second arm is played if Y + width₁·ζ₁ > place + width₀·ζ₀.
    """
    cdef Py_ssize_t node, arm, child, count, i, width = windows[0, 1] - windows[0, 0]
    cdef double[:, ::1] out = np.zeros((2, width)), parts = np.empty((3, width))
    cdef double[::1] work = convolution_work(variances, windows)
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
                    add_convolved(&total, &part, sqrt(variances[node] - final_variance), &work[0])
                elif part.low < part.high:
                    add_convolved(
                        reached.hold(child, windows[child, 0], windows[child, 1]), &part,
                        sqrt(max(variances[node] - variances[child], 0)), &work[0],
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
    cdef double[::1] bounds = np.empty(variances.shape[0]), work = convolution_work(variances, windows)
    cdef double[:, ::1] risks = np.empty((3, width))
    cdef Spans later = Spans(variances.shape[0])
    cdef Span* here
    cdef Span option
    cdef IndexRange near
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
                        add_convolved(
                            &option, &later.spans[child], sqrt(max(variances[node] - variances[child], 0)), &work[0]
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
    cdef Py_ssize_t low, high, count, radius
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
                radius = min(<Py_ssize_t>(farthest * information / spacing + 6 * sqrt(cell)) + 4, middle - 1)
                low, high = max(spans[n, 0], middle - radius), min(spans[n, 1], middle + radius + 1)
                while low < high and is_negligible(mass[n, low], low - middle, cell):
                    low += 1
                while low < high and is_negligible(mass[n, high - 1], high - 1 - middle, cell):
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


cdef inline bint is_negligible(double mass, double s, double variance) noexcept nogil:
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
