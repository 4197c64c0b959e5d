"""Turns the arms' scores, centre + width·noise, into shares of a batch.

The batch goes to the best score, or is split by each arm's chance of the best score under exponential or normal noise.
Arms that have no outcome yet come first.
"""

from libc.math cimport fabsf, sqrtf

from .elementary cimport to_exp_of_negative, to_normal_below
from .lanes cimport LANES, choose, const_row, fill_row, keep_if, larger, never_inline, row, scale_row


cdef enum:
    CHANCE_NODES = 20
    HAZARD_STEPS = 8


cdef never_inline add_row(row total, const_row values) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        total[i] += values[i]


cdef never_inline update_maximum(row highest, const_row values) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        highest[i] = larger(values[i], highest[i])


cdef void scale_shares(ArmState* states, Py_ssize_t arms, float total) noexcept nogil:
    cdef float factor[LANES]
    cdef Py_ssize_t arm, i
    fill_row(factor, NEARLY_NONE)
    for arm in range(arms):
        add_row(factor, states[arm].share)
    for i in range(LANES):
        factor[i] = total / factor[i]
    for arm in range(arms):
        scale_row(states[arm].share, factor)


cdef void open_unseen(ArmState* states, Py_ssize_t arms, bint whole) noexcept nogil:
    """Overrides the shares in runs where some arm has no outcome yet.

    The batch goes whole to the least-tried such arm, or else evenly to all arms that are not known.
    """
    cdef float least[LANES]
    cdef float least_tried[LANES]
    cdef Py_ssize_t arm, i, known = states[0].spread[0] == 0
    cdef int unseen = 0
    for arm in range(arms):
        for i in range(LANES):
            unseen |= states[arm].seen[i] == 0
    if not unseen:
        return
    fill_row(least, 3e38)
    fill_row(least_tried, -1)
    for arm in range(arms):
        track_least_tried(states + arm, arm, least, least_tried)
    for arm in range(arms):
        give_opening(
            states[arm].share, arm, least_tried, whole, 0 if whole else (arm >= known) / <float>(arms - known)
        )


cdef never_inline track_least_tried(const ArmState* state, float place, row least, row least_tried) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint is_less_tried
    for i in range(LANES):
        is_less_tried = (state.seen[i] == 0) & (state.given[i] < least[i])
        least[i] = choose(is_less_tried, state.given[i], least[i])
        least_tried[i] = choose(is_less_tried, place, least_tried[i])


cdef never_inline give_opening(row share, float place, const_row least_tried, float whole, float even) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        share[i] = choose(least_tried[i] < 0, share[i], even + keep_if(least_tried[i] == place, whole))


cdef void share_to_best(ArmState* states, Py_ssize_t arms, const_row noise) noexcept nogil:
    cdef float best[LANES]
    cdef Py_ssize_t arm, i
    fill_row(best, -3e38)
    for arm in range(arms):
        if noise:
            for i in range(LANES):
                states[arm].centre[i] += states[arm].width[i] * noise[arm * LANES + i]
        update_maximum(best, states[arm].centre)
    for i in range(0 if noise else LANES):
        best[i] -= TIE * (<float>1 + fabsf(best[i]))
    for arm in range(arms):
        for i in range(LANES):
            states[arm].share[i] = keep_if(states[arm].centre[i] >= best[i], 1)
    scale_shares(states, arms, 1)


cdef void share_by_chance(ArmState* states, Py_ssize_t arms, bint normal, float floor, bint is_quick) noexcept nogil:
    cdef Py_ssize_t arm, i
    if arms == 2:
        chances_of_two(states, states + 1, normal)
    elif is_quick and normal and states.spread[0]:
        chances_by_hazards(states, arms)
    else:
        chances_of_many(states, arms, normal)
    if floor > 0:  # every arm gets the floor, and the rest goes by what each chance has above it
        for arm in range(arms):
            for i in range(LANES):
                states[arm].share[i] = keep_if(states[arm].share[i] > floor, states[arm].share[i] - floor)
        scale_shares(states, arms, 1 - arms * floor)
        for arm in range(arms):
            for i in range(LANES):
                states[arm].share[i] += floor


cdef void chances_of_two(ArmState* first, ArmState* second, bint normal) noexcept nogil:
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


cdef void chances_of_many(ArmState* states, Py_ssize_t arms, bint normal) noexcept nogil:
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
            level[i] = states[arm].centre[i] - down * states[arm].width[i]
            product[i] = states[arm].centre[i] + up * states[arm].width[i]
        update_maximum(low, level)
        update_maximum(high, product)
        fill_row(states[arm].share, 0)
        fill_row(states[arm].below, 0)
        for i in range(LANES):
            states[arm].width[i] = <float>1 / (states[arm].width[i] + <float>1e-20)
    for node in range(CHANCE_NODES + 1):
        part = <float>node / CHANCE_NODES
        for i in range(LANES):
            level[i] = low[i] + (high[i] - low[i]) * (part * part) + keep_if(node == CHANCE_NODES, 1e12)
            product[i] = 1
        for arm in range(arms):
            pass_level(states + arm, level, product, normal, 0.5 if node else 0)
        for arm in range(arms):
            # Below the first node there is only a known arm's single value.
            if node or states[arm].spread[0] == 0:
                for i in range(LANES):
                    states[arm].share[i] += states[arm].gained[i] * product[i]
    scale_shares(states, arms, 1)


