"""Simulates Bather's rule with whole batches, in blocks of LANES runs, at many points (sets of true means) at once.

After the opening batches, the next batch goes to the arm with the largest
    (total + root·slope·(2 + ζ)) / count,   root = offset + √count,   ζ ~ Exp(1).
offset is 0 in the batch rule (2.3) and positive in Bather's original (1.2). Counts are in units of the average batch,
so that equal batches add up exactly in float32. The last batch counts by its chance of going to the best arm.
"""

cimport cython
from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

from .elementary cimport to_exp_of_negative
from .lanes cimport (
    LANES, add_scaled_row, aligned_rows, always_inline, bits_of_float, choose, const_row, fill_row,
    float_from_bits, is_set, keep_if, larger, never_inline, row,
)
from .laws cimport BatchLaws, Law
from .sobol cimport EXPONENTIAL, NORMAL, Layout, Source, Tally, draw, start_block
from .variates cimport Stream, draw_chi_square, seed_stream

import numpy as np


cdef enum:
    NOISE_ROWS = 2048  # drawn ahead, so that a point plays many steps while its arms are in the nearest cache
    MOST_AHEAD = 6  # steps for each point: one point gains nothing by more
    ROW_BYTES = LANES * sizeof(float)

cdef enum:  # ways to take a step, each faster than the one before
    GENERAL
    PROMPT  # it counts the batch that was chosen just before, and chooses again
    PLAIN  # and that is not the last choice, and no spread is estimated
    PAIRED  # and there are two arms
    DIRECT  # which are Gaussian, and so read the variates as they are drawn

cdef struct Arm:
    float total[LANES]
    float count[LANES]
    float root[LANES]

# Some items are counted, and then the next batch may be chosen. A field that does not apply is -1.
cdef packed struct Step:
    float size
    int32_t law  # of their outcomes, as a kind of batch
    int32_t opener  # the arm that they went to, if that is the same in every run
    int32_t is_first  # of that arm's items
    int32_t given  # or else the slot of the choice that sent them
    int32_t chosen  # the slot for the new choice
    int32_t normal  # the dimension of their outcomes
    int32_t coins  # the first of the choice's dimensions

STEP = np.dtype([("size", "f4")] + [(name, "i4") for name in "law opener is_first given chosen normal coins".split()])

cdef struct Choice:
    float arm[LANES]
    float root[LANES]  # that arm's, if the next step counts this batch

cdef struct Line:
    float shift
    float step
    float slope

cdef struct Turn:
    const int32_t* law_of
    const float* numbers  # 0, 1, 2…: as constants they would cost each arm a second comparison
    const float** factors  # each arm's slope·(2 + ζ), over the steepest slope, which is part of the roots instead
    float slope
    float offset
    float size
    float next_size


cdef always_inline rank_arms(
    Arm* arms, int first, int count, bint is_start, bint is_prompt, const Turn* turn, const_row outcomes,
    const_row factors0, const_row factors1, const_row factors2, const_row given, const_row root, row leader, row best,
) noexcept nogil:
    """Bounds are compared cross-multiplied, so an arm costs no division. If `is_prompt`, it costs no root either.

    `count` and the flags are constants at each call, so the loop over the arms is unrolled.
    """
    cdef Py_ssize_t i, k
    cdef Py_ssize_t rows[3]
    cdef float numbers[3]
    cdef float size = turn.size, slope = turn.slope, offset = turn.offset, top = 0, top_count = 0, place = 0
    cdef float items, total, own_root, bound
    cdef bint got, leads
    for k in range(count):
        rows[k], numbers[k] = <Py_ssize_t>turn.law_of[first + k] * LANES, turn.numbers[first + k]
    arms += first
    for i in range(LANES):
        if not is_start:
            top, top_count, place = best[i], best[i + LANES], leader[i]
        for k in range(count):
            got = given[i] == numbers[k]
            items, total = arms[k].count[i] + keep_if(got, size), arms[k].total[i] + keep_if(got, outcomes[rows[k] + i])
            own_root = larger(keep_if(got, root[i]), arms[k].root[i]) if is_prompt else slope * (offset + sqrtf(items))
            arms[k].count[i], arms[k].total[i], arms[k].root[i] = items, total, own_root
            bound = total + own_root * (factors0[i] if k == 0 else factors1[i] if k == 1 else factors2[i])
            leads = (is_start and k == 0) | (bound * top_count > top * items)
            top, top_count = bound if leads else top, items if leads else top_count
            place = numbers[k] if leads else place
        leader[i], best[i], best[i + LANES] = place, top, top_count


