#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <string.h>

/* Tiles fill the registers: 32 with AVX-512, otherwise 16. */
enum {
    MANY_REGISTERS = COF_VECTOR_BYTES == 64,
    DOT_LINES = 4,
    DOT_FACTORS = MANY_REGISTERS ? 6 : 3,
    DOT_SPAN = 1024 /* DOT_LINES of this length stay in the first-level cache */
};

COF_INLINE void dot_step(int factors, const float *const x[DOT_LINES], const float *y,
                         int64_t y_stride, int64_t at, ints keep,
                         floats sums[DOT_FACTORS][DOT_LINES])
{
    floats of_y[DOT_FACTORS];
    UNROLLED
    for (int j = 0; j < factors; j++)
        of_y[j] = (floats)((ints)load_floats(y + j * y_stride + at) & keep);
    UNROLLED
    for (int i = 0; i < DOT_LINES; i++) {
        floats of_x = in_register(load_floats(x[i] + at));
        UNROLLED
        for (int j = 0; j < factors; j++)
            sums[j][i] += of_x * of_y[j];
    }
}

/* A partial vector at the end is read as the line's last whole vector, with the overlap masked. */
COF_INLINE void dot_tile(int factors, cof_lines x, const float *y, int64_t y_stride, float *out,
                         int64_t out_stride)
{
    const float *lines[DOT_LINES];
    floats sums[DOT_FACTORS][DOT_LINES];
    UNROLLED
    for (int i = 0; i < DOT_LINES; i++) {
        lines[i] = x.values + COF_MIN(i, x.count - 1) * x.stride;
        UNROLLED
        for (int j = 0; j < factors; j++)
            sums[j][i] = (floats){0};
    }
    int64_t at = 0;
    for (; at + FLOAT_LANES <= x.length; at += FLOAT_LANES)
        dot_step(factors, lines, y, y_stride, at, ~(ints){0}, sums);
    if (at < x.length)
        dot_step(factors, lines, y, y_stride, x.length - FLOAT_LANES,
                 last_lanes((int)(x.length - at)), sums);
    quad totals[DOT_FACTORS];
    UNROLLED
    for (int j = 0; j < factors; j++)
        totals[j] = sum_quads((quad[]){fold_floats(sums[j][0]), fold_floats(sums[j][1]),
                                       fold_floats(sums[j][2]), fold_floats(sums[j][3])});
    UNROLLED
    for (int i = 0; i < DOT_LINES; i++)
        if (i < x.count) {
            UNROLLED
            for (int j = 0; j < factors; j++)
                out[i * out_stride + j] += totals[j][i];
        }
}

static void dot_with_all(cof_lines x, cof_lines y, float *out, int64_t out_stride)
{
    for (int64_t j = 0; j < y.count;) {
        int factors = next_piece(y.count - j, DOT_FACTORS);
        UNROLLED
        for (int size = 1; size <= DOT_FACTORS; size++)
            if (size == factors)
                dot_tile(size, x, y.values + j * y.stride, y.stride, out + j, out_stride);
        j += factors;
    }
}

static void dot_short_lines(cof_lines x, cof_lines y, float *out, int64_t out_stride)
{
    for (int64_t i = 0; i < x.count; i++)
        for (int64_t at = 0; at < x.length; at++)
            for (int64_t j = 0; j < y.count; j++)
                out[i * out_stride + j] +=
                    x.values[i * x.stride + at] * y.values[j * y.stride + at];
}

static void dot(cof_lines x, cof_lines y, float *out, int64_t out_stride)
{
    if (x.length < FLOAT_LANES) {
        dot_short_lines(x, y, out, out_stride);
        return;
    }
    int64_t span =
        cof_round_up(cof_divide_up(x.length, cof_divide_up(x.length, DOT_SPAN)), FLOAT_LANES);
    for (int64_t at = 0; at < x.length; at += span) {
        int64_t length = COF_MIN(span, x.length - at);
        for (int64_t i = 0; i < x.count; i += DOT_LINES)
            dot_with_all((cof_lines){x.values + i * x.stride + at, x.count - i, length, x.stride},
                         (cof_lines){y.values + at, y.count, length, y.stride},
                         out + i * out_stride, out_stride);
    }
}

