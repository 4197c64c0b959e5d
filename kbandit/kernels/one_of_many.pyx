"""Backward induction for one arm among many, which is either the good one or like all the rest.

The state is the looks left, the time, and x = log L, on cells whose middle one is 0. Values are carried times √L, so
a batch is a symmetric blur of them. Beyond the cells they count as 0, which can only lower the minimum. Blurs are made
for a ladder of variances, and a batch's own is read off three rungs.
"""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport cosh, exp, expm1, fabsf, log1p, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from .lanes cimport LANES, add_scaled_row, aligned_rows, choose, const_row, is_set, keep_if, never_inline, row

import numpy as np

cdef double CONCLUSIVE = 150  # a variance of log L that leaves under 1e-8 of any value
cdef double NEGLIGIBLE = 1e-9  # denormal numbers are slow

cdef double SAMPLED = 0.75  # the least variance, in steps between taps, at which sampling a Gaussian errs under 1e-6

cdef enum:
    TAPS = 32
    MOST_CELLS = 2 * LANES

cdef struct Reading:
    Py_ssize_t rung  # the lowest of the three
    float weights[3]

cdef struct Rung:
    double variance
    int32_t parent  # the lower rung that is blurred further to give this one
    int32_t stride  # cells between the taps
    int32_t reach  # the last tap
    float taps[TAPS]


