# The step of the recursion for a known variance, which boundary crossing shares.

cdef void carry_line(
    double* early, Py_ssize_t early_count, double* late, Py_ssize_t late_count, Py_ssize_t stride, Py_ssize_t shift,
    double spread, bint forward, double* kernel,
) noexcept nogil
