# The outcomes of an arm's part of a split batch.

from libc.math cimport floorf, sqrtf

from .lanes cimport LANES, const_row, larger, row


cdef struct BatchOutcome:
    float count[LANES]
    float total[LANES]

# Cornish and Fisher's series for a binomial quantile, to be rounded.
cdef struct Expansion:
    float rate, spread, skew, linear, cubic
    float fewest  # items, from which its distribution function is within 2e-4


cdef inline Expansion expansion_of(float rate) noexcept nogil:
    cdef float product = larger(rate * (<float>1 - rate), 1e-30), spread = sqrtf(product)
    cdef float linear = (14 * product - 2) / (72 * spread), cubic = (1 + 2 * product) / (72 * spread)
    return Expansion(rate, spread, (1 - 2 * rate) / 6, linear, cubic, 16 / product)


cdef inline float deviation_at(const Expansion* law, float root, float inverse, float z) noexcept nogil:
    """From the expected count, among root² items. `inverse` is 1/root."""
    return z * (root * law.spread + law.skew * z + inverse * (law.linear - law.cubic * (z * z))) - law.skew


cdef inline float whole_count(float count) noexcept nogil:
    return larger(floorf(count + <float>0.5), 0)


cdef void gaussian_outcome(
    const_row shares, float size, float mean, float variance, const_row z, row given, BatchOutcome* out
) noexcept nogil
cdef void take_whole_items(
    const_row shares, float size, float each, row taken, row items, row given, BatchOutcome* out
) noexcept nogil
cdef void binomial_outcome(
    const_row items, double rate, float mean, float success, const_row z, BatchOutcome* out
) noexcept nogil
