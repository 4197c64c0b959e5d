# Rules that may split a batch among the arms. Each decision is written here once, and serves both `simulate_splits`
# and, through `decide`, playback, replay and advice. Times are shares of all the items.

cdef struct Seat:
    float mean[LANES]
    float seen[LANES]  # items whose outcomes have arrived
    float given[LANES]  # items given out, with or without an outcome yet
    float spread[LANES]  # of one item, as the rule believes; 0 for a known arm
    float active[LANES]  # 0 once the rule has dropped the arm
    float share[LANES]  # the decision
    float total[LANES]
    float centre[LANES]  # this and the rest are scratch
    float width[LANES]
    float below[LANES]
    float gained[LANES]

cdef struct Turn:
    Py_ssize_t arms
    Py_ssize_t update
    float* coins  # a row for each arm, and a spare

cdef float NEARLY_NONE = 1e-30
cdef float TIE = 3e-6  # relative; equal counts can round differently on their way to a mean


cdef class Policy:
    cdef void toss(self, Turn* turn, Stream* stream) noexcept nogil:
        """Draw what this update needs at every point."""

    cdef void decide(self, const Turn* turn, Seat* seats) noexcept nogil:
        """Set every seat's share."""


cdef void scale_shares(Seat* seats, Py_ssize_t arms, float total) noexcept nogil:
    cdef float factor[LANES]
    cdef Py_ssize_t arm, i
    fill_row(factor, NEARLY_NONE)
    for arm in range(arms):
        add_row(factor, seats[arm].share)
    for i in range(LANES):
        factor[i] = total / factor[i]
    for arm in range(arms):
        scale_row(seats[arm].share, factor)


cdef void open_unseen(Seat* seats, Py_ssize_t arms, bint whole) noexcept nogil:
    """Overrides the shares in runs where some arm has no outcome yet.

    The batch goes whole to the least-tried such arm, or else evenly to all arms that are not known.
    """
    cdef float least[LANES]
    cdef float neediest[LANES]
    cdef Py_ssize_t arm, i, known = seats[0].spread[0] == 0
    cdef int unseen = 0
    for arm in range(arms):
        for i in range(LANES):
            unseen |= seats[arm].seen[i] == 0
    if not unseen:
        return
    fill_row(least, 3e38)
    fill_row(neediest, -1)
    for arm in range(arms):
        vie_for_opening(seats + arm, arm, least, neediest)
    for arm in range(arms):
        give_opening(seats[arm].share, arm, neediest, whole, 0 if whole else (arm >= known) / <float>(arms - known))


cdef never_inline vie_for_opening(const Seat* seat, float place, row least, row neediest) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint is_needier
    for i in range(LANES):
        is_needier = (seat.seen[i] == 0) & (seat.given[i] < least[i])
        least[i] = choose(is_needier, seat.given[i], least[i])
        neediest[i] = choose(is_needier, place, neediest[i])


cdef never_inline give_opening(row share, float place, const_row neediest, float whole, float even) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(LANES):
        share[i] = choose(neediest[i] < 0, share[i], even + keep_if(neediest[i] == place, whole))


cdef class IndexPolicy(Policy):
    """Scores each arm as mean + width·noise, with width = (offset + boldness[update, arm]·spread·√seen) / seen.

    The noise is "fixed" at 1, "exponential" (2 + ζ) or "normal". The whole batch goes to the best score, ties sharing
    it; or, with `by_chance`, each arm gets its chance of the best score, but at least `floor`.
    """

    cdef const float[:, :] boldness
    cdef float offset, floor
    cdef bint is_random, is_normal, by_chance, whole_opening

    def __init__(self, boldness, noise, by_chance, whole_opening, offset=0, floor=0):
        self.boldness = boldness
        self.is_random, self.is_normal = noise != "fixed", noise == "normal"
        self.by_chance, self.whole_opening, self.offset, self.floor = by_chance, whole_opening, offset, floor

    cdef void toss(self, Turn* turn, Stream* stream) noexcept nogil:
        cdef Py_ssize_t arm
        for arm in range(0, turn.arms if self.is_random and not self.by_chance else 0, 2):
            draw_exponential_pair(stream, turn.coins + arm * LANES, turn.coins + (arm + 1) * LANES, 0)

    cdef void decide(self, const Turn* turn, Seat* seats) noexcept nogil:
        cdef float lead = 0 if self.is_normal else 2 if self.is_random else 1
        cdef Py_ssize_t arm
        for arm in range(turn.arms):
            place_score(seats + arm, self.boldness[turn.update, arm], self.offset, lead)
        if self.by_chance:
            share_by_chance(seats, turn.arms, self.is_normal, self.floor)
        else:
            share_to_best(seats, turn.arms, turn.coins if self.is_random else NULL)
        open_unseen(seats, turn.arms, self.whole_opening)


