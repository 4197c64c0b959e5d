"""Policies that may split a batch among the arms.

Each decision is written here once, and serves both `Experiment` and, through `decide`, playback, replay and
advice. Times are shares of all the items.
"""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t, uint64_t

from .elementary cimport to_exp_of_negative
from .lanes cimport LANES, aligned_rows, choose, const_row, fill_row, keep_if, larger, never_inline, row
from .outcomes cimport BatchOutcome
from .shares cimport NEARLY_NONE, TIE, ArmState, open_unseen, scale_shares, share_by_chance, share_to_best
from .variates cimport Stream, draw_exponential_pair, draw_uniform_pair, seed_stream

import numpy as np


cdef class Policy:
    cdef void observe(
        self, ArmState* states, const BatchOutcome* outcomes, Py_ssize_t arms, float period
    ) noexcept nogil:
        """Take in the outcomes of a period, which held that share of all the items."""
        cdef Py_ssize_t arm
        for arm in range(arms):
            add_outcome(states + arm, outcomes + arm)

    cdef void draw_noise(self, Context* context, Stream* stream) noexcept nogil:
        """Draw what this update needs at every point."""

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        """Set every arm's share. True if no later update can change that of any run."""
        return False


cdef void add_outcome(ArmState* state, const BatchOutcome* outcome) noexcept nogil:
    add_items(state, outcome.count, outcome.total)


cdef never_inline add_items(ArmState* state, const_row count, const_row total) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        state.seen[i] += count[i]
        state.total[i] += total[i]
        state.mean[i] = state.total[i] / (state.seen[i] + NEARLY_NONE)


cdef class IndexPolicy(Policy):
    """Scores each arm as mean + width·noise, with width = (offset + boldness[update, arm]·spread·√seen) / seen.

    The noise is "fixed" at 1, "exponential" (2 + ζ) or "normal". The whole batch goes to the best score, ties sharing
    it; or, with `by_chance`, each arm gets its chance of the best score, but at least `floor`. An update that is
    a `rollout` goes whole to the best mean.
    """

    cdef const float[:, :] boldness
    cdef const unsigned char[::1] rollout
    cdef float offset, floor
    cdef bint is_random, is_normal, by_chance, whole_opening

    def __init__(self, boldness, noise, by_chance, whole_opening, offset, floor, rollout):
        self.boldness, self.rollout = boldness, rollout
        self.is_random, self.is_normal = noise != "fixed", noise == "normal"
        self.by_chance, self.whole_opening, self.offset, self.floor = by_chance, whole_opening, offset, floor

    cdef void draw_noise(self, Context* context, Stream* stream) noexcept nogil:
        cdef Py_ssize_t arm
        for arm in range(0, context.arms if self.is_random and not self.by_chance else 0, 2):
            draw_exponential_pair(stream, context.noise + arm * LANES, context.noise + (arm + 1) * LANES, 0)

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef float lead = 0 if self.is_normal else 2 if self.is_random else 1
        cdef Py_ssize_t arm
        cdef float bold = not self.rollout[context.update]
        for arm in range(context.arms):
            set_score(states + arm, bold * self.boldness[context.update, arm], bold * self.offset, lead)
        if not bold:
            share_to_best(states, context.arms, NULL)
        elif self.by_chance:
            share_by_chance(states, context.arms, self.is_normal, self.floor, context.is_quick)
        else:
            share_to_best(states, context.arms, context.noise if self.is_random else NULL)
        open_unseen(states, context.arms, self.whole_opening)
        return False


cdef never_inline set_score(ArmState* state, float boldness, float offset, float lead) noexcept nogil:
    cdef Py_ssize_t i
    cdef float seen
    for i in range(LANES):
        seen = state.seen[i] + <float>1e-15
        state.width[i] = (keep_if(state.spread[i] > 0, offset) + boldness * state.spread[i] * sqrtf(seen)) / seen
        state.centre[i] = state.mean[i] + lead * state.width[i]


