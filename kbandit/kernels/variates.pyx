"""Random variates, a row at a time.

Each lane of a block has its own SFC32 generator, seeded by SplitMix64 from a 64-bit key and the run's number. So a
run's variates depend on nothing else: not on threads, chunks or the other points simulated.
"""

from libc.math cimport exp, log, sqrt, sqrtf
from libc.stdint cimport int32_t, uint32_t, uint64_t

from .lanes cimport LANES, PAIRS, bits_of_float, float_from_bits, row

import numpy as np


cdef void seed_stream(Stream* stream, uint64_t key, uint64_t first_run) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t word
    for i in range(LANES):
        word = splitmix(key, 2 * (first_run + i))
        stream.a[i] = <uint32_t>word
        stream.b[i] = <uint32_t>(word >> 32)
        stream.c[i] = <uint32_t>splitmix(key, 2 * (first_run + i) + 1)
    stream.counter = 1


cdef inline float next_uniform(uint32_t* a, uint32_t* b, uint32_t* c, uint32_t counter) noexcept nogil:
    """On (0, 1], with 30 bits near zero, where the tails of the other laws come from."""
    cdef uint32_t bits = a[0] + b[0] + counter
    a[0] = b[0] ^ (b[0] >> 9)
    b[0] = c[0] + (c[0] << 3)
    c[0] = ((c[0] << 21) | (c[0] >> 11)) + bits
    return <float><int32_t>((bits & 0x7FFFFFFFU) | 1U) * <float>(1.0 / 2147483648.0)


cdef void draw_uniform_pair(Stream* stream, row first, row second) noexcept nogil:
    """Rows come in pairs because loading and storing the state costs as much as advancing it."""
    cdef Py_ssize_t i
    cdef uint32_t a, b, c, counter = stream.counter
    for i in range(LANES):
        a, b, c = stream.a[i], stream.b[i], stream.c[i]
        first[i] = next_uniform(&a, &b, &c, counter)
        second[i] = next_uniform(&a, &b, &c, counter + 1U)
        stream.a[i], stream.b[i], stream.c[i] = a, b, c
    stream.counter = counter + 2U


cdef inline void to_exponential(row values, float shift) noexcept nogil:
    """shift - log u, to 4e-8: u is split as 2^e·m with m near 1, and log m = 2·atanh((m - 1) / (m + 1)).

    That is a minimax polynomial. Two short loops, as one long chain of dependent steps leaves the processor waiting.
    """
    cdef float ratio[LANES]
    cdef Py_ssize_t i
    cdef uint32_t bits, exponent
    cdef float m, s, q
    for i in range(LANES):
        bits = bits_of_float(values[i])
        exponent = (bits - 0x3F3504F3U) & 0xFF800000U
        m = float_from_bits(bits - exponent)
        ratio[i] = (m - <float>1) / (m + <float>1)
        values[i] = shift - <float><int32_t>exponent * <float>(0.6931471805599453 / 8388608)
    for i in range(LANES):
        s = ratio[i]
        q = s * s
        values[i] -= s * (<float>2 + q * (<float>0.666534276 + q * <float>0.412874739))


cdef void draw_exponential_pair(Stream* stream, row first, row second, float shift) noexcept nogil:
    draw_uniform_pair(stream, first, second)
    to_exponential(first, shift)
    to_exponential(second, shift)


cdef void draw_normal_pair(Stream* stream, row first, row second) noexcept nogil:
    """Box-Muller. Minimax polynomials give the sine and cosine of half the angle, to 6e-7 and with no reduction."""
    cdef float cosine[LANES]
    cdef Py_ssize_t i
    cdef float x, q, sine, radius
    draw_uniform_pair(stream, first, second)
    to_exponential(first, 0)
    for i in range(LANES):
        x = second[i] - <float>0.5
        q = x * x
        second[i] = x * ((<float>3.14158202 - q * <float>5.1671428) + q * q * (<float>2.541899 - q * <float>0.5546362))
        cosine[i] = (<float>0.999999953 - q * <float>4.93479286) + q * q * (
            <float>4.05841191 - q * (<float>1.33188016 - q * <float>0.219696799)
        )
    for i in range(LANES):
        radius = sqrtf(first[i] + first[i])
        sine = second[i]
        first[i] = radius * ((cosine[i] - sine) * (cosine[i] + sine))
        second[i] = radius * ((sine + sine) * cosine[i])


