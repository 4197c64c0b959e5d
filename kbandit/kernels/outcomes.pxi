# A batch's total as an increasing function of one standard normal z. Every arm at every point of a curve reads the
# same z, which is what makes curves smooth and each extra point cheap.

cdef enum:
    GAUSSIAN = 0  # shift + step·z
    ROUNDED = 1  # shift + step·round(cubic in z): a binomial of large variance
    TABULATED = 2  # shift + step·(count looked up by z): any other binomial
    KNOWN = 3  # shift + step·(this run's error in the known mean)
    CELLS = 288  # of a table, each 1/CELLS_PER_UNIT wide and holding at most one jump

cdef float CELLS_PER_UNIT = 64.0 / 3

cdef packed struct Law:
    int32_t kind
    int32_t table
    float shift
    float step
    float cubic[4]

LAW = np.dtype([("kind", "i4"), ("table", "i4"), ("shift", "f4"), ("step", "f4"), ("cubic", "f4", 4)])
LAW_KINDS = {"gaussian": GAUSSIAN, "rounded": ROUNDED, "tabulated": TABULATED, "known": KNOWN}
CELL_EDGES = (np.arange(CELLS + 1) - CELLS // 2) / CELLS_PER_UNIT


cdef inline void find_cells(const_row z, int32_t* cells) noexcept nogil:
    cdef Py_ssize_t i
    cdef float scale = CELLS_PER_UNIT
    for i in range(LANES):
        cells[i] = 2 * <int32_t>(z[i] * scale + <float>(CELLS // 2))  # |z| < 6.6, so this is inside the table


cdef inline void fill_linear(const Law* law, const_row z, row out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = law.step
    for i in range(LANES):
        out[i] = shift + step * z[i]


cdef inline void fill_rounded(const Law* law, const_row z, row out) noexcept nogil:
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = law.step, count
    cdef float c0 = law.cubic[0], c1 = law.cubic[1], c2 = law.cubic[2], c3 = law.cubic[3]
    cdef float rounder = 12582912  # adding 1.5·2^23 drops the fraction
    for i in range(LANES):
        count = c0 + z[i] * (c1 + z[i] * (c2 + z[i] * c3))
        out[i] = shift + step * ((count + rounder) - rounder)


cdef inline void fill_tabulated(
    const Law* law, const_row table, const_row z, const int32_t* cells, row out
) noexcept nogil:
    """A cell is the count at its left edge and the z at which that count goes up by one."""
    cdef Py_ssize_t i
    cdef float shift = law.shift, step = law.step
    for i in range(LANES):
        out[i] = shift + step * (table[cells[i]] + (<float>1 if z[i] > table[cells[i] + 1] else <float>0))


def batch_totals(const Law[::1] laws, const float[:, :, ::1] tables, const float[::1] z):
    """What each law makes of one row of normals, for tests."""
    cdef float[:, ::1] out = np.empty((laws.shape[0], LANES), np.float32)
    fill_outcomes(&laws[0], laws.shape[0], &tables[0, 0, 0], &z[0], &z[0], &out[0, 0])
    return np.asarray(out)


cdef void fill_outcomes(
    const Law* laws, Py_ssize_t count, const float* tables, const float* z, const float* known_error, float* out
) noexcept nogil:
    cdef int32_t cells[LANES]
    cdef bint have_cells = False
    cdef const Law* law
    cdef Py_ssize_t i
    for i in range(count):
        law = &laws[i]
        if law.kind == TABULATED:
            if not have_cells:
                find_cells(z, cells)
                have_cells = True
            fill_tabulated(law, tables + <Py_ssize_t>law.table * CELLS * 2, z, cells, out + i * LANES)
        elif law.kind == ROUNDED:
            fill_rounded(law, z, out + i * LANES)
        else:
            fill_linear(law, known_error if law.kind == KNOWN else z, out + i * LANES)