cdef class PeriodPolicy(IndexPolicy):
    """Weighs an arm's mean in each period by the whole period's items. Every arm gets `floors[update]`, and the rest
    goes by their chances of being best.

    If `rate_step` is not 0, an arm's spread comes from each period's sample variance. A mean d is then the rate
    `base_rate + rate_step·d`, a challenger's being net of `worthwhile`, and a share of 1 is so many `items`.
    """

    cdef const float[::1] floors
    cdef double items, base_rate, rate_step, worthwhile

    def __init__(self, boldness, floors, rollout, items, base_rate, rate_step, worthwhile):
        IndexPolicy.__init__(self, boldness, "normal", True, False, 0, 0, rollout)
        self.floors, self.items = floors, items
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile

    cdef void observe(
        self, ArmState* states, const BatchOutcome* outcomes, Py_ssize_t arms, float period
    ) noexcept nogil:
        cdef float weights[LANES]
        cdef Py_ssize_t arm
        fill_row(weights, period)
        for arm in range(arms):
            add_period(states + arm, outcomes[arm].count, outcomes[arm].total, weights)
            if self.rate_step:
                add_sample_variance(
                    states + arm, outcomes + arm, period, self.items,
                    self.base_rate + self.rate_step * self.worthwhile * (arm > 0), self.rate_step,
                )

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef float floor = self.floors[context.update], rest = 1 - context.arms * floor
        cdef Py_ssize_t arm, i
        IndexPolicy.decide(self, context, states)
        for arm in range(context.arms):
            for i in range(LANES):
                states[arm].share[i] = floor + rest * states[arm].share[i]
        return False


cdef never_inline add_period(ArmState* state, const_row count, const_row total, const_row period) noexcept nogil:
    """`seen` becomes the number of items whose plain mean would be as precise."""
    cdef Py_ssize_t i
    cdef float weight, each, doubt
    for i in range(LANES):
        weight = keep_if(count[i] > 0, period[i])
        each = weight / (count[i] + NEARLY_NONE)
        doubt = state.weight[i] * (state.weight[i] / (state.seen[i] + NEARLY_NONE)) + weight * each
        state.weight[i] += weight
        state.total[i] += each * total[i]
        state.seen[i] = state.weight[i] * (state.weight[i] / (doubt + NEARLY_NONE))
        state.mean[i] = state.total[i] / (state.weight[i] + NEARLY_NONE)


cdef never_inline add_sample_variance(
    ArmState* state, const BatchOutcome* outcome, float period, double items, double base, double step
) noexcept nogil:
    """After `add_period`. A lone item has no variance, and an arm keeps its stated spread until it shows one."""
    cdef float rare = <float>min(base, 1 - base), rise = <float>(step if base <= 0.5 else -step), whole = <float>items
    cdef float unit = <float>(period * period / (step * step)), count, rate
    cdef Py_ssize_t i
    for i in range(LANES):
        count = outcome.count[i] * whole
        rate = rare + rise * outcome.total[i] / (outcome.count[i] + NEARLY_NONE)
        # Under a quarter of an event there is only rounding.
        rate = keep_if((count > <float>1.5) & (rate * (<float>1 - rate) * count > <float>0.25), rate)
        state.doubt[i] += unit * rate * (<float>1 - rate) / larger(count - <float>1, 1)
    for i in range(LANES):
        state.spread[i] = choose(
            state.doubt[i] > 0,
            sqrtf(state.doubt[i] * state.seen[i]) / (state.weight[i] + NEARLY_NONE),
            state.spread[i],
        )


