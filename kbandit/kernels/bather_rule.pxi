# Bather's rule: after an opening batch each, the next batch goes to the arm with the largest
#     (total + reach·(2 + ζ)) / count,   reach = offset + slope·√count,   ζ ~ Exp(1).
# offset is 0 in the batch rule (2.3) and positive in Bather's original (1.2).

cdef enum:
    FEW_ARMS = 5  # up to here, masked passes over every arm beat picking out each run's leader


cdef inline float reach_of(float slope, float offset, float count) noexcept nogil:
    return keep_if(slope > 0, offset) + slope * sqrtf(count)


cdef inline void play_pair(
    row total0, row count0, row root0, const_row slope0, const_row boost0, const_row outcome0,
    row total1, row count1, row root1, const_row slope1, const_row boost1, const_row outcome1,
    float size,
) noexcept nogil:
    """Two arms: the bounds are compared cross-multiplied, so a decision costs one square root and no division."""
    cdef Py_ssize_t i
    cdef bint second
    cdef float n0, n1, r0, r1, y0, y1, root
    for i in range(LANES):
        n0, n1, r0, r1, y0, y1 = count0[i], count1[i], root0[i], root1[i], outcome0[i], outcome1[i]
        second = (total1[i] + r1 * slope1[i] * boost1[i]) * n0 > (total0[i] + r0 * slope0[i] * boost0[i]) * n1
        total0[i] += keep_if(not second, y0)
        total1[i] += keep_if(second, y1)
        n0 += keep_if(not second, size)
        n1 += keep_if(second, size)
        root = sqrtf(n1 if second else n0)
        count0[i] = n0
        count1[i] = n1
        root0[i] = choose(second, r0, root)
        root1[i] = choose(second, root, r1)


cdef never_inline challenge(
    const Arm* first, const Arm* second, const_row boost0, const_row boost1, float place0, float place1,
    row best, row leader,
) noexcept nogil:
    """Two arms at a time, in rising places. Inlined, GCC would no longer vectorise it."""
    cdef Py_ssize_t i
    cdef float bound0, bound1, top, place, rival
    for i in range(LANES):
        bound0, bound1 = first.centre[i] + first.reach[i] * boost0[i], second.centre[i] + second.reach[i] * boost1[i]
        top, place = best[i], leader[i]
        rival = keep_if(bound0 > top, place0)
        top, place = larger(bound0, top), larger(rival, place)
        rival = keep_if(bound1 > top, place1)
        best[i], leader[i] = larger(bound1, top), larger(rival, place)


cdef never_inline advance(
    Arm* arm, float place, const_row leader, const_row outcome, float size, float offset
) noexcept nogil:
    """Gives the batch to this arm in the runs that it leads."""
    cdef Py_ssize_t i
    cdef float inverse
    for i in range(LANES):
        arm.count[i] += keep_if(leader[i] == place, size)
        arm.total[i] += keep_if(leader[i] == place, outcome[i])
    for i in range(LANES):
        inverse = <float>1 / arm.count[i]
        arm.centre[i] = arm.total[i] * inverse
        arm.reach[i] = reach_of(arm.slope[i], offset, arm.count[i]) * inverse


cdef void advance_leaders(
    const Block* block, Arm* arms, const int32_t* law_of, const_row leader, float offset
) noexcept nogil:
    """The same for all arms, one run at a time, at a cost that does not grow with their number."""
    cdef float count[LANES]
    cdef float total[LANES]
    cdef float slope[LANES]
    cdef Arm* chosen[LANES]
    cdef float size = block.size, inverse
    cdef Py_ssize_t index, i
    for i in range(LANES):
        index = <int>leader[i]
        chosen[i] = arms + index
        count[i] = arms[index].count[i] + size
        total[i] = arms[index].total[i] + outcome_row(block, law_of[index])[i]
        slope[i] = arms[index].slope[i]
        arms[index].count[i] = count[i]
        arms[index].total[i] = total[i]
    for i in range(LANES):
        inverse = <float>1 / count[i]
        total[i] *= inverse
        slope[i] = reach_of(slope[i], offset, count[i]) * inverse
    for i in range(LANES):
        chosen[i].centre[i] = total[i]
        chosen[i].reach[i] = slope[i]


