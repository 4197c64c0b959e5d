"""Storage for rows of LANES runs. The operations on them are inline, in lanes.pxd."""

import numpy as np

RUNS_PER_BLOCK = LANES


cdef aligned_rows(Py_ssize_t count):
    """Zeroed rows that start on a cache line."""
    spare = np.zeros(count * LANES + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip:skip + count * LANES].reshape(count, LANES)
