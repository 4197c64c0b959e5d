"""The kernels, compiled for processors with AVX2."""

include "all.pxi"
