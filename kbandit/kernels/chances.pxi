# Each arm's chance of the best score, for scores centre + width·noise with exponential or normal noise.

cdef enum:
    CHANCE_NODES = 20


cdef void share_by_chance(Seat* seats, Py_ssize_t arms, bint normal, float floor) noexcept nogil:
    cdef Py_ssize_t arm, i
    if arms == 2:
        chances_of_two(seats, seats + 1, normal)
    else:
        chances_of_many(seats, arms, normal)
    if floor > 0:  # every arm gets the floor, and the rest goes by what each chance has above it
        for arm in range(arms):
            for i in range(LANES):
                seats[arm].share[i] = keep_if(seats[arm].share[i] > floor, seats[arm].share[i] - floor)
        scale_shares(seats, arms, 1 - arms * floor)
        for arm in range(arms):
            for i in range(LANES):
                seats[arm].share[i] += floor


cdef void chances_of_two(Seat* first, Seat* second, bint normal) noexcept nogil:
    cdef float chance[LANES]
    cdef float lead, width
    cdef Py_ssize_t i
    if normal:
        for i in range(LANES):
            width = sqrtf(first.width[i] * first.width[i] + second.width[i] * second.width[i])
            chance[i] = (second.centre[i] - first.centre[i]) / width
        to_normal_below(chance, LANES)
    else:  # paper B, (3.14)
        for i in range(LANES):
            lead = second.centre[i] - first.centre[i]
            chance[i] = fabsf(lead) / (choose(lead > 0, first.width[i], second.width[i]) + <float>1e-15)
        to_exp_of_negative(chance, LANES)
        for i in range(LANES):
            lead = second.centre[i] - first.centre[i]
            chance[i] *= choose(lead > 0, first.width[i], second.width[i]) / (first.width[i] + second.width[i])
            chance[i] = choose(lead > 0, <float>1 - chance[i], chance[i])
    for i in range(LANES):
        first.share[i] = <float>1 - chance[i]
    for i in range(LANES):
        second.share[i] = chance[i]


cdef void chances_of_many(Seat* seats, Py_ssize_t arms, bint normal) noexcept nogil:
    """∫ Π(the others' distribution functions) dF, to about 0.005.

    The nodes crowd toward the highest of the arms' lower ends, where any narrow arm that matters must lie.
    """
    cdef float low[LANES]
    cdef float high[LANES]
    cdef float level[LANES]
    cdef float product[LANES]
    cdef float down = 3.5 if normal else 0, up = 3.5 if normal else 7, part
    cdef Py_ssize_t arm, i, node
    fill_row(low, -3e38)
    fill_row(high, -3e38)
    for arm in range(arms):
        for i in range(LANES):
            level[i] = seats[arm].centre[i] - down * seats[arm].width[i]
            product[i] = seats[arm].centre[i] + up * seats[arm].width[i]
        raise_to(low, level)
        raise_to(high, product)
        fill_row(seats[arm].share, 0)
        fill_row(seats[arm].below, 0)
        for i in range(LANES):
            seats[arm].width[i] = <float>1 / (seats[arm].width[i] + <float>1e-20)
    for node in range(CHANCE_NODES + 1):
        part = <float>node / CHANCE_NODES
        for i in range(LANES):
            level[i] = low[i] + (high[i] - low[i]) * (part * part) + keep_if(node == CHANCE_NODES, 1e12)
            product[i] = 1
        for arm in range(arms):
            pass_level(seats + arm, level, product, normal, 0.5 if node else 0)
        for arm in range(arms):
            # Below the first node there is only a known arm's single value.
            if node or seats[arm].spread[0] == 0:
                for i in range(LANES):
                    seats[arm].share[i] += seats[arm].gained[i] * product[i]
    scale_shares(seats, arms, 1)


cdef never_inline pass_level(Seat* seat, const_row level, row product, bint normal, float lag) noexcept nogil:
    """By now `width` holds its inverse."""
    cdef float below[LANES]
    cdef float gain, middle
    cdef Py_ssize_t i
    for i in range(LANES):
        below[i] = (level[i] - seat.centre[i] + <float>1e-18) * seat.width[i]
    if normal:
        to_normal_below(below, LANES)
    else:
        for i in range(LANES):
            below[i] = larger(below[i], 0)
        to_exp_of_negative(below, LANES)
        for i in range(LANES):
            below[i] = <float>1 - below[i]
    for i in range(LANES):
        gain = below[i] - seat.below[i]
        middle = below[i] - lag * gain + <float>1e-6
        product[i] *= middle
        seat.gained[i] = gain / middle
        seat.below[i] = below[i]