cdef never_inline pass_level(ArmState* state, const_row level, row product, bint normal, float lag) noexcept nogil:
    """By now `width` holds its inverse."""
    cdef float below[LANES]
    cdef float gain, middle
    cdef Py_ssize_t i
    for i in range(LANES):
        below[i] = (level[i] - state.centre[i] + <float>1e-18) * state.width[i]
    if normal:
        to_normal_below(below, LANES)
    else:
        for i in range(LANES):
            below[i] = larger(below[i], 0)
        to_exp_of_negative(below, LANES)
        for i in range(LANES):
            below[i] = <float>1 - below[i]
    for i in range(LANES):
        gain = below[i] - state.below[i]
        middle = below[i] - lag * gain + <float>1e-6
        product[i] *= middle
        state.gained[i] = gain / middle
        state.below[i] = below[i]


cdef void chances_by_hazards(ArmState* states, Py_ssize_t arms) noexcept nogil:
    """The same for normal noise and no known arm: closer, and several times as fast. Locked rules keep the other.

    With H = -log F, the chance that the best score lies between two nodes is shared by the falls in the arms' H.
    Two steps at a time are set against one of twice the length, which takes out most of the error.
    """
    cdef float[HAZARD_STEPS + 1] parts = [0, 0.036, 0.109, 0.208, 0.33, 0.471, 0.631, 0.808, 1]
    cdef float low[LANES]
    cdef float high[LANES]
    cdef float levels[2][LANES]
    cdef float hazards[3][LANES]  # of the best score, at three nodes
    cdef float below[3][LANES]
    cdef float rates[2][LANES]
    cdef float whole
    cdef Py_ssize_t arm, step, node, i
    fill_row(low, -3e38)
    fill_row(high, -3e38)
    fill_row(hazards[2], 0)
    fill_row(below[2], 0)
    for arm in range(arms):
        span_nodes(states + arm, low, high)
    for arm in range(arms):
        start_hazard(states + arm, low, hazards[2])
    for step in range(0, HAZARD_STEPS, 2):
        for i in range(LANES):
            hazards[0][i], below[0][i] = hazards[2][i], below[2][i]
        for node in range(2):
            fill_row(hazards[node + 1], 0)
            for i in range(LANES):
                levels[node][i] = low[i] + (high[i] - low[i]) * parts[step + node + 1]
        for arm in range(arms):
            pass_two_levels(states + arm, levels[0], levels[1], hazards[1], hazards[2])
        for node in range(1, 3):
            for i in range(LANES):
                below[node][i] = hazards[node][i]
            to_exp_of_negative(below[node], LANES)
        for i in range(LANES):
            whole = <float>0.4 * rate_between(below[0][i], below[2][i], hazards[0][i], hazards[2][i])
            rates[0][i] = <float>1.4 * rate_between(below[0][i], below[1][i], hazards[0][i], hazards[1][i]) - whole
            rates[1][i] = <float>1.4 * rate_between(below[1][i], below[2][i], hazards[1][i], hazards[2][i]) - whole
        for arm in range(arms):
            add_gains(states + arm, rates[0], rates[1])
    for i in range(LANES):
        rates[0][i] = rate_between(below[2][i], 1, hazards[2][i], 0)
    for arm in range(arms):
        for i in range(LANES):
            states[arm].share[i] = larger(states[arm].share[i] + states[arm].below[i] * rates[0][i], 0)
    scale_shares(states, arms, 1)


cdef inline float rate_between(float below, float next_below, float hazard, float next_hazard) noexcept nogil:
    return (next_below - below) / larger(hazard - next_hazard, 1e-12)


cdef inline float hazard_at(float z) noexcept nogil:
    """-log Φ(z) from z = -2.1 up, by a fit whose Φ is within 0.004."""
    cdef float x = choose(z < <float>4.9, z, 4.9)
    cdef float root = <float>0.954947 - x * (<float>0.139849 + x * (<float>0.013474 - x * <float>0.000555))
    root *= root
    root *= root
    return root * root


cdef never_inline span_nodes(ArmState* state, row low, row high) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        low[i] = larger(state.centre[i] - <float>2.1 * state.width[i], low[i])
        high[i] = larger(state.centre[i] + <float>1.7 * state.width[i], high[i])
        state.width[i] = <float>1 / (state.width[i] + <float>1e-20)


cdef never_inline start_hazard(ArmState* state, const_row level, row total) noexcept nogil:
    """`below` holds the arm's hazard at the last node."""
    cdef Py_ssize_t i
    fill_row(state.share, 0)
    for i in range(LANES):
        state.below[i] = hazard_at((level[i] - state.centre[i]) * state.width[i])
        total[i] += state.below[i]


cdef never_inline pass_two_levels(
    ArmState* state, const_row level, const_row next_level, row total, row next_total
) noexcept nogil:
    cdef float hazard, next_hazard
    cdef Py_ssize_t i
    for i in range(LANES):
        hazard = hazard_at((level[i] - state.centre[i]) * state.width[i])
        next_hazard = hazard_at((next_level[i] - state.centre[i]) * state.width[i])
        state.gained[i], state.gained_next[i] = state.below[i] - hazard, hazard - next_hazard
        state.below[i] = next_hazard
        total[i] += hazard
        next_total[i] += next_hazard


cdef never_inline add_gains(ArmState* state, const_row rate, const_row next_rate) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        state.share[i] += state.gained[i] * rate[i] + state.gained_next[i] * next_rate[i]
