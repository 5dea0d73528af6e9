#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <string.h>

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

/* Four entries at a time, so that their sums across lanes and their divisions are shared. A
 * constant `strips` keeps the line's own row in registers; 0 stands for any number. */
COF_INLINE void divide_line(bool gathering, int strips, const float *values, const int32_t *indices,
                            int64_t count, const strip *restrict left, const float *right,
                            int64_t stride, float *ratios, float *restrict out)
{
    int length = strips ? strips : (int)stride / STRIP_LANES;
    for (int64_t at = 0; at < count; at += 4) {
        bool whole = at + 4 <= count;
        int64_t offsets[4];
        quad fits[4], given = {0};
        UNROLLED
        for (int n = 0; n < 4; n++) {
            offsets[n] = indices[whole ? at + n : COF_MIN(at + n, count - 1)] * stride;
            const strip *row = (const strip *)(right + offsets[n]);
            strip sum = left[0] * row[0];
            for (int s = 1; s < length; s++)
                sum += left[s] * row[s];
            fits[n] = fold_strip(sum);
        }
        if (whole)
            given = *(const quad *)(values + at);
        else
            memcpy(&given, values + at, (size_t)(count - at) * sizeof(float));
        quad ratio = given / (sum_quads(fits) + COF_LEAST_FIT);
        if (gathering) {
            for (int s = 0; s < length; s++) {
                const float *column = right + s * STRIP_LANES;
                ((strip *)out)[s] += (ratio[0] * *(const strip *)(column + offsets[0]) +
                                      ratio[1] * *(const strip *)(column + offsets[1])) +
                                     (ratio[2] * *(const strip *)(column + offsets[2]) +
                                      ratio[3] * *(const strip *)(column + offsets[3]));
            }
            continue;
        }
        *(quad *)(ratios + at) = ratio;
        UNROLLED
        for (int n = 0; n < 4; n++)
            for (int s = 0; s < length; s++)
                ((strip *)(out + offsets[n]))[s] += ratio[n] * left[s];
    }
}

COF_INLINE void divide(bool gathering, cof_sparse_lines x, const float *left, const float *right,
                       int stride, float *ratios, float *out)
{
    int strips = stride / STRIP_LANES <= 4 ? stride / STRIP_LANES : 0;
    for (int64_t i = 0; i < x.count; i++) {
        int64_t at = x.starts[i] - x.starts[0], count = x.starts[i + 1] - x.starts[i];
        UNROLLED
        for (int size = 0; size <= 4; size++)
            if (size == strips)
                divide_line(gathering, size, x.values + at, x.indices + at, count,
                            (const strip *)(left + i * stride), right, stride,
                            gathering ? NULL : ratios + at, gathering ? out + i * stride : out);
    }
}

static void gather_ratios(cof_sparse_lines x, const float *left, const float *right, int stride,
                          float *out)
{
    memset(out, 0, (size_t)(x.count * stride) * sizeof *out);
    divide(true, x, left, right, stride, NULL, out);
}

static void scatter_ratios(cof_sparse_lines x, const float *left, const float *right, int stride,
                           float *ratios, float *out)
{
    divide(false, x, left, right, stride, ratios, out);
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
        const float *down = as_one_address(row + top);
        strip across = *(const strip *)(row + left);
        UNROLLED
        for (int j = 0; j < height; j++)
            sums[j] += down[j] * across;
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

static void add_rows(const float *skinny, int stride, const int32_t *rows, int64_t count,
                     float *out)
{
    for (int64_t first = 0; first < count; first += GRAM_RUN)
        for (int left = 0; left < stride; left += STRIP_LANES) {
            strip sum = {0};
            for (int64_t n = first; n < COF_MIN(first + GRAM_RUN, count); n++)
                sum += *(const strip *)(skinny + (rows ? rows[n] : n) * stride + left);
            *(strip *)(out + left) += sum;
        }
}

COF_KERNEL_TABLE(cof_sparse_kernels) = {gather,         scatter, gather_ratios,
                                        scatter_ratios, gram,    add_rows};
