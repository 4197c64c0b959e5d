"""The losses of an EliminationPolicy, several times as fast as `Experiment` finds them.

The arms still in have all had the same items, so a run needs only each arm's sum of outcomes, and one variate for it
at each look. The first arm's sum is scaled to another arm's items. Items are not rounded to whole ones.
Neighbouring challengers that are alike go through each loop as a pack, which shares its reads and writes.
"""

from libc.math cimport fabsf, floorf, sqrtf
from libc.stdint cimport uint32_t, uint64_t

from .lanes cimport (
    LANES, add_scaled_row, aligned_rows, always_inline, bits_of_float, choose, const_row, fill_row, float_from_bits,
    is_set, keep_if, larger, never_inline, row,
)
from .outcomes cimport BatchOutcome, Expansion, binomial_outcome, expansion_of
from .policies cimport EliminationPolicy
from .shares cimport NEARLY_NONE, TIE
from .simulation cimport Experiment, Stage
from .sobol cimport LEVELS, OPPOSED, Layout, Source, Tally, dimension_of, draw_into, start_block

import numpy as np

cdef extern from * nogil:
    """
    #define KBANDIT_OUT ((float)-1e30)
    """
    const float OUT "KBANDIT_OUT"  # the sum of an arm that has been dropped
cdef float NO_LOOK = 1e3

cdef enum:
    LARGEST_PACK = 4


# From one look to the next.
cdef struct Leg:
    Py_ssize_t update
    Py_ssize_t seen  # the stages whose outcomes are in at its start
    float level  # the mean drift in those that are new
    float share, held  # of all items: the leg's own, and the holdback's part of them
    float later_share, later_held  # the same, to the end

cdef struct Pack:
    Py_ssize_t arm  # its first
    Py_ssize_t size
    float gap
    float variance  # as the rule is told
    Expansion law  # at the rate that it last had

# How the first arm stands against the challengers at a look.
cdef struct Terms:
    float unit  # the variance of an item's part in a sum, if its arm has a variance of 1
    float weight, variance  # the first arm's
    float rate_unit, least_noise  # 0 unless standard errors follow the rate
    float cost  # the successes that a change must make up for, on each item
    float shift, bound, tie

cdef struct Leaders:
    float best[LANES]
    float pooled[LANES]

# Rows that are common to all arms.
cdef struct Field:
    float waiting[LANES]  # the items of the stages before the last, while those are gathered
    float items[LANES]  # of one arm, new at this look
    float root[LANES]
    float inverse[LANES]  # of the root
    float seen[LANES]
    Leaders challengers
    Leaders unused  # where the first arm's sums are not to count
    float rival_variance[LANES]  # of the best challenger
    float best[LANES]
    float best_variance[LANES]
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
        Py_ssize_t first,
        Py_ssize_t count,
        const unsigned char[::1] cancelled,
        Layout layout not None,
    ):
        cdef _Track track = _Track(self, layout)
        cdef Tally tally = Tally(layout, means.shape[0], first, count)
        cdef Py_ssize_t point
        with nogil:
            while tally.next_block():
                start_block(&track.source, keys[0], tally.block)
                track.drawn = 0
                for point in range(means.shape[0]):
                    if is_set(&cancelled[0]):
                        break
                    track.play(&means[point, 0], &gaps[point, 0], by_winner)
                    tally.add(point, track.field.loss)
        return tally.sums()