cdef never_inline place_score(Seat* seat, float boldness, float offset, float lead) noexcept nogil:
    cdef Py_ssize_t i
    cdef float seen
    for i in range(LANES):
        seen = seat.seen[i] + <float>1e-15
        seat.width[i] = (keep_if(seat.spread[i] > 0, offset) + boldness * seat.spread[i] * sqrtf(seen)) / seen
        seat.centre[i] = seat.mean[i] + lead * seat.width[i]


cdef void share_to_best(Seat* seats, Py_ssize_t arms, const_row coins) noexcept nogil:
    cdef float best[LANES]
    cdef Py_ssize_t arm, i
    fill_row(best, -3e38)
    for arm in range(arms):
        if coins:
            for i in range(LANES):
                seats[arm].centre[i] += seats[arm].width[i] * coins[arm * LANES + i]
        raise_to(best, seats[arm].centre)
    for i in range(0 if coins else LANES):
        best[i] -= TIE * (<float>1 + fabsf(best[i]))
    for arm in range(arms):
        for i in range(LANES):
            seats[arm].share[i] = keep_if(seats[arm].centre[i] >= best[i], 1)
    scale_shares(seats, arms, 1)


cdef class EliminationPolicy(Policy):
    """Arms still in play share each batch evenly. One is dropped once it trails the leader by `bounds[update]`
    standard errors. A bound of 0 commits to the leader, and tied leaders go on sharing.
    """

    cdef const float[::1] bounds

    def __init__(self, bounds):
        self.bounds = bounds

    cdef void decide(self, const Turn* turn, Seat* seats) noexcept nogil:
        cdef float best[LANES]
        cdef float doubt[LANES]
        cdef float bound = self.bounds[turn.update]
        cdef Py_ssize_t arm
        fill_row(best, -3e38)
        fill_row(doubt, 0)
        for arm in range(turn.arms):
            vie_for_lead(seats + arm, best, doubt)
        for arm in range(turn.arms):
            drop_if_behind(seats + arm, best, doubt, bound)
        scale_shares(seats, turn.arms, 1)


cdef never_inline vie_for_lead(Seat* seat, row best, row doubt) noexcept nogil:
    cdef Py_ssize_t i
    cdef bint leads
    for i in range(LANES):
        seat.width[i] = seat.spread[i] * seat.spread[i] / (seat.seen[i] + NEARLY_NONE)
        leads = (seat.active[i] * seat.seen[i] > 0) & (seat.mean[i] > best[i])
        doubt[i] = choose(leads, seat.width[i], doubt[i])
        best[i] = choose(leads, seat.mean[i], best[i])


cdef never_inline drop_if_behind(Seat* seat, const_row best, const_row doubt, float bound) noexcept nogil:
    cdef Py_ssize_t i
    cdef float allowed
    for i in range(LANES):
        allowed = bound * sqrtf(doubt[i] + seat.width[i]) + TIE * (<float>1 + fabsf(best[i]))
        seat.active[i] = keep_if((best[i] - seat.mean[i] <= allowed) | (seat.seen[i] == 0), seat.active[i])
        seat.share[i] = seat.active[i]