cdef class EliminationPolicy(Policy):
    """Arms still in play share each batch evenly. One is dropped once it trails the leader by `bounds[update]`
    standard errors. A bound of 0 commits to the leader, and tied leaders go on sharing.

    The first arm has a head start of `shifts[update]` standard errors. While in play it gets `first_weight` times
    another arm's share, and afterwards it keeps `holdbacks[update]`.

    If `rate_step` is not 0, a mean d is the rate `base_rate + rate_step·d`, and the standard errors follow the rate of
    the arms still in play, taken together, as `Bandit.noise_at` has it. A challenger's mean is net of `worthwhile`.
    """

    def __init__(self, bounds, shifts, holdbacks, first_weight, base_rate, rate_step, worthwhile):
        cdef double least = rate_step * worthwhile / 2
        self.bounds, self.shifts, self.holdbacks, self.first_weight = bounds, shifts, holdbacks, first_weight
        self.rise, self.fall = (rate_step / base_rate, rate_step / (1 - base_rate)) if rate_step else (0, 0)
        self.worthwhile = worthwhile
        self.least_noise = max(least * (1 - least) / (base_rate * (1 - base_rate)), 1e-12) if rate_step else 0

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef float best[LANES]
        cdef float best_variance[LANES]
        cdef float scale[LANES]
        cdef float bound[LANES]
        cdef float own_mean[LANES]
        cdef float left[LANES]
        cdef float shift = self.shifts[context.update], holdback = self.holdbacks[context.update]
        cdef float height = self.bounds[context.update], first_weight = self.first_weight
        cdef int is_open = 0
        cdef Py_ssize_t arm, i
        fill_row(best, -3e38)
        fill_row(best_variance, 0)
        fill_row(scale, 1)
        if self.rise:
            scale_to_rate(states, context.arms, self.rise, self.fall, self.worthwhile, self.least_noise, scale)
        for i in range(LANES):
            bound[i], own_mean[i] = height * scale[i] * (height * scale[i]), states.mean[i]
        for arm in range(1, context.arms):
            track_leader(states + arm, best, best_variance)
        if shift:
            give_head_start(states, shift, scale, best_variance)
        track_leader(states, best, best_variance)
        for i in range(LANES):
            best[i], left[i] = best[i] - TIE * (<float>1 + fabsf(best[i])), 0
        for arm in range(context.arms):
            drop_if_behind(states + arm, best, best_variance, bound, left)
        for i in range(LANES):
            is_open |= left[i] > 1
            left[i] = <float>1 / (left[i] + (first_weight - <float>1) * states.active[i])
            states.mean[i] = own_mean[i]
        for arm in range(context.arms):
            share_if_in(states + arm, left, 1 if arm else first_weight)
        if holdback:
            hold_back(states, context.arms, holdback)
        return not (is_open or holdback)


cdef class LeaningPolicy(EliminationPolicy):
    """An arm that trails by z standard errors gets exp(-lean·z) of the leader's share. So that a common level still
    cancels, every arm's mean weighs a period alike: by the harmonic mean of the arms' items in it.
    """

    cdef float lean

    def __init__(self, lean, *settings):
        EliminationPolicy.__init__(self, *settings)
        self.lean = lean

    cdef void observe(
        self, ArmState* states, const BatchOutcome* outcomes, Py_ssize_t arms, float period
    ) noexcept nogil:
        cdef float tried[LANES]
        cdef float weights[LANES]
        cdef Py_ssize_t arm, i
        fill_row(tried, 0)
        fill_row(weights, NEARLY_NONE)
        for arm in range(arms):
            for i in range(LANES):
                tried[i] += keep_if(outcomes[arm].count[i] > 0, 1)
                weights[i] += keep_if(outcomes[arm].count[i] > 0, <float>1 / (outcomes[arm].count[i] + NEARLY_NONE))
        for i in range(LANES):
            weights[i] = tried[i] / weights[i]
        for arm in range(arms):
            add_period(states + arm, outcomes[arm].count, outcomes[arm].total, weights)

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef float best[LANES]
        cdef float best_variance[LANES]
        cdef Py_ssize_t arm
        if EliminationPolicy.decide(self, context, states):
            return True
        fill_row(best, -3e38)
        fill_row(best_variance, 0)
        for arm in range(context.arms):
            track_leader(states + arm, best, best_variance)
        for arm in range(context.arms):
            shrink_by_gap(states + arm, best, best_variance, self.lean)
        scale_shares(states, context.arms, 1)
        return False


