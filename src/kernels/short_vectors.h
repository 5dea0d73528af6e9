/* Vectors of a fixed length, for sums across lanes and for padded skinny rows. For kernels/simd. */
#ifndef COF_KERNELS_SHORT_VECTORS_H
#define COF_KERNELS_SHORT_VECTORS_H

#include "kernels/vector.h"

#include <stddef.h>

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

/** The first `count` values, and zeros if they do not fill the vector. */
COF_INLINE floats load_up_to(const float *source, int64_t count)
{
    if (count >= FLOAT_LANES)
        return load_floats(source);
    floats value = {0};
    __builtin_memcpy(&value, source, (size_t)count * sizeof(float));
    return value;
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

/** `floor` where `value` is NaN. A loop, since compilers turn it into one instruction. */
COF_INLINE floats at_least(floats value, floats floor)
{
    floats result;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        result[lane] = value[lane] > floor[lane] ? value[lane] : floor[lane];
    return result;
}

/** The size of the next piece, when `left` is cut into nearly equal pieces of at most `most`. */
COF_INLINE int next_piece(int64_t left, int most)
{
    return left >= 4 * most ? most : (int)left / (((int)left + most - 1) / most);
}

#endif