cdef class _Track:
    """One thread's room for LANES runs. Sums of 0/1 outcomes count successes, and others are in standard units."""

    cdef Race race
    cdef EliminationPolicy policy
    cdef float[:, ::1] room
    cdef Py_ssize_t[::1] indices
    cdef Py_ssize_t arms, count, drawn, running
    cdef Py_ssize_t* leg_of  # each stage
    cdef Pack* packs  # the first arm, and then the challengers that are still in some run
    cdef Leg* legs
    cdef Field* field
    cdef float* sums
    cdef float* shares  # of a challenger that is still in, on each leg
    cdef float* normals
    cdef float weight, items, unit  # the first arm's weight; what a share of 1 is; a standard unit of one item
    cdef float fewest  # of the new items that an arm has had, in any run
    cdef bint is_known, is_alike, has_first
    cdef Source source

    def __init__(self, Race race, Layout layout):
        cdef Py_ssize_t arms = race.variances.shape[0], stages = race.stages.shape[0], most, arm
        self.race, self.policy, self.arms = race, <EliminationPolicy?>race.policy, arms
        self.weight, self.is_known = self.policy.first_weight, race.stated_spreads[0] == 0
        self.items, self.unit = (race.items, race.rate_step) if race.rate_step else (1.0, 1.0)
        self.is_alike = True
        for arm in range(2, arms):
            self.is_alike &= race.stated_spreads[arm] == race.stated_spreads[1]
        most = self.policy.bounds.shape[0]
        self.room = aligned_rows(sizeof(Field) // sizeof(float) // LANES + 2 * arms + most * (arms + 2))
        self.indices = np.empty(stages, np.intp)
        self.leg_of = &self.indices[0]
        self.field = <Field*>&self.room[0, 0]
        self.sums = <float*>(self.field + 1)
        self.shares = self.sums + arms * LANES
        self.normals = self.shares + most * LANES
        self.packs = <Pack*>(self.normals + most * arms * LANES)
        self.legs = <Leg*>(self.packs + arms)
        fill_row(self.field.rival_variance, race.stated_spreads[1] * race.stated_spreads[1])
        self.source = layout.source(OPPOSED, LEVELS)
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
        cdef Py_ssize_t arms = self.arms, arm
        while self.drawn < look:
            for arm in range(arms):
                draw_into(
                    &self.source, dimension_of(self.drawn, arm, arms), self.normals + (self.drawn * arms + arm) * LANES
                )
            self.drawn += 1
        return self.normals + (look - 1) * self.arms * LANES

    cdef inline float form_packs(self, const double* means, const float* gaps) noexcept nogil:
        """Returns the sum of the challengers' gaps."""
        cdef const float* variances = &self.race.variances[0]
        cdef const float* spreads = &self.race.stated_spreads[0]
        cdef Pack* pack = self.packs - 1
        cdef Py_ssize_t arm
        cdef float total = 0
        for arm in range(self.arms):
            total += gaps[arm] if arm else 0
            if (
                arm > 1 and pack.size < LARGEST_PACK and means[arm] == means[arm - 1] and gaps[arm] == pack.gap
                and variances[arm] == variances[arm - 1] and spreads[arm] == spreads[arm - 1]
            ):
                pack.size += 1
                continue
            pack += 1
            pack.arm, pack.size, pack.gap, pack.variance = arm, 1, gaps[arm], spreads[arm] * spreads[arm]
            if not self.race.rate_step:
                pack.law.spread = sqrtf(variances[arm] / (1 if arm else self.weight))
        self.running, self.has_first = pack - self.packs + 1, True
        return total

    cdef void play(self, const double* means, const float* gaps, bint by_winner) noexcept nogil:
        cdef Field* field = self.field
        cdef Leg* leg = self.legs
        cdef float* shares = self.shares
        cdef Py_ssize_t look = 0, i
        cdef float holdback = self.policy.holdbacks[0]
        cdef bint matters = True
        start_runs(field, self.arms - 1, self.form_packs(means, gaps))
        while give_out(field, shares, self.weight, gaps[0], holdback, leg.share, leg.held) and matters:
            if look + 1 == self.count:
                break
            look, leg, shares = look + 1, leg + 1, shares + LANES
            self.observe(look, means)
            matters, holdback = self.drop(leg.update), self.policy.holdbacks[leg.update]
        if look + 1 < self.count:
            give_out(field, shares, self.weight, gaps[0], holdback, leg[1].later_share, leg[1].later_held)
        for i in range(LANES if by_winner else 0):
            field.loss[i] = (field.gaps[i] + field.first_in[i] * gaps[0]) / (field.left[i] + field.first_in[i])

    cdef inline void observe(self, Py_ssize_t look, const double* means) noexcept nogil:
        """Adds the new outcomes to the sums, and finds the challengers' best and pooled sums."""
        cdef const Stage* stages = &self.race.stages[0]
        cdef Field* field = self.field
        cdef Leg* leg = self.legs + look
        cdef const float* z = self.normals_of(look)
        cdef const float* shares = self.shares
        cdef Py_ssize_t stage, place, i
        cdef float base = self.race.base_rate, error = self.unit * self.race.known_spread, items = 0
        for place in range(self.arms if look == 1 else 0):
            fill_row(self.sums + place * LANES, 0)
        for stage in range((leg - 1).seen, leg.seen):
            if shares != self.shares + self.leg_of[stage] * LANES and items:
                add_scaled_row(field.waiting, shares, items)
                items = 0
            shares = self.shares + self.leg_of[stage] * LANES
            items += stages[stage].share * self.items
            if self.is_known and stages[stage].level != leg.level:  # between other arms, this much cancels
                add_scaled_row(
                    self.sums, shares, stages[stage].share * self.items * self.unit * (leg.level - stages[stage].level)
                )
        count_items(field, shares, items)
        self.fewest = invert_roots(field) if self.race.rate_step else 0
        for i in range(LANES if self.is_known else 0):
            self.sums[i] += field.items[i] * (base + error * self.normals[i])
        for place in range(self.is_known or not self.has_first, self.running):
            self.add_outcomes(self.packs + place, means, leg, z)

    cdef inline void add_outcomes(self, Pack* pack, const double* means, const Leg* leg, const float* z) noexcept nogil:
        cdef Field* field = self.field
        cdef Leaders* leaders = &field.challengers if pack.arm else &field.unused
        cdef float* sums = self.sums + pack.arm * LANES
        cdef float weight = 1 if pack.arm else self.weight
        cdef double mean = means[pack.arm] + leg.level
        cdef double rate = self.race.base_rate + self.race.rate_step * (mean + self.race.worthwhile * (pack.arm > 0))
        cdef Py_ssize_t k
        z += pack.arm * LANES
        if not self.race.rate_step:
            pack.law.rate = mean
            add_to_pack(sums, pack.size, False, &pack.law, z, field, leaders.best, leaders.pooled)
            return
        if pack.law.rate != <float>rate or not pack.law.fewest:
            pack.law = expansion_of(rate)
        if weight == 1 and self.fewest >= pack.law.fewest:
            add_to_pack(sums, pack.size, True, &pack.law, z, field, leaders.best, leaders.pooled)
            return
        for k in range(pack.size):
            add_few_successes(sums + k * LANES, field.items, min(max(rate, 0), 1), weight, z + k * LANES, leaders)

    cdef inline bint drop(self, Py_ssize_t update) noexcept nogil:
        """As `EliminationPolicy.decide`. False once all the arms that any run has left lose alike."""
        cdef Field* field = self.field
        cdef Pack* pack
        cdef float base = self.race.base_rate, variance = self.packs.variance / self.weight
        cdef Terms terms = Terms(
            self.items * self.unit * self.unit, self.weight, variance,
            <float>1 / (base * (<float>1 - base)) if self.policy.rise else 0, self.policy.least_noise,
            self.race.rate_step * self.race.worthwhile, self.policy.shifts[update], self.policy.bounds[update],
            1e-4 if self.race.rate_step else 0,
        )
        cdef Py_ssize_t place, kept = 1, k
        cdef bint matters = False
        for place in range(1, 0 if self.is_alike else self.running):
            pack = self.packs + place
            for k in range(pack.size):
                mark_leader(field, self.sums + (pack.arm + k) * LANES, pack.variance)
        self.has_first = judge_first(field, self.sums, &terms)
        for place in range(1, self.running):
            pack = self.packs + place
            if variance != pack.variance:
                variance = pack.variance
                set_floor(field, terms.bound, variance)
            if keep_pack(self.sums + pack.arm * LANES, pack.size, pack.gap, field):
                self.packs[kept] = pack[0]
                matters |= pack.gap != self.packs[not self.has_first].gap
                kept += 1
        self.running = kept
        return matters


cdef never_inline start_runs(Field* field, float challengers, float gaps) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.left[i], field.gaps[i], field.first_in[i] = challengers, gaps, 1
        field.seen[i] = field.loss[i] = keep_if(challengers < 0, gaps)  # a plain 0 would become a slow `rep stos`


cdef never_inline count_items(Field* field, const_row shares, float items) noexcept nogil:
    """The `waiting` items, and each run's share of so many more."""
    cdef Py_ssize_t i
    cdef float new, nothing = keep_if(items < 0, items)
    for i in range(LANES):
        new = field.waiting[i] + shares[i] * items
        field.items[i], field.root[i], field.seen[i] = new, sqrtf(new), field.seen[i] + new
        field.waiting[i], field.challengers.best[i], field.challengers.pooled[i] = nothing, OUT, nothing


cdef inline float invert_roots(Field* field) noexcept nogil:
    """Returns the fewest new items. Their bits are compared, as a minimum of floats is not vectorised."""
    cdef Py_ssize_t i
    cdef uint32_t least = 0xFFFFFFFFU
    for i in range(LANES):
        field.inverse[i] = <float>1 / (field.root[i] + <float>1e-15)
        least = min(least, bits_of_float(field.items[i]))
    return float_from_bits(least)


cdef always_inline add_to_arms(
    row sums, int size, bint is_count, const Expansion* law, const_row z, const_row items, const_row root,
    const_row inverse, row best, row pooled,
) noexcept nogil:
    """`deviation_at`, in powers of z. With so many items, no quantile of the net gives a count under 0."""
    cdef float rate = law.rate, spread = law.spread, skew = law.skew, linear = law.linear, cubic = law.cubic
    cdef float middle, slope, bend = 0, top, total = 0, each, x
    cdef Py_ssize_t i, k
    for i in range(LANES):
        middle, slope, top = items[i] * rate, root[i] * spread, best[i]
        if is_count:
            middle, slope, bend = middle + (<float>0.5 - skew), slope + inverse[i] * linear, inverse[i] * cubic
            total = pooled[i]
        for k in range(size):
            x = z[k * LANES + i]
            each = floorf(middle + x * (slope + x * (skew - bend * x))) if is_count else middle + x * slope
            each += sums[k * LANES + i]
            sums[k * LANES + i], top, total = each, larger(each, top), total + larger(each, 0)
        best[i] = top
        if is_count:
            pooled[i] = total


cdef always_inline add_by_size(
    row sums, int size, bint is_count, const Expansion* law, const_row z, const Field* field, row best, row pooled
) noexcept nogil:
    """A size that is a constant lets the compiler unroll the loop over the arms."""
    if size == 1:
        add_to_arms(sums, 1, is_count, law, z, field.items, field.root, field.inverse, best, pooled)
    elif size == 2:
        add_to_arms(sums, 2, is_count, law, z, field.items, field.root, field.inverse, best, pooled)
    elif size == 3:
        add_to_arms(sums, 3, is_count, law, z, field.items, field.root, field.inverse, best, pooled)
    else:
        add_to_arms(sums, LARGEST_PACK, is_count, law, z, field.items, field.root, field.inverse, best, pooled)


cdef never_inline add_to_pack(
    row sums, int size, bint is_count, const Expansion* law, const_row z, const Field* field, row best, row pooled
) noexcept nogil:
    if is_count:
        add_by_size(sums, size, True, law, z, field, best, pooled)
    else:
        add_by_size(sums, size, False, law, z, field, best, pooled)


cdef never_inline add_few_successes(
    row sums, const_row items, double rate, float weight, const_row z, Leaders* leaders
) noexcept nogil:
    cdef BatchOutcome outcome
    cdef float each = 1 / weight
    cdef Py_ssize_t i
    for i in range(LANES):
        outcome.count[i] = keep_if(sums[i] > OUT, items[i] * weight)
    binomial_outcome(outcome.count, rate, rate, 1, z, &outcome)
    for i in range(LANES):
        sums[i] += each * outcome.total[i]
        leaders.best[i] = larger(sums[i], leaders.best[i])
        leaders.pooled[i] += larger(sums[i], 0)


cdef never_inline mark_leader(Field* field, const_row sums, float variance) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.rival_variance[i] = choose(sums[i] == field.challengers.best[i], variance, field.rival_variance[i])


cdef inline float floor_of(float best, float bound, float noise, float variances) noexcept nogil:
    return best - bound * sqrtf(noise * variances)


cdef inline bint judge_first(Field* field, row sums, const Terms* given) noexcept nogil:
    """Finds the leader, and drops the first arm where it trails too far. Returns whether it is still in some run."""
    cdef Terms terms = given[0]
    cdef float first[LANES]
    cdef float rate, best, variance, nothing = keep_if(terms.unit < 0, terms.unit)
    cdef Py_ssize_t i
    cdef int is_in, is_any = 0
    for i in range(LANES):
        field.noise[i], first[i] = field.seen[i] * terms.unit, sums[i] + terms.cost * field.seen[i]
    for i in range(LANES if terms.rate_unit else 0):
        rate = (field.challengers.pooled[i] + terms.weight * larger(sums[i], 0)) / (
            field.seen[i] * (field.left[i] + terms.weight * field.first_in[i])
        )
        field.noise[i] *= larger(rate * (<float>1 - rate) * terms.rate_unit, terms.least_noise)
    for i in range(LANES if terms.shift else 0):
        first[i] += terms.shift * sqrtf(field.noise[i] * (terms.variance + field.rival_variance[i]))
    for i in range(LANES):
        variance = choose(first[i] > field.challengers.best[i], terms.variance, field.rival_variance[i])
        best = larger(first[i], field.challengers.best[i])
        best -= terms.tie + TIE * <float>0.1 * fabsf(best)
        field.best[i], field.best_variance[i], field.left[i], field.gaps[i] = best, variance, nothing, nothing
        field.floor[i] = floor_of(best, terms.bound, field.noise[i], terms.variance + variance)
        is_in = first[i] >= field.floor[i]
        is_any |= is_in
        field.first_in[i], sums[i] = keep_if(is_in, 1), choose(is_in, sums[i], OUT)
    return is_any


cdef never_inline set_floor(Field* field, float bound, float variance) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        field.floor[i] = floor_of(field.best[i], bound, field.noise[i], variance + field.best_variance[i])


cdef always_inline keep_arms(
    row sums, int size, float gap, const_row floor, row left, row gaps, int* is_any
) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef int is_in, count, counts = 0
    for i in range(LANES):
        count = 0
        for k in range(size):
            is_in = sums[k * LANES + i] >= floor[i]
            sums[k * LANES + i] = choose(is_in, sums[k * LANES + i], OUT)
            count += is_in
        counts |= count
        left[i] += <float>count
        gaps[i] += <float>count * gap
    is_any[0] = counts


cdef inline bint keep_pack(float* sums, int size, float gap, Field* field) noexcept nogil:
    """Drops its arms where they are under the floor. Returns whether any is still in some run."""
    cdef int is_any
    if size == 1:
        keep_arms(sums, 1, gap, field.floor, field.left, field.gaps, &is_any)
    elif size == 2:
        keep_arms(sums, 2, gap, field.floor, field.left, field.gaps, &is_any)
    elif size == 3:
        keep_arms(sums, 3, gap, field.floor, field.left, field.gaps, &is_any)
    else:
        keep_arms(sums, LARGEST_PACK, gap, field.floor, field.left, field.gaps, &is_any)
    return is_any != 0


cdef inline bint give_out(
    Field* field, row shares, float weight, float first_gap, float holdback, float share, float held
) noexcept nogil:
    """Returns whether some run still has several arms."""
    cdef Py_ssize_t i
    cdef float each, gap, is_out
    cdef int is_open = 0
    for i in range(LANES):
        each, is_out = <float>1 / (field.left[i] + weight * field.first_in[i]), <float>1 - field.first_in[i]
        gap = each * (field.gaps[i] + field.first_in[i] * (weight * first_gap))
        field.loss[i] += share * gap + held * is_out * (first_gap - gap)
        shares[i] = each * (<float>1 - holdback * is_out)
        is_open |= field.left[i] + field.first_in[i] > <float>1
    return is_open
