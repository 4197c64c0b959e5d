"""Simulates Bather's rule with whole batches, in blocks of LANES runs, at many points (sets of true means) at once.

After an opening batch each, the next batch goes to the arm with the largest
    (total + bonus·(2 + ζ)) / count,   bonus = offset + slope·√count,   ζ ~ Exp(1).
offset is 0 in the batch rule (2.3) and positive in Bather's original (1.2). Counts are in units of the average batch,
so that equal batches add up exactly in float32. `simulate` is general, and `climb_staircase` faster where it applies.
"""

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from .grid cimport dot
from .lanes cimport (
    LANES, aligned_rows, choose, const_row, fill_row, is_set, keep_if, larger, never_inline, row, scale_row,
)
from .outcomes cimport Law, fill_outcomes
from .variates cimport Stream, draw_chi_square, draw_exponential_pair, draw_normal_pair, seed_stream

import numpy as np


cdef enum:
    NOISE_ROWS = 256  # drawn ahead, so that a point plays many batches while its arms are in the nearest cache
    MOST_AHEAD = 32  # batches
    FEW_ARMS = 5  # up to here, masked passes over every arm beat picking out each run's leader

cdef struct Arm:
    float total[LANES]
    float count[LANES]
    # The rest is the rule's own memory.
    float bonus[LANES]  # for each item and unit of 2 + ζ; `play_pair` keeps √count here
    float slope[LANES]
    float centre[LANES]

cdef struct Block:
    Stream policy_stream  # apart from the outcomes' stream, so that all rules meet the same outcomes
    int arms
    int batch
    bint is_last
    float size
    const float* outcomes  # this batch's total under each law
    float* shared  # a row for each arm and a spare, which the rule fills once for all points


cdef class Rule:
    """Holds only settings, so that one object serves all threads."""

    cdef void draw_noise(self, Block* block) noexcept nogil:
        """Draw what this batch needs at every point."""

    cdef void play(self, Block* block, Arm* arms, const int32_t* law_of) noexcept nogil:
        """Give out this batch at one point."""


cdef inline const float* outcome_row(const Block* block, int32_t law) noexcept nogil:
    return block.outcomes + <Py_ssize_t>law * LANES


cdef void add_losses(const Arm* arms, const double* gaps, int arm_count, int runs, double* sums) noexcept nogil:
    cdef double loss[LANES]
    cdef double ones[LANES]
    cdef int arm, i
    memset(loss, 0, sizeof(loss))
    for arm in range(arm_count):
        if gaps[arm] > 0:
            for i in range(LANES):
                loss[i] += gaps[arm] * arms[arm].count[i]
    for i in range(LANES):
        ones[i] = 1
    sums[0] += dot(loss, ones, runs)
    sums[1] += dot(loss, loss, runs)


