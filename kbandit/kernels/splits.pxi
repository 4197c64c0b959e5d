# Simulates a Policy in a world that may drift and in which outcomes may arrive late. The experiment is a row of
# stretches; a stretch may open with an update, which sees only the stretches whose outcomes are in.

from libc.math cimport floorf, log1p

cdef packed struct Stage:
    float share
    float level  # the drift common to all arms
    int32_t update  # or -1
    int32_t visible  # stretches seen by then

STAGE = np.dtype([("share", "f4"), ("level", "f4"), ("update", "i4"), ("visible", "i4")])

cdef struct Delivery:
    float count[LANES]
    float total[LANES]

cdef float SMALLEST_EXPANDED_VARIANCE = 16  # from here the expansion's distribution function is within 2e-4


cdef never_inline deliver_gaussian(
    const_row shares, float size, float mean, float variance, const_row z, Delivery* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out.count[i] = shares[i] * size
        out.total[i] = out.count[i] * mean + sqrtf(out.count[i] * variance) * z[i]


cdef never_inline take_whole_items(const_row shares, float size, row taken, row items) noexcept nogil:
    """Rounds along the running total, which starts at a random fraction, so that no arm is favoured."""
    cdef Py_ssize_t i
    cdef float reached
    for i in range(LANES):
        reached = taken[i] + shares[i] * size
        items[i] = floorf(reached)
        taken[i] = reached - items[i]


cdef void deliver_binomial(
    const_row items, double rate, double base, double step, double all_items, const_row z, Delivery* out
) noexcept nogil:
    """The count of the rarer outcome is its quantile at Φ(z): expanded where its variance allows, else summed."""
    cdef float excess[LANES]
    cdef float sign = 1 if rate <= 0.5 else -1, rare = <float>min(rate, 1 - rate)
    cdef float product = rare * (1 - rare), skew = (1 - 2 * rare) / 6, w, spread, expected, deviation
    cdef float each = <float>(1 / all_items), mean = <float>((rate - base) / step), unit = <float>(sign / step) * each
    cdef double log_none = log1p(-<double>rare), odds = rare / (1.0 - rare), left, chance
    cdef Py_ssize_t i, count
    for i in range(LANES):
        w, expected, spread = sign * z[i], items[i] * rare, sqrtf(items[i] * product) + <float>1e-15
        deviation = spread * w + skew * (w * w - <float>1) + w * (
            (<float>14 * product - <float>2) - (<float>1 + <float>2 * product) * w * w) / (<float>72 * spread)
        deviation = choose(expected < 1e5, floorf(expected + deviation + <float>0.5) - expected, deviation)
        excess[i] = keep_if(expected > 0, deviation)
    for i in range(LANES):
        if 0 < items[i] * product < SMALLEST_EXPANDED_VARIANCE:
            chance = exp(items[i] * log_none)
            left, count = normal_below(sign * z[i]) * (1 - 1e-7) - chance, 0
            while left > 0 and count < min(items[i], 100):
                chance *= odds * (items[i] - count) / (count + 1)
                left -= chance
                count += 1
            excess[i] = count - items[i] * rare
    for i in range(LANES):
        out.count[i] = items[i] * each
        out.total[i] = out.count[i] * mean + excess[i] * unit


cdef never_inline receive(Seat* seat, const_row count, const_row total) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        seat.seen[i] += count[i]
        seat.total[i] += total[i]
        seat.mean[i] = seat.total[i] / (seat.seen[i] + NEARLY_NONE)


cdef void take_seat(Seat* seat, float spread, float known_spread, const_row z) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        seat.total[i] = seat.given[i] = 0
        seat.active[i] = 1
        seat.spread[i] = spread
        seat.seen[i] = spread == 0
        seat.mean[i] = keep_if(spread == 0, known_spread * z[i])


def simulate_splits(
    Policy policy not None,
    const Stage[::1] stages,
    Py_ssize_t depth,
    const double[:, ::1] means,
    const double[:, ::1] gaps,
    const float[::1] variances,
    const float[::1] stated_spreads,
    float known_spread,
    double items,
    double base_rate,
    double rate_step,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares of Σ gap·given at each point. `rate_step` is 0 for Gaussian outcomes, and
    `depth` the most stretches ever waiting for their outcomes.
    """
    cdef Py_ssize_t points = means.shape[0], arms = means.shape[1], point, arm, index, arrived, waiting, i, done = 0
    cdef double[:, ::1] sums = np.zeros((points, 2))
    cdef float[:, ::1] room = aligned_rows(points * arms * (sizeof(Seat) // sizeof(float) // LANES))
    cdef float[:, ::1] post = aligned_rows(points * arms * depth * 2)
    cdef float[:, ::1] coins = aligned_rows(arms + 1), z = aligned_rows(arms + 1), spare = aligned_rows(4)
    cdef Turn turn = Turn(arms, 0, &coins[0, 0])
    cdef Stream nature, tosses
    cdef Seat* seats
    cdef Delivery* mail
    cdef Stage stage
    cdef double mean, loss
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&nature, keys[0], first_run + done)
            seed_stream(&tosses, keys[1], first_run + done)
            draw_normal_pair(&nature, &z[0, 0], &z[1, 0])
            for index in range(points * arms):
                take_seat(<Seat*>&room[0, 0] + index, stated_spreads[index % arms], known_spread, &z[0, 0])
            arrived = 0
            for index in range(stages.shape[0]):
                if is_set(&cancelled[0]):
                    break
                stage = stages[index]
                for arm in range(0, arms, 2):
                    draw_normal_pair(&nature, &z[arm, 0], &z[arm + 1, 0])
                if rate_step:
                    draw_uniform_pair(&nature, &spare[0, 0], &spare[1, 0])
                if stage.update >= 0:
                    turn.update = stage.update
                    policy.toss(&turn, &tosses)
                for point in range(points):
                    seats = <Seat*>&room[0, 0] + point * arms
                    mail = <Delivery*>&post[0, 0] + point * arms * depth
                    for waiting in range(arrived, stage.visible):
                        for arm in range(stated_spreads[0] == 0, arms):
                            i = waiting % depth * arms + arm
                            receive(seats + arm, mail[i].count, mail[i].total)
                    if stage.update >= 0:
                        policy.decide(&turn, seats)
                    mail += index % depth * arms
                    for i in range(LANES if rate_step else 0):
                        spare[2, i] = <float>0.01 + <float>0.98 * spare[0, i]  # clear of rounding at either end
                    for arm in range(arms):
                        mean = means[point, arm] + stage.level
                        if rate_step:
                            take_whole_items(
                                seats[arm].share, floorf(stage.share * items + 0.5), &spare[2, 0], &spare[3, 0]
                            )
                            deliver_binomial(
                                &spare[3, 0], min(max(base_rate + rate_step * mean, 0), 1), base_rate, rate_step,
                                items, &z[arm, 0], mail + arm,
                            )
                        else:
                            deliver_gaussian(
                                seats[arm].share, stage.share, <float>mean, variances[arm], &z[arm, 0], mail + arm
                            )
                        add_row(seats[arm].given, mail[arm].count)
                arrived = stage.visible
            for point in range(points):
                seats = <Seat*>&room[0, 0] + point * arms
                for i in range(min(runs - done, LANES)):
                    loss = 0
                    for arm in range(arms):
                        loss += gaps[point, arm] * seats[arm].given[i]
                    sums[point, 0] += loss
                    sums[point, 1] += loss * loss
            done += LANES
    return np.asarray(sums)