cdef class _Ladder:
    """Variances that are even in log(1 + variance/unit), and the blurs that lead up them.

    A rung is made from one below it. That is smooth already, so a few taps far apart are enough.
    """

    cdef double unit, step
    cdef float per_step
    cdef Py_ssize_t cells, count
    cdef Rung* rungs
    cdef float* padded

    def __init__(self, Py_ssize_t cells, double width, double most):
        cdef Py_ssize_t index, parent = 0
        cdef double least = SAMPLED * width * width
        self.cells, self.unit, self.step = cells, width * width, 0.3 * LANES / cells
        self.per_step = 1 / self.step
        self.count = <Py_ssize_t>(log1p(min(most, CONCLUSIVE) / self.unit) / self.step) + 3
        self.rungs = <Rung*>PyMem_Calloc(self.count, sizeof(Rung))
        self.padded = <float*>PyMem_Calloc(3 * cells, sizeof(float))
        if not (self.rungs and self.padded):
            raise MemoryError
        for index in range(self.count):
            self.rungs[index].variance = expm1(index * self.step) * self.unit
            while parent < index and self.rungs[index].variance - self.rungs[parent + 1].variance >= least:
                parent += 1
            self.rungs[index].parent = parent if self.rungs[parent].variance >= least else 0
            self.fill_taps(&self.rungs[index], width)

    def __dealloc__(self):
        PyMem_Free(self.rungs)
        PyMem_Free(self.padded)

    cdef void fill_taps(self, Rung* rung, double width) noexcept:
        cdef double below = self.rungs[rung.parent].variance / self.unit, added = rung.variance / self.unit - below
        cdef double taps[TAPS]
        cdef double total = 1, gap, weight
        cdef Py_ssize_t i
        rung.stride, rung.reach, taps[0] = max(<int32_t>sqrt(added * below / (added + below + 1) / SAMPLED), 1), 0, 1
        for i in range(1, min(TAPS, self.cells // rung.stride + 1)):
            gap = i * rung.stride
            if added < 0.5:  # too narrow to be sampled
                taps[i] = (i == 1) * added / 2 / (1 - added)
            else:
                taps[i] = exp(-0.5 * gap * gap / added)
            weight = 2 * taps[i] * cosh(gap * width / 2)
            if weight < 1e-6 * total:
                break
            rung.reach, total = i, total + weight
        if added >= 0.5 and (rung.reach + 1) * rung.stride > self.cells:  # what is left out lies beyond the cells
            total = sqrt(6.283185307179586 * added) / rung.stride * exp(added * self.unit / 8)
        for i in range(rung.reach + 1):
            rung.taps[i] = taps[i] / total

    cdef inline void blur(self, float* out, const float* values, Py_ssize_t rung) noexcept nogil:
        """From the rung's parent to it."""
        cdef Py_ssize_t block
        memcpy(&self.padded[self.cells], values, self.cells * sizeof(float))
        for block in range(self.cells // LANES):
            blur_row(out + block * LANES, &self.padded[self.cells + block * LANES], &self.rungs[rung])

    cdef void spread(self, float* out, const float* values, Py_ssize_t count) noexcept nogil:
        """The values' blur at each of so many rungs."""
        cdef Py_ssize_t rung
        memcpy(out, values, self.cells * sizeof(float))
        for rung in range(1, count):
            self.blur(out + rung * self.cells, out + self.rungs[rung].parent * self.cells, rung)

    cdef void gather(self, float* rows, float* spare, Py_ssize_t count) noexcept nogil:
        """Leaves in the first row the sum of each one's blur at its own rung."""
        cdef Py_ssize_t rung, block
        for rung in range(count - 1, 0, -1):
            self.blur(spare, rows + rung * self.cells, rung)
            for block in range(self.cells // LANES):
                add_scaled_row(rows + self.rungs[rung].parent * self.cells + block * LANES, spare + block * LANES, 1)


cdef never_inline blur_row(row out, const_row values, const Rung* rung) noexcept nogil:
    cdef float total[LANES]
    cdef const float* before = values
    cdef const float* after = values
    cdef Py_ssize_t tap, i
    for i in range(LANES):
        total[i] = rung.taps[0] * values[i]
    for tap in range(1, rung.reach + 1):
        before, after = before - rung.stride, after + rung.stride
        for i in range(LANES):
            total[i] += rung.taps[tap] * (before[i] + after[i])
    for i in range(LANES):
        out[i] = keep_if(fabsf(total[i]) > <float>(NEGLIGIBLE * NEGLIGIBLE), total[i])


cdef never_inline try_batch(
    row values, row choices, const_row cost, const_row rungs, Reading at, float choice, Py_ssize_t cells
) noexcept nogil:
    cdef float low = at.weights[0], middle = at.weights[1], high = at.weights[2], value
    cdef Py_ssize_t i
    if not choices:
        for i in range(cells):
            value = (cost[i] + low * rungs[i]) + (middle * rungs[cells + i] + high * rungs[2 * cells + i])
            values[i] = value if value < values[i] else values[i]
        return
    for i in range(cells):
        value = (cost[i] + low * rungs[i]) + (middle * rungs[cells + i] + high * rungs[2 * cells + i])
        choices[i] = choose(value < values[i], choice, choices[i])
        values[i] = value if value < values[i] else values[i]


cdef never_inline fill_cost(row cost, const_row roots, const_row inverses, float size, float price, float low,
                            float high, Py_ssize_t cells) noexcept nogil:
    """Of a batch that gives the arm the cheaper of two fractions."""
    cdef float extra
    cdef Py_ssize_t i
    for i in range(cells):
        extra = price * inverses[i] - size * roots[i]
        cost[i] = size * roots[i] + extra * choose(extra > 0, low, high)


cdef inline Py_ssize_t pair_of(Py_ssize_t source, Py_ssize_t target) noexcept nogil:
    return target * (target - 1) // 2 + source


cdef class LoneArm:
    """The least of E ∫ (1 − p) + price·p/L dt, where p is the arm's fraction and it is the good one.

    `times` start at 0, and `prices[i]` is the price's integral from `times[i]` to 1. A batch may give the arm either
    of the fractions `actions[a, :2]`, and adds `actions[a, 2]` times its size to the variance of log L, the last
    action most. With `looks` 0 there is no limit to them. Cells fill one or two `blocks`, and reach ±`extent`.
    """

    cdef const double[::1] times, prices
    cdef const double[:, ::1] actions
    cdef _Ladder ladder
    cdef Py_ssize_t cells, stages, is_limited
    cdef double width
    cdef float roots[MOST_CELLS]
    cdef float inverses[MOST_CELLS]
    cdef float[:, :, ::1] values, choices, blurred
    cdef float[:, ::1] places  # on the ladder, of each pair of times and each action
    cdef double[:, ::1] starts

    def __init__(self, times, prices, actions, Py_ssize_t looks, Py_ssize_t blocks, double extent):
        cdef Py_ssize_t source, target, action, i
        cdef double variance, per_unit
        self.times, self.prices, self.actions = times, prices, actions
        self.cells, self.stages, self.is_limited = min(blocks * LANES, MOST_CELLS), max(looks, 1), looks > 0
        self.width = 2 * extent / self.cells
        self.ladder = _Ladder(self.cells, self.width, self.actions[len(actions) - 1, 2] * self.times[len(times) - 1])
        places = np.empty((len(times) * (len(times) - 1) // 2, len(actions)), np.float32)
        self.places, per_unit = places, 1 / self.ladder.unit
        for target in range(self.times.shape[0]):
            for source in range(target):
                for action in range(self.actions.shape[0]):
                    variance = (self.times[target] - self.times[source]) * self.actions[action, 2]
                    self.places[pair_of(source, target), action] = 1 + min(variance, CONCLUSIVE) * per_unit
        np.log(places, places)  # many times as fast as one by one
        for i in range(self.cells):
            self.roots[i] = exp(self.width / 2 * (i - self.cells // 2))
            self.inverses[i] = 1 / self.roots[i]
        self.values = self.table(len(times), self.stages)
        self.starts = np.full((len(times), len(actions)), np.inf)

    cdef table(self, Py_ssize_t first, Py_ssize_t second):
        return aligned_rows(first * second * self.cells // LANES).reshape(first, second, self.cells)

    cdef inline void cost_of(self, float* cost, Py_ssize_t source, Py_ssize_t target, Py_ssize_t action) noexcept nogil:
        fill_cost(
            cost, &self.roots[0], &self.inverses[0], self.times[target] - self.times[source],
            self.prices[source] - self.prices[target], self.actions[action, 0], self.actions[action, 1], self.cells,
        )

    cdef inline Reading reading(self, Py_ssize_t source, Py_ssize_t target, Py_ssize_t action) noexcept nogil:
        cdef float place = self.places[pair_of(source, target), action] * self.ladder.per_step
        cdef Reading found
        found.rung = min(max(<Py_ssize_t>(place - <float>0.5), 0), self.ladder.count - 3)
        place -= found.rung + 1
        found.weights[0], found.weights[2] = place * (place - 1) / 2, place * (place + 1) / 2
        found.weights[1] = 1 - place * place
        return found

    def solve(self, bint for_slopes, const unsigned char[::1] cancelled):
        """[time, action] the least cost of the plans whose first batch ends then."""
        cdef float cost[MOST_CELLS]
        cdef float[:, :, ::1] blurred
        cdef Py_ssize_t count = self.times.shape[0], actions = self.actions.shape[0], middle = self.cells // 2
        cdef Py_ssize_t source, target, stage, action, rungs, first, i
        cdef Reading at
        cdef Py_ssize_t near = max(2 * count // self.stages if self.is_limited else 0, 4)
        self.blurred = self.table((count if for_slopes else 1) * self.stages, self.ladder.count)
        blurred = self.blurred
        if for_slopes:
            self.choices = self.table(count, self.stages)
        with nogil:
            for source in range(count):
                fill_cost(
                    cost, &self.roots[0], &self.inverses[0], 1 - self.times[source], self.prices[source], 0, 1,
                    self.cells,
                )
                for stage in range(self.stages):
                    memcpy(&self.values[source, stage, 0], cost, self.cells * sizeof(float))
            for target in range(count - 1, 0, -1):
                if is_set(&cancelled[0]):
                    break
                rungs, first = self.reading(0, target, actions - 1).rung + 3, for_slopes * target * self.stages
                for stage in range(max(self.stages - target, 0), self.stages):
                    self.ladder.spread(&blurred[first + stage, 0, 0], &self.values[target, stage, 0], rungs)
                for source in range(target if self.stages > self.is_limited else 1):
                    # A batch of twice the usual length may end only at every second time, and so on.
                    if source and target - source > near * (target & -target) and target < count - 1:
                        continue
                    for action in range(actions):
                        at = self.reading(source, target, action)
                        self.cost_of(cost, source, target, action)
                        if source == 0:
                            self.starts[target, action] = cost[middle]
                            for i in range(3):
                                self.starts[target, action] += (
                                    at.weights[i] * blurred[first + self.stages - 1, at.rung + i, middle]
                                )
                            continue
                        # Each look takes a time of its own, so early ones come with many looks left.
                        for stage in range(max(self.stages - source, self.is_limited), self.stages):
                            try_batch(
                                &self.values[source, stage, 0], &self.choices[source, stage, 0] if for_slopes else NULL,
                                cost, &blurred[first + stage - self.is_limited, at.rung, 0], at,
                                target * actions + action, self.cells,
                            )
        return np.asarray(self.starts)

    cdef inline double send(
        self, float[:, :, ::1] sent, double[::1] slopes, double mass, Py_ssize_t source, Py_ssize_t stage,
        Py_ssize_t cell, Py_ssize_t choice,
    ) noexcept nogil:
        """Let so much of the density take a batch, and arrive with `stage` looks left. The choice 0 is to commit.

        Gives its part of the slope in log information.
        """
        cdef Py_ssize_t target = choice // self.actions.shape[0], action = choice % self.actions.shape[0], i
        cdef double size = (self.times[target] if choice else 1) - self.times[source]
        cdef double price = self.prices[source] - (self.prices[target] if choice else 0)
        cdef Py_ssize_t is_cheap = price * self.inverses[cell] <= size * self.roots[cell]
        cdef double used = mass * self.inverses[cell] * (self.actions[action, is_cheap] if choice else is_cheap)
        cdef Reading at
        cdef const float* later
        cdef double bend
        slopes[source] += used
        if not choice:
            return 0
        slopes[target] -= used
        at = self.reading(source, target, action)
        for i in range(3):
            sent[target * self.stages + stage, at.rung + i, cell] += mass * at.weights[i]
        later = &self.blurred[target * self.stages + stage, at.rung, cell]
        bend = (later[0] - 2 * later[self.cells] + later[2 * self.cells]) * (at.weights[2] - at.weights[0])
        size *= self.actions[action, 2]
        size = size / (size + self.ladder.unit) * self.ladder.per_step if size < CONCLUSIVE else 0
        return mass * size * (bend + (later[2 * self.cells] - later[0]) / 2)

    def slopes(self, const double[:, ::1] chances):
        """If the first batch is drawn with these chances: the cost's slopes in `prices`, and in log information."""
        cdef Py_ssize_t count = self.times.shape[0], actions = self.actions.shape[0], cells = self.cells
        cdef float[:, :, ::1] sent = self.table(count * self.stages, self.ladder.count)
        cdef float spare[MOST_CELLS]
        cdef float* arrived
        cdef double[::1] slopes = np.zeros(count)
        cdef Py_ssize_t time, stage, action, i
        cdef double informed = 0
        with nogil:
            for time in range(1, count):
                for action in range(actions):
                    if chances[time, action] > NEGLIGIBLE:
                        informed += self.send(
                            sent, slopes, chances[time, action], 0, self.stages - 1, cells // 2, time * actions + action
                        )
                for stage in range(max(self.stages - time, 0), self.stages):
                    arrived = &sent[time * self.stages + stage, 0, 0]
                    self.ladder.gather(arrived, spare, self.reading(0, time, actions - 1).rung + 3)
                    for i in range(1, cells - 1):
                        if arrived[i] > NEGLIGIBLE:
                            informed += self.send(
                                sent, slopes, arrived[i], time, stage - self.is_limited, i,
                                <Py_ssize_t>self.choices[time, stage, i],
                            )
        return np.asarray(slopes), informed
