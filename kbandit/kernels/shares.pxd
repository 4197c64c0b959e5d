# What a policy knows of an arm, and the ways of turning that into shares of the next batch.

from .lanes cimport LANES, const_row

# C constants, because a variable shared between modules would be read again after each store in a loop.
cdef extern from * nogil:
    """
    #define KBANDIT_NEARLY_NONE ((float)1e-30)
    #define KBANDIT_TIE ((float)3e-6)
    """
    const float NEARLY_NONE "KBANDIT_NEARLY_NONE"
    const float TIE "KBANDIT_TIE"  # relative; equal counts can round differently on their way to a mean

# An arm's sufficient statistics and the decision, in each of LANES runs. Items are counted as shares of all the items.
cdef struct ArmState:
    float mean[LANES]
    float seen[LANES]  # items whose outcomes have arrived
    float given[LANES]  # items given out, with or without an outcome yet
    float spread[LANES]  # of one item, as the rule believes; 0 for a known arm
    float active[LANES]  # 0 once the rule has dropped the arm
    float share[LANES]  # the decision
    float total[LANES]
    float weight[LANES]  # of the periods in `total`, in rules that weigh periods and not items
    float doubt[LANES]  # the variance of `total`, in a rule that takes it from each period's sample
    float centre[LANES]  # this and the rest are scratch
    float width[LANES]
    float below[LANES]
    float gained[LANES]
    float gained_next[LANES]


cdef void scale_shares(ArmState* states, Py_ssize_t arms, float total) noexcept nogil
cdef void open_unseen(ArmState* states, Py_ssize_t arms, bint whole) noexcept nogil
cdef void share_to_best(ArmState* states, Py_ssize_t arms, const_row noise) noexcept nogil
cdef void share_by_chance(ArmState* states, Py_ssize_t arms, bint normal, float floor, bint is_quick) noexcept nogil
