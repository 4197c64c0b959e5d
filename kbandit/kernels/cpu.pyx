"""What the processor can do. Apart from the kernels, because importing an AVX2 build without AVX2 would crash."""

cdef extern from *:
    """
    #if defined(_MSC_VER) && defined(_M_X64)
    #include <windows.h>
    #define KBANDIT_HAS_AVX2 IsProcessorFeaturePresent(40 /* PF_AVX2_INSTRUCTIONS_AVAILABLE */)
    #elif defined(__x86_64__)
    #define KBANDIT_HAS_AVX2 __builtin_cpu_supports("avx2")
    #else
    #define KBANDIT_HAS_AVX2 0
    #endif
    """
    int KBANDIT_HAS_AVX2


def has_avx2():
    return KBANDIT_HAS_AVX2 != 0