cdef never_inline shrink_by_gap(ArmState* state, const_row best, const_row best_variance, float lean) noexcept nogil:
    cdef float factor[LANES]
    cdef Py_ssize_t i
    for i in range(LANES):
        factor[i] = (best[i] - state.mean[i]) / sqrtf(best_variance[i] + state.width[i] + NEARLY_NONE)
        factor[i] = lean * keep_if((factor[i] > 0) & (state.seen[i] > 0), choose(factor[i] < 3, factor[i], 3))
    to_exp_of_negative(factor, LANES)
    for i in range(LANES):
        state.share[i] *= factor[i]


cdef never_inline give_head_start(ArmState* first, float shift, const_row scale, const_row rival) noexcept nogil:
    cdef Py_ssize_t i
    cdef float variance
    for i in range(LANES):
        variance = keep_if(first.seen[i] > 0, first.spread[i] * first.spread[i] / (first.seen[i] + NEARLY_NONE))
        first.mean[i] += shift * scale[i] * sqrtf(variance + rival[i])


cdef never_inline hold_back(ArmState* states, Py_ssize_t arms, float holdback) noexcept nogil:
    cdef float kept[LANES]
    cdef Py_ssize_t arm, i
    for i in range(LANES):
        kept[i] = keep_if(states.active[i] == 0, holdback)
        states.share[i] += kept[i]
    for arm in range(1, arms):
        for i in range(LANES):
            states[arm].share[i] *= <float>1 - kept[i]


cdef never_inline scale_to_rate(
    const ArmState* states, Py_ssize_t arms, float rise, float fall, float worthwhile, float least, row bound
) noexcept nogil:
    cdef float count[LANES]
    cdef float total[LANES]
    cdef float mean
    cdef Py_ssize_t arm, i
    fill_row(count, NEARLY_NONE)
    fill_row(total, 0)
    for arm in range(1, arms):
        pool_if_in(states + arm, count, total)
    for i in range(LANES):
        total[i] += worthwhile * count[i]
    pool_if_in(states, count, total)
    for i in range(LANES):
        mean = total[i] / count[i]
        bound[i] *= sqrtf(larger((<float>1 + rise * mean) * (<float>1 - fall * mean), least))


cdef never_inline pool_if_in(const ArmState* state, row count, row total) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        count[i] += state.active[i] * state.seen[i]
        total[i] += state.active[i] * state.seen[i] * state.mean[i]


cdef never_inline track_leader(ArmState* state, row best, row best_variance) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint leads
    for i in range(LANES):
        state.width[i] = state.spread[i] * state.spread[i] / (state.seen[i] + NEARLY_NONE)
        leads = (state.active[i] * state.seen[i] > 0) & (state.mean[i] > best[i])
        best_variance[i] = choose(leads, state.width[i], best_variance[i])
        best[i] = choose(leads, state.mean[i], best[i])


cdef never_inline drop_if_behind(
    ArmState* state, const_row best, const_row best_variance, const_row squared_bound, row left
) noexcept nogil:
    cdef Py_ssize_t i
    cdef float gap
    cdef bint is_near
    for i in range(LANES):
        gap = larger(best[i] - state.mean[i], 0)
        is_near = gap * gap <= squared_bound[i] * (best_variance[i] + state.width[i])
        state.active[i] = keep_if(is_near | (state.seen[i] == 0), state.active[i])
        left[i] += state.active[i]


cdef never_inline share_if_in(ArmState* state, const_row each, float weight) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        state.share[i] = state.active[i] * weight * each[i]


