# The outcomes of an arm's part of a batch, when that part differs from run to run.

from libc.math cimport floorf, log1p

cdef struct Delivery:
    float count[LANES]
    float total[LANES]

cdef float SMALLEST_EXPANDED_VARIANCE = 16  # from here the expansion's distribution function is within 2e-4


cdef never_inline deliver_gaussian(
    const_row shares, float size, float mean, float variance, const_row z, row given, Delivery* out
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float count
    for i in range(LANES):
        count = shares[i] * size
        given[i] += count
        out.count[i] = count
        out.total[i] = count * mean + sqrtf(count * variance) * z[i]


cdef never_inline take_whole_items(
    const_row shares, float size, float each, row taken, row items, row given, Delivery* out
) noexcept nogil:
    """Rounds along the running total, which starts at a random fraction, so that no arm is favoured."""
    cdef Py_ssize_t i
    cdef float reached, whole
    for i in range(LANES):
        reached = taken[i] + shares[i] * size
        whole = floorf(reached)
        taken[i], items[i], out.count[i] = reached - whole, whole, whole * each
        given[i] += whole * each


cdef never_inline deliver_binomial(
    const_row items, double rate, double base, double step, double all_items, const_row z, Delivery* out
) noexcept nogil:
    """The count of the rarer outcome is its quantile at Φ(z): expanded where its variance allows, else summed."""
    cdef float excess[LANES]
    cdef float sign = 1 if rate <= 0.5 else -1, rare = <float>min(rate, 1 - rate), product = rare * (1 - rare)
    cdef float skew = (1 - 2 * rare) / 6, linear = (14 * product - 2) / 72, cubic = (1 + 2 * product) / 72
    cdef float each = <float>(1 / all_items), mean = <float>((rate - base) / step), unit = <float>(sign / step) * each
    cdef float w, spread, expected, deviation, whole, variance, smallest = SMALLEST_EXPANDED_VARIANCE
    cdef int small = 0, large = 0
    cdef Py_ssize_t i
    for i in range(LANES):
        variance = items[i] * product
        small |= (variance > 0) & (variance < smallest)
        large |= variance >= smallest
        excess[i] = 0
    if large:
        for i in range(LANES):
            w, spread = sign * z[i], sqrtf(items[i] * product) + <float>1e-15
            excess[i] = spread * w + skew * (w * w - <float>1) + w * (linear - cubic * (w * w)) / spread
        for i in range(LANES):
            expected, deviation = items[i] * rare, excess[i]
            whole = larger(floorf(expected + deviation + <float>0.5), 0)
            deviation = choose(expected < <float>1e5, whole - expected, deviation)
            excess[i] = keep_if(expected > 0, deviation)
    if small:
        sum_small_counts(items, rare, sign, z, excess)
    for i in range(LANES):
        out.total[i] = out.count[i] * mean + excess[i] * unit


cdef never_inline sum_small_counts(const_row items, float rare, float sign, const_row z, row excess) noexcept nogil:
    """Takes the chances of 0, 1, 2… from Φ(z) until it is used up, in the runs whose variance is small."""
    cdef int places[LANES]
    cdef float tried[LANES]
    cdef float left[LANES]
    cdef float chance[LANES]
    cdef float found[LANES]
    cdef float decay = <float>-log1p(-<double>rare), odds = rare / (1 - rare), product = rare * (1 - rare)
    cdef float count = 0, factor
    cdef int is_open, some_open = 1
    cdef Py_ssize_t i, runs = 0, padded
    for i in range(LANES):
        places[runs] = i
        runs += (items[i] * product > 0) & (items[i] * product < SMALLEST_EXPANDED_VARIANCE)
    padded = (runs + 7) // 8 * 8
    for i in range(padded):
        tried[i], left[i] = items[places[min(i, runs - 1)]], sign * z[places[min(i, runs - 1)]]
    for i in range(padded):
        chance[i], found[i] = tried[i] * decay, 0
    to_exp_of_negative(chance, padded)
    to_normal_below(left, padded)
    while some_open:
        some_open, factor = 0, odds / (count + 1)
        for i in range(padded):
            left[i] -= chance[i]
            chance[i] *= (tried[i] - count) * factor
            # Rounding may leave a little over for good, so the far tail ends the sum too.
            is_open = (left[i] > 0) & (chance[i] > keep_if(count > tried[i] * rare, 1e-7))
            chance[i] = keep_if(is_open, chance[i])
            found[i] += keep_if(is_open, 1)
            some_open |= is_open
        count += 1
    for i in range(runs):
        excess[places[i]] = found[i] - tried[i] * rare


def split_counts(const float[::1] items, double rate, const float[::1] z):
    """The successes that one row of normals gives among each run's items, for tests."""
    cdef Delivery out
    fill_row(out.count, 0)
    deliver_binomial(&items[0], rate, rate, 1, 1, &z[0], &out)
    return np.rint(np.array(out.total) + np.asarray(items, float) * rate)
