#include "kernels/streams.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

/* Tiles fill the registers: 32 with AVX-512, otherwise 16. */
enum {
    MANY_REGISTERS = COF_VECTOR_BYTES == 64,
    GROUP = FLOAT_LANES / 4, /* factors in a packed vector, with four entries of each */
    MULTIPLY_LINES = MANY_REGISTERS ? 8 : 4,
    MULTIPLY_VECTORS = 3,
    MULTIPLY_QUADS = 512, /* summed in registers at a time */
    COMBINE_VECTORS = MANY_REGISTERS ? 4 : 2,
    COMBINE_FACTORS = 6,
    COMBINE_LINES = 128,
    CACHE_LINE = 64
};

/* Each step of a product prefetches from two places, half of the lines apart. Addresses are
 * numbers, since the last ones lie past the data. */
typedef struct prefetcher {
    uintptr_t at, end, pace, apart, stride, gap;
} prefetcher;

static prefetcher start_prefetching(cof_lines ahead, const float *in_cache, int64_t steps)
{
    if (ahead.count == 0 || steps == 0)
        return (prefetcher){(uintptr_t)in_cache, UINTPTR_MAX, 0, 0, 0, 0};
    uintptr_t start = (uintptr_t)ahead.values, size = sizeof(float);
    uintptr_t length = ahead.length * size, stride = ahead.stride * size;
    uintptr_t lines = cof_divide_up(ahead.count, 2);
    return (prefetcher){.at = start,
                        .end = length == stride ? UINTPTR_MAX : start + length,
                        .pace = COF_MIN(cof_divide_up(lines * length, steps), CACHE_LINE),
                        .apart = lines * stride,
                        .stride = stride,
                        .gap = stride - length};
}

COF_INLINE void prefetch_next(prefetcher *ahead)
{
    // NOLINTBEGIN(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)ahead->at, 0, 2);
    __builtin_prefetch((const void *)(ahead->at + ahead->apart), 0, 2);
    // NOLINTEND(performance-no-int-to-ptr)
    ahead->at += ahead->pace;
    if (__builtin_expect(ahead->at >= ahead->end, 0)) {
        ahead->at += ahead->gap;
        ahead->end += ahead->stride;
    }
}

COF_INLINE floats repeat_quad(const float *source)
{
#if defined(COF_BUILD_avx512)
    return _mm512_broadcast_f32x4(_mm_loadu_ps(source));
#elif defined(COF_BUILD_avx2)
    return _mm256_broadcast_ps((const __m128 *)source);
#else
    return load_floats(source);
#endif
}

/* out[n] += the sum of quad n. */
COF_INLINE void add_quad_sums(floats value, float *out)
{
#if defined(COF_BUILD_avx512)
    value += _mm512_permute_ps(value, 0xb1);
    value += _mm512_permute_ps(value, 0x4e);
    *(quad *)out +=
        _mm512_castps512_ps128(_mm512_permutexvar_ps(_mm512_set4_epi32(12, 8, 4, 0), value));
#else
    UNROLLED
    for (int n = 0; n < GROUP; n++)
        out[n] += (value[4 * n] + value[4 * n + 2]) + (value[4 * n + 1] + value[4 * n + 3]);
#endif
}

/* Tile by tile, then quad by quad, then factor by factor. A last partial quad stands for the line's
 * last four entries, with zeros for the overlap. */
static void pack(cof_lines skinny, float *packed)
{
    int groups = (int)cof_divide_up(skinny.length, GROUP);
    quad *target = (quad *)packed;
    for (int first = 0; first < groups;) {
        int end = first + next_piece(groups - first, MULTIPLY_VECTORS);
        for (int64_t row = 0; row < skinny.count; row += 4) {
            int64_t overlap = COF_MAX(row + 4 - skinny.count, 0), stride = skinny.stride;
            for (int j = first * GROUP; j < end * GROUP; j++, target++) {
                const float *column = skinny.values + row * stride + j;
                if (overlap == 0) {
                    *target =
                        (quad){*column, column[stride], column[2 * stride], column[3 * stride]};
                    continue;
                }
                for (int n = 0; n < 4; n++)
                    (*target)[n] = n < overlap ? 0 : column[(n - overlap) * stride];
            }
        }
        first = end;
    }
}

