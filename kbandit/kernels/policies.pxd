# What a simulation needs of any policy.

from .outcomes cimport BatchOutcome
from .shares cimport ArmState
from .variates cimport Stream


# What is common to all arms at one decision.
cdef struct Context:
    Py_ssize_t arms
    Py_ssize_t update
    float* noise  # a row for each arm, and a spare
    bint is_quick  # it is only a simulation, so shares may be found in another way than a locked rule's are


cdef class Policy:
    cdef void observe(
        self, ArmState* states, const BatchOutcome* outcomes, Py_ssize_t arms, float period
    ) noexcept nogil
    cdef void draw_noise(self, Context* context, Stream* stream) noexcept nogil
    cdef bint decide(self, const Context* context, ArmState* states) noexcept nogil


cdef class EliminationPolicy(Policy):
    cdef const float[::1] bounds, shifts, holdbacks
    cdef float first_weight, worthwhile, least_noise
    cdef float rise, fall  # of the rate and of its complement, relative to the base's, for each unit of a mean


cdef void add_outcome(ArmState* state, const BatchOutcome* outcome) noexcept nogil
