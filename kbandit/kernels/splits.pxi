# Simulates a Policy in a world that may drift and in which outcomes may arrive late. The experiment is a row of
# stretches; a stretch may open with an update, which sees only the stretches whose outcomes are in.

cdef packed struct Stage:
    float share
    float level  # the drift common to all arms
    int32_t update  # or -1
    int32_t visible  # stretches seen by then

STAGE = np.dtype([("share", "f4"), ("level", "f4"), ("update", "i4"), ("visible", "i4")])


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
    cdef float[:, ::1] coins = aligned_rows(arms + 1), z = aligned_rows(arms + 1), uniforms = aligned_rows(2)
    cdef float taken[LANES]
    cdef float whole[LANES]
    cdef float size
    cdef Py_ssize_t ever_seen = stages[stages.shape[0] - 1].visible
    cdef Turn turn = Turn(arms, 0, &coins[0, 0])
    cdef Stream nature, tosses
    cdef Seat* seats
    cdef Seat* seat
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
                size = floorf(stage.share * items + 0.5)
                for arm in range(0, arms, 2):
                    draw_normal_pair(&nature, &z[arm, 0], &z[arm + 1, 0])
                if rate_step:
                    draw_uniform_pair(&nature, &uniforms[0, 0], &uniforms[1, 0])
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
                    if rate_step:
                        for i in range(LANES):
                            taken[i] = <float>0.01 + <float>0.98 * uniforms[0, i]  # clear of rounding at either end
                    for arm in range(arms):
                        seat, mean = seats + arm, means[point, arm] + stage.level
                        if not rate_step:
                            deliver_gaussian(
                                seat.share, stage.share, <float>mean, variances[arm], &z[arm, 0], seat.given, mail + arm
                            )
                            continue
                        take_whole_items(seat.share, size, <float>(1 / items), taken, whole, seat.given, mail + arm)
                        if index < ever_seen:
                            mean = min(max(base_rate + rate_step * mean, 0), 1)
                            deliver_binomial(whole, mean, base_rate, rate_step, items, &z[arm, 0], mail + arm)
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
