# Elementary functions of a row, in place. Each is several short loops, because one long chain of dependent steps leaves
# the processor waiting. They are inline so that the compiler sees where `count` is LANES, which saves a twentieth.

from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint32_t

from .lanes cimport LANES, choose, float_from_bits, row


cdef inline void to_exp_of_negative(row values, Py_ssize_t count) noexcept nogil:
    """exp(-x) for x ≥ 0, as a power of two times a short series."""
    cdef float power[LANES]
    cdef float rounder = 12582912, x, whole, q
    cdef Py_ssize_t i
    for i in range(count):
        x = choose(values[i] < <float>80, values[i], 80) * <float>-1.4426950408889634
        whole = (x + rounder) - rounder
        values[i] = (x - whole) * <float>0.6931471805599453
        power[i] = float_from_bits(<uint32_t>(<int32_t>whole + 127) << 23)
    for i in range(count):
        x = values[i]
        q = x * x
        values[i] = power[i] * ((<float>1 + x) + q * ((<float>0.5 + x * <float>(1.0 / 6)) + q * (
            (<float>(1.0 / 24) + x * <float>(1.0 / 120)) + q * <float>(1.0 / 720))))


cdef inline void to_normal_below(row values, Py_ssize_t count) noexcept nogil:
    """Φ(z) to 1e-6 (Abramowitz and Stegun, 26.2.19)."""
    cdef float tail[LANES]
    cdef float x, q
    cdef Py_ssize_t i
    for i in range(count):
        x = fabsf(values[i])
        x = choose(x < <float>10, x, 10)
        q = x * x
        tail[i] = ((<float>1 + <float>0.0498673470 * x) + q * (<float>0.0211410061 + <float>0.0032776263 * x)) + (
            q * q) * ((<float>0.0000380036 + <float>0.0000488906 * x) + <float>0.0000053830 * q)
    for i in range(count):
        x = tail[i] * tail[i]
        q = x * x
        tail[i] = q * q
    for i in range(count):
        x = <float>0.5 / (tail[i] * tail[i])
        values[i] = choose(values[i] > 0, <float>1 - x, x)
