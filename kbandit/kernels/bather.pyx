"""Simulates Bather's rule with whole batches, in blocks of LANES runs, at many points (sets of true means) at once.

After an opening batch each, the next batch goes to the arm with the largest
    (total + root·slope·(2 + ζ)) / count,   root = offset + √count,   ζ ~ Exp(1).
offset is 0 in the batch rule (2.3) and positive in Bather's original (1.2). Counts are in units of the average batch,
so that equal batches add up exactly in float32.
"""

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from .lanes cimport (
    LANES, PAIRS, add_pairs, aligned_rows, always_inline, choose, const_places, const_row, fill_row, is_set, keep_if,
    never_inline, places, row, scale_by,
)
from .outcomes cimport Law, fill_outcomes
from .variates cimport (
    Supply, draw_chi_square, draw_exponential_pair, draw_normals, draw_swapped_exponentials, seed_supply,
)

import numpy as np


cdef enum:
    NOISE_ROWS = 1024  # drawn ahead, so that a point plays many batches while its arms are in the nearest cache
    MOST_AHEAD = 16  # batches for each point: one point gains nothing by more

cdef struct Arm:
    float total[LANES]
    float count[LANES]
    float root[LANES]
    float estimate[LANES]  # of the spread, over the stated one, in a rule that makes one

# A batch is chosen in one pass over the arms, and given out in the pass that chooses the next.
cdef struct Choice:
    int32_t arm[LANES]
    float root[LANES]  # that arm's, once it has the batch

cdef struct Turn:
    const int32_t* law_of
    float offset
    float given_size
    float size


cdef always_inline rank_arms(
    Arm* arms, int first, int count, bint is_start, const Turn* turn, const_row outcomes,
    const_row factors, const_places given, const_row root, places leader, row best, row best_count,
) noexcept nogil:
    """Bounds are compared cross-multiplied, so an arm costs no division.

    `count` and `is_start` are constants at each call, so the loop over the arms is unrolled.
    """
    cdef Py_ssize_t i, k
    cdef Py_ssize_t rows[3]
    cdef float size = turn.given_size, top = 0, top_count = 0, items, total, own_root, bound
    cdef int32_t place = 0
    cdef bint got, leads
    for k in range(count):
        rows[k] = <Py_ssize_t>turn.law_of[first + k] * LANES
    arms += first
    factors += first * LANES
    for i in range(LANES):
        if not is_start:
            top, top_count, place = best[i], best_count[i], leader[i]
        for k in range(count):
            got = given[i] == first + <int32_t>k
            items, total = arms[k].count[i] + keep_if(got, size), arms[k].total[i] + keep_if(got, outcomes[rows[k] + i])
            own_root = choose(got, root[i], arms[k].root[i])
            arms[k].count[i], arms[k].total[i], arms[k].root[i] = items, total, own_root
            bound = total + own_root * factors[k * LANES + i]
            leads = (is_start and k == 0) | (bound * top_count > top * items)
            top, top_count = bound if leads else top, items if leads else top_count
            place = max((first + <int32_t>k) & -<int32_t>leads, place) if k or not is_start else 0
        leader[i], best[i], best_count[i] = place, top, top_count


cdef never_inline choose_arm(
    Arm* arms, int count, const Turn* turn, const_row outcomes, const_row factors, const_places given, const_row root,
    places leader, row next_root,
) noexcept nogil:
    """`outcomes` are those of the batch that was `given`, a row for each law. `factors` are the arms' slope·(2 + ζ)."""
    cdef float best[LANES]
    cdef float size = turn.size, offset = turn.offset
    cdef int i
    if count % 2:
        rank_arms(arms, 0, 3, True, turn, outcomes, factors, given, root, leader, best, next_root)
    else:
        rank_arms(arms, 0, 2, True, turn, outcomes, factors, given, root, leader, best, next_root)
    for i in range(2 + count % 2, count, 2):
        rank_arms(arms, i, 2, False, turn, outcomes, factors, given, root, leader, best, next_root)
    for i in range(LANES):
        next_root[i] = offset + sqrtf(next_root[i] + size)