cdef class StoppingPolicy(Policy):
    """Tries the second arm with chance `start`. Whenever its lead is not above `bounds[update]`, drops it for good with
    chance `resolve`.
    """

    cdef const float[::1] bounds
    cdef float start, resolve

    def __init__(self, bounds, start, resolve):
        self.bounds, self.start, self.resolve = bounds, start, resolve

    cdef void toss(self, Turn* turn, Stream* stream) noexcept nogil:
        if turn.update == 0 or self.resolve < 1:
            draw_uniform_pair(stream, turn.coins, turn.coins + LANES)

    cdef void decide(self, const Turn* turn, Seat* seats) noexcept nogil:
        cdef float bound = self.bounds[turn.update], resolve = self.resolve
        cdef Py_ssize_t i
        cdef bint spared
        for i in range(LANES if turn.update == 0 else 0):
            seats[1].active[i] = turn.coins[i] <= self.start
        for i in range(LANES):
            spared = (seats[1].seen[i] == 0) | (turn.coins[LANES + i] > resolve)
            seats[1].active[i] = keep_if((seats[1].mean[i] - seats[0].mean[i] > bound) | spared, seats[1].active[i])
            seats[1].share[i] = seats[1].active[i]
            seats[0].share[i] = <float>1 - seats[1].active[i]


cdef class LatticePolicy(Policy):
    """Two arms: the second gets the batch if its lead is above a bound that depends on its part of the items seen.

    An update reads `parts` and `bounds` from `spans[update, 0]` up to `spans[update, 1]`, linearly between entries.
    """

    cdef const int32_t[:, ::1] spans
    cdef const float[::1] parts, bounds

    def __init__(self, spans, parts, bounds):
        self.spans, self.parts, self.bounds = spans, parts, bounds

    cdef void decide(self, const Turn* turn, Seat* seats) noexcept nogil:
        cdef Py_ssize_t first = self.spans[turn.update, 0], count = self.spans[turn.update, 1] - first, i, low, left
        cdef float part, bound, lead
        for i in range(LANES):
            part = seats[1].seen[i] / (seats[0].seen[i] + seats[1].seen[i] + NEARLY_NONE)
            low, left = first, count - 1
            while left > 1:
                low += left // 2 * (self.parts[low + left // 2] <= part)
                left -= left // 2
            bound = self.bounds[low]
            if count > 1:
                part = (part - self.parts[low]) / (self.parts[low + 1] - self.parts[low] + NEARLY_NONE)
                bound += min(max(part, <float>0), <float>1) * (self.bounds[low + 1] - bound)
            lead = seats[1].mean[i] - seats[0].mean[i] - bound
            seats[1].share[i] = <float>0.5 if fabsf(lead) <= TIE else <float>(lead > 0)
            seats[0].share[i] = 1 - seats[1].share[i]
        open_unseen(seats, 2, True)


def decide(Policy policy not None, Py_ssize_t update, const double[:, :, ::1] state, uint64_t key):
    """state[k, run, arm] is the mean, seen, given, spread and active. Returns each run's shares and new active."""
    cdef Py_ssize_t runs = state.shape[1], arms = state.shape[2], block, first, arm, i, run
    cdef double[:, :, ::1] out = np.empty((2, runs, arms))
    cdef float[:, ::1] room = aligned_rows(arms * (sizeof(Seat) // sizeof(float) // LANES))
    cdef float[:, ::1] coins = aligned_rows(arms + 1)
    cdef Seat* seats = <Seat*>&room[0, 0]
    cdef Turn turn = Turn(arms, update, &coins[0, 0])
    cdef Stream stream
    with nogil:
        for block in range((runs + LANES - 1) // LANES):
            first = block * LANES
            for arm in range(arms):
                for i in range(LANES):
                    run = min(first + i, runs - 1)
                    seats[arm].mean[i] = <float>state[0, run, arm]
                    seats[arm].seen[i] = <float>state[1, run, arm]
                    seats[arm].given[i] = <float>state[2, run, arm]
                    seats[arm].spread[i] = <float>state[3, run, arm]
                    seats[arm].active[i] = <float>state[4, run, arm]
            seed_stream(&stream, key, first)
            policy.toss(&turn, &stream)
            policy.decide(&turn, seats)
            for arm in range(arms):
                for i in range(min(LANES, runs - first)):
                    out[0, first + i, arm] = seats[arm].share[i]
                    out[1, first + i, arm] = seats[arm].active[i]
    return np.asarray(out)