cdef class StoppingPolicy(Policy):
    """Tries the second arm with chance `start`. Whenever its lead is not above `bounds[update]`, drops it for good with
    chance `resolve`.
    """

    cdef const float[::1] bounds
    cdef float start, resolve

    def __init__(self, bounds, start, resolve):
        self.bounds, self.start, self.resolve = bounds, start, resolve

    cdef void draw_noise(self, Context* context, Stream* stream) noexcept nogil:
        if context.update == 0 or self.resolve < 1:
            draw_uniform_pair(stream, context.noise, context.noise + LANES)

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef float bound = self.bounds[context.update], resolve = self.resolve
        cdef Py_ssize_t i
        cdef bint spared
        for i in range(LANES if context.update == 0 else 0):
            states[1].active[i] = context.noise[i] <= self.start
        for i in range(LANES):
            spared = (states[1].seen[i] == 0) | (context.noise[LANES + i] > resolve)
            states[1].active[i] = keep_if((states[1].mean[i] - states[0].mean[i] > bound) | spared, states[1].active[i])
            states[1].share[i] = states[1].active[i]
            states[0].share[i] = <float>1 - states[1].active[i]
        return False


cdef class LatticePolicy(Policy):
    """Two arms: the second gets the batch if its lead is above a bound that depends on its part of the items seen.

    An update reads `parts` and `bounds` from `spans[update, 0]` up to `spans[update, 1]`, linearly between entries.
    """

    cdef const int32_t[:, ::1] spans
    cdef const float[::1] parts, bounds

    def __init__(self, spans, parts, bounds):
        self.spans, self.parts, self.bounds = spans, parts, bounds

    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil:
        cdef Py_ssize_t first = self.spans[context.update, 0], count = self.spans[context.update, 1] - first
        cdef Py_ssize_t i, low, left
        cdef float part, bound, lead
        for i in range(LANES):
            part = states[1].seen[i] / (states[0].seen[i] + states[1].seen[i] + NEARLY_NONE)
            low, left = first, count - 1
            while left > 1:
                low += left // 2 * (self.parts[low + left // 2] <= part)
                left -= left // 2
            bound = self.bounds[low]
            if count > 1:
                part = (part - self.parts[low]) / (self.parts[low + 1] - self.parts[low] + NEARLY_NONE)
                bound += min(max(part, <float>0), <float>1) * (self.bounds[low + 1] - bound)
            lead = states[1].mean[i] - states[0].mean[i] - bound
            states[1].share[i] = <float>0.5 if fabsf(lead) <= TIE else <float>(lead > 0)
            states[0].share[i] = 1 - states[1].share[i]
        open_unseen(states, 2, True)
        return False


def decide(Policy policy not None, Py_ssize_t update, const double[:, :, ::1] state, uint64_t key):
    """state[k, run, arm] is the mean, seen, given, spread and active. Returns each run's shares and new active."""
    cdef Py_ssize_t runs = state.shape[1], arms = state.shape[2], block, first, arm, i, run
    cdef double[:, :, ::1] out = np.empty((2, runs, arms))
    cdef float[:, ::1] work = aligned_rows(arms * (sizeof(ArmState) // sizeof(float) // LANES))
    cdef float[:, ::1] noise = aligned_rows(arms + 1)
    cdef ArmState* arm_states = <ArmState*>&work[0, 0]
    cdef Context context = Context(arms, update, &noise[0, 0], False)
    cdef Stream stream
    with nogil:
        for block in range((runs + LANES - 1) // LANES):
            first = block * LANES
            for arm in range(arms):
                for i in range(LANES):
                    run = min(first + i, runs - 1)
                    arm_states[arm].mean[i] = <float>state[0, run, arm]
                    arm_states[arm].seen[i] = <float>state[1, run, arm]
                    arm_states[arm].given[i] = <float>state[2, run, arm]
                    arm_states[arm].spread[i] = <float>state[3, run, arm]
                    arm_states[arm].active[i] = <float>state[4, run, arm]
            seed_stream(&stream, key, first)
            policy.draw_noise(&context, &stream)
            policy.decide(&context, arm_states)
            for arm in range(arms):
                for i in range(min(LANES, runs - first)):
                    out[0, first + i, arm] = arm_states[arm].share[i]
                    out[1, first + i, arm] = arm_states[arm].active[i]
    return np.asarray(out)