def simulate(
    Rule rule not None,
    const float[::1] sizes,
    const int32_t[::1] size_class,
    const Law[:, ::1] laws,
    const float[:, :, ::1] tables,
    const int32_t[:, ::1] law_of,
    const double[:, ::1] gaps,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares of Σ gap·count at each point, over `runs` runs from `first_run`.

    `laws[size_class[batch], law_of[point, arm]]` is the law of a batch's total. Once `cancelled` is set the sums
    are void.
    """
    cdef Py_ssize_t points = gaps.shape[0], point
    cdef int arm_count = gaps.shape[1], batches = sizes.shape[0], batch, first, count, step
    cdef int stretch = min(max(NOISE_ROWS // arm_count, 1), MOST_AHEAD)
    cdef double[:, ::1] sums = np.zeros((points, 2))
    cdef float[:, ::1] state = aligned_rows(points * arm_count * (sizeof(Arm) // sizeof(float) // LANES))
    cdef float[:, ::1] outcomes = aligned_rows(stretch * laws.shape[1])
    cdef float[:, ::1] shared = aligned_rows(stretch * (arm_count + 1))
    cdef float[:, ::1] normals = aligned_rows(3)
    cdef Arm* arms = <Arm*>&state[0, 0]
    cdef Arm* own
    cdef Stream outcome_stream
    cdef Block block
    cdef Py_ssize_t done = 0
    block.arms = arm_count
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&outcome_stream, keys[0], first_run + done)
            seed_stream(&block.policy_stream, keys[1], first_run + done)
            draw_normal_pair(&outcome_stream, &normals[2, 0], &normals[1, 0])  # the known mean's error, then batch 0
            first = 0
            while first < batches and not is_set(&cancelled[0]):
                count = min(stretch, batches - first)
                for step in range(count):
                    batch = first + step
                    if batch % 2:
                        draw_normal_pair(&outcome_stream, &normals[0, 0], &normals[1, 0])
                    fill_outcomes(
                        &laws[size_class[batch], 0], laws.shape[1], &tables[0, 0, 0],
                        &normals[1 - batch % 2, 0], &normals[2, 0], &outcomes[step * laws.shape[1], 0],
                    )
                    block.batch, block.shared = batch, &shared[step * (arm_count + 1), 0]
                    rule.draw_noise(&block)
                for point in range(points):
                    own = arms + point * arm_count * (batches > stretch)
                    for step in range(count):
                        block.batch, block.size = first + step, sizes[first + step]
                        block.is_last = block.batch == batches - 1
                        block.outcomes = &outcomes[step * laws.shape[1], 0]
                        block.shared = &shared[step * (arm_count + 1), 0]
                        rule.play(&block, own, &law_of[point, 0])
                    if block.is_last:
                        add_losses(own, &gaps[point, 0], arm_count, min(runs - done, LANES), &sums[point, 0])
                first += count
            done += LANES
    return np.asarray(sums)


cdef inline float bonus_of(float slope, float offset, float count) noexcept nogil:
    return keep_if(slope > 0, offset) + slope * sqrtf(count)


cdef inline void play_pair(
    row total0, row count0, row root0, const_row slope0, const_row factor0, const_row outcome0,
    row total1, row count1, row root1, const_row slope1, const_row factor1, const_row outcome1,
    float size,
) noexcept nogil:
    """Two arms: the bounds are compared cross-multiplied, so a decision costs one square root and no division."""
    cdef Py_ssize_t i
    cdef bint second
    cdef float n0, n1, r0, r1, y0, y1, root
    for i in range(LANES):
        n0, n1, r0, r1, y0, y1 = count0[i], count1[i], root0[i], root1[i], outcome0[i], outcome1[i]
        second = (total1[i] + r1 * slope1[i] * factor1[i]) * n0 > (total0[i] + r0 * slope0[i] * factor0[i]) * n1
        total0[i] += keep_if(not second, y0)
        total1[i] += keep_if(second, y1)
        n0 += keep_if(not second, size)
        n1 += keep_if(second, size)
        root = sqrtf(n1 if second else n0)
        count0[i] = n0
        count1[i] = n1
        root0[i] = choose(second, r0, root)
        root1[i] = choose(second, root, r1)


cdef never_inline update_leader(
    const Arm* first, const Arm* second, const_row factor0, const_row factor1, float place0, float place1,
    row best, row leader,
) noexcept nogil:
    """Two arms at a time, in rising places. Inlined, GCC would no longer vectorise it."""
    cdef Py_ssize_t i
    cdef float bound0, bound1, top, place, rival
    for i in range(LANES):
        bound0 = first.centre[i] + first.bonus[i] * factor0[i]
        bound1 = second.centre[i] + second.bonus[i] * factor1[i]
        top, place = best[i], leader[i]
        rival = keep_if(bound0 > top, place0)
        top, place = larger(bound0, top), larger(rival, place)
        rival = keep_if(bound1 > top, place1)
        best[i], leader[i] = larger(bound1, top), larger(rival, place)


cdef never_inline count_if_leading(row count, float place, const_row leader, float size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        count[i] += keep_if(leader[i] == place, size)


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
        arm.bonus[i] = bonus_of(arm.slope[i], offset, arm.count[i]) * inverse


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
        slope[i] = bonus_of(slope[i], offset, count[i]) * inverse
    for i in range(LANES):
        chosen[i].centre[i] = total[i]
        chosen[i].bonus[i] = slope[i]


cdef never_inline fill_opening(
    Arm* arm, const_row outcome, float part, float count, float slope, float bonus
) noexcept nogil:
    cdef float each = part / count
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.total[i], arm.centre[i] = outcome[i] * part, outcome[i] * each
        arm.count[i], arm.slope[i], arm.bonus[i] = count, slope, bonus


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

    cdef void draw_noise(self, Block* block) noexcept nogil:
        cdef int arm = block.batch + self.known
        if arm >= block.arms:
            for arm in range(0, block.arms, 2):
                draw_exponential_pair(
                    &block.policy_stream, block.shared + arm * LANES, block.shared + (arm + 1) * LANES, 2
                )
        elif self.freedom[arm] > 0 and self.rate_step == 0:
            draw_chi_square(&block.policy_stream, self.freedom[arm], block.shared)

    cdef void play(self, Block* block, Arm* arms, const int32_t* law_of) noexcept nogil:
        cdef int arm = block.batch + self.known
        if arm < block.arms:
            if self.known and block.batch == 0:
                # A vanishing sample gives the known arm its mean without spending items.
                self.open(block, 0, arms, outcome_row(block, law_of[0]), 1e-20)
            self.open(block, arm, arms, outcome_row(block, law_of[arm]), 1)
        elif self.is_pair(block):
            play_pair(
                arms[0].total, arms[0].count, arms[0].bonus, arms[0].slope,
                block.shared, outcome_row(block, law_of[0]),
                arms[1].total, arms[1].count, arms[1].bonus, arms[1].slope,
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
        cdef float inverse = <float>1 / count, bonus = bonus_of(slope, self.offset, count) * inverse
        cdef Py_ssize_t i
        fill_opening(arm, outcome, part, count, slope, root if self.is_pair(block) else bonus)
        if self.freedom[index] > 0:
            self.estimate_spread(block, index, arm)
            for i in range(0 if self.is_pair(block) else LANES):
                arm.bonus[i] = bonus_of(arm.slope[i], self.offset, count) * inverse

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
            update_leader(
                arms + index, arms + other, block.shared + index * LANES, block.shared + other * LANES,
                index, other, best, leader,
            )
        if block.is_last:
            for index in range(block.arms):
                count_if_leading(arms[index].count, index, leader, block.size)
        elif block.arms > FEW_ARMS:
            advance_leaders(block, arms, law_of, leader, self.offset)
        else:
            for index in range(block.arms):
                advance(arms + index, index, leader, outcome_row(block, law_of[index]), block.size, self.offset)


# The staircase: two Gaussian arms and equal later batches, at every difference δ at once.
#
# Let each arm's n-th batch carry the same noise whenever it is played. Then the second arm's count can only rise
# with δ, so one run is a staircase: steps[n] is the δ above which that arm has had at least n later batches. One
# batch moves each step by a min and a max, with no root or division, however many points the curve has.


cdef inline void move_step(
    const_row centre0, const_row factor0, float width0, const_row centre1, const_row factor1, float width1,
    const_row below, row step,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float tie, low, high
    for i in range(LANES):
        tie = (centre0[i] + width0 * factor0[i]) - (centre1[i] + width1 * factor1[i])
        low, high = below[i], step[i]
        tie = larger(tie, low)
        step[i] = tie if tie < high else high


cdef inline void add_noise(row total, const_row z, float spread, float inverse_count, row centre) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        total[i] += spread * z[i]
        centre[i] = total[i] * inverse_count


cdef inline void count_steps_below(const_row steps, int count, float difference, int32_t* below) noexcept nogil:
    """`count` is a multiple of 8; taking eight at a time keeps the sum in a register."""
    cdef Py_ssize_t i, k, first
    cdef int32_t found
    memset(below, 0, LANES * sizeof(int32_t))
    for first in range(0, count, 8):
        for i in range(LANES):
            found = 0
            for k in range(8):
                found += steps[(first + k) * LANES + i] < difference
            below[i] += found


def climb_staircase(
    const float[::1] differences,
    const float[:, ::1] counts,
    const float[:, ::1] widths,
    const float[:, ::1] spreads,
    const double[::1] freedom,
    const float[::1] truth,
    double floor,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares, over runs, of the later batches that go to the worse arm at each difference.

    After its opening and n later batches an arm has `counts[arm, n]` items and the bonus `widths[arm, n]`·(2 + ζ);
    the last of those batches had a noise of `spreads[arm, n]`. The other settings are those of BatherRule.
    """
    cdef int later = counts.shape[1], padded = (later + 7) // 8 * 8, batch, arm, n, i, lanes, worse, total, squares
    cdef Py_ssize_t point
    cdef double[:, ::1] sums = np.zeros((differences.shape[0], 2))
    cdef float[:, ::1] steps = aligned_rows(padded + 1)
    cdef float[:, :, ::1] centres = aligned_rows(2 * later).reshape(2, later, LANES)
    cdef float[:, ::1] totals = aligned_rows(2), noise = aligned_rows(2), factors = aligned_rows(2)
    cdef float[:, ::1] estimates = aligned_rows(2)
    cdef int32_t below[LANES]
    cdef Stream outcome_stream, policy_stream
    cdef Py_ssize_t done = 0
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&outcome_stream, keys[0], first_run + done)
            seed_stream(&policy_stream, keys[1], first_run + done)
            for n in range(padded + 1):
                for i in range(LANES):
                    steps[n, i] = <float>3e38 if n else <float>-3e38
            memset(&totals[0, 0], 0, 2 * LANES * sizeof(float))
            for arm in range(2):
                if freedom[arm] > 0:
                    draw_chi_square(&policy_stream, freedom[arm], &estimates[arm, 0])
                    for i in range(LANES):
                        estimates[arm, i] = <float>sqrt(max(estimates[arm, i] / freedom[arm] * truth[arm], floor))
            for batch in range(later):
                draw_normal_pair(&outcome_stream, &noise[0, 0], &noise[1, 0])
                draw_exponential_pair(&policy_stream, &factors[0, 0], &factors[1, 0], 2)
                for arm in range(2):
                    add_noise(
                        &totals[arm, 0], &noise[arm, 0], spreads[arm, batch], <float>1 / counts[arm, batch],
                        &centres[arm, batch, 0],
                    )
                    if freedom[arm] > 0:
                        scale_row(&factors[arm, 0], &estimates[arm, 0])
                for n in range(batch, -1, -1):
                    move_step(
                        &centres[0, batch - n, 0], &factors[0, 0], widths[0, batch - n],
                        &centres[1, n, 0], &factors[1, 0], widths[1, n],
                        &steps[n, 0], &steps[n + 1, 0],
                    )
            lanes = min(runs - done, LANES)
            for point in range(differences.shape[0]):
                count_steps_below(&steps[1, 0], padded, differences[point], below)
                total = squares = 0
                for i in range(lanes):
                    worse = below[i] if differences[point] < 0 else later - below[i]
                    total += worse
                    squares += worse * worse
                sums[point, 0] += total
                sums[point, 1] += squares
            done += LANES
    return np.asarray(sums)
