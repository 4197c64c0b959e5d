"""The losses of an EliminationPolicy, several times as fast as `Experiment` finds them.

The arms still in have all had the same items, so a run needs only each arm's sum of outcomes, and one variate for it
at each look. The first arm's sum is scaled to another arm's items. Items are not rounded to whole ones.
"""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint64_t

from .lanes cimport (
    LANES, PAIRS, add_pairs, add_scaled_row, aligned_rows, choose, const_row, fill_row, is_set, keep_if, larger,
    never_inline, row,
)
from .outcomes cimport BatchOutcome, Expansion, binomial_outcome, deviation_at, expansion_of, whole_count
from .policies cimport EliminationPolicy
from .shares cimport NEARLY_NONE, TIE
from .simulation cimport Experiment, Stage
from .variates cimport Supply, draw_normals, seed_supply

import numpy as np

cdef extern from * nogil:
    """
    #define KBANDIT_OUT ((float)-1e30)
    """
    const float OUT "KBANDIT_OUT"  # the sum of an arm that has been dropped
cdef float NO_LOOK = 1e3


# From one look to the next.
cdef struct Leg:
    Py_ssize_t update
    Py_ssize_t seen  # the stages whose outcomes are in at its start
    float level  # the mean drift in those that are new
    float fewest  # of those items that an arm still in can have had
    float share, held  # of all items: the leg's own, and the holdback's part of them
    float later_share, later_held  # the same, to the end

# Rows that are common to all arms.
cdef struct Field:
    float items[LANES]  # of one arm, new at this look
    float root[LANES]
    float inverse[LANES]  # of the root
    float seen[LANES]
    float best[LANES]
    float best_variance[LANES]
    float pooled[LANES]
    float noise[LANES]  # the variance of a sum whose arm has a variance of 1
    float floor[LANES]
    float first_in[LANES]
    float left[LANES]  # of the challengers
    float gaps[LANES]  # their sum
    float loss[LANES]


cdef class Race(Experiment):
    def losses(
        self,
        const double[:, ::1] means,
        const float[:, ::1] gaps,
        bint by_winner,
        const uint64_t[::1] keys,
        Py_ssize_t first_pair,
        Py_ssize_t pairs,
        const unsigned char[::1] cancelled,
    ):
        cdef _Track track = _Track(self)
        cdef double[:, ::1] sums = np.zeros((means.shape[0], 2))
        cdef Py_ssize_t done = 0, point
        with nogil:
            while done < pairs:
                seed_supply(&track.supply, keys[0], 2 * (first_pair + done))
                track.drawn = 0
                for point in range(means.shape[0]):
                    if is_set(&cancelled[0]):
                        break
                    track.play(&means[point, 0], &gaps[point, 0], by_winner)
                    add_pairs(track.field.loss, track.field.loss + PAIRS, pairs - done, &sums[point, 0])
                done += PAIRS
        return np.asarray(sums)


