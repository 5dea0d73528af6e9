#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <string.h>

enum {
    MOST_STRIPS = 8,
    VECTOR_STRIPS = FLOAT_LANES / STRIP_LANES,
    MOST_VECTORS = MOST_STRIPS / VECTOR_STRIPS,
    BATCH = 8,
    BAND_FLOATS = 64 << 10,
    SHORTEST_SEGMENT = 32,
    GRAM_ROWS = COF_VECTOR_BYTES == 64 ? 16 : 12,
    GRAM_RUN = 256 /* rows summed in registers, and kept in the first-level cache */
};

/* Part of a padded row in registers: whole vectors, and then a strip if one is left over. */
typedef struct row_part {
    floats whole[MOST_VECTORS];
    strip rest;
} row_part;

COF_INLINE void add_to_part(int strips, row_part *sum, float weight, const float *row)
{
    UNROLLED
    for (int v = 0; v < strips / VECTOR_STRIPS; v++)
        sum->whole[v] += weight * load_floats(row + v * FLOAT_LANES);
    if (strips % VECTOR_STRIPS)
        sum->rest += weight * ((const strip *)row)[strips - 1];
}

COF_INLINE void add_to_row(int strips, float *row, float weight, const row_part *part)
{
    UNROLLED
    for (int v = 0; v < strips / VECTOR_STRIPS; v++)
        ((floats *)row)[v] += weight * part->whole[v];
    if (strips % VECTOR_STRIPS)
        ((strip *)row)[strips - 1] += weight * part->rest;
}

COF_INLINE void clear_part(int strips, row_part *part)
{
    UNROLLED
    for (int v = 0; v < strips / VECTOR_STRIPS; v++)
        part->whole[v] = (floats){0};
    part->rest = (strip){0};
}

/* The entries of one line from `at`, as far as they lie in a band of columns. The last few of a
 * band may be left to the next one. */
typedef struct segment {
    const float *values;
    const int32_t *indices;
    int64_t at, end;
    int32_t limit; /* INT32_MAX in the last band */
    int64_t ahead; /* entries from here to the segment that is fetched meanwhile */
} segment;

COF_INLINE bool has_batch(const segment *line)
{
    __builtin_prefetch(line->values + line->at + line->ahead);
    __builtin_prefetch(line->indices + line->at + line->ahead);
    return line->at + BATCH <= line->end && line->indices[line->at + BATCH - 1] < line->limit;
}

COF_INLINE int64_t gather_segment(int strips, segment line, const float *skinny, int64_t stride,
                                  float *out)
{
    /* Several partial sums, so that no addition waits for the one before. */
    const int ways = strips <= 2 * VECTOR_STRIPS ? 4 : strips <= 4 * VECTOR_STRIPS ? 2 : 1;
    row_part sums[4];
    UNROLLED
    for (int way = 0; way < ways; way++)
        clear_part(strips, &sums[way]);
    for (; has_batch(&line); line.at += BATCH) {
        UNROLLED
        for (int n = 0; n < BATCH; n++)
            add_to_part(strips, &sums[n % ways], line.values[line.at + n],
                        skinny + line.indices[line.at + n] * stride);
    }
    for (; line.limit == INT32_MAX && line.at < line.end; line.at++)
        add_to_part(strips, &sums[0], line.values[line.at],
                    skinny + line.indices[line.at] * stride);
    UNROLLED
    for (int way = 0; way < ways; way++)
        add_to_row(strips, out, 1, &sums[way]);
    return line.at;
}

COF_INLINE int64_t scatter_segment(int strips, segment line, const float *weights, int64_t stride,
                                   float *out)
{
    row_part held;
    clear_part(strips, &held);
    add_to_part(strips, &held, 1, weights);
    for (; has_batch(&line); line.at += BATCH) {
        UNROLLED
        for (int n = 0; n < BATCH; n++)
            add_to_row(strips, out + line.indices[line.at + n] * stride, line.values[line.at + n],
                       &held);
    }
    for (; line.limit == INT32_MAX && line.at < line.end; line.at++)
        add_to_row(strips, out + line.indices[line.at] * stride, line.values[line.at], &held);
    return line.at;
}

COF_INLINE void multiply_band(bool gathering, int strips, cof_sparse_lines x, int32_t limit,
                              int64_t *cursors, const float *skinny, int64_t stride, float *out)
{
    for (int64_t i = 0; i < x.count; i++) {
        segment line = {x.values,   x.indices,
                        cursors[i], x.starts[i + 1] - x.starts[0],
                        limit,      cursors[COF_MIN(i + 4, x.count - 1)] - cursors[i]};
        cursors[i] = gathering ? gather_segment(strips, line, skinny, stride, out + i * stride)
                               : scatter_segment(strips, line, skinny + i * stride, stride, out);
    }
}

