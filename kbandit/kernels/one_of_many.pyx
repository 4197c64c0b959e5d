"""Backward induction for one arm among many, which is either the good one or like all the rest.

The state is the looks left, the time, and x = log L, on cells whose middle one is 0. Values are carried times √L, so
a batch is a symmetric blur of them. Beyond the cells they count as 0, which can only lower the minimum. Blurs are made
for a ladder of variances, and a batch's own is read off three rungs.
"""

from libc.math cimport cosh, exp, expm1, log1p, sqrt
from libc.string cimport memcpy, memset

from .lanes cimport LANES, aligned_rows, choose, const_row, is_set, never_inline, row

import numpy as np

cdef double CONCLUSIVE = 150  # a variance of log L that leaves under 1e-8 of any value
cdef double NEGLIGIBLE = 1e-9  # denormal numbers are slow

cdef struct Reading:
    Py_ssize_t rung  # the lowest of the three
    float weights[3]


cdef class _Ladder:
    """Variances that are even in log(1 + variance/unit), and each one's blur."""

    cdef double unit, step
    cdef Py_ssize_t cells, rungs
    cdef double[::1] variances
    cdef Py_ssize_t[::1] reaches
    cdef float[:, ::1] taps
    cdef float[::1] padded

    def __init__(self, Py_ssize_t cells, double width, double most):
        cdef Py_ssize_t rung, i
        cdef double spread, total, tap
        self.cells, self.unit, self.step = cells, width * width, 0.3 * LANES / cells
        self.rungs = <Py_ssize_t>(log1p(min(most, CONCLUSIVE) / self.unit) / self.step) + 3
        self.variances, self.reaches = np.empty(self.rungs), np.empty(self.rungs, np.intp)
        self.taps, self.padded = np.zeros((self.rungs, cells), np.float32), np.zeros(3 * cells, np.float32)
        for rung in range(self.rungs):
            spread = expm1(rung * self.step)  # the variance in cells
            self.variances[rung] = spread * self.unit
            if spread < 0.5:  # too narrow to be sampled
                total = 1 - spread + spread * cosh(width / 2)
                self.taps[rung, 0], self.taps[rung, 1], self.reaches[rung] = (1 - spread) / total, spread / 2 / total, 1
                continue
            for i in range(cells):
                tap = exp(-0.5 * i * i / spread - self.variances[rung] / 8) / sqrt(6.283185307179586 * spread)
                self.taps[rung, i], self.reaches[rung] = tap, i
                if tap * exp(i * width / 2) < 1e-7 and i > spread * width or tap < NEGLIGIBLE * NEGLIGIBLE:
                    break

    cdef inline Reading reading(self, double variance) noexcept nogil:
        cdef double place = log1p(min(variance, CONCLUSIVE) / self.unit) / self.step
        cdef Reading found
        found.rung = max(<Py_ssize_t>(place - 0.5), 0)
        place -= found.rung + 1
        found.weights[0], found.weights[2] = place * (place - 1) / 2, place * (place + 1) / 2
        found.weights[1] = 1 - place * place
        return found

    cdef inline void blur(self, float* out, const float* values, Py_ssize_t rung) noexcept nogil:
        cdef Py_ssize_t block
        memcpy(&self.padded[self.cells], values, self.cells * sizeof(float))
        for block in range(self.cells // LANES):
            blur_row(
                out + block * LANES, &self.padded[self.cells + block * LANES], &self.taps[rung, 0], self.reaches[rung]
            )


cdef never_inline blur_row(row out, const_row values, const_row taps, Py_ssize_t reach) noexcept nogil:
    cdef float total[LANES]
    cdef Py_ssize_t tap, i
    for i in range(LANES):
        total[i] = taps[0] * values[i]
    for tap in range(1, reach + 1):
        for i in range(LANES):
            total[i] += taps[tap] * (values[i - tap] + values[i + tap])
    for i in range(LANES):
        out[i] = total[i]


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


cdef class LoneArm:
    """The least of E ∫ (1 − p) + price·p/L dt, where p is the arm's fraction and it is the good one.

    `times` start at 0, and `prices[i]` is the price's integral from `times[i]` to 1. A batch may give the arm either
    of the fractions `actions[a, :2]`, and adds `actions[a, 2]` times its size to the variance of log L, the last
    action most. With `looks` 0 there is no limit to them. There are `blocks` rows of cells, which reach to ±`extent`.
    """

    cdef const double[::1] times, prices
    cdef const double[:, ::1] actions
    cdef _Ladder ladder
    cdef Py_ssize_t cells, stages, is_limited
    cdef double width
    cdef float[::1] roots, inverses
    cdef float[:, :, ::1] values, choices
    cdef double[:, ::1] starts

    def __init__(self, times, prices, actions, Py_ssize_t looks, Py_ssize_t blocks, double extent):
        self.times, self.prices, self.actions = times, prices, actions
        self.cells, self.stages, self.is_limited = blocks * LANES, max(looks, 1), looks > 0
        self.width = 2 * extent / self.cells
        self.ladder = _Ladder(self.cells, self.width, actions[:, 2].max() * times.max())
        roots = np.exp(self.width / 2 * (np.arange(self.cells) - self.cells // 2))
        self.roots, self.inverses = roots.astype(np.float32), (1 / roots).astype(np.float32)
        self.values, self.choices = self.table(len(times), self.stages), self.table(len(times), self.stages)
        self.starts = np.full((len(times), len(actions)), np.inf)

    cdef table(self, Py_ssize_t first, Py_ssize_t second):
        return np.asarray(aligned_rows(first * second * self.cells // LANES)).reshape(first, second, self.cells)

    cdef inline void cost_of(self, float* cost, Py_ssize_t source, Py_ssize_t target, Py_ssize_t action) noexcept nogil:
        fill_cost(
            cost, &self.roots[0], &self.inverses[0], self.times[target] - self.times[source],
            self.prices[source] - self.prices[target], self.actions[action, 0], self.actions[action, 1], self.cells,
        )

    cdef inline Reading reading(self, Py_ssize_t source, Py_ssize_t target, Py_ssize_t action) noexcept nogil:
        return self.ladder.reading((self.times[target] - self.times[source]) * self.actions[action, 2])

    def solve(self, bint for_slopes, const unsigned char[::1] cancelled):
        """[time, action] the least cost of the plans whose first batch ends then."""
        cdef float[:, :, ::1] blurred = self.table(self.stages, self.ladder.rungs), work = self.table(1, 1)
        cdef float* cost = &work[0, 0, 0]
        cdef Py_ssize_t count = self.times.shape[0], actions = self.actions.shape[0], middle = self.cells // 2
        cdef Py_ssize_t source, target, stage, action, rung, i
        cdef Reading at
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
                for stage in range(max(self.stages - target, 0), self.stages):
                    for rung in range(self.reading(0, target, actions - 1).rung + 3):
                        self.ladder.blur(&blurred[stage, rung, 0], &self.values[target, stage, 0], rung)
                for source in range(target if self.stages > self.is_limited else 1):
                    for action in range(actions):
                        at = self.reading(source, target, action)
                        self.cost_of(cost, source, target, action)
                        if source == 0:
                            self.starts[target, action] = cost[middle]
                            for i in range(3):
                                self.starts[target, action] += (
                                    at.weights[i] * blurred[self.stages - 1, at.rung + i, middle]
                                )
                            continue
                        # Each look takes a time of its own, so early ones come with many looks left.
                        for stage in range(max(self.stages - source, self.is_limited), self.stages):
                            try_batch(
                                &self.values[source, stage, 0], &self.choices[source, stage, 0] if for_slopes else NULL,
                                cost, &blurred[stage - self.is_limited, at.rung, 0], at, target * actions + action,
                                self.cells,
                            )
        return np.asarray(self.starts)

    cdef inline void send(
        self, float[:, :, ::1] sent, double[::1] slopes, double mass, Py_ssize_t source, Py_ssize_t stage,
        Py_ssize_t cell, Py_ssize_t choice,
    ) noexcept nogil:
        """Let so much of the density take a batch, and arrive with `stage` looks left. The choice 0 is to commit."""
        cdef Py_ssize_t target = choice // self.actions.shape[0], action = choice % self.actions.shape[0], i
        cdef double size = (self.times[target] if choice else 1) - self.times[source]
        cdef double price = self.prices[source] - (self.prices[target] if choice else 0)
        cdef Py_ssize_t is_cheap = price * self.inverses[cell] <= size * self.roots[cell]
        cdef double used = mass * self.inverses[cell] * (self.actions[action, is_cheap] if choice else is_cheap)
        cdef Reading at
        slopes[source] += used
        if choice:
            slopes[target] -= used
            at = self.reading(source, target, action)
            for i in range(3):
                sent[target * self.stages + stage, at.rung + i, cell] += mass * at.weights[i]

    def slopes(self, const double[:, ::1] chances):
        """If the first batch is drawn with these chances: the cost's slopes in `prices`, and in log information."""
        cdef Py_ssize_t count = self.times.shape[0], actions = self.actions.shape[0], cells = self.cells
        cdef float[:, :, ::1] sent = self.table(count * self.stages, self.ladder.rungs), work = self.table(1, 3)
        cdef float* part = &work[0, 0, 0]
        cdef float* arrived = &work[0, 1, 0]
        cdef float* weighted = &work[0, 2, 0]
        cdef const float* values
        cdef double[::1] slopes = np.zeros(count)
        cdef Py_ssize_t time, stage, action, rung, i
        cdef double informed = 0, bend
        cdef float variance
        with nogil:
            for time in range(1, count):
                for action in range(actions):
                    if chances[time, action] > NEGLIGIBLE:
                        self.send(
                            sent, slopes, chances[time, action], 0, self.stages - 1, cells // 2, time * actions + action
                        )
                for stage in range(max(self.stages - time, 0), self.stages):
                    memset(arrived, 0, 2 * cells * sizeof(float))
                    for rung in range(self.reading(0, time, actions - 1).rung + 3):
                        self.ladder.blur(part, &sent[time * self.stages + stage, rung, 0], rung)
                        variance = self.ladder.variances[rung]
                        for i in range(cells):
                            arrived[i] += part[i]
                            weighted[i] += variance * part[i]
                    values = &self.values[time, stage, 0]
                    for i in range(1, cells - 1):  # a blur's slope in its variance, by the heat equation
                        bend = (values[i - 1] - 2 * values[i] + values[i + 1]) / (self.width * self.width)
                        informed += weighted[i] * (bend / 2 - values[i] / 8)
                        if arrived[i] > NEGLIGIBLE:
                            self.send(
                                sent, slopes, arrived[i], time, stage - self.is_limited, i,
                                <Py_ssize_t>self.choices[time, stage, i],
                            )
        return np.asarray(slopes), informed
