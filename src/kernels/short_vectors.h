/* Vectors of a fixed length, for sums across lanes and for padded skinny rows. For kernels/simd. */
#ifndef COF_KERNELS_SHORT_VECTORS_H
#define COF_KERNELS_SHORT_VECTORS_H

#include "kernels/vector.h"

#include <stddef.h>
#if COF_VECTOR_BYTES >= 32
#include <immintrin.h>
#endif

typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t quad_ints __attribute__((vector_size(16)));

/* A strip is the widest vector that divides every padded row. */
#if COF_VECTOR_BYTES >= 32
typedef float strip __attribute__((vector_size(32), aligned(4), may_alias));
#else
typedef quad strip;
#endif
enum {
    STRIP_LANES = sizeof(strip) / sizeof(float)
};

#ifdef __clang__
#define SHUFFLE_QUADS(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE_QUADS(a, b, ...) __builtin_shuffle(a, b, (quad_ints){__VA_ARGS__})
#endif

/* Tiles live in registers only if their loops are unrolled whole. */
#define UNROLLED _Pragma("GCC unroll 16")

COF_INLINE void transpose_quads(quad rows[4])
{
    quad a = SHUFFLE_QUADS(rows[0], rows[1], 0, 4, 1, 5);
    quad b = SHUFFLE_QUADS(rows[0], rows[1], 2, 6, 3, 7);
    quad c = SHUFFLE_QUADS(rows[2], rows[3], 0, 4, 1, 5);
    quad d = SHUFFLE_QUADS(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = SHUFFLE_QUADS(a, c, 0, 1, 4, 5);
    rows[1] = SHUFFLE_QUADS(a, c, 2, 3, 6, 7);
    rows[2] = SHUFFLE_QUADS(b, d, 0, 1, 4, 5);
    rows[3] = SHUFFLE_QUADS(b, d, 2, 3, 6, 7);
}

/** The sum of each quad's lanes. */
COF_INLINE quad sum_quads(quad rows[4])
{
    transpose_quads(rows);
    return (rows[0] + rows[1]) + (rows[2] + rows[3]);
}

COF_INLINE quad fold_floats(floats value)
{
    quad sum = {value[0], value[1], value[2], value[3]};
    UNROLLED
    for (int lane = 4; lane < FLOAT_LANES; lane += 4)
        sum += (quad){value[lane], value[lane + 1], value[lane + 2], value[lane + 3]};
    return sum;
}

COF_INLINE quad fold_strip(strip value)
{
    quad sum = {value[0], value[1], value[2], value[3]};
    UNROLLED
    for (int lane = 4; lane < STRIP_LANES; lane += 4)
        sum += (quad){value[lane], value[lane + 1], value[lane + 2], value[lane + 3]};
    return sum;
}

COF_INLINE double sum_in_double(floats value)
{
    double sum = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        sum += value[lane];
    return sum;
}

/** Keep the compiler from loading a value again for each of its uses. */
COF_INLINE floats in_register(floats value)
{
#ifdef __x86_64__
    __asm__("" : "+v"(value));
#endif
    return value;
}

/** Keep the compiler from holding a separate address for each value that is read from here. */
COF_INLINE const float *as_one_address(const float *address)
{
    __asm__("" : "+r"(address));
    return address;
}

/** Fewer values than fill a vector, and then zeros. */
COF_INLINE floats load_few(const float *source, int64_t count)
{
    float padded[FLOAT_LANES] = {0};
    __builtin_memcpy(padded, source, (size_t)count * sizeof(float));
    return load_floats(padded);
}

COF_INLINE floats zero_if_nan(floats value)
{
    return (floats)((ints)value & (value == value)); // NOLINT(misc-redundant-expression)
}

/** Set in the last `count` lanes. */
COF_INLINE ints last_lanes(int count)
{
    ints lanes;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        lanes[lane] = lane;
    return lanes >= FLOAT_LANES - count;
}

/** `floor` where `value` is NaN. */
COF_INLINE floats at_least(floats value, floats floor)
{
#if defined(COF_BUILD_avx512)
    return _mm512_max_ps(value, floor);
#elif defined(COF_BUILD_avx2)
    return _mm256_max_ps(value, floor);
#else
    return select_floats(value > floor, value, floor);
#endif
}

/** The size of the next piece, when `left` is cut into nearly equal pieces of at most `most`. */
COF_INLINE int next_piece(int64_t left, int most)
{
    return left >= 4 * most ? most : (int)left / (((int)left + most - 1) / most);
}

#endif