static void transpose(cof_lines x, float *out, int64_t out_stride)
{
    enum {
        BAND = 64 /* lines at a time, so that both sides stay in the cache */
    };
    if (x.count < 4 || x.length < 4) {
        for (int64_t i = 0; i < x.count; i++)
            for (int64_t j = 0; j < x.length; j++)
                out[j * out_stride + i] = x.values[i * x.stride + j];
        return;
    }
    for (int64_t band = 0; band < x.count; band += BAND)
        for (int64_t next_j = 0; next_j < x.length; next_j += 4)
            for (int64_t next_i = band; next_i < COF_MIN(band + BAND, x.count); next_i += 4) {
                int64_t i = COF_MIN(next_i, x.count - 4), j = COF_MIN(next_j, x.length - 4);
                quad tile[4];
                for (int n = 0; n < 4; n++)
                    tile[n] = *(const quad *)(x.values + (i + n) * x.stride + j);
                transpose_quads(tile);
                for (int n = 0; n < 4; n++)
                    *(quad *)(out + (j + n) * out_stride + i) = tile[n];
            }
}

static void clean(const float *values, int64_t count, float scale, float floor, float gap,
                  float *out)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        float value = values[i] * scale;
        out[i] = __builtin_isnan(value) ? gap : COF_MAX(value, floor);
    }
}

static void hide(float *restrict values, int64_t count, const uint8_t *groups, uint8_t hidden)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] *= groups[i] == hidden ? 0.0F : 1.0F;
}

static void drain(float *part, int64_t count, bool first, float *total)
{
    if (first) {
        memcpy(total, part, (size_t)count * sizeof *part);
        memset(part, 0, (size_t)count * sizeof *part);
        return;
    }
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        total[i] += part[i];
        part[i] = 0;
    }
}

typedef struct lane_summary {
    floats highest, negated_lowest, sum, squares;
    ints missing;
} lane_summary;

COF_INLINE void take_in(lane_summary *lanes, floats value, float scale, float floor)
{
    ints absent = value != value; // NOLINT(misc-redundant-expression): true for NaN
    value = at_least((floats)((ints)value & ~absent) * scale, splat_float(floor));
    lanes->missing -= absent;
    lanes->sum += value;
    lanes->squares += value * value;
    lanes->highest = at_least(value, lanes->highest);
    lanes->negated_lowest = at_least(-value, lanes->negated_lowest);
}

static void summarize(const float *values, int64_t count, float scale, float floor,
                      cof_line_summary *summary)
{
    enum {
        RUN = 64 * FLOAT_LANES /* short enough to be summed in float32 */
    };
    lane_summary lanes = {0};
    for (int64_t first = 0; first < count; first += RUN) {
        lanes = (lane_summary){.highest = lanes.highest, .negated_lowest = lanes.negated_lowest};
        int64_t at = first, end = COF_MIN(first + RUN, count);
        for (; at + FLOAT_LANES <= end; at += FLOAT_LANES) {
            __builtin_prefetch(values + COF_MIN(at + 2 * RUN, count - 1));
            take_in(&lanes, load_floats(values + at), scale, floor);
        }
        if (at < end)
            take_in(&lanes, load_few(values + at, end - at), scale, floor);
        summary->sum += sum_in_double(lanes.sum);
        summary->squares += sum_in_double(lanes.squares);
        summary->missing += (int64_t)sum_floats(__builtin_convertvector(lanes.missing, floats));
    }
    for (int lane = 0; lane < FLOAT_LANES; lane++) {
        summary->highest = COF_MAX(summary->highest, lanes.highest[lane]);
        summary->lowest = COF_MIN(summary->lowest, -lanes.negated_lowest[lane]);
    }
}

COF_KERNEL_TABLE(cof_dense_kernels) = {dot, transpose, clean, hide, drain, summarize};
