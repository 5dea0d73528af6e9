#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <math.h>

enum {
    TILE_LINES = 4,
    TILE_VECTORS = COF_VECTOR_BYTES == 64 ? 4 : 3,
    SPAN = 16 * TILE_VECTORS * FLOAT_LANES /* so that this much of y stays in the cache */
};

/* Writes ratios if there is an `out`, and otherwise returns squared residuals. */
COF_INLINE floats compare_tile(int vectors, cof_lines x, cof_lines weights, cof_lines y,
                               int64_t first, int64_t at, ints keep, float *out, int64_t out_stride)
{
    int64_t lines[TILE_LINES];
    floats fits[TILE_LINES][TILE_VECTORS], squares = {0};
    UNROLLED
    for (int i = 0; i < TILE_LINES; i++) {
        lines[i] = COF_MIN(first + i, x.count - 1);
        UNROLLED
        for (int v = 0; v < vectors; v++)
            fits[i][v] = splat_float(out ? COF_LEAST_FIT : 0);
    }
    for (int64_t j = 0; j < y.count; j++) {
        floats of_y[TILE_VECTORS];
        UNROLLED
        for (int v = 0; v < vectors; v++)
            of_y[v] = in_register(load_floats(y.values + j * y.stride + at + v * FLOAT_LANES));
        UNROLLED
        for (int i = 0; i < TILE_LINES; i++) {
            floats weight = splat_float(weights.values[lines[i] * weights.stride + j]);
            UNROLLED
            for (int v = 0; v < vectors; v++)
                fits[i][v] += weight * of_y[v];
        }
    }
    UNROLLED
    for (int i = 0; i < TILE_LINES; i++) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            floats value = load_floats(x.values + lines[i] * x.stride + at + v * FLOAT_LANES);
            floats residual = (floats)((ints)zero_if_nan(value - fits[i][v]) & keep);
            if (out)
                store_floats(out + lines[i] * out_stride + at + v * FLOAT_LANES,
                             value / fits[i][v]);
            else if (first + i < x.count)
                squares += residual * residual;
        }
    }
    return squares;
}

static double compare_short_lines(cof_lines x, cof_lines weights, cof_lines y, float *out,
                                  int64_t out_stride)
{
    double squares = 0;
    for (int64_t i = 0; i < x.count; i++)
        for (int64_t at = 0; at < x.length; at++) {
            float value = x.values[i * x.stride + at], fit = 0;
            for (int64_t j = 0; j < y.count; j++)
                fit += weights.values[i * weights.stride + j] * y.values[j * y.stride + at];
            if (out)
                out[i * out_stride + at] = value / (fit + COF_LEAST_FIT);
            else if (!isnan(value))
                squares += (double)(value - fit) * (value - fit);
        }
    return squares;
}

COF_INLINE double compare(cof_lines x, cof_lines weights, cof_lines y, float *out,
                          int64_t out_stride)
{
    if (x.length < FLOAT_LANES)
        return compare_short_lines(x, weights, y, out, out_stride);
    double total = 0;
    for (int64_t start = 0; start < x.length; start += SPAN)
        for (int64_t first = 0; first < x.count; first += TILE_LINES) {
            int64_t at = start, end = COF_MIN(start + SPAN, x.length);
            floats sum = {0};
            for (; at + TILE_VECTORS * FLOAT_LANES <= end; at += TILE_VECTORS * FLOAT_LANES)
                sum += compare_tile(TILE_VECTORS, x, weights, y, first, at, ~(ints){0}, out,
                                    out_stride);
            for (; at < end; at += FLOAT_LANES)
                sum += compare_tile(1, x, weights, y, first, COF_MIN(at, end - FLOAT_LANES),
                                    last_lanes((int)(end - at)), out, out_stride);
            total += sum_floats(sum);
        }
    return total;
}

static double squares(cof_lines x, cof_lines weights, cof_lines y)
{
    return compare(x, weights, y, NULL, 0);
}

__attribute__((nonnull)) static void ratios(cof_lines x, cof_lines weights, cof_lines y, float *out,
                                            int64_t out_stride)
{
    compare(x, weights, y, out, out_stride);
}

static void line_ratios(const float *x, const float *weights, cof_lines y, float *out)
{
    enum {
        VECTORS = 4
    };
    if (y.length < FLOAT_LANES) {
        compare_short_lines((cof_lines){x, 1, y.length, 0}, (cof_lines){weights, 1, y.count, 0}, y,
                            out, 0);
        return;
    }
    for (int64_t first = 0; first < y.length; first += VECTORS * FLOAT_LANES) {
        int64_t at[VECTORS];
        floats fits[VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            at[v] = COF_MIN(first + v * FLOAT_LANES, y.length - FLOAT_LANES);
            fits[v] = splat_float(COF_LEAST_FIT);
        }
        for (int64_t j = 0; j < y.count; j++)
            for (int v = 0; v < VECTORS; v++)
                fits[v] += weights[j] * load_floats(y.values + j * y.stride + at[v]);
        for (int v = 0; v < VECTORS; v++)
            store_floats(out + at[v], load_floats(x + at[v]) / fits[v]);
    }
}

static void weigh(const float *x, float *quotients, cof_lines y, float *out)
{
#pragma omp simd
    for (int64_t at = 0; at < y.length; at++)
        quotients[at] /= sqrtf(x[at]);
    for (int64_t j = 0; j < y.count; j++)
#pragma omp simd
        for (int64_t at = 0; at < y.length; at++)
            out[j * y.stride + at] = y.values[j * y.stride + at] * quotients[at];
}

/* With value = 2^e m and m within a factor of root 2 of 1, log m = 2 atanh((m - 1) / (m + 1)),
 * whose series reaches float32 precision in four terms. It is finite at 0. */
COF_INLINE floats logarithm(floats value)
{
    const int32_t root_half = 0x3f3504f3, mantissa_bits = 23;
    ints shifted = (ints)value - root_half;
    floats exponent = __builtin_convertvector(shifted >> mantissa_bits, floats);
    floats mantissa = (floats)((shifted & ((1 << mantissa_bits) - 1)) + root_half);
    floats s = (mantissa - 1) / (mantissa + 1), square = s * s;
    return exponent * (float)M_LN2 +
           s * (2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7))));
}

static double log_ratios(const float *values, const float *quotients, int64_t count)
{
    enum {
        RUN = 64 * FLOAT_LANES
    };
    int64_t whole = count / FLOAT_LANES * FLOAT_LANES;
    double total = 0;
    for (int64_t first = 0; first < whole; first += RUN) {
        floats sum = {0};
#pragma GCC unroll 4
        for (int64_t at = first; at < COF_MIN(first + RUN, whole); at += FLOAT_LANES)
            sum += load_floats(values + at) * logarithm(load_floats(quotients + at));
        total += sum_in_double(sum);
    }
    if (whole < count)
        total += sum_in_double(load_few(values + whole, count - whole) *
                               logarithm(load_few(quotients + whole, count - whole)));
    return total;
}

COF_KERNEL_TABLE(cof_residual_kernels) = {squares, ratios, line_ratios, weigh, log_ratios};
