"""Simulates a two-armed plan that branches, with outcomes that arrive late and no drift.

Each run has its own batches, so each keeps a queue of those whose outcomes are awaited. Runs go in blocks of LANES,
which take a part of a batch from each of their queues at a time.
"""

from libc.math cimport floor, rint, sqrt
from libc.stdint cimport int64_t, uint64_t

from .lanes cimport LANES, PAIRS, add_pairs, is_set
from .outcomes cimport BatchOutcome, binomial_outcome
from .variates cimport Stream, Supply, draw_normals, draw_uniform_pair, seed_stream, seed_supply

import numpy as np


cdef struct Awaited:
    double items[2]
    double offset  # at which its items are rounded between the arms

cdef struct Run:
    Py_ssize_t path  # a node and a column of the table; -1 once an arm has been chosen
    Py_ssize_t head
    Py_ssize_t tail
    double handed
    double arrived
    double due  # the items whose outcomes are in by the next look
    double second  # the items of the second arm
    double seen[2]
    double totals[2]
    double information
    double score


cdef class TreeExperiment:
    """The arrays by path are those of `Branching`. `lags` pairs items given out with those awaited then."""

    cdef const int64_t[::1] targets, starts, ends
    cdef const double[::1] shares, stated, real
    cdef const double[:, ::1] lags
    cdef double farthest, bias, complete, items, sliver, base_rate, rate_step, worthwhile
    cdef Py_ssize_t columns, depth
    cdef bint is_steady

    def __init__(
        self, targets, shares, starts, ends, columns, farthest, bias, is_steady, complete, stated, real, items, lags,
        sliver, base_rate, rate_step, worthwhile,
    ):
        self.targets, self.shares, self.starts, self.ends, self.columns = targets, shares, starts, ends, columns
        self.farthest, self.bias, self.is_steady, self.complete = farthest, bias, is_steady, complete
        self.stated, self.real, self.items, self.lags, self.sliver = stated, real, items, lags, sliver
        self.base_rate, self.rate_step, self.worthwhile = base_rate, rate_step, worthwhile
        self.depth = len(np.unique(starts)) + 1

    def losses(
        self, const double[:, ::1] means, const uint64_t[::1] keys, Py_ssize_t first_pair, Py_ssize_t pairs,
        const unsigned char[::1] cancelled,
    ):
        """At each point, the sum and the sum of squares of the pairs' mean regret."""
        cdef double[:, ::1] sums = np.zeros((means.shape[0], 2)), queues = np.empty((LANES, 3 * self.depth))
        cdef Run runs[LANES]
        cdef float loss[LANES]
        cdef Py_ssize_t done = 0, point, i
        cdef double lead
        with nogil:
            while done < pairs and not is_set(&cancelled[0]):
                for point in range(means.shape[0]):
                    self.play(runs, <Awaited*>&queues[0, 0], &means[point, 0], &keys[0], 2 * (first_pair + done))
                    lead = means[point, 1] - means[point, 0]
                    for i in range(LANES):
                        loss[i] = <float>(lead * ((lead > 0) - runs[i].second / self.items))
                    add_pairs(loss, loss + PAIRS, pairs - done, &sums[point, 0])
                done += PAIRS
        return np.asarray(sums)

    cdef void play(
        self, Run* runs, Awaited* queues, const double* means, const uint64_t* keys, uint64_t first_run
    ) noexcept nogil:
        cdef Supply outcomes
        cdef Stream coins
        cdef float offsets[LANES]
        cdef float ties[LANES]
        cdef Py_ssize_t i
        cdef bint is_open = True
        seed_supply(&outcomes, keys[0], first_run)
        seed_stream(&coins, keys[1], first_run)
        for i in range(LANES):
            runs[i] = Run(self.columns // 2, 0, 0, 0, 0, 0, 0, [0, 0], [0, 0], 0, 0)
        while is_open:
            draw_uniform_pair(&coins, offsets, ties)
            is_open = False
            for i in range(LANES):
                if runs[i].path >= 0:
                    self.give_out(runs + i, queues + i * self.depth, offsets[i], ties[i])
                    is_open |= runs[i].path >= 0
            while self.receive(runs, queues, means, &outcomes):
                pass

    cdef inline double standard_score(self, const Run* run, double information, double score) noexcept nogil:
        cdef double rate, least = self.rate_step * self.worthwhile / 2, ratio = 1
        if self.rate_step:
            rate = (run.totals[0] / run.seen[0] + run.totals[1] / run.seen[1] + self.worthwhile) / 2
            rate = self.base_rate + self.rate_step * rate
            ratio = max(max(rate * (1 - rate), least * (1 - least)) / (self.base_rate * (1 - self.base_rate)), 1e-12)
        return (score + self.bias * information) / sqrt(information * ratio)

    cdef inline void give_out(self, Run* run, Awaited* queue, double offset, double tie) noexcept nogil:
        """The next batch, as `Branching.decide` makes it."""
        cdef Py_ssize_t path = run.path
        cdef double start = self.starts[path // self.columns], end = self.ends[path], items, first, z
        cdef double information = 0, score = 0
        cdef bint is_due = self.targets[path] >= 0 and run.handed >= start + self.complete * (end - start)
        if self.is_steady:
            self.compare(run.seen, run.totals, &information, &score)
        else:
            information, score = run.information, run.score
        if is_due and information > 0:
            z = self.standard_score(run, information, score) + 1e-4 * (tie - 0.5)
            z = min(max(floor((z / self.farthest + 1) * (self.columns - 2) / 2) + 1, 0), self.columns - 1)
            path = self.targets[path] * self.columns + <Py_ssize_t>z
            start, end = self.starts[path // self.columns], self.ends[path]
        items = end - run.handed
        if is_due:
            items = max(items, floor((end - start + 1) / 2), 2 * (path == run.path))
        items = min(items, self.items - run.handed)
        first = min(floor((1 - self.shares[path]) * items + offset), items)
        if path != run.path or run.head == run.tail:  # a look that waits only lengthens the batch
            if run.head == run.tail:
                run.head = run.tail = 0
            queue[run.tail] = Awaited([0, 0], offset)
            run.tail += 1
        queue[run.tail - 1].items[0] += first
        queue[run.tail - 1].items[1] += items - first
        run.second += items - first
        run.handed += items
        run.path, run.due = path if run.handed < self.items else -1, run.handed - self.lag(run.handed)

    cdef inline double lag(self, double handed) noexcept nogil:
        cdef Py_ssize_t k = 0
        while k < self.lags.shape[0] and self.lags[k, 0] < handed:
            k += 1
        if k == 0 or k == self.lags.shape[0]:
            return self.lags[max(k - 1, 0), 1]
        cdef double part = (handed - self.lags[k - 1, 0]) / (self.lags[k, 0] - self.lags[k - 1, 0])
        return rint(self.lags[k - 1, 1] + part * (self.lags[k, 1] - self.lags[k - 1, 1]))

    cdef inline void compare(
        self, const double* seen, const double* totals, double* information, double* score
    ) noexcept nogil:
        """Adds what these outcomes tell of the difference, as `pair_sums` does."""
        cdef double weight
        if seen[0] > 0 and seen[1] > 0:
            weight = 1 / (self.stated[0] * seen[1] + self.stated[1] * seen[0])
            information[0] += weight * seen[0] * seen[1]
            score[0] += weight * (totals[1] * seen[0] - totals[0] * seen[1])

    cdef bint receive(self, Run* runs, Awaited* queues, const double* means, Supply* supply) noexcept nogil:
        """Each run's oldest batch, as far as it is due. False if no run has any."""
        cdef BatchOutcome found[2]
        cdef float items[2][LANES]
        cdef float z[LANES]
        cdef double seen[2]
        cdef double totals[2]
        cdef double whole, part, first, base, mean, step = self.rate_step
        cdef Awaited* batch
        cdef Py_ssize_t i, arm
        cdef bint is_any = False
        for i in range(LANES):
            items[0][i] = items[1][i] = 0
            if runs[i].path < 0 or runs[i].head == runs[i].tail:
                continue
            batch = queues + i * self.depth + runs[i].head
            whole, part = batch.items[0] + batch.items[1], runs[i].due - runs[i].arrived
            if part >= whole - self.sliver:
                part, first = whole, batch.items[0]
                runs[i].head += 1
            elif part > self.sliver:
                first = min(floor(batch.items[0] / whole * part + batch.offset), part)
                runs[i].due = runs[i].arrived  # so that the rest waits, however little it is
            else:
                continue
            batch.items[0] -= first
            batch.items[1] -= part - first
            runs[i].arrived += part
            items[0][i], items[1][i], is_any = <float>first, <float>(part - first), True
        if not is_any:
            return False
        for arm in range(2):
            draw_normals(supply, z, True)
            mean = means[arm]
            for i in range(LANES):
                found[arm].count[i] = items[arm][i] * <float>(1 / self.items)
            if step:
                base = self.base_rate + step * self.worthwhile * arm
                mean = min(max(mean, -base / step), (1 - base) / step)
                base = min(max(base + step * mean, 0), 1)
                binomial_outcome(items[arm], base, <float>mean, <float>(1 / self.items / step), z, found + arm)
            else:
                for i in range(LANES):
                    part = found[arm].count[i]
                    found[arm].total[i] = <float>(part * mean + sqrt(part * self.real[arm]) * z[i])
        for i in range(LANES):
            for arm in range(2):
                seen[arm], totals[arm] = found[arm].count[i], found[arm].total[i]
                runs[i].seen[arm] += seen[arm]
                runs[i].totals[arm] += totals[arm]
            if not self.is_steady:
                self.compare(seen, totals, &runs[i].information, &runs[i].score)
        return True
