"""Simulates any Policy, in a world that may drift and in which outcomes may be delayed.

The experiment is a sequence of stages. A stage may open with an update, which sees only the stages whose outcomes
are in. Runs go in blocks of LANES, and all points (sets of true means) share their random numbers.
"""

from libc.math cimport floorf
from libc.stdint cimport uint64_t

from .lanes cimport LANES, add_scaled_row, aligned_rows, const_row, fill_row, is_set, keep_if, never_inline
from .outcomes cimport BatchOutcome, binomial_outcome, gaussian_outcome, take_whole_items
from .policies cimport Context, Policy, add_outcome
from .shares cimport ArmState
from .sobol cimport LEVELS, OPPOSED, Layout, Source, Tally, dimension_of, draw_into, start_block
from .variates cimport Stream, Supply, draw_normals, draw_uniform_pair, seed_stream, seed_supply

import numpy as np

STAGE = np.dtype([("share", "f4"), ("level", "f4"), ("update", "i4"), ("visible", "i4")])

cdef enum:
    STATE_ROWS = sizeof(ArmState) // sizeof(float) // LANES
    NOISE_ROWS = 1024  # drawn ahead, so that a point plays several stages while its arms are in the nearest cache

# How single runs went, beside what the policy made of them.
cdef struct Record:
    float whole[LANES]  # the updates that left every arm in
    float undecided[LANES]  # the share of all items that went out before one arm was chosen for good


cdef never_inline reset_state(ArmState* state, float spread, float known_spread, const_row z) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        state.total[i] = state.weight[i] = state.doubt[i] = state.given[i] = 0
        state.active[i] = 1
        state.spread[i] = spread
        state.seen[i] = spread == 0
        state.mean[i] = keep_if(spread == 0, known_spread * z[i])


cdef void count_active(const ArmState* states, Py_ssize_t arms, float* left) noexcept nogil:
    cdef Py_ssize_t arm
    fill_row(left, 0)
    for arm in range(arms):
        add_scaled_row(left, states[arm].active, 1)