cdef always_inline rank_all(
    Arm* arms, int count, bint is_prompt, const Turn* turn, const_row outcomes, const_row given, const_row root,
    row leader, row best,
) noexcept nogil:
    cdef const float** f = turn.factors
    cdef int i
    if count % 2:
        rank_arms(arms, 0, 3, True, is_prompt, turn, outcomes, f[0], f[1], f[2], given, root, leader, best)
    else:
        rank_arms(arms, 0, 2, True, is_prompt, turn, outcomes, f[0], f[1], NULL, given, root, leader, best)
    for i in range(2 + count % 2, count, 2):
        rank_arms(arms, i, 2, False, is_prompt, turn, outcomes, f[i], f[i + 1], NULL, given, root, leader, best)


cdef never_inline choose_arm(
    Arm* arms, int count, const Turn* turn, const_row outcomes, const_row given, const_row root, row leader,
    row next_root, row best,
) noexcept nogil:
    """First counts the items that were `given`, whose `outcomes` have a row for each law.

    `root` is NULL if other items have been counted since that choice. `best` gets the leader's bound·count and count.
    """
    cdef float slope = turn.slope, offset = turn.offset, size = turn.next_size
    cdef Py_ssize_t i
    if root == NULL:
        rank_all(arms, count, False, turn, outcomes, given, root, leader, best)
    else:
        rank_all(arms, count, True, turn, outcomes, given, root, leader, best)
    for i in range(LANES if size else 0):
        next_root[i] = slope * (offset + sqrtf(best[i + LANES] + size))


cdef inline float keep_unless(bint condition, float x) noexcept nogil:
    return float_from_bits(bits_of_float(x) & ~-<uint32_t>condition)


cdef never_inline choose_of_two(
    Arm* arms, const Turn* turn, const Line* first, const Line* second, const_row z0, const_row z1, const_row factors0,
    const_row factors1, const_row given, const_row root, row leader, row next_root,
) noexcept nogil:
    """A prompt step between two arms, whose outcomes and bonuses are linear in these rows."""
    cdef float shift0 = first.shift, step0 = first.step, slope0 = first.slope, size = turn.size, offset = turn.offset
    cdef float shift1 = second.shift, step1 = second.step, slope1 = second.slope, next_size = turn.next_size
    cdef float slope = turn.slope, count0, count1, total0, total1, root0, root1
    cdef bint got, leads
    cdef Py_ssize_t i
    for i in range(LANES):
        got = given[i] > 0
        count0, count1 = arms[0].count[i] + keep_unless(got, size), arms[1].count[i] + keep_if(got, size)
        total0 = arms[0].total[i] + keep_unless(got, shift0 + step0 * z0[i])
        total1 = arms[1].total[i] + keep_if(got, shift1 + step1 * z1[i])
        root0 = larger(keep_unless(got, root[i]), arms[0].root[i])
        root1 = larger(keep_if(got, root[i]), arms[1].root[i])
        arms[0].count[i], arms[0].total[i], arms[0].root[i] = count0, total0, root0
        arms[1].count[i], arms[1].total[i], arms[1].root[i] = count1, total1, root1
        leads = (total1 + root1 * (slope1 * factors1[i])) * count0 > (total0 + root0 * (slope0 * factors0[i])) * count1
        leader[i], next_root[i] = keep_if(leads, 1), choose(leads, count1, count0)
    for i in range(LANES):
        next_root[i] = slope * (offset + sqrtf(next_root[i] + next_size))