cdef class BatherRule(Rule):
    """`slopes[arm]` is a·(the stated spread of an average batch).

    With `freedom` > 0 the spread is estimated from the opening batch instead, though never below √floor of the stated
    one. Gaussian outcomes then draw the estimate with mean `truth` (true over stated variance). 0/1 outcomes compute
    it from their rate, `base_rate + rate_step·mean`, and `truth` is 1 over the stated variance.
    """

    cdef const float[::1] slopes, truth
    cdef const double[::1] freedom
    cdef int known
    cdef float offset
    cdef double floor, base_rate, rate_step

    def __init__(self, slopes, known, offset, freedom, truth, floor, base_rate, rate_step):
        self.slopes = slopes
        self.known = known
        self.offset = offset
        self.freedom = freedom
        self.truth = truth
        self.floor = floor
        self.base_rate = base_rate
        self.rate_step = rate_step

    cdef void toss(self, Block* block) noexcept nogil:
        cdef int arm = block.batch + self.known
        if arm >= block.arms:
            for arm in range(0, block.arms, 2):
                draw_exponential_pair(&block.coins, block.shared + arm * LANES, block.shared + (arm + 1) * LANES, 2)
        elif self.freedom[arm] > 0 and self.rate_step == 0:
            draw_chi_square(&block.coins, self.freedom[arm], block.shared)

    cdef void play(self, Block* block, Arm* arms, const int32_t* law_of) noexcept nogil:
        cdef int arm = block.batch + self.known
        if arm < block.arms:
            if self.known and block.batch == 0:
                # A vanishing sample gives the known arm its mean without spending items.
                self.open(block, 0, arms, outcome_row(block, law_of[0]), 1e-20)
            self.open(block, arm, arms, outcome_row(block, law_of[arm]), 1)
        elif self.is_pair(block):
            play_pair(
                arms[0].total, arms[0].count, arms[0].reach, arms[0].slope,
                block.shared, outcome_row(block, law_of[0]),
                arms[1].total, arms[1].count, arms[1].reach, arms[1].slope,
                block.shared + LANES, outcome_row(block, law_of[1]),
                block.size,
            )
        else:
            self.play_many(block, arms, law_of)

    cdef inline bint is_pair(self, const Block* block) noexcept nogil:
        return block.arms == 2 and self.offset == 0

    cdef void open(
        self, const Block* block, int index, Arm* arms, const_row outcome, float part
    ) noexcept nogil:
        cdef Arm* arm = arms + index
        cdef float count = block.size * part, root = sqrtf(count), slope = self.slopes[index]
        cdef Py_ssize_t i
        for i in range(LANES):
            arm.total[i] = outcome[i] * part
            arm.count[i] = count
            arm.slope[i] = slope
            arm.reach[i] = root
        if self.freedom[index] > 0:
            self.estimate_spread(block, index, arm)
        if not self.is_pair(block):
            for i in range(LANES):
                arm.centre[i] = arm.total[i] / count
                arm.reach[i] = reach_of(arm.slope[i], self.offset, count) / count

    cdef void estimate_spread(self, const Block* block, int index, Arm* arm) noexcept nogil:
        cdef double freedom = self.freedom[index], rate, estimate
        cdef Py_ssize_t i
        for i in range(LANES):
            if self.rate_step == 0:
                estimate = block.shared[i] / freedom
            else:
                rate = self.base_rate + self.rate_step * arm.total[i] / arm.count[i]
                estimate = rate * (1 - rate) * (freedom + 1) / freedom
            arm.slope[i] *= <float>sqrt(max(estimate * self.truth[index], self.floor))

    cdef void play_many(self, const Block* block, Arm* arms, const int32_t* law_of) noexcept nogil:
        cdef float best[LANES]
        cdef float leader[LANES]
        cdef Py_ssize_t index, other
        fill_row(best, -3e38)
        fill_row(leader, 0)
        for index in range(0, block.arms, 2):
            other = min(index + 1, block.arms - 1)
            challenge(
                arms + index, arms + other, block.shared + index * LANES, block.shared + other * LANES,
                index, other, best, leader,
            )
        if block.arms > FEW_ARMS:
            advance_leaders(block, arms, law_of, leader, self.offset)
            return
        for index in range(block.arms):
            advance(arms + index, index, leader, outcome_row(block, law_of[index]), block.size, self.offset)