COF_INLINE void multiply_step(int vectors, const float *const x[MULTIPLY_LINES], int64_t at,
                              const float *y, floats sums[MULTIPLY_LINES][MULTIPLY_VECTORS])
{
    floats of_y[MULTIPLY_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        of_y[v] = in_register(load_floats(y + v * FLOAT_LANES));
    UNROLLED
    for (int i = 0; i < MULTIPLY_LINES; i++) {
        floats of_x = in_register(repeat_quad(x[i] + at));
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[i][v] += of_x * of_y[v];
    }
}

COF_INLINE void multiply_tile(int vectors, cof_lines x, const float *y, float *out,
                              int64_t out_stride, prefetcher *ahead)
{
    const float *lines[MULTIPLY_LINES];
    floats sums[MULTIPLY_LINES][MULTIPLY_VECTORS];
    UNROLLED
    for (int i = 0; i < MULTIPLY_LINES; i++) {
        lines[i] = as_one_address(x.values + COF_MIN(i, x.count - 1) * x.stride);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[i][v] = (floats){0};
    }
    int64_t at = 0;
    for (; at + 4 <= x.length; at += 4, y += vectors * FLOAT_LANES) {
        prefetch_next(ahead);
        multiply_step(vectors, lines, at, y, sums);
    }
    if (at < x.length)
        multiply_step(vectors, lines, x.length - 4, y, sums);
    UNROLLED
    for (int i = 0; i < MULTIPLY_LINES; i++)
        if (i < x.count) {
            UNROLLED
            for (int v = 0; v < vectors; v++)
                add_quad_sums(sums[i][v], out + i * out_stride + v * GROUP);
        }
}

__attribute__((noinline)) static void multiply_span(int vectors, cof_lines x, const float *y,
                                                    float *out, int64_t out_stride,
                                                    prefetcher *shared)
{
    prefetcher ahead = *shared;
    for (int64_t i = 0; i < x.count; i += MULTIPLY_LINES) {
        cof_lines part = {x.values + i * x.stride, x.count - i, x.length, x.stride};
        UNROLLED
        for (int size = 1; size <= MULTIPLY_VECTORS; size++)
            if (size == vectors)
                multiply_tile(size, part, y, out + i * out_stride, out_stride, &ahead);
    }
    *shared = ahead;
}

static void multiply_short_lines(cof_lines x, const float *packed, int width, float *out,
                                 int64_t out_stride)
{
    for (int64_t i = 0; i < x.count; i++)
        for (int64_t at = 0; at < x.length; at++)
            for (int j = 0; j < width; j++)
                out[i * out_stride + j] +=
                    x.values[i * x.stride + at] * packed[4 * j + 4 - x.length + at];
}

static void multiply(cof_lines x, const float *packed, int width, float *out, int64_t out_stride,
                     cof_lines next)
{
    if (x.length < 4) {
        multiply_short_lines(x, packed, width, out, out_stride);
        return;
    }
    int groups = (int)cof_divide_up(width, GROUP);
    int64_t quads = cof_divide_up(x.length, 4);
    int64_t span = cof_round_up(cof_divide_up(quads, cof_divide_up(quads, MULTIPLY_QUADS)), 4);
    prefetcher ahead = start_prefetching(next, x.values,
                                         x.length / 4 * cof_divide_up(x.count, MULTIPLY_LINES) *
                                             cof_divide_up(groups, MULTIPLY_VECTORS));
    for (int64_t at = 0; at < quads; at += span) {
        cof_lines part = {x.values + 4 * at, x.count, COF_MIN(4 * span, x.length - 4 * at),
                          x.stride};
        for (int first = 0; first < groups;) {
            int vectors = next_piece(groups - first, MULTIPLY_VECTORS);
            multiply_span(vectors, part, packed + (first * quads + at * vectors) * FLOAT_LANES,
                          out + first * GROUP, out_stride, &ahead);
            first += vectors;
        }
    }
}

COF_INLINE void combine_tile(int vectors, int factors, cof_lines x, cof_lines weights, ints keep,
                             float *out, int64_t out_stride, prefetcher *ahead)
{
    floats sums[COMBINE_FACTORS][COMBINE_VECTORS];
    UNROLLED
    for (int j = 0; j < factors; j++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            sums[j][v] = (floats){0};
    }
    for (int64_t i = 0; i < x.count; i++) {
        prefetch_next(ahead);
        floats of_x[COMBINE_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            of_x[v] = in_register(load_floats(x.values + i * x.stride + v * FLOAT_LANES));
        UNROLLED
        for (int j = 0; j < factors; j++) {
            floats weight = splat_float(weights.values[i * weights.stride + j]);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[j][v] += weight * of_x[v];
        }
    }
    UNROLLED
    for (int j = 0; j < factors; j++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            float *target = out + j * out_stride + v * FLOAT_LANES;
            store_floats(target, load_floats(target) + (floats)((ints)sums[j][v] & keep));
        }
    }
}

COF_INLINE void combine_for_all(int vectors, cof_lines x, int64_t at, cof_lines weights, ints keep,
                                float *out, int64_t out_stride, prefetcher *ahead)
{
    x.values += at;
    out += at;
    while (weights.length > 0) {
        int factors = next_piece(weights.length, COMBINE_FACTORS);
        UNROLLED
        for (int size = 1; size <= COMBINE_FACTORS; size++)
            if (size == factors)
                combine_tile(vectors, size, x, weights, keep, out, out_stride, ahead);
        weights.values += factors;
        weights.length -= factors;
        out += factors * out_stride;
    }
}

static void combine_short_lines(cof_lines x, cof_lines weights, float *out, int64_t out_stride)
{
    for (int64_t i = 0; i < x.count; i++)
        for (int64_t at = 0; at < x.length; at++)
            for (int64_t j = 0; j < weights.length; j++)
                out[j * out_stride + at] +=
                    weights.values[i * weights.stride + j] * x.values[i * x.stride + at];
}

static void combine(cof_lines x, cof_lines weights, float *out, int64_t out_stride, cof_lines next)
{
    const int span = COMBINE_VECTORS * FLOAT_LANES;
    if (x.length < FLOAT_LANES) {
        combine_short_lines(x, weights, out, out_stride);
        return;
    }
    prefetcher ahead = start_prefetching(next, x.values,
                                         cof_divide_up(x.length, span) * x.count *
                                             cof_divide_up(weights.length, COMBINE_FACTORS));
    for (int64_t first = 0; first < x.count;) {
        int count = next_piece(x.count - first, COMBINE_LINES);
        cof_lines part = {x.values + first * x.stride, count, x.length, x.stride};
        cof_lines of_part = {weights.values + first * weights.stride, count, weights.length,
                             weights.stride};
        int64_t at = 0;
        for (; at + span <= x.length; at += span)
            combine_for_all(COMBINE_VECTORS, part, at, of_part, ~(ints){0}, out, out_stride,
                            &ahead);
        for (; at < x.length; at += FLOAT_LANES)
            combine_for_all(1, part, COF_MIN(at, x.length - FLOAT_LANES), of_part,
                            last_lanes((int)(x.length - at)), out, out_stride, &ahead);
        first += count;
    }
}

COF_KERNEL_TABLE(cof_stream_kernels) = {pack, multiply, combine};
