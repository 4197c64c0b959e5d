"""What the processor can do. Built only once, because importing a build that it cannot run would crash."""

cdef extern from *:
    """
    #if defined(_MSC_VER) && defined(_M_X64)
    #include <windows.h>
    #define KBANDIT_HAS_AVX2 IsProcessorFeaturePresent(40 /* PF_AVX2_INSTRUCTIONS_AVAILABLE */)
    #define KBANDIT_HAS_AVX512 IsProcessorFeaturePresent(41 /* PF_AVX512F_INSTRUCTIONS_AVAILABLE */)
    #elif defined(__x86_64__)
    #define KBANDIT_HAS_AVX2 __builtin_cpu_supports("avx2")
    #define KBANDIT_HAS_AVX512 (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && \\
                                __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"))
    #else
    #define KBANDIT_HAS_AVX2 0
    #define KBANDIT_HAS_AVX512 0
    #endif
    """
    int KBANDIT_HAS_AVX2
    int KBANDIT_HAS_AVX512


def instruction_sets():
    """The names of the builds that this processor could run, fastest first."""
    found = {"avx512": KBANDIT_HAS_AVX512, "avx2": KBANDIT_HAS_AVX2, "portable": True}
    return [name for name, is_present in found.items() if is_present]
