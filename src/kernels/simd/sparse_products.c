#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <stddef.h>

enum {
    MOST_STRIPS = 8,
    GRAM_ROWS = 12,
    GRAM_RUN = 256 /* rows summed in registers, and kept in the first-level cache */
};

COF_INLINE void gather_line(int strips, const float *values, const int32_t *indices, int64_t count,
                            const float *skinny, int64_t stride, strip *out)
{
    /* Several partial sums, so that no addition waits for the one before. */
    const int ways = strips <= 2 ? 4 : strips <= 4 ? 2 : 1;
    strip sums[4][MOST_STRIPS];
    UNROLLED
    for (int s = 0; s < strips; s++)
        sums[0][s] = sums[1][s] = sums[2][s] = sums[3][s] = (strip){0};
    int64_t at = 0;
    for (; at + ways <= count; at += ways) {
        UNROLLED
        for (int way = 0; way < ways; way++) {
            const strip *row = (const strip *)(skinny + indices[at + way] * stride);
            UNROLLED
            for (int s = 0; s < strips; s++)
                sums[way][s] += values[at + way] * row[s];
        }
    }
    for (; at < count; at++) {
        const strip *row = (const strip *)(skinny + indices[at] * stride);
        UNROLLED
        for (int s = 0; s < strips; s++)
            sums[0][s] += values[at] * row[s];
    }
    UNROLLED
    for (int s = 0; s < strips; s++)
        out[s] = (sums[0][s] + sums[1][s]) + (sums[2][s] + sums[3][s]);
}

COF_INLINE void scatter_line(int strips, const float *values, const int32_t *indices, int64_t count,
                             const strip *weights, int64_t stride, float *out)
{
    strip held[MOST_STRIPS];
    UNROLLED
    for (int s = 0; s < strips; s++)
        held[s] = weights[s];
#pragma GCC unroll 2
    for (int64_t at = 0; at < count; at++) {
        strip *row = (strip *)(out + indices[at] * stride);
        float value = values[at];
        UNROLLED
        for (int s = 0; s < strips; s++)
            row[s] += value * held[s];
    }
}

COF_INLINE void multiply(bool gathering, cof_sparse_lines x, const float *skinny, int stride,
                         float *out)
{
    for (int first = 0; first < stride;) {
        int strips = next_piece((stride - first) / STRIP_LANES, MOST_STRIPS);
        for (int64_t i = 0; i < x.count; i++) {
            int64_t at = x.starts[i] - x.starts[0], count = x.starts[i + 1] - x.starts[i];
            UNROLLED
            for (int size = 1; size <= MOST_STRIPS; size++)
                if (size == strips && gathering)
                    gather_line(size, x.values + at, x.indices + at, count, skinny + first, stride,
                                (strip *)(out + i * stride + first));
                else if (size == strips)
                    scatter_line(size, x.values + at, x.indices + at, count,
                                 (const strip *)(skinny + i * stride + first), stride, out + first);
        }
        first += strips * STRIP_LANES;
    }
}

static void gather(cof_sparse_lines x, const float *skinny, int stride, float *out)
{
    multiply(true, x, skinny, stride, out);
}

static void scatter(cof_sparse_lines x, const float *skinny, int stride, float *out)
{
    multiply(false, x, skinny, stride, out);
}

COF_INLINE void gram_tile(int height, const float *skinny, int64_t stride, const int32_t *rows,
                          int64_t count, int top, int left, float *gram)
{
    strip sums[GRAM_ROWS];
    UNROLLED
    for (int j = 0; j < height; j++)
        sums[j] = (strip){0};
    for (int64_t n = 0; n < count; n++) {
        const float *row = skinny + (rows ? rows[n] : n) * stride;
        strip across = *(const strip *)(row + left);
        UNROLLED
        for (int j = 0; j < height; j++)
            sums[j] += row[top + j] * across;
    }
    UNROLLED
    for (int j = 0; j < height; j++)
        *(strip *)(gram + (top + j) * stride + left) += sums[j];
}

static void gram(const float *skinny, int width, int stride, const int32_t *rows, int64_t count,
                 float *out)
{
    for (int64_t first = 0; first < count; first += GRAM_RUN) {
        int64_t run = COF_MIN(GRAM_RUN, count - first);
        for (int left = 0; left < width; left += STRIP_LANES)
            for (int top = left; top < width;) {
                int height = next_piece(width - top, GRAM_ROWS);
                UNROLLED
                for (int size = 1; size <= GRAM_ROWS; size++)
                    if (size == height && rows)
                        gram_tile(size, skinny, stride, rows + first, run, top, left, out);
                    else if (size == height)
                        gram_tile(size, skinny + first * stride, stride, NULL, run, top, left, out);
                top += height;
            }
    }
}

COF_KERNEL_TABLE(cof_sparse_kernels) = {gather, scatter, gram};
