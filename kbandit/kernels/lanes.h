/* What Cython cannot say: restrict, bit casts and a flag that another thread sets. */
#include <stdint.h>
#include <string.h>

#define LANES 64
#define PAIRS (LANES / 2)

#ifdef _MSC_VER
#pragma fp_contract(off)
#define NEVER_INLINE_VOID __declspec(noinline) void
#define ALWAYS_INLINE_VOID __forceinline void
#else
#define NEVER_INLINE_VOID __attribute__((noinline)) void
#define ALWAYS_INLINE_VOID __attribute__((always_inline)) inline void
#endif

typedef float *__restrict row;
typedef const float *__restrict const_row;
typedef int32_t *__restrict places;
typedef const int32_t *__restrict const_places;
typedef double *__restrict line;
typedef const double *__restrict const_line;

static inline float float_from_bits(uint32_t bits) { float x; memcpy(&x, &bits, 4); return x; }
static inline uint32_t bits_of_float(float x) { uint32_t bits; memcpy(&bits, &x, 4); return bits; }
static inline int is_set(const unsigned char *flag) { return *(const volatile unsigned char *)flag; }
