# A policy in its world.

from libc.stdint cimport int32_t

from .policies cimport Policy


cdef packed struct Stage:
    float share
    float level  # the drift common to all arms
    int32_t update  # or -1
    int32_t visible  # stages seen by then


cdef class Experiment:
    cdef Policy policy
    cdef const Stage[::1] stages
    cdef const float[::1] variances, stated_spreads
    cdef Py_ssize_t depth
    cdef float known_spread
    cdef double items, base_rate, rate_step, worthwhile
