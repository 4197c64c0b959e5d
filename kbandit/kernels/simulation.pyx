"""Simulates any Policy, in a world that may drift and in which outcomes may be delayed.

The experiment is a sequence of stages. A stage may open with an update, which sees only the stages whose outcomes
are in. Runs go in blocks of LANES, and all points (sets of true means) share their random numbers.
"""

from libc.math cimport floorf
from libc.stdint cimport int32_t, uint64_t

from .lanes cimport LANES, aligned_rows, const_row, is_set, keep_if
from .outcomes cimport BatchOutcome, binomial_outcome, gaussian_outcome, take_whole_items
from .policies cimport Context, Policy
from .shares cimport ArmState
from .variates cimport Stream, draw_normal_pair, draw_uniform_pair, seed_stream

import numpy as np


cdef packed struct Stage:
    float share
    float level  # the drift common to all arms
    int32_t update  # or -1
    int32_t visible  # stages seen by then

STAGE = np.dtype([("share", "f4"), ("level", "f4"), ("update", "i4"), ("visible", "i4")])


cdef void reset_state(ArmState* state, float spread, float known_spread, const_row z) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        state.total[i] = state.weight[i] = state.given[i] = 0
        state.active[i] = 1
        state.spread[i] = spread
        state.seen[i] = spread == 0
        state.mean[i] = keep_if(spread == 0, known_spread * z[i])


def simulate_splits(
    Policy policy not None,
    const Stage[::1] stages,
    Py_ssize_t depth,
    const double[:, ::1] means,
    const double[:, ::1] gaps,
    const float[::1] variances,
    const float[::1] stated_spreads,
    float known_spread,
    double items,
    double base_rate,
    double rate_step,
    bint by_winner,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares of Σ gap·given at each point. `rate_step` is 0 for Gaussian outcomes, and
    `depth` the most stages ever waiting for their outcomes. `by_winner` takes the mean gap of the arms left in instead.
    """
    cdef Py_ssize_t points = means.shape[0], arms = means.shape[1], point, arm, index, arrived, waiting, i, done = 0
    cdef double[:, ::1] sums = np.zeros((points, 2))
    cdef float[:, ::1] work = aligned_rows(points * arms * (sizeof(ArmState) // sizeof(float) // LANES))
    cdef float[:, ::1] pending_rows = aligned_rows(points * arms * depth * 2)
    cdef float[:, ::1] noise = aligned_rows(arms + 1), z = aligned_rows(arms + 1), uniforms = aligned_rows(2)
    cdef float taken[LANES]
    cdef float whole[LANES]
    cdef float size
    cdef Py_ssize_t ever_seen = stages[stages.shape[0] - 1].visible, known = stated_spreads[0] == 0
    cdef Context context = Context(arms, 0, &noise[0, 0])
    cdef Stream outcome_stream, policy_stream
    cdef ArmState* states
    cdef ArmState* state
    cdef BatchOutcome* pending
    cdef Stage stage
    cdef double mean, loss, left
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&outcome_stream, keys[0], first_run + done)
            seed_stream(&policy_stream, keys[1], first_run + done)
            draw_normal_pair(&outcome_stream, &z[0, 0], &z[1, 0])
            for index in range(points * arms):
                reset_state(<ArmState*>&work[0, 0] + index, stated_spreads[index % arms], known_spread, &z[0, 0])
            arrived = 0
            for index in range(stages.shape[0]):
                if is_set(&cancelled[0]):
                    break
                stage = stages[index]
                size = floorf(stage.share * items + 0.5)
                for arm in range(0, arms, 2):
                    draw_normal_pair(&outcome_stream, &z[arm, 0], &z[arm + 1, 0])
                if rate_step:
                    draw_uniform_pair(&outcome_stream, &uniforms[0, 0], &uniforms[1, 0])
                if stage.update >= 0:
                    context.update = stage.update
                    policy.draw_noise(&context, &policy_stream)
                for point in range(points):
                    states = <ArmState*>&work[0, 0] + point * arms
                    pending = <BatchOutcome*>&pending_rows[0, 0] + point * arms * depth
                    for waiting in range(arrived, stage.visible):
                        i = waiting % depth * arms + known
                        policy.observe(states + known, pending + i, arms - known, stages[waiting].share)
                    if stage.update >= 0:
                        policy.decide(&context, states)
                    pending += index % depth * arms
                    if rate_step:
                        for i in range(LANES):
                            taken[i] = <float>0.01 + <float>0.98 * uniforms[0, i]  # clear of rounding at either end
                    for arm in range(arms):
                        state, mean = states + arm, means[point, arm] + stage.level
                        if not rate_step:
                            gaussian_outcome(
                                state.share, stage.share, <float>mean, variances[arm], &z[arm, 0], state.given,
                                pending + arm,
                            )
                            continue
                        take_whole_items(
                            state.share, size, <float>(1 / items), taken, whole, state.given, pending + arm
                        )
                        if index < ever_seen:
                            mean = min(max(base_rate + rate_step * mean, 0), 1)
                            binomial_outcome(whole, mean, base_rate, rate_step, items, &z[arm, 0], pending + arm)
                arrived = stage.visible
            for point in range(points):
                states = <ArmState*>&work[0, 0] + point * arms
                for i in range(min(runs - done, LANES)):
                    loss = left = 0
                    for arm in range(arms):
                        loss += gaps[point, arm] * (states[arm].active[i] if by_winner else states[arm].given[i])
                        left += states[arm].active[i]
                    if by_winner:
                        loss /= left
                    sums[point, 0] += loss
                    sums[point, 1] += loss * loss
            done += LANES
    return np.asarray(sums)