cdef class _Track:
    """One thread's room for LANES runs. Sums of 0/1 outcomes count successes, and others are in standard units."""

    cdef Race race
    cdef EliminationPolicy policy
    cdef float[:, ::1] room
    cdef Py_ssize_t[::1] indices
    cdef Py_ssize_t arms, count, drawn, running
    cdef Py_ssize_t* leg_of  # each stage
    cdef Py_ssize_t* runners  # the challengers that are still in some run
    cdef Leg* legs
    cdef Expansion* laws  # of each arm, at the rate that it last had
    cdef Field* field
    cdef float* sums
    cdef float* shares  # of a challenger that is still in, on each leg
    cdef float* normals
    cdef float weight, items, unit  # the first arm's weight; what a share of 1 is; a standard unit of one item
    cdef bint is_known, is_alike
    cdef Supply supply

    def __init__(self, Race race):
        cdef Py_ssize_t arms = race.variances.shape[0], stages = race.stages.shape[0], most, arm
        self.race, self.policy, self.arms = race, <EliminationPolicy?>race.policy, arms
        self.weight, self.is_known = self.policy.first_weight, race.stated_spreads[0] == 0
        self.items, self.unit = (race.items, race.rate_step) if race.rate_step else (1.0, 1.0)
        self.is_alike = True
        for arm in range(2, arms):
            self.is_alike &= race.stated_spreads[arm] == race.stated_spreads[1]
        most = self.policy.bounds.shape[0]
        self.room = aligned_rows(sizeof(Field) // sizeof(float) // LANES + 2 * arms + most * (arms + 2))
        self.indices = np.empty(stages + arms, np.intp)
        self.leg_of, self.runners = &self.indices[0], &self.indices[stages]
        self.field = <Field*>&self.room[0, 0]
        self.sums = <float*>(self.field + 1)
        self.shares = self.sums + arms * LANES
        self.normals = self.shares + most * LANES
        self.laws = <Expansion*>(self.normals + most * arms * LANES)
        self.legs = <Leg*>(self.laws + arms)
        for arm in range(arms):
            self.laws[arm] = expansion_of(0)
            if not race.rate_step:
                self.laws[arm].spread = sqrtf(race.variances[arm] / (1 if arm else self.weight))
        self.find_legs()

    cdef void find_legs(self) noexcept:
        cdef const Stage* stages = &self.race.stages[0]
        cdef Leg* leg = self.legs
        cdef Py_ssize_t index, stage, update = 0
        cdef float share
        for index in range(self.race.stages.shape[0]):
            if stages[index].update >= 0:
                update = stages[index].update
                if stages[index].visible and self.policy.bounds[update] < NO_LOOK:
                    leg += 1
                    leg.update, leg.seen, share = update, stages[index].visible, 0
                    for stage in range((leg - 1).seen, leg.seen):
                        share += stages[stage].share
                        leg.level += stages[stage].share * stages[stage].level
                    leg.level /= share + NEARLY_NONE
                    leg.fewest = share * self.items / (self.arms - 1 + self.weight)
            leg.share += stages[index].share
            leg.held += stages[index].share * self.policy.holdbacks[update]
            self.leg_of[index] = leg - self.legs
        self.count = leg - self.legs + 1
        for index in range(self.count - 1, -1, -1):
            leg = self.legs + index
            leg.later_share = leg.share + (leg[1].later_share if index + 1 < self.count else 0)
            leg.later_held = leg.held + (leg[1].later_held if index + 1 < self.count else 0)

    cdef inline float* normals_of(self, Py_ssize_t look) noexcept nogil:
        """A row for each arm, which all points share. A known arm's error is the first row of the first look."""
        while self.drawn < look * self.arms:
            draw_normals(&self.supply, self.normals + self.drawn * LANES, True)
            self.drawn += 1
        return self.normals + (look - 1) * self.arms * LANES

    cdef void play(self, const double* means, const float* gaps, bint by_winner) noexcept nogil:
        cdef Field* field = self.field
        cdef Leg* leg
        cdef Py_ssize_t arm, look, i
        cdef float gap = 0
        cdef bint is_open = True
        fill_row(self.sums, 0)
        for arm in range(1, self.arms):
            fill_row(self.sums + arm * LANES, 0)
            self.runners[arm - 1] = arm
            gap += gaps[arm]
        self.running = self.arms - 1
        fill_row(field.gaps, gap)
        fill_row(field.left, self.running)
        fill_row(field.first_in, 1)
        fill_row(field.seen, 0)
        fill_row(field.loss, 0)
        for look in range(self.count):
            leg = self.legs + look
            if look:
                self.observe(look, means)
                is_open = self.drop(leg.update, gaps) and self.can_differ(gaps)
            give_out(
                field, self.shares + look * LANES, self.weight, gaps[0], self.policy.holdbacks[leg.update],
                leg.share if is_open else leg.later_share, leg.held if is_open else leg.later_held,
            )
            if not is_open:
                break
        for i in range(LANES if by_winner else 0):
            field.loss[i] = (field.gaps[i] + field.first_in[i] * gaps[0]) / (field.left[i] + field.first_in[i])

    cdef inline bint can_differ(self, const float* gaps) noexcept nogil:
        """Whether it still matters which arms are dropped. It does not once all that any run has left lose alike."""
        cdef Py_ssize_t place, i
        cdef int has_first = 0
        for place in range(1, self.running):
            if gaps[self.runners[place]] != gaps[self.runners[0]]:
                return True
        for i in range(LANES if gaps[0] != gaps[self.runners[0]] else 0):
            has_first |= self.field.first_in[i] > 0
        return has_first

    cdef inline void observe(self, Py_ssize_t look, const double* means) noexcept nogil:
        """Adds the new outcomes to the sums, and finds the challengers' best and pooled sums."""
        cdef const Stage* stages = &self.race.stages[0]
        cdef Field* field = self.field
        cdef Leg* leg = self.legs + look
        cdef const float* z = self.normals_of(look)
        cdef const float* shares
        cdef Py_ssize_t stage, place, arm, i
        cdef float base = self.race.base_rate, error = self.unit * self.race.known_spread
        fill_row(field.items, 0)
        for stage in range((leg - 1).seen, leg.seen):
            shares = self.shares + self.leg_of[stage] * LANES
            add_scaled_row(field.items, shares, stages[stage].share * self.items)
            if self.is_known and stages[stage].level != leg.level:  # between other arms, this much cancels
                add_scaled_row(
                    self.sums, shares, stages[stage].share * self.items * self.unit * (leg.level - stages[stage].level)
                )
        count_items(field, self.race.rate_step != 0)
        for i in range(LANES if self.is_known else 0):
            self.sums[i] += field.items[i] * (base + error * self.normals[i])
        if not self.is_known:
            self.add_outcomes(0, means[0] + leg.level, self.weight, leg.fewest, z)
        fill_row(field.best, OUT)
        fill_row(field.pooled, 0)
        for place in range(self.running):
            arm = self.runners[place]
            self.add_outcomes(arm, means[arm] + leg.level, 1, leg.fewest, z + arm * LANES)

    cdef inline void add_outcomes(
        self, Py_ssize_t arm, double mean, float weight, float fewest, const float* z
    ) noexcept nogil:
        cdef Field* field = self.field
        cdef float* sums = self.sums + arm * LANES
        cdef Expansion* law = self.laws + arm
        cdef double rate = self.race.base_rate + self.race.rate_step * (mean + self.race.worthwhile * (arm > 0))
        if not self.race.rate_step:
            add_gaussian(sums, field, mean, law.spread, z)
            return
        if law.rate != <float>rate:
            law[0] = expansion_of(rate)
        if weight == 1 and fewest >= law.fewest:
            add_many_successes(sums, field, law[0], z)
        else:
            add_successes(sums, field, min(max(rate, 0), 1), weight, z)

    cdef inline bint drop(self, Py_ssize_t update, const float* gaps) noexcept nogil:
        """As `EliminationPolicy.decide`. False once every run has one arm left."""
        cdef Field* field = self.field
        cdef const float* spreads = &self.race.stated_spreads[0]
        cdef float first[LANES]
        cdef float first_variance = spreads[0] * spreads[0] / self.weight, bound = self.policy.bounds[update]
        cdef float variance = -1, unit = self.items * self.unit * self.unit
        cdef Py_ssize_t place, arm, kept = 0, i
        cdef int is_open = 0
        for i in range(LANES):
            field.noise[i] = field.seen[i] * unit
        if self.policy.rise:
            scale_to_rate(field, self.sums, self.weight, self.race.base_rate, self.policy.least_noise)
        fill_row(field.best_variance, spreads[1] * spreads[1])
        for place in range(0 if self.is_alike else self.running):
            arm = self.runners[place]
            mark_leader(field, self.sums + arm * LANES, spreads[arm] * spreads[arm])
        join_first(
            field, self.sums, first, first_variance, self.race.rate_step * self.race.worthwhile,
            self.policy.shifts[update], 1e-4 if self.race.rate_step else 0,
        )
        fill_row(field.left, 0)
        fill_row(field.gaps, 0)
        for place in range(self.running):
            arm = self.runners[place]
            if variance != spreads[arm] * spreads[arm]:
                variance = spreads[arm] * spreads[arm]
                set_floor(field, bound, variance)
            self.runners[kept] = arm
            kept += keep_above(self.sums + arm * LANES, field, gaps[arm])
        self.running = kept
        if variance != first_variance:
            set_floor(field, bound, first_variance)
        for i in range(LANES):
            field.first_in[i] = keep_if(first[i] >= field.floor[i], 1)
            is_open |= field.left[i] + field.first_in[i] > <float>1
        for i in range(LANES):
            self.sums[i] = choose(field.first_in[i] > 0, self.sums[i], OUT)
        return is_open


cdef never_inline count_items(Field* field, bint with_inverse) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.seen[i] += field.items[i]
        field.root[i] = sqrtf(field.items[i])
    for i in range(LANES if with_inverse else 0):
        field.inverse[i] = <float>1 / (field.root[i] + <float>1e-15)


cdef never_inline add_gaussian(row sums, Field* field, float mean, float spread, const_row z) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        sums[i] += field.items[i] * mean + field.root[i] * spread * z[i]
        field.best[i] = larger(sums[i], field.best[i])


cdef never_inline add_many_successes(row sums, Field* field, Expansion law, const_row z) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        sums[i] += whole_count(field.items[i] * law.rate + deviation_at(&law, field.root[i], field.inverse[i], z[i]))
    pool(sums, field)


cdef never_inline add_successes(row sums, Field* field, double rate, float weight, const_row z) noexcept nogil:
    cdef BatchOutcome outcome
    cdef Py_ssize_t i
    for i in range(LANES):
        outcome.count[i] = keep_if(sums[i] > OUT, field.items[i] * weight)
    binomial_outcome(outcome.count, rate, rate, 1, z, &outcome)
    add_scaled_row(sums, outcome.total, 1 / weight)
    pool(sums, field)


cdef inline void pool(const_row sums, Field* field) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.best[i] = larger(sums[i], field.best[i])
        field.pooled[i] += larger(sums[i], 0)


cdef never_inline scale_to_rate(Field* field, const_row first, float weight, float base, float least) noexcept nogil:
    cdef Py_ssize_t i
    cdef float rate, unit = 1 / (base * (1 - base))
    for i in range(LANES):
        rate = (field.pooled[i] + weight * larger(first[i], 0)) / (
            field.seen[i] * (field.left[i] + weight * field.first_in[i])
        )
        field.noise[i] *= larger(rate * (<float>1 - rate) * unit, least)


cdef never_inline mark_leader(Field* field, const_row sums, float variance) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.best_variance[i] = choose(sums[i] == field.best[i], variance, field.best_variance[i])


cdef never_inline join_first(
    Field* field, const_row sums, row first, float variance, float cost, float shift, float tie
) noexcept nogil:
    """Gives the first arm its head start, and the successes that a change must make up for."""
    cdef Py_ssize_t i
    for i in range(LANES):
        first[i] = sums[i] + cost * field.seen[i]
    for i in range(LANES if shift else 0):
        first[i] += shift * sqrtf(field.noise[i] * (variance + field.best_variance[i]))
    for i in range(LANES):
        field.best_variance[i] = choose(first[i] > field.best[i], variance, field.best_variance[i])
        field.best[i] = larger(first[i], field.best[i])
        field.best[i] -= tie + TIE * <float>0.1 * fabsf(field.best[i])


cdef never_inline set_floor(Field* field, float bound, float variance) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.floor[i] = field.best[i] - bound * sqrtf(field.noise[i] * (variance + field.best_variance[i]))


cdef inline bint keep_above(row sums, Field* field, float gap) noexcept nogil:
    """Whether the arm is still in some run."""
    cdef Py_ssize_t i
    cdef int is_in, is_any = 0
    for i in range(LANES):
        is_in = sums[i] >= field.floor[i]
        is_any |= is_in
        sums[i] = choose(is_in, sums[i], OUT)
        field.left[i] += keep_if(is_in, 1)
        field.gaps[i] += keep_if(is_in, gap)
    return is_any


cdef never_inline give_out(
    Field* field, row shares, float weight, float first_gap, float holdback, float share, float held
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float each, gap, is_out
    for i in range(LANES):
        each, is_out = <float>1 / (field.left[i] + weight * field.first_in[i]), <float>1 - field.first_in[i]
        gap = each * (field.gaps[i] + field.first_in[i] * (weight * first_gap))
        field.loss[i] += share * gap + held * is_out * (first_gap - gap)
        shares[i] = each * (<float>1 - holdback * is_out)
