# Plays a rule through blocks of LANES runs, at many points (sets of true means) at once.
# Counts are in units of the average batch, so that equal batches add up exactly in float32.

from libc.string cimport memset

cdef struct Arm:
    float total[LANES]
    float count[LANES]
    # The rest is the rule's own memory.
    float reach[LANES]
    float slope[LANES]
    float centre[LANES]

cdef struct Block:
    Stream coins  # apart from the outcomes' stream, so that all rules meet the same outcomes
    int arms
    int batch
    float size
    const float* outcomes  # this batch's total under each law
    float* shared  # a row for each arm and a spare, which the rule fills once for all points


cdef class Rule:
    """Holds only settings, so that one object serves all threads."""

    cdef void toss(self, Block* block) noexcept nogil:
        """Draw what this batch needs at every point."""

    cdef void play(self, Block* block, Arm* arms, const int32_t* law_of) noexcept nogil:
        """Give out this batch at one point."""


cdef inline const float* outcome_row(const Block* block, int32_t law) noexcept nogil:
    return block.outcomes + <Py_ssize_t>law * LANES


cdef void tally(const Arm* arms, const double* gaps, int arm_count, int runs, double* sums) noexcept nogil:
    cdef double loss[LANES]
    cdef double total = 0, squares = 0
    cdef int arm, i
    memset(loss, 0, sizeof(loss))
    for arm in range(arm_count):
        if gaps[arm] > 0:
            for i in range(LANES):
                loss[i] += gaps[arm] * arms[arm].count[i]
    for i in range(runs):
        total += loss[i]
        squares += loss[i] * loss[i]
    sums[0] += total
    sums[1] += squares


def simulate(
    Rule rule not None,
    const float[::1] sizes,
    const int32_t[::1] size_class,
    const Law[:, ::1] laws,
    const float[:, :, ::1] tables,
    const int32_t[:, ::1] law_of,
    const double[:, ::1] gaps,
    const uint64_t[::1] keys,
    Py_ssize_t first_run,
    Py_ssize_t runs,
    const unsigned char[::1] cancelled,
):
    """The sum and the sum of squares of Σ gap·count at each point, over `runs` runs from `first_run`.

    `laws[size_class[batch], law_of[point, arm]]` is the law of a batch's total. Once `cancelled` is set the sums
    are void.
    """
    cdef Py_ssize_t points = gaps.shape[0], point
    cdef int arm_count = gaps.shape[1], batch, arm
    cdef double[:, ::1] sums = np.zeros((points, 2))
    cdef float[:, ::1] state = aligned_rows(points * arm_count * (sizeof(Arm) // sizeof(float) // LANES))
    cdef float[:, ::1] outcomes = aligned_rows(laws.shape[1])
    cdef float[:, ::1] shared = aligned_rows(arm_count + 1)
    cdef float[:, ::1] normals = aligned_rows(3)
    cdef Arm* arms = <Arm*>&state[0, 0]
    cdef Stream nature
    cdef Block block
    cdef Py_ssize_t done = 0
    block.arms = arm_count
    block.outcomes = &outcomes[0, 0]
    block.shared = &shared[0, 0]
    with nogil:
        while done < runs and not is_set(&cancelled[0]):
            seed_stream(&nature, keys[0], first_run + done)
            seed_stream(&block.coins, keys[1], first_run + done)
            draw_normal_pair(&nature, &normals[2, 0], &normals[1, 0])  # the known mean's error, then batch 0
            for arm in range(points * arm_count):
                memset(arms[arm].total, 0, sizeof(arms[arm].total))
                memset(arms[arm].count, 0, sizeof(arms[arm].count))
            for batch in range(sizes.shape[0]):
                if is_set(&cancelled[0]):
                    break
                if batch % 2:
                    draw_normal_pair(&nature, &normals[0, 0], &normals[1, 0])
                fill_outcomes(
                    &laws[size_class[batch], 0], laws.shape[1], &tables[0, 0, 0],
                    &normals[1 - batch % 2, 0], &normals[2, 0], &outcomes[0, 0],
                )
                block.batch = batch
                block.size = sizes[batch]
                rule.toss(&block)
                for point in range(points):
                    rule.play(&block, arms + point * arm_count, &law_of[point, 0])
            for point in range(points):
                tally(arms + point * arm_count, &gaps[point, 0], arm_count, min(runs - done, LANES), &sums[point, 0])
            done += LANES
    return np.asarray(sums)