/* Band by band, so that the rows which the indices point to stay in the second-level cache. */
COF_INLINE void multiply(bool gathering, cof_sparse_lines x, const float *skinny, int stride,
                         float *out)
{
    int64_t cursors[COF_MOST_SPARSE_LINES], per_line = (x.starts[x.count] - x.starts[0]) / x.count;
    for (int first = 0; first < stride;) {
        int strips = next_piece((stride - first) / STRIP_LANES, MOST_STRIPS);
        int64_t bands = cof_divide_up(x.length * strips * STRIP_LANES, BAND_FLOATS);
        bands = COF_MAX(COF_MIN(bands, per_line / SHORTEST_SEGMENT), 1);
        for (int64_t i = 0; i < x.count; i++)
            cursors[i] = x.starts[i] - x.starts[0];
        for (int64_t band = 1; band <= bands; band++) {
            int32_t limit = band == bands ? INT32_MAX : (int32_t)(x.length * band / bands);
            UNROLLED
            for (int size = 1; size <= MOST_STRIPS; size++)
                if (size == strips)
                    multiply_band(gathering, size, x, limit, cursors, skinny + first, stride,
                                  out + first);
        }
        first += strips * STRIP_LANES;
    }
}

static void gather(cof_sparse_lines x, const float *skinny, int stride, float *out)
{
    memset(out, 0, (size_t)(x.count * stride) * sizeof *out);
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

COF_INLINE void gram_tile(int strips, int height, const float *skinny, int64_t stride,
                          const int32_t *rows, int64_t count, int top, int left, float *gram)
{
    row_part sums[GRAM_ROWS];
    UNROLLED
    for (int j = 0; j < height; j++)
        clear_part(strips, &sums[j]);
    for (int64_t n = 0; n < count; n++) {
        const float *row = skinny + (rows ? rows[n] : n) * stride;
        const float *down = as_one_address(row + top);
        UNROLLED
        for (int j = 0; j < height; j++)
            add_to_part(strips, &sums[j], down[j], row + left);
    }
    UNROLLED
    for (int j = 0; j < height; j++)
        add_to_row(strips, gram + (top + j) * stride + left, 1, &sums[j]);
}

COF_INLINE void gram_columns(int strips, const float *skinny, int width, int stride,
                             const int32_t *rows, int64_t count, int left, float *out)
{
    for (int top = left; top < width;) {
        int height = next_piece(width - top, GRAM_ROWS);
        UNROLLED
        for (int size = 1; size <= GRAM_ROWS; size++)
            if (size == height)
                gram_tile(strips, size, skinny, stride, rows, count, top, left, out);
        top += height;
    }
}

static void gram(const float *skinny, int width, int stride, const int32_t *rows, int64_t count,
                 float *out)
{
    for (int64_t first = 0; first < count; first += GRAM_RUN) {
        int64_t run = COF_MIN(GRAM_RUN, count - first);
        const float *values = rows ? skinny : skinny + first * stride;
        const int32_t *listed = rows ? rows + first : NULL;
        for (int left = 0; left < width; left += FLOAT_LANES)
            if (left + FLOAT_LANES <= stride)
                gram_columns(VECTOR_STRIPS, values, width, stride, listed, run, left, out);
            else if (VECTOR_STRIPS > 1)
                gram_columns(1, values, width, stride, listed, run, left, out);
    }
}

COF_INLINE void add_run(int strips, const float *skinny, int64_t stride, const int32_t *rows,
                        int64_t n, int64_t end, float *out)
{
    const int ways = strips <= 2 * VECTOR_STRIPS ? 4 : strips <= 4 * VECTOR_STRIPS ? 2 : 1;
    row_part sums[4];
    UNROLLED
    for (int way = 0; way < ways; way++)
        clear_part(strips, &sums[way]);
    for (; rows && n + ways <= end; n += ways) {
        UNROLLED
        for (int way = 0; way < ways; way++)
            add_to_part(strips, &sums[way], 1, skinny + rows[n + way] * stride);
    }
    for (; n < end; n++)
        add_to_part(strips, &sums[0], 1, skinny + (rows ? rows[n] : n) * stride);
    UNROLLED
    for (int way = 0; way < ways; way++)
        add_to_row(strips, out, 1, &sums[way]);
}

static void add_rows(const float *skinny, int stride, const int32_t *rows, int64_t count,
                     float *out)
{
    for (int64_t first = 0; first < count; first += GRAM_RUN)
        for (int left = 0; left < stride;) {
            int strips = next_piece((stride - left) / STRIP_LANES, MOST_STRIPS);
            UNROLLED
            for (int size = 1; size <= MOST_STRIPS; size++)
                if (size == strips)
                    add_run(size, skinny + left, stride, rows, first,
                            COF_MIN(first + GRAM_RUN, count), out + left);
            left += strips * STRIP_LANES;
        }
}

COF_KERNEL_TABLE(cof_sparse_kernels) = {gather,         scatter, gather_ratios,
                                        scatter_ratios, gram,    add_rows};