cdef never_inline add_given(Arm* arm, float place, const_row given, float size, const_row outcome) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.count[i] += keep_if(given[i] == place, size)
        arm.total[i] += keep_if(given[i] == place, outcome[i])


cdef never_inline add_opening(Arm* arm, bint is_first, float size, const_row outcome) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.count[i] = keep_if(not is_first, arm.count[i]) + size
        arm.total[i] = keep_if(not is_first, arm.total[i]) + outcome[i]


cdef inline void scale_into(row out, const_row values, float factor) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = values[i] * factor


cdef never_inline multiply(row out, const_row first, const_row second) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = first[i] * second[i]


cdef never_inline take_chance(
    const Arm* arm, float slope, const_row estimate, const_row best, const_row best_count, row chance
) noexcept nogil:
    """The arm's chance of a bound above the `best` of the others."""
    cdef Py_ssize_t i
    cdef float width
    for i in range(LANES):
        width = (arm.root[i] * (slope * estimate[i]) + <float>1e-30) * best_count[i]
        chance[i] = larger((best[i] * arm.count[i] - arm.total[i] * best_count[i]) / width - 2, 0)
    to_exp_of_negative(chance, LANES)


cdef never_inline expect_loss(
    const float* stakes, int arms, int favourite, const_row leader, const_row chance, row loss
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t arm
    cdef float least = stakes[favourite], stake
    fill_row(loss, 0)
    for arm in range(arms):
        stake = stakes[arm] - least
        for i in range(LANES if stake else 0):
            loss[i] += keep_if(leader[i] == <float>arm, stake)
    for i in range(LANES):
        loss[i] = least + loss[i] * (1 - chance[i])


@cython.final
cdef class BatherRule:
    """`slopes[arm]` is a·(the stated spread of an average batch). It holds only settings, so it serves all threads.

    With `freedom` > 0 the spread is estimated from the opening batch instead, though never below √floor of the stated
    one. Gaussian outcomes then draw the estimate with mean `truth` (true over stated variance). 0/1 outcomes compute
    it from their rate, `base_rate + rate_step·mean`, and `truth` is 1 over the stated variance. A challenger's mean is
    net of `worthwhile`. So many `dimensions` of the variates come from the net.
    """

    cdef const Step[::1] steps
    cdef const float[::1] slopes, truth, numbers
    cdef const double[::1] freedom
    cdef unsigned char[::1] ways
    cdef int arms, slots, last_choice, dimensions
    cdef bint is_estimating
    cdef float offset, steepest
    cdef double floor, base_rate, rate_step, worthwhile

    def __init__(self, steps, dimensions, slopes, offset, freedom, truth, floor, base_rate, rate_step, worthwhile):
        cdef int index
        self.steps, self.dimensions = steps, dimensions
        self.slopes, self.steepest, self.offset, self.arms = slopes / slopes.max(), slopes.max(), offset, len(slopes)
        self.freedom, self.truth, self.floor, self.is_estimating = freedom, truth, floor, any(freedom)
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile
        for index in range(self.steps.shape[0]):
            if self.steps[index].chosen >= 0:
                self.slots, self.last_choice = max(self.slots, self.steps[index].chosen + 1), index
        way = PLAIN if self.arms > 2 else DIRECT if slopes.all() and not rate_step else PAIRED
        self.numbers = np.arange(self.arms, dtype=np.float32)
        self.ways = np.zeros(len(steps) + 1, np.uint8)
        for index in range(1, self.last_choice + 1):
            if self.steps[index].chosen >= 0 and 0 <= self.steps[index].given == self.steps[index - 1].chosen:
                self.ways[index] = PROMPT if self.is_estimating or index == self.last_choice else way

    def simulate(
        self,
        BatchLaws laws not None,
        const float[:, ::1] gaps,
        const float[:, ::1] stakes,
        const uint64_t[::1] keys,
        Py_ssize_t first,
        Py_ssize_t count,
        const unsigned char[::1] cancelled,
        Layout layout not None,
    ):
        """The sums of a `Tally`, which are void once `cancelled`.

        A loss is Σ gap·count before the last batch, and the stake of the arm that gets that one.
        """
        cdef _Block block = _Block(self, laws, gaps, stakes, keys, cancelled, layout)
        cdef Tally tally = Tally(layout, gaps.shape[0], first, count)
        cdef Py_ssize_t point
        with nogil:
            while tally.next_block() and block.play(tally.block):
                for point in range(gaps.shape[0]):
                    tally.add(point, &block.losses[point, 0])
        return tally.sums()

    cdef void estimate(self, int index, const Arm* arm, const_row chi_square, row out) noexcept nogil:
        """The arm's spread after its opening batch, over the stated one."""
        cdef double freedom = self.freedom[index], rate, estimate
        cdef Py_ssize_t i
        fill_row(out, 1)
        for i in range(LANES if freedom > 0 else 0):
            if self.rate_step == 0:
                estimate = chi_square[i] / freedom
            else:
                rate = self.base_rate + self.rate_step * (arm.total[i] / arm.count[i] + self.worthwhile * (index > 0))
                estimate = rate * (1 - rate) * (freedom + 1) / freedom
            out[i] = <float>sqrt(max(estimate * self.truth[index], self.floor))


cdef enum:  # a block's spare rows
    KNOWN_ERROR, BEST, BEST_COUNT, CHANCE, NOBODY, HOPELESS, ONES, SPARE_ROWS


@cython.final
cdef class _Block:
    """One thread's room for LANES runs at each point. A point's rows are its arms, their estimates and its choices."""

    cdef BatherRule rule
    cdef BatchLaws laws
    cdef const float[:, ::1] gaps, stakes
    cdef const uint64_t[::1] keys
    cdef const unsigned char[::1] cancelled
    cdef float[:, ::1] state, room, outcomes, factors, own_factors, chi_squares, losses, spare
    cdef size_t[:, ::1] drawn  # where each step's rows of variates are, and then a point's own
    cdef int32_t[::1] favourites
    cdef Py_ssize_t stretch, rows
    cdef Source normals, coins  # apart, so that all rules meet the same outcomes

    def __init__(self, BatherRule rule, BatchLaws laws, gaps, stakes, keys, cancelled, Layout layout):
        cdef Py_ssize_t points = len(gaps), arms = rule.arms, steps = rule.steps.shape[0]
        self.rule, self.laws, self.keys, self.cancelled = rule, laws, keys, cancelled
        self.gaps, self.stakes, self.favourites = gaps, stakes, np.asarray(stakes).argmin(axis=1).astype(np.int32)
        self.stretch = min(max(NOISE_ROWS // (arms + laws.kinds), 1), MOST_AHEAD * points, steps)
        self.rows = (arms * (sizeof(Arm) + ROW_BYTES) + rule.slots * sizeof(Choice)) // ROW_BYTES
        self.state = aligned_rows(self.rows * (points if self.stretch < steps else 1))
        self.outcomes, self.factors = aligned_rows(self.stretch * laws.kinds), aligned_rows(self.stretch * arms)
        self.room = aligned_rows(self.stretch * (arms + 1))
        self.drawn = np.zeros((self.stretch + 1, arms + 1), np.uintp)
        self.own_factors, self.chi_squares = aligned_rows(arms), aligned_rows(arms)
        self.losses, self.spare = aligned_rows(points), aligned_rows(SPARE_ROWS)
        self.normals, self.coins = layout.source(NORMAL, rule.dimensions), layout.source(EXPONENTIAL, rule.dimensions)
        fill_row(&self.spare[NOBODY, 0], -1)
        fill_row(&self.spare[HOPELESS, 0], -1e20 / rule.steepest)
        fill_row(&self.spare[ONES, 0], 1)

    cdef bint play(self, Py_ssize_t block) noexcept nogil:
        """False if it was cancelled."""
        cdef Py_ssize_t steps = self.rule.steps.shape[0], first = 0, end, index, point
        cdef Stream stream
        start_block(&self.normals, self.keys[0], block)
        start_block(&self.coins, self.keys[1], block)
        if self.rule.is_estimating:
            seed_stream(&stream, self.keys[1], block * LANES)
        while first < steps and not is_set(&self.cancelled[0]):
            end = min(first + self.stretch, steps)
            for index in range(first, end):
                self.draw_noise(index, index - first, &stream)
            for index in range(first, end):
                if self.rule.ways[index] != DIRECT:
                    self.shape_noise(index, index - first)
            for point in range(self.gaps.shape[0]):
                self.advance(point, first, end)
            first = end
        return first == steps

    cdef inline void draw_noise(self, Py_ssize_t index, Py_ssize_t place, Stream* stream) noexcept nogil:
        """This step's coins, and then its normals. They are read later, once they have reached the cache."""
        cdef const Step* step = &self.rule.steps[index]
        cdef Py_ssize_t arms = self.rule.arms, arm
        cdef const float** drawn = <const float**>&self.drawn[place, 0]
        cdef float* room = &self.room[place * (arms + 1), 0]
        for arm in range(arms if step.chosen >= 0 else 0):
            drawn[arm] = draw(&self.coins, step.coins + arm, room + arm * LANES)
        if step.law >= 0:
            drawn[arms] = draw(&self.normals, step.normal, room + arms * LANES)
        if self.rule.is_estimating and step.opener >= 0 and self.rule.freedom[step.opener] and not self.rule.rate_step:
            draw_chi_square(stream, self.rule.freedom[step.opener], &self.chi_squares[step.opener, 0])

    cdef inline void shape_noise(self, Py_ssize_t index, Py_ssize_t place) noexcept nogil:
        """What this step needs at every point. A known arm's error is the first step's normal."""
        cdef const Step* step = &self.rule.steps[index]
        cdef Py_ssize_t arms = self.rule.arms, arm
        cdef const float** drawn = <const float**>&self.drawn[place, 0]
        cdef float* known_error = &self.spare[KNOWN_ERROR, 0]
        if index == 0:
            memcpy(known_error, drawn[arms], ROW_BYTES)
        if step.law >= 0:
            self.laws.fill(step.law, drawn[arms], known_error, &self.outcomes[place * self.laws.kinds, 0])
        for arm in range(arms if step.chosen >= 0 else 0):
            if self.rule.slopes[arm] != 1 or self.gaps.shape[0] > 1:  # many points read an aligned copy faster
                scale_into(&self.factors[place * arms + arm, 0], drawn[arm], self.rule.slopes[arm])
                drawn[arm] = &self.factors[place * arms + arm, 0]

    cdef inline void advance(self, Py_ssize_t point, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t steps = self.rule.steps.shape[0], kinds = self.laws.kinds, index
        cdef int count = self.rule.arms, arm
        cdef Arm* arms = <Arm*>&self.state[self.rows * point * (self.stretch < steps), 0]
        cdef Choice* choices = <Choice*>(<float*>(arms + count) + count * LANES)
        cdef const unsigned char* ways = &self.rule.ways[0]
        cdef const Step* step = &self.rule.steps[first]
        cdef const float* outcomes = &self.outcomes[0, 0]
        cdef Turn turn = Turn(
            &self.laws.law_of[point, 0], &self.rule.numbers[0], NULL, self.rule.steepest, self.rule.offset, 0, 0
        )
        for index in range(first, end):
            turn.size, turn.next_size = step.size, step[1].size if ways[index + 1] else 0
            turn.factors = <const float**>&self.drawn[index - first, 0]
            if ways[index] == PLAIN:
                choose_arm(
                    arms, count, &turn, outcomes, choices[step.given].arm, choices[step.given].root,
                    choices[step.chosen].arm, choices[step.chosen].root, &self.spare[BEST, 0],
                )
            elif ways[index] >= PAIRED:
                self.step_pair(ways[index] == DIRECT, step, arms, choices, &turn, outcomes)
            else:
                self.step_any(point, index, arms, choices, &turn, outcomes)
            step, outcomes = step + 1, outcomes + kinds * LANES
        for arm in range(count if end == steps else 0):
            if self.gaps[point, arm]:
                add_scaled_row(&self.losses[point, 0], arms[arm].count, self.gaps[point, arm])

    cdef inline void step_pair(
        self, bint is_direct, const Step* step, Arm* arms, Choice* choices, const Turn* turn, const float* outcomes
    ) noexcept nogil:
        cdef Line lines[2]
        cdef const float* rows[2]
        cdef const Law* law
        cdef int arm
        for arm in range(2):
            if is_direct:
                law, rows[arm] = self.laws.laws + step.law * self.laws.kinds + turn.law_of[arm], turn.factors[2]
                lines[arm] = Line(law.shift, law.step if arm else -law.step, self.rule.slopes[arm])
            else:
                lines[arm], rows[arm] = Line(0, 1, 1), outcomes + turn.law_of[arm] * LANES
        choose_of_two(
            arms, turn, lines, lines + 1, rows[0], rows[1], turn.factors[0], turn.factors[1], choices[step.given].arm,
            choices[step.given].root, choices[step.chosen].arm, choices[step.chosen].root,
        )

    cdef inline void step_any(
        self, Py_ssize_t point, Py_ssize_t index, Arm* arms, Choice* choices, Turn* turn, const float* outcomes
    ) noexcept nogil:
        cdef const Step* step = &self.rule.steps[index]
        cdef int count = self.rule.arms, favourite = self.favourites[point], arm = step.opener
        cdef bint is_estimating = self.rule.is_estimating, is_last = index == self.rule.last_choice
        cdef const float* given = &choices[step.given].arm[0] if step.given >= 0 else &self.spare[NOBODY, 0]
        cdef const float* root = &choices[step.given].root[0] if self.rule.ways[index] else NULL
        cdef float* estimates = <float*>(arms + count)
        cdef float* best = &self.spare[BEST, 0]
        cdef float* chance = &self.spare[CHANCE, 0]
        if arm >= 0:
            add_opening(arms + arm, step.is_first, step.size, outcomes + turn.law_of[arm] * LANES)
            if is_estimating:
                self.rule.estimate(arm, arms + arm, &self.chi_squares[arm, 0], estimates + arm * LANES)
        if step.chosen < 0:
            for arm in range(count if step.given >= 0 else 0):
                add_given(arms + arm, arm, given, step.size, outcomes + turn.law_of[arm] * LANES)
            return
        turn.factors = <const float**>memcpy(&self.drawn[self.stretch, 0], turn.factors, count * sizeof(float*))
        for arm in range(count if is_estimating else 0):
            multiply(&self.own_factors[arm, 0], turn.factors[arm], estimates + arm * LANES)
            turn.factors[arm] = &self.own_factors[arm, 0]
        if is_last:  # it is made among the others
            turn.factors[favourite] = &self.spare[HOPELESS, 0]
        choose_arm(arms, count, turn, outcomes, given, root, choices[step.chosen].arm, choices[step.chosen].root, best)
        if is_last:
            estimates = estimates + favourite * LANES if is_estimating else &self.spare[ONES, 0]
            take_chance(arms + favourite, self.rule.slopes[favourite], estimates, best, best + LANES, chance)
            expect_loss(
                &self.stakes[point, 0], count, favourite, choices[step.chosen].arm, chance, &self.losses[point, 0]
            )