cdef void seed_supply(Supply* supply, uint64_t key, uint64_t first_run) noexcept nogil:
    seed_stream(&supply.stream, key, first_run)
    supply.left = 0


cdef void draw_normals(Supply* supply, row out, bint is_mirrored) noexcept nogil:
    """Mirrored, the runs of a pair get opposite values. One supply serves one kind of draw."""
    cdef Py_ssize_t i
    if not supply.left:
        draw_normal_pair(&supply.stream, supply.kept, supply.kept + LANES)
        supply.left = 2 * LANES
    supply.left -= PAIRS if is_mirrored else LANES
    if is_mirrored:
        for i in range(PAIRS):
            out[i], out[i + PAIRS] = supply.kept[supply.left + i], -supply.kept[supply.left + i]
    else:
        for i in range(LANES):
            out[i] = supply.kept[supply.left + i]


cdef void draw_swapped_exponentials(Supply* supply, row first, row second, float shift) noexcept nogil:
    """What one run of a pair gets in the first row, the other gets in the second."""
    cdef Py_ssize_t i
    if not supply.left:
        draw_exponential_pair(&supply.stream, supply.kept, supply.kept + LANES, 0)
        supply.left = 2 * LANES
    supply.left -= LANES
    for i in range(PAIRS):
        first[i] = second[i + PAIRS] = shift + supply.kept[supply.left + i]
        second[i] = first[i + PAIRS] = shift + supply.kept[supply.left + PAIRS + i]


cdef void draw_chi_square(Stream* stream, double freedom, row out) noexcept nogil:
    """Marsaglia and Tsang's gamma at shape + 1, brought down by a power of a uniform, so that any freedom works."""
    cdef float normal[LANES]
    cdef float spare[LANES]
    cdef float slack[LANES]
    cdef double d = freedom / 2 + 2.0 / 3, c = 1 / sqrt(9 * d), v
    cdef Py_ssize_t i, waiting = LANES
    for i in range(LANES):
        out[i] = -1
    while waiting:
        draw_normal_pair(stream, normal, spare)
        draw_exponential_pair(stream, slack, spare, 0)
        for i in range(LANES):
            v = 1 + c * normal[i]
            v = v * v * v
            if out[i] < 0 < v and -slack[i] < 0.5 * normal[i] * normal[i] + d * (1 - v + log(v)):
                out[i] = <float>(2 * d * v)
                waiting -= 1
    for i in range(LANES):
        out[i] *= <float>exp(-2 * spare[i] / freedom)


def sample(str law, uint64_t key, Py_ssize_t draws, double freedom=1):
    """`draws` successive variates of each of the first LANES runs, for statistical tests of the generator."""
    cdef Stream stream
    cdef float[:, ::1] out = np.empty((draws + 1, LANES), np.float32)
    cdef Py_ssize_t i
    seed_stream(&stream, key, 0)
    for i in range(0, draws, 1 if law == "chi-square" else 2):
        if law == "uniform":
            draw_uniform_pair(&stream, &out[i, 0], &out[i + 1, 0])
        elif law == "exponential":
            draw_exponential_pair(&stream, &out[i, 0], &out[i + 1, 0], 0)
        elif law == "normal":
            draw_normal_pair(&stream, &out[i, 0], &out[i + 1, 0])
        elif law == "chi-square":
            draw_chi_square(&stream, freedom, &out[i, 0])
        else:
            raise ValueError(f"unknown law {law!r}")
    return np.asarray(out[:draws])