cdef never_inline open_arm(Arm* arm, const_row outcome, float part, float size, float offset) noexcept nogil:
    cdef float root = offset + sqrtf(size * part)
    cdef Py_ssize_t i
    for i in range(LANES):
        arm.total[i], arm.count[i], arm.root[i] = outcome[i] * part, size * part, root


cdef never_inline apply_estimate(row out, const_row factor, const Arm* arm) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        out[i] = factor[i] * arm.estimate[i]


cdef never_inline add_loss(
    row loss, const Arm* arm, int32_t place, const_places given, float size, float gap
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        loss[i] += gap * (arm.count[i] + keep_if(given[i] == place, size))


cdef class BatherRule:
    """`slopes[arm]` is a·(the stated spread of an average batch). It holds only settings, so it serves all threads.

    With `freedom` > 0 the spread is estimated from the opening batch instead, though never below √floor of the stated
    one. Gaussian outcomes then draw the estimate with mean `truth` (true over stated variance). 0/1 outcomes compute
    it from their rate, `base_rate + rate_step·mean`, and `truth` is 1 over the stated variance. A challenger's mean is
    net of `worthwhile`.
    """

    cdef const float[::1] slopes, truth
    cdef const double[::1] freedom
    cdef int arms, known
    cdef bint is_estimating
    cdef float offset
    cdef double floor, base_rate, rate_step, worthwhile

    def __init__(self, slopes, offset, known, freedom, truth, floor, base_rate, rate_step, worthwhile):
        self.slopes, self.offset, self.arms, self.known = slopes, offset, len(slopes), known
        self.freedom, self.truth, self.floor, self.is_estimating = freedom, truth, floor, any(freedom)
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile

    cdef void draw_noise(self, Supply* supply, int batch, float* noise) noexcept nogil:
        """What this batch needs at every point: a row for each arm and a spare."""
        cdef int arm = batch + self.known
        if arm < self.arms:
            if self.freedom[arm] > 0 and self.rate_step == 0:
                draw_chi_square(&supply.stream, self.freedom[arm], noise)
            return
        if self.arms == 2:
            draw_swapped_exponentials(supply, noise, noise + LANES, 2)
        else:  # among more arms a swap would leave a pair's runs alike, and not opposite
            for arm in range(0, self.arms, 2):
                draw_exponential_pair(&supply.stream, noise + arm * LANES, noise + (arm + 1) * LANES, 2)
        for arm in range(self.arms):
            scale_by(noise + arm * LANES, self.slopes[arm])

    cdef void open(self, int index, Arm* arm, const_row outcome, float size, const_row chi_square) noexcept nogil:
        cdef double freedom = self.freedom[index], rate, estimate
        cdef Py_ssize_t i
        # A vanishing sample gives a known arm its mean without spending items.
        open_arm(arm, outcome, 1e-20 if index < self.known else 1, size, self.offset)
        if self.is_estimating:
            fill_row(arm.estimate, 1)
        for i in range(LANES if freedom > 0 else 0):
            if self.rate_step == 0:
                estimate = chi_square[i] / freedom
            else:
                rate = self.base_rate + self.rate_step * (arm.total[i] / arm.count[i] + self.worthwhile * (index > 0))
                estimate = rate * (1 - rate) * (freedom + 1) / freedom
            arm.estimate[i] = <float>sqrt(max(estimate * self.truth[index], self.floor))

    def simulate(
        self,
        const float[::1] sizes,
        const int32_t[::1] batch_class,
        const Law[:, ::1] laws,
        Py_ssize_t opposed,
        const float[:, :, ::1] tables,
        const int32_t[:, ::1] law_of,
        const float[:, ::1] gaps,
        const uint64_t[::1] keys,
        Py_ssize_t first_pair,
        Py_ssize_t pairs,
        const unsigned char[::1] cancelled,
    ):
        """At each point, the sum and the sum of squares of the pairs' mean Σ gap·count. Void once `cancelled`.

        `laws[batch_class[batch], law_of[point, arm]]` is the law of a batch's total. A batch has one normal, which the
        first `opposed` laws negate: so it moves the last arm's lead the same way whichever arm is played.
        """
        cdef Py_ssize_t points = gaps.shape[0], kinds = laws.shape[1], point, done = 0, i
        cdef int arms = self.arms, batches = sizes.shape[0], openings = arms - self.known, batch, first, end, arm
        cdef int stretch = min(max(NOISE_ROWS // arms, 1), MOST_AHEAD * points, batches)
        cdef double[:, ::1] sums = np.zeros((points, 2))
        cdef float[:, ::1] state = aligned_rows(points * arms * (sizeof(Arm) // sizeof(float) // LANES))
        cdef float[:, ::1] choices = aligned_rows(2 * points * (sizeof(Choice) // sizeof(float) // LANES))
        cdef float[:, ::1] outcomes = aligned_rows((stretch + 1) * kinds)  # from the batch before the stretch on
        cdef float[:, ::1] noise = aligned_rows(stretch * (arms + 1)), own_factors = aligned_rows(arms)
        cdef float[:, ::1] work = aligned_rows(3)
        cdef float* z = &work[0, 0]
        cdef float* known_error = &work[1, 0]
        cdef float* loss = &work[2, 0]
        cdef float* totals
        cdef const float* factors
        cdef const Law* law
        cdef Arm* own
        cdef Turn turn
        cdef Choice* before
        cdef Choice* choice = NULL
        cdef Supply outcome_supply, policy_supply  # apart, so that all rules meet the same outcomes
        with nogil:
            while done < pairs and not is_set(&cancelled[0]):
                seed_supply(&outcome_supply, keys[0], 2 * (first_pair + done))
                seed_supply(&policy_supply, keys[1], 2 * (first_pair + done))
                draw_normals(&outcome_supply, known_error, True)
                end = 0
                while end < batches and not is_set(&cancelled[0]):
                    first, end = end, min(end + stretch, batches)
                    memcpy(&outcomes[0, 0], &outcomes[stretch * kinds, 0], kinds * LANES * sizeof(float) * (first > 0))
                    for batch in range(first, end):
                        self.draw_noise(&policy_supply, batch, &noise[(batch - first) * (arms + 1), 0])
                        draw_normals(&outcome_supply, z, True)
                        law, totals = &laws[batch_class[batch], 0], &outcomes[(batch - first + 1) * kinds, 0]
                        fill_outcomes(law, kinds, opposed, &tables[0, 0, 0], z, known_error, totals)
                    for point in range(points):
                        own = <Arm*>&state[0, 0] + point * arms * (batches > stretch)
                        for batch in range(first, end):
                            totals = &outcomes[(batch - first) * kinds, 0]
                            factors = &noise[(batch - first) * (arms + 1), 0]
                            choice = <Choice*>&choices[0, 0] + 2 * point + batch % 2
                            before = choice + 1 - 2 * (batch % 2)
                            if batch >= openings:
                                turn = Turn(&law_of[point, 0], self.offset, sizes[batch - 1], sizes[batch])
                                if self.is_estimating:
                                    for arm in range(arms):
                                        apply_estimate(&own_factors[arm, 0], factors + arm * LANES, own + arm)
                                    factors = &own_factors[0, 0]
                                choose_arm(
                                    own, arms, &turn, totals, factors, before.arm, before.root, choice.arm, choice.root
                                )
                                continue
                            for arm in range(batch + self.known * (batch > 0), batch + self.known + 1):
                                i = (kinds + law_of[point, arm]) * LANES
                                self.open(arm, own + arm, totals + i, sizes[batch], factors)
                            for i in range(LANES if batch == openings - 1 else 0):
                                choice.arm[i] = -1
                        if end == batches:
                            fill_row(loss, 0)
                            for arm in range(arms):
                                if gaps[point, arm] > 0:
                                    add_loss(loss, own + arm, arm, choice.arm, sizes[batches - 1], gaps[point, arm])
                            add_pairs(loss, loss + PAIRS, pairs - done, &sums[point, 0])
                done += PAIRS
        return np.asarray(sums)
