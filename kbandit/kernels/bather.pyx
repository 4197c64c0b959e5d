"""Simulates Bather's rule with whole batches, in blocks of LANES runs, at many points (sets of true means) at once.

After the opening batches, the next batch goes to the arm with the largest
    (total + root·slope·(2 + ζ)) / count,   root = offset + √count,   ζ ~ Exp(1).
offset is 0 in the batch rule (2.3) and positive in Bather's original (1.2). Counts are in units of the average batch,
so that equal batches add up exactly in float32. The last batch counts by its chance of going to the best arm.
"""

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from .elementary cimport to_exp_of_negative
from .lanes cimport (
    LANES, PAIRS, add_pairs, add_scaled_row, aligned_rows, always_inline, const_places, const_row, fill_row, is_set,
    keep_if, larger, never_inline, places, row,
)
from .laws cimport BatchLaws
from .sobol cimport Source, draw, start_block
from .variates cimport Stream, draw_chi_square, seed_stream

import numpy as np


cdef enum:
    NOISE_ROWS = 1024  # drawn ahead, so that a point plays many steps while its arms are in the nearest cache
    ROW_BYTES = LANES * sizeof(float)

cdef struct Arm:
    float total[LANES]
    float count[LANES]

# Some items are counted, and then the next batch may be chosen. Each field but the size may be -1, for none.
cdef packed struct Step:
    float size
    int32_t law  # of their outcomes, as a kind of batch
    int32_t opener  # the arm that they went to, if that is the same in every run
    int32_t given  # or else the slot of the choice that sent them
    int32_t chosen  # the slot for the new choice
    int32_t normal  # the dimension of their outcomes
    int32_t coins  # the first of the choice's dimensions

STEP = np.dtype([("size", "f4")] + [(name, "i4") for name in ("law", "opener", "given", "chosen", "normal", "coins")])

cdef struct Turn:
    const int32_t* law_of
    const float** factors  # each arm's 2 + ζ
    const float* slopes
    float offset
    float size


cdef always_inline rank_arms(
    Arm* arms, int first, int count, bint is_start, const Turn* turn, const_row outcomes,
    const_row factors0, const_row factors1, const_row factors2, const_places given, places leader, row best,
    row best_count,
) noexcept nogil:
    """Bounds are compared cross-multiplied, so an arm costs no division.

    `count` and `is_start` are constants at each call, so the loop over the arms is unrolled.
    """
    cdef Py_ssize_t i, k
    cdef Py_ssize_t rows[3]
    cdef float slopes[3]
    cdef float size = turn.size, offset = turn.offset, top = 0, top_count = 0, items, total, bound
    cdef int32_t place = 0
    cdef bint got, leads
    for k in range(count):
        rows[k], slopes[k] = <Py_ssize_t>turn.law_of[first + k] * LANES, turn.slopes[first + k]
    arms += first
    for i in range(LANES):
        if not is_start:
            top, top_count, place = best[i], best_count[i], leader[i]
        for k in range(count):
            got = given[i] == first + <int32_t>k
            items, total = arms[k].count[i] + keep_if(got, size), arms[k].total[i] + keep_if(got, outcomes[rows[k] + i])
            arms[k].count[i], arms[k].total[i] = items, total
            bound = slopes[k] * (factors0[i] if k == 0 else factors1[i] if k == 1 else factors2[i])
            bound = total + (offset + sqrtf(items)) * bound
            leads = (is_start and k == 0) | (bound * top_count > top * items)
            top, top_count = bound if leads else top, items if leads else top_count
            place = max((first + <int32_t>k) & -<int32_t>leads, place) if k or not is_start else 0
        leader[i], best[i], best_count[i] = place, top, top_count


cdef never_inline choose_arm(
    Arm* arms, int count, const Turn* turn, const_row outcomes, const_places given, places leader, row best,
    row best_count,
) noexcept nogil:
    """First counts the items that were `given`, whose `outcomes` have a row for each law."""
    cdef const float** f = turn.factors
    cdef int i
    if count % 2:
        rank_arms(arms, 0, 3, True, turn, outcomes, f[0], f[1], f[2], given, leader, best, best_count)
    else:
        rank_arms(arms, 0, 2, True, turn, outcomes, f[0], f[1], NULL, given, leader, best, best_count)
    for i in range(2 + count % 2, count, 2):
        rank_arms(arms, i, 2, False, turn, outcomes, f[i], f[i + 1], NULL, given, leader, best, best_count)


