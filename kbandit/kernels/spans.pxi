# Functions that are zero outside a stretch of the grid, and their blurring.

from libc.stdlib cimport calloc, free

cdef struct Span:
    double* values  # values[0] is at `first`
    Py_ssize_t first
    Py_ssize_t low  # only [low, high) can be non-zero
    Py_ssize_t high
    Py_ssize_t end


cdef inline Span span_in(double* values, Py_ssize_t first, Py_ssize_t end) noexcept nogil:
    return Span(values, first, end, first, end)


cdef inline double* at(const Span* span, Py_ssize_t index) noexcept nogil:
    return span.values + (index - span.first)


cdef inline void trim(Span* span, double negligible) noexcept nogil:
    while span.low < span.high and fabs(at(span, span.low)[0]) < negligible:
        span.low += 1
    while span.low < span.high and fabs(at(span, span.high - 1)[0]) < negligible:
        span.high -= 1


cdef void add_blurred(Span* target, const Span* source, double spread, double* room) noexcept nogil:
    """A wide blur is done as two halves with a coarse grid between them, so its cost does not grow with its width.

    `room` holds the source's length plus 40·spread + 64 numbers.
    """
    if source.low >= source.high:
        return
    cdef bint direct = spread < 4
    cdef Py_ssize_t reach = <Py_ssize_t>(KERNEL_REACH * spread) + 1, low, high, tap, stride, middle
    cdef double* kernel = room + reach
    cdef double* padded = room + 2 * reach + 4
    cdef double value
    reach = fill_kernel(kernel, spread if direct else spread * 0.7071067811865476)
    for tap in range(1, reach + 1):
        kernel[-tap] = kernel[tap]
    low = max(source.low - (reach if direct else 2 * reach), target.first)
    high = min(source.high + (reach if direct else 2 * reach), target.end)
    if low >= high:
        return
    target.low, target.high = min(target.low, low), max(target.high, high)
    if direct:
        memset(kernel + reach + 1, 0, 3 * sizeof(double))
        memset(padded, 0, (source.high - source.low + 4 * reach + 4) * sizeof(double))
        add_scaled(padded + 2 * reach, at(source, source.low), 1, source.high - source.low)
        for tap in range(-reach, reach + 1, 4):
            add_four_rows(at(target, low), padded + 2 * reach + low - source.low + tap, 1, kernel + tap, 1, high - low)
        return
    stride = <Py_ssize_t>(spread / 2)
    middle = max(source.low, target.first) - reach
    while middle < min(source.high, target.end) + reach:
        low, high = max(middle - reach, source.low), min(middle + reach + 1, source.high)
        value = stride * dot(kernel + low - middle, at(source, low), high - low) if low < high else 0
        low, high = max(middle - reach, target.first), min(middle + reach + 1, target.end)
        add_scaled(at(target, low), kernel + low - middle, value, high - low)
        middle += stride


cdef class Spans:
    """A function at each node, held only while it is needed."""

    cdef Span* spans
    cdef Py_ssize_t count

    def __cinit__(self, Py_ssize_t count):
        self.spans = <Span*>calloc(count, sizeof(Span))
        if self.spans == NULL:
            raise MemoryError
        self.count = count

    def __dealloc__(self):
        cdef Py_ssize_t node
        for node in range(self.count):
            self.drop(node)
        free(self.spans)

    cdef Span* hold(self, Py_ssize_t node, Py_ssize_t first, Py_ssize_t end) except NULL nogil:
        if self.spans[node].values == NULL:
            self.spans[node] = span_in(<double*>calloc(end - first + 1, sizeof(double)), first, end)
            if self.spans[node].values == NULL:
                with gil:
                    raise MemoryError
        return &self.spans[node]

    cdef void drop(self, Py_ssize_t node) noexcept nogil:
        free(self.spans[node].values)
        self.spans[node].values = NULL
