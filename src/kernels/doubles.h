/* Operations on vectors of doubles. For kernels/simd only. */
#ifndef COF_KERNELS_DOUBLES_H
#define COF_KERNELS_DOUBLES_H

#include "kernels/vector.h"

#if COF_VECTOR_BYTES >= 32
#include <immintrin.h>
#endif

/** What a comparison of `doubles` gives. */
typedef int64_t longs __attribute__((vector_size(COF_VECTOR_BYTES)));

COF_INLINE doubles splat_double(double value)
{
    return value - (doubles){0};
}

COF_INLINE doubles select_doubles(longs mask, doubles if_set, doubles if_clear)
{
    return (doubles)((mask & (longs)if_set) | (~mask & (longs)if_clear));
}

/** 0 where the mask is clear. */
COF_INLINE doubles keep_doubles(longs mask, doubles value)
{
    return (doubles)(mask & (longs)value);
}

COF_INLINE doubles absolute_doubles(doubles value)
{
    return (doubles)((longs)value & INT64_MAX);
}

COF_INLINE longs is_number(doubles value)
{
    return value == value; // NOLINT(misc-redundant-expression)
}

COF_INLINE double sum_doubles(doubles value)
{
    double sum = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        sum += value[lane];
    return sum;
}

COF_INLINE doubles load_widened(const float *source)
{
#if defined(COF_BUILD_avx512)
    return _mm512_cvtps_pd(_mm256_loadu_ps(source));
#elif defined(COF_BUILD_avx2)
    return _mm256_cvtps_pd(_mm_loadu_ps(source));
#else
    return (doubles){source[0], source[1]};
#endif
}

#endif