cdef never_inline add_given(Arm* arm, int32_t place, const_places given, float size, const_row outcome) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.count[i] += keep_if(given[i] == place, size)
        arm.total[i] += keep_if(given[i] == place, outcome[i])


cdef never_inline add_opening(Arm* arm, float size, const_row outcome) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.count[i] += size
        arm.total[i] += outcome[i]


cdef never_inline multiply(row out, const_row first, const_row second) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = first[i] * second[i]


cdef never_inline take_chance(
    const Arm* arm, float slope, float offset, const_row estimate, const_row best, const_row best_count, row chance
) noexcept nogil:
    """The arm's chance of a bound above the `best` of the others."""
    cdef Py_ssize_t i
    cdef float width
    for i in range(LANES):
        width = (offset + sqrtf(arm.count[i])) * (slope * estimate[i]) + <float>1e-30
        chance[i] = larger((best[i] / best_count[i] * arm.count[i] - arm.total[i]) / width - 2, 0)
    to_exp_of_negative(chance, LANES)


cdef never_inline expect_loss(
    const float* stakes, int arms, int favourite, const_places leader, const_row chance, row loss
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t arm
    cdef float least = stakes[favourite], stake
    fill_row(loss, 0)
    for arm in range(arms):
        stake = stakes[arm] - least
        for i in range(LANES if stake else 0):
            loss[i] += keep_if(leader[i] == arm, stake)
    for i in range(LANES):
        loss[i] = least + loss[i] * (1 - chance[i])


cdef float sum_of(const_row values) noexcept nogil:
    cdef float parts[8]
    cdef Py_ssize_t i, k
    for k in range(8):
        parts[k] = values[k]
    for i in range(8, LANES, 8):
        for k in range(8):
            parts[k] += values[i + k]
    return ((parts[0] + parts[4]) + (parts[1] + parts[5])) + ((parts[2] + parts[6]) + (parts[3] + parts[7]))


cdef class BatherRule:
    """`slopes[arm]` is a·(the stated spread of an average batch). It holds only settings, so it serves all threads.

    With `freedom` > 0 the spread is estimated from the opening batch instead, though never below √floor of the stated
    one. Gaussian outcomes then draw the estimate with mean `truth` (true over stated variance). 0/1 outcomes compute
    it from their rate, `base_rate + rate_step·mean`, and `truth` is 1 over the stated variance. A challenger's mean is
    net of `worthwhile`.
    """

    cdef const Step[::1] steps
    cdef const int32_t[:, ::1] net
    cdef const float[:, ::1] quantiles
    cdef const float[::1] slopes, truth
    cdef const double[::1] freedom
    cdef int arms, slots, last_choice
    cdef bint is_estimating
    cdef float offset
    cdef double floor, base_rate, rate_step, worthwhile

    def __init__(self, steps, net, quantiles, slopes, offset, freedom, truth, floor, base_rate, rate_step, worthwhile):
        cdef int index
        self.steps, self.net, self.quantiles = steps, net, quantiles
        self.slopes, self.offset, self.arms = slopes, offset, len(slopes)
        self.freedom, self.truth, self.floor, self.is_estimating = freedom, truth, floor, any(freedom)
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile
        for index in range(self.steps.shape[0]):
            if self.steps[index].chosen >= 0:
                self.slots, self.last_choice = max(self.slots, self.steps[index].chosen + 1), index

    def simulate(
        self,
        BatchLaws laws not None,
        const float[:, ::1] gaps,
        const float[:, ::1] stakes,
        const uint64_t[::1] keys,
        Py_ssize_t first,
        Py_ssize_t count,
        const unsigned char[::1] cancelled,
        Py_ssize_t replicate,
    ):
        """At each point, the sum and the sum of squares of `count` replicates' mean losses. Void once `cancelled`.

        A loss is Σ gap·count before the last batch, and the stake of the arm that gets that one. A `replicate` is so
        many runs: whole blocks, or else two, which are no more alike than independent runs.
        """
        cdef _Block block = _Block(self, laws, gaps, stakes, keys, cancelled)
        cdef Py_ssize_t points = gaps.shape[0], blocks = max(replicate // LANES, 1), done = 0, point
        cdef double[:, ::1] sums = np.zeros((points, 2))
        cdef double[::1] totals = np.zeros(points)
        cdef float* loss
        with nogil:
            while done < count * replicate and block.play((first * replicate + done) // LANES, blocks):
                for point in range(points):
                    loss = &block.losses[point, 0]
                    if replicate == 2:
                        add_pairs(loss, loss + PAIRS, count - done // 2, &sums[point, 0])
                        continue
                    totals[point] += sum_of(loss)
                    if (done + LANES) % replicate == 0:
                        sums[point, 0] += totals[point] / replicate
                        sums[point, 1] += totals[point] / replicate * (totals[point] / replicate)
                        totals[point] = 0
                done += LANES
        return np.asarray(sums)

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


cdef class _Block:
    """One thread's room for LANES runs at each point. A point's rows are its arms, their estimates and its choices."""

    cdef BatherRule rule
    cdef BatchLaws laws
    cdef const float[:, ::1] gaps, stakes
    cdef const uint64_t[::1] keys
    cdef const unsigned char[::1] cancelled
    cdef float[:, ::1] state, outcomes, noise, chi_squares, last_slopes, losses, work
    cdef size_t[:, ::1] factors  # where each arm's row is: for each step of a stretch, and then a point's own
    cdef int32_t[::1] favourites
    cdef int32_t nobody[LANES]
    cdef Py_ssize_t stretch, rows
    cdef Source normals, coins  # apart, so that all rules meet the same outcomes

    def __init__(self, BatherRule rule, BatchLaws laws, gaps, stakes, keys, cancelled):
        cdef Py_ssize_t points = len(gaps), arms = rule.arms, steps = rule.steps.shape[0]
        favourites = np.asarray(stakes).argmin(axis=1)
        self.rule, self.laws, self.keys, self.cancelled = rule, laws, keys, cancelled
        self.gaps, self.stakes, self.favourites = gaps, stakes, favourites.astype(np.int32)
        self.stretch = min(max(NOISE_ROWS // (arms + laws.kinds), 1), 4 * points, steps)
        self.rows = 3 * arms + rule.slots
        self.state = aligned_rows(self.rows * (points if self.stretch < steps else 1))
        self.outcomes, self.noise = aligned_rows(self.stretch * laws.kinds), aligned_rows((self.stretch + 1) * arms)
        self.work, self.losses, self.chi_squares = aligned_rows(7), aligned_rows(points), aligned_rows(arms)
        # In the last choice the favourite gets a hopeless bonus, even if it is known and has none.
        self.last_slopes = np.where(np.arange(arms) == favourites[:, None], np.float32(1), rule.slopes)
        self.factors = np.zeros((self.stretch + 1, arms), np.uintp)
        self.normals = Source(&rule.quantiles[0, 0], &rule.net[0, 0], rule.net.shape[0], rule.net.shape[1], 0, 0, 0)
        self.coins = self.normals
        self.coins.quantiles = &rule.quantiles[1, 0]
        memset(self.nobody, -1, sizeof(self.nobody))
        fill_row(&self.work[5, 0], 1)
        fill_row(&self.work[6, 0], -1e20)

    cdef bint play(self, Py_ssize_t block, Py_ssize_t blocks) noexcept nogil:
        """False if it was cancelled."""
        cdef Py_ssize_t steps = self.rule.steps.shape[0], first = 0, end, index, point
        cdef Stream stream
        start_block(&self.normals, self.keys[0], block, blocks)
        start_block(&self.coins, self.keys[1], block, blocks)
        if self.rule.is_estimating:
            seed_stream(&stream, self.keys[1], block * LANES)
        while first < steps and not is_set(&self.cancelled[0]):
            end = min(first + self.stretch, steps)
            for index in range(first, end):
                self.draw_noise(index, index - first, &stream)
            for point in range(self.gaps.shape[0]):
                self.advance(point, first, end)
            first = end
        return first == steps

    cdef inline void draw_noise(self, Py_ssize_t index, Py_ssize_t place, Stream* stream) noexcept nogil:
        """What this step needs at every point. A known arm's error is the first step's normal."""
        cdef const Step* step = &self.rule.steps[index]
        cdef Py_ssize_t arms = self.rule.arms, arm
        cdef float* noise = &self.noise[place * arms, 0]
        cdef const float* z
        if step.law >= 0:
            z = draw(&self.normals, step.normal, &self.work[0, 0])
            if index == 0:
                memcpy(&self.work[1, 0], z, ROW_BYTES)
            self.laws.fill(step.law, z, &self.work[1, 0], &self.outcomes[place * self.laws.kinds, 0])
        for arm in range(arms if step.chosen >= 0 else 0):
            self.factors[place, arm] = <size_t>draw(&self.coins, step.coins + arm, noise + arm * LANES)
        if self.rule.is_estimating and step.opener >= 0 and self.rule.freedom[step.opener] and not self.rule.rate_step:
            draw_chi_square(stream, self.rule.freedom[step.opener], &self.chi_squares[step.opener, 0])

    cdef inline void advance(self, Py_ssize_t point, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t steps = self.rule.steps.shape[0], index
        cdef int count = self.rule.arms, favourite = self.favourites[point], arm
        cdef Arm* arms = <Arm*>&self.state[self.rows * point * (self.stretch < steps), 0]
        cdef float* estimates = <float*>(arms + count)
        cdef int32_t* choices = <int32_t*>(estimates + count * LANES)
        cdef const float** own = <const float**>&self.factors[self.stretch, 0]
        cdef float* best = &self.work[2, 0]
        cdef float* loss = &self.losses[point, 0]
        cdef const float* outcomes
        cdef const int32_t* given
        cdef const Step* step
        cdef Turn turn = Turn(&self.laws.law_of[point, 0], NULL, &self.rule.slopes[0], self.rule.offset, 0)
        if first == 0:
            memset(arms, 0, count * sizeof(Arm))
        for index in range(first, end):
            step, outcomes = &self.rule.steps[index], &self.outcomes[(index - first) * self.laws.kinds, 0]
            given = choices + step.given * LANES if step.given >= 0 else self.nobody
            if step.opener >= 0:
                arm = step.opener
                add_opening(arms + arm, step.size, outcomes + turn.law_of[arm] * LANES)
                if self.rule.is_estimating:
                    self.rule.estimate(arm, arms + arm, &self.chi_squares[arm, 0], estimates + arm * LANES)
            if step.chosen < 0:
                for arm in range(count if step.given >= 0 else 0):
                    add_given(arms + arm, arm, given, step.size, outcomes + turn.law_of[arm] * LANES)
                continue
            turn.size, turn.factors = step.size, <const float**>&self.factors[index - first, 0]
            if self.rule.is_estimating or index == self.rule.last_choice:
                memcpy(own, turn.factors, count * sizeof(float*))
                turn.factors = own
                for arm in range(count if self.rule.is_estimating else 0):
                    multiply(&self.noise[self.stretch * count + arm, 0], own[arm], estimates + arm * LANES)
                    own[arm] = &self.noise[self.stretch * count + arm, 0]
            if index == self.rule.last_choice:  # among the others
                own[favourite], turn.slopes = &self.work[6, 0], &self.last_slopes[point, 0]
            choose_arm(arms, count, &turn, outcomes, given, choices + step.chosen * LANES, best, best + LANES)
            if index == self.rule.last_choice:
                take_chance(
                    arms + favourite, self.rule.slopes[favourite], turn.offset,
                    estimates + favourite * LANES if self.rule.is_estimating else &self.work[5, 0], best, best + LANES,
                    &self.work[4, 0],
                )
                expect_loss(
                    &self.stakes[point, 0], count, favourite, choices + step.chosen * LANES, &self.work[4, 0], loss
                )
        for arm in range(count if end == steps else 0):
            if self.gaps[point, arm]:
                add_scaled_row(loss, arms[arm].count, self.gaps[point, arm])