cdef class Experiment:
    """A policy in its world. `rate_step` is 0 for Gaussian outcomes, and `depth` the most stages that ever wait for
    their outcomes. A challenger's rate is `worthwhile` steps above what its mean says. It holds only settings, so it
    serves all threads. Its figures are void once `cancelled` is set.
    """

    def __init__(
        self, Policy policy not None, stages, depth, variances, stated_spreads, known_spread, items, base_rate,
        rate_step, worthwhile,
    ):
        self.policy, self.stages, self.depth, self.items = policy, stages, depth, items
        self.variances, self.stated_spreads, self.known_spread = variances, stated_spreads, known_spread
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile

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
        """The sums of a `Tally` of Σ gap·given. `by_winner` takes the mean gap of the arms left in instead."""
        cdef _Block block = _Block(self, means, keys, cancelled, layout)
        cdef Tally tally = Tally(layout, means.shape[0], first, count)
        cdef float loss[LANES]
        cdef float left[LANES]
        cdef Py_ssize_t arms = means.shape[1], point, arm, i
        cdef ArmState* states
        cdef const float* weights
        with nogil:
            while tally.next_block() and block.play(tally.block):
                for point in range(means.shape[0]):
                    states = block.states + point * arms
                    fill_row(loss, 0)
                    for arm in range(arms):
                        weights = &states[arm].active[0] if by_winner else &states[arm].given[0]
                        add_scaled_row(loss, weights, gaps[point, arm])
                    if by_winner:
                        count_active(states, arms, left)
                        for i in range(LANES):
                            loss[i] /= left[i]
                    tally.add(point, loss)
        return tally.sums()

    def endings(
        self, const double[::1] means, const uint64_t[::1] keys, Py_ssize_t runs, const unsigned char[::1] cancelled
    ):
        """Independent runs at one point, with every outcome in.

        [k, arm, run] are the plain mean, the items seen and given, and the last share of an arm that is still in.
        [k, run] are the updates that left every arm in, and the time at which one arm was chosen for good.
        """
        cdef _Block block = _Block(self, np.asarray(means)[None], keys, cancelled, None)
        cdef Py_ssize_t arms = means.shape[0], padded = (runs + LANES - 1) // LANES * LANES, done = 0, arm, i
        cdef double[:, :, ::1] by_arm = np.empty((4, arms, padded))
        cdef double[:, ::1] by_run = np.empty((2, padded))
        with nogil:
            while done < runs and block.play(done // LANES):
                for arm in range(arms):
                    for i in range(LANES):
                        by_arm[0, arm, done + i] = block.tallies[arm].mean[i]
                        by_arm[1, arm, done + i] = block.tallies[arm].seen[i]
                        by_arm[2, arm, done + i] = block.states[arm].given[i]
                        by_arm[3, arm, done + i] = block.states[arm].share[i] * block.states[arm].active[i]
                for i in range(LANES):
                    by_run[0, done + i], by_run[1, done + i] = block.record.whole[i], block.record.undecided[i]
                done += LANES
        return np.asarray(by_arm)[..., :runs], np.asarray(by_run)[:, :runs]


cdef class _Block:
    """One thread's room for LANES runs at each point. Without a `layout` they are independent, and it records them."""

    cdef Experiment experiment
    cdef const double[:, ::1] means
    cdef const uint64_t[::1] keys
    cdef const unsigned char[::1] cancelled
    cdef float[:, ::1] room, noise
    cdef unsigned char[::1] is_settled
    cdef Py_ssize_t arms, known, stretch, needed
    cdef ArmState* states
    cdef ArmState* tallies
    cdef BatchOutcome* pending
    cdef Record record
    cdef Source normals
    cdef Supply supply

    def __init__(self, Experiment experiment, means, keys, cancelled, Layout layout):
        cdef bint is_recorded = layout is None
        cdef Py_ssize_t points = len(means), arms = len(means[0]), stages = experiment.stages.shape[0]
        self.experiment, self.means, self.keys, self.cancelled = experiment, means, keys, cancelled
        self.arms, self.known = arms, experiment.stated_spreads[0] == 0
        self.stretch = min(max(NOISE_ROWS // arms // 2, 1), 2 * points, stages)
        self.needed = stages if is_recorded else experiment.stages[stages - 1].visible  # stages whose outcomes matter
        self.room = aligned_rows(arms * ((points + 1) * STATE_ROWS + points * experiment.depth * 2))
        self.noise, self.is_settled = aligned_rows(self.stretch * (2 * arms + 3)), np.empty(points, np.uint8)
        self.states = <ArmState*>&self.room[0, 0]
        self.tallies = self.states + points * arms if is_recorded else NULL
        self.pending = <BatchOutcome*>(self.states + (points + 1) * arms)
        if not is_recorded:
            self.normals = layout.source(OPPOSED, LEVELS)

    cdef bint play(self, Py_ssize_t block) noexcept nogil:
        """False if it was cancelled."""
        cdef Py_ssize_t arms = self.arms, points = self.means.shape[0], stages = self.experiment.stages.shape[0]
        cdef Py_ssize_t first = 0, index, point, arm
        cdef Stream policy_stream
        cdef Context context = Context(arms, 0, NULL, False)
        cdef float* z = &self.noise[0, 0]
        seed_supply(&self.supply, self.keys[0], block * LANES)
        seed_stream(&policy_stream, self.keys[1], block * LANES)
        if not self.tallies:
            start_block(&self.normals, self.keys[0], block)
        self.draw(0, 0, z)  # a known arm's error, as its outcomes are never seen
        for index in range((points + (self.tallies != NULL)) * arms):
            reset_state(
                self.states + index, self.experiment.stated_spreads[index % arms], self.experiment.known_spread, z
            )
        fill_row(self.record.whole, 0)
        fill_row(self.record.undecided, 0)
        self.is_settled[:] = False
        while first < stages and not is_set(&self.cancelled[0]):
            for index in range(first, min(first + self.stretch, stages)):
                z = self.noise_of(index)
                for arm in range(arms if index < self.needed else 0):
                    self.draw(index, arm, z + arm * LANES)
                if self.experiment.rate_step:
                    draw_uniform_pair(&self.supply.stream, z + arms * LANES, z + (arms + 1) * LANES)
                context.update, context.noise = self.experiment.stages[index].update, z + (arms + 2) * LANES
                if context.update >= 0:
                    self.experiment.policy.draw_noise(&context, &policy_stream)
            for point in range(points):
                for index in range(first, min(first + self.stretch, stages)):
                    self.update(point, index)
                    self.give_out(point, index)
            first += self.stretch
        return first >= stages

    cdef inline void draw(self, Py_ssize_t index, Py_ssize_t arm, float* out) noexcept nogil:
        if self.tallies:
            draw_normals(&self.supply, out, False)
        else:
            draw_into(&self.normals, dimension_of(index, arm, self.arms), out)

    cdef inline float* noise_of(self, Py_ssize_t index) noexcept nogil:
        """A stage's rows: a normal for each arm, two uniforms, and the policy's own."""
        return &self.noise[index % self.stretch * (2 * self.arms + 3), 0]

    cdef inline BatchOutcome* outcomes_of(self, Py_ssize_t point, Py_ssize_t index) noexcept nogil:
        return self.pending + (point * self.experiment.depth + index % self.experiment.depth) * self.arms

    cdef inline void update(self, Py_ssize_t point, Py_ssize_t index) noexcept nogil:
        cdef const Stage* stages = &self.experiment.stages[0]
        cdef ArmState* states = self.states + point * self.arms
        cdef float* noise = self.noise_of(index) + (self.arms + 2) * LANES
        cdef Context context = Context(self.arms, stages[index].update, noise, True)
        cdef Py_ssize_t waiting, known = self.known
        if self.is_settled[point]:
            return
        for waiting in range(stages[index - 1].visible if index else 0, stages[index].visible):
            self.experiment.policy.observe(
                states + known, self.outcomes_of(point, waiting) + known, self.arms - known, stages[waiting].share
            )
        if context.update >= 0:
            self.is_settled[point] = self.experiment.policy.decide(&context, states)

    cdef inline void give_out(self, Py_ssize_t point, Py_ssize_t index) noexcept nogil:
        cdef Stage stage = self.experiment.stages[index]
        cdef ArmState* states = self.states + point * self.arms
        cdef BatchOutcome* outcomes = self.outcomes_of(point, index)
        cdef const float* z = self.noise_of(index)
        cdef double items = self.experiment.items, step = self.experiment.rate_step, mean, base, rate
        cdef float size = floorf(stage.share * items + 0.5), each = <float>(1 / items), success = <float>(each / step)
        cdef float taken[LANES]
        cdef float whole[LANES]
        cdef bint is_needed = index < self.needed and (self.tallies or not self.is_settled[point])
        cdef Py_ssize_t arm, i
        for i in range(LANES if step and is_needed else 0):
            taken[i] = <float>0.01 + <float>0.98 * z[self.arms * LANES + i]  # clear of rounding at either end
        for arm in range(self.arms):
            mean = self.means[point, arm] + stage.level
            if not is_needed:
                add_scaled_row(states[arm].given, states[arm].share, stage.share)
            elif step:
                take_whole_items(states[arm].share, size, each, taken, whole, states[arm].given, outcomes + arm)
                base = self.experiment.base_rate + step * self.experiment.worthwhile * (arm > 0)
                rate, mean = min(max(base + step * mean, 0), 1), min(max(mean, -base / step), (1 - base) / step)
                binomial_outcome(whole, rate, <float>mean, success, z + arm * LANES, outcomes + arm)
            else:
                gaussian_outcome(
                    states[arm].share, stage.share, <float>mean, self.experiment.variances[arm], z + arm * LANES,
                    states[arm].given, outcomes + arm,
                )
        if self.tallies:
            self.keep_record(stage, outcomes)

    cdef void keep_record(self, Stage stage, const BatchOutcome* outcomes) noexcept nogil:
        cdef float left[LANES]
        cdef Py_ssize_t arm, i
        for arm in range(self.known, self.arms):
            add_outcome(self.tallies + arm, outcomes + arm)
        count_active(self.states, self.arms, left)
        for i in range(LANES):
            self.record.whole[i] += keep_if((left[i] == self.arms) & (stage.update >= 0), 1)
            self.record.undecided[i] += keep_if(left[i] > 1, stage.share)
