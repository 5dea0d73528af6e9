/* The vector types of the instruction set being compiled. For kernels/simd only. */
#ifndef COF_KERNELS_VECTOR_H
#define COF_KERNELS_VECTOR_H

#include <stdint.h>

#if defined(COF_BUILD_avx512)
#define COF_VECTOR_BYTES 64
#define COF_KERNEL_TABLE(table) const table table##_avx512
#elif defined(COF_BUILD_avx2)
#define COF_VECTOR_BYTES 32
#define COF_KERNEL_TABLE(table) const table table##_avx2
#else
#define COF_VECTOR_BYTES 16
#define COF_KERNEL_TABLE(table) const table table##_baseline
#endif

enum {
    FLOAT_LANES = COF_VECTOR_BYTES / 4,
    DOUBLE_LANES = COF_VECTOR_BYTES / 8
};

/* Aligned as their elements, so that any element may start a vector. */
typedef float floats __attribute__((vector_size(COF_VECTOR_BYTES), aligned(4), may_alias));
typedef double doubles __attribute__((vector_size(COF_VECTOR_BYTES), aligned(8), may_alias));
typedef int32_t ints __attribute__((vector_size(COF_VECTOR_BYTES), aligned(4), may_alias));

#define COF_INLINE static inline __attribute__((always_inline))

COF_INLINE floats load_floats(const float *source)
{
    return *(const floats *)source;
}

COF_INLINE void store_floats(float *target, floats value)
{
    *(floats *)target = value;
}

COF_INLINE floats splat_float(float value)
{
    return value - (floats){0};
}

/** `mask` is the result of a vector comparison. */
COF_INLINE floats select_floats(ints mask, floats if_set, floats if_clear)
{
    return (floats)((mask & (ints)if_set) | (~mask & (ints)if_clear));
}

COF_INLINE float sum_floats(floats value)
{
    float sum = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        sum += value[lane];
    return sum;
}

#endif
