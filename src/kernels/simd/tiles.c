#include "kernels/tiles.h"
#include "kernels/doubles.h"
#include "kernels/short_vectors.h"

#include <math.h>

typedef uint64_t bits __attribute__((vector_size(COF_VECTOR_BYTES)));

#define LANES(array, position) (*(doubles *)((array) + (position)))

/* A factor that is dying shrinks without end, and subnormal numbers are slow. */
static const double negligible = 1e-60;

/* With value = 2^e m and m within a factor of root 2 of 1, log m = 2 atanh((m - 1) / (m + 1)). */
COF_INLINE doubles logarithm(doubles value)
{
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    bits shifted = (bits)value + (one - root_half);
    doubles exponent = (doubles)((shifted >> 52) | 0x4330000000000000) - (0x1p52 + 1023);
    doubles mantissa = (doubles)((shifted & 0xfffffffffffff) + root_half);
    doubles s = (mantissa - 1) / (mantissa + 1), square = s * s, series = {0};
#pragma GCC unroll 9
    for (int power = 17; power > 0; power -= 2)
        series = series * square + 2.0 / power;
    return exponent * M_LN2 + s * series;
}

/* exp(-value) for value >= 0, but no less than about `negligible`. */
COF_INLINE doubles decay(doubles value)
{
    const double rounder = 0x1.8p52;
    doubles x = -select_doubles(value < 138, value, splat_double(138));
    doubles whole = x * M_LOG2E + rounder, rest = x - (whole - rounder) * M_LN2;
    doubles series = splat_double(1);
#pragma GCC unroll 12
    for (int power = 12; power > 0; power--)
        series = series * (rest * (1.0 / power)) + 1;
    return (doubles)((bits)series + ((bits)whole << 52));
}

enum {
    MOST_VECTORS = COF_VECTOR_BYTES == 64 ? 12 : 6
};

COF_INLINE void multiply_strip(int count, const double *vectors, const double *matrix, int64_t rows,
                               double *out, int64_t stride)
{
    doubles sums[MOST_VECTORS][2] = {0};
    for (int64_t row = 0; row < rows; row++, matrix += COF_TILE) {
        doubles left = LANES(matrix, 0), right = LANES(matrix, DOUBLE_LANES);
        UNROLLED
        for (int k = 0; k < count; k++) {
            sums[k][0] += vectors[k * rows + row] * left;
            sums[k][1] += vectors[k * rows + row] * right;
        }
    }
    UNROLLED
    for (int k = 0; k < count; k++) {
        LANES(out, k * stride) += sums[k][0];
        LANES(out, k * stride + DOUBLE_LANES) += sums[k][1];
    }
}

static void multiply(int count, const double *vectors, const double *matrix, int64_t rows,
                     double *out, int64_t stride)
{
    for (int64_t column = 0; column < COF_TILE; column += 2 * DOUBLE_LANES)
        for (int first = 0; first < count;) {
            int piece = next_piece(count - first, MOST_VECTORS);
            UNROLLED
            for (int size = 1; size <= MOST_VECTORS; size++)
                if (size == piece)
                    multiply_strip(size, vectors + first * rows, matrix + column, rows,
                                   out + first * stride + column, stride);
            first += piece;
        }
}

static void spread(int size, const double *packed, const double *weights, double *grams)
{
    for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
        doubles weight = LANES(weights, lane);
        for (int p = 0; p < size; p++)
            LANES(grams, p * COF_TILE + lane) += weight * packed[p];
    }
}

typedef double wide_quad __attribute__((vector_size(32), aligned(8), may_alias));

static void interleave(int size, float *const rows[COF_TILE], const double *weights, double *grams)
{
    for (int p = 0; p < size; p += 4)
        for (int lane = 0; lane < COF_TILE; lane += 4) {
            quad block[4];
            UNROLLED
            for (int i = 0; i < 4; i++)
                block[i] = rows[lane + i] ? *(const quad *)(rows[lane + i] + p) : (quad){0};
            transpose_quads(block);
            UNROLLED
            for (int i = 0; i < 4; i++)
                if (p + i < size)
                    *(wide_quad *)(grams + (p + i) * COF_TILE + lane) +=
                        *(const wide_quad *)(weights + lane) *
                        (wide_quad){block[i][0], block[i][1], block[i][2], block[i][3]};
        }
}

static void separate(int size, const double *moments, const double *weights,
                     float *const rows[COF_TILE])
{
    for (int p = 0; p < size; p += 4)
        for (int lane = 0; lane < COF_TILE; lane += 4) {
            quad block[4] = {0};
            UNROLLED
            for (int i = 0; i < 4; i++)
                if (p + i < size)
                    block[i] = __builtin_convertvector(
                        *(const wide_quad *)(weights + lane) *
                            *(const wide_quad *)(moments + (p + i) * COF_TILE + lane),
                        quad);
            transpose_quads(block);
            UNROLLED
            for (int i = 0; i < 4; i++)
                if (rows[lane + i])
                    *(quad *)(rows[lane + i] + p) = block[i];
        }
}

static void collect(int size, const double *moments, const double *weights, double *sums)
{
    for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
        doubles weight = LANES(weights, lane);
        for (int p = 0; p < size; p++)
            LANES(sums, p * COF_TILE + lane) += weight * LANES(moments, p * COF_TILE + lane);
    }
}

/* Row k of a symmetric matrix times a vector, without the diagonal entry. */
COF_INLINE doubles off_diagonal(const cof_tile *tile, const double *matrices, const double *vectors,
                                int k, int lane)
{
    doubles before = {0}, after = {0};
    const double *row = matrices + cof_packed_size(k) * COF_TILE + lane;
    for (int j = 0; j < k; j++)
        before += LANES(row, j * COF_TILE) * LANES(vectors, j * tile->stride + lane);
    row += k * COF_TILE;
    for (int j = k + 1; j < tile->width; j++) {
        row += j * COF_TILE;
        after += LANES(row, 0) * LANES(vectors, j * tile->stride + lane);
    }
    return before + after;
}

COF_INLINE doubles diagonal(const double *matrices, int k, int lane)
{
    return LANES(matrices, (cof_packed_size(k) + k) * COF_TILE + lane);
}

COF_INLINE void store_posterior(const cof_tile *tile, int k, int lane, doubles mean,
                                doubles variance)
{
    longs busy = LANES(tile->scales, lane) > 0;
    LANES(tile->means, k * tile->stride + lane) =
        keep_doubles(busy & (absolute_doubles(mean) > negligible), mean);
    LANES(tile->variances, k * tile->stride + lane) = keep_doubles(busy, variance);
}

static double sweep(const cof_tile *tile, const double *log_odds, double *included)
{
    doubles entropy = {0};
    for (int k = 0; k < tile->width; k++) {
        double bias = log_odds ? log_odds[k] + 0.5 * log(tile->prior[k]) : 0;
        doubles count = {0};
        for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
            doubles scale = LANES(tile->scales, lane);
            doubles pull = scale * LANES(tile->pulls, k * tile->stride + lane) -
                           off_diagonal(tile, tile->grams, tile->means, k, lane);
            doubles variance = 1 / (tile->prior[k] + diagonal(tile->grams, k, lane));
            doubles mean = pull * variance, own = 0.5 * logarithm(variance);
            if (log_odds) {
                doubles logit = bias + own + 0.5 * pull * mean,
                        odds = decay(absolute_doubles(logit));
                doubles likelier = 1 / (1 + odds), rarer = odds * likelier;
                doubles on = select_doubles(logit > 0, likelier, rarer);
                own = on * own + logarithm(1 + odds) + absolute_doubles(logit) * rarer;
                variance = on * variance + likelier * rarer * mean * mean;
                mean *= on;
                count += keep_doubles(scale > 0, on);
            }
            entropy += keep_doubles(scale > 0, own);
            store_posterior(tile, k, lane, mean, variance);
        }
        if (log_odds)
            included[k] += sum_doubles(count);
    }
    return sum_doubles(entropy);
}

#define ENTRY(row, column) LANES(matrix, (cof_packed_size(row) + (column)) * COF_TILE)

/* Gauss-Jordan elimination, one pivot at a time, leaves minus the inverse. */
COF_INLINE void eliminate(int width, int k, doubles inverse, double *matrix)
{
    for (int i = 0; i < width; i++) {
        if (i == k)
            continue;
        doubles ratio = (i > k ? ENTRY(i, k) : ENTRY(k, i)) * inverse;
        for (int j = 0; j <= i && j < k; j++)
            ENTRY(i, j) -= ratio * ENTRY(k, j);
        for (int j = k + 1; j <= i; j++)
            ENTRY(i, j) -= ratio * ENTRY(j, k);
    }
    for (int j = 0; j < k; j++)
        ENTRY(k, j) *= inverse;
    for (int i = k + 1; i < width; i++)
        ENTRY(i, k) *= inverse;
    ENTRY(k, k) = -inverse;
}

static double invert(const cof_tile *tile, double *covariances)
{
    int size = cof_packed_size(tile->width);
    doubles logs = {0};
    for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
        double *matrix = covariances + lane;
        for (int p = 0; p < size; p++)
            LANES(matrix, p * COF_TILE) = LANES(tile->grams, p * COF_TILE + lane);
        for (int k = 0; k < tile->width; k++) {
            /* Only rounding can make what the data adds to a pivot negative. */
            doubles inverse = 1 / (tile->prior[k] + keep_doubles(ENTRY(k, k) > 0, ENTRY(k, k)));
            logs += keep_doubles(LANES(tile->scales, lane) > 0, logarithm(inverse));
            eliminate(tile->width, k, inverse, matrix);
        }
        for (int p = 0; p < size; p++)
            LANES(matrix, p * COF_TILE) *= -1;
    }
    return 0.5 * sum_doubles(logs);
}

static void solve(const cof_tile *tile, const double *covariances)
{
    for (int k = 0; k < tile->width; k++)
        for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
            doubles variance = diagonal(covariances, k, lane);
            doubles mean = variance * LANES(tile->pulls, k * tile->stride + lane) +
                           off_diagonal(tile, covariances, tile->pulls, k, lane);
            store_posterior(tile, k, lane, mean * LANES(tile->scales, lane), variance);
        }
}

static void moments(const cof_tile *tile, const double *covariances, double *out)
{
    const double *means = tile->means, *variances = covariances ? NULL : tile->variances;
    int64_t stride = tile->stride;
    for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
        for (int k = 0, at = lane; k < tile->width; k++) {
            doubles mean = LANES(means, k * stride + lane);
            for (int j = 0; j <= k; j++, at += COF_TILE)
                LANES(out, at) = mean * LANES(means, j * stride + lane) +
                                 (covariances ? LANES(covariances, at) : (doubles){0});
            if (variances)
                LANES(out, at - COF_TILE) += LANES(variances, k * stride + lane);
        }
    }
}

static void misfit(const cof_tile *tile, double *misfits)
{
    for (int lane = 0; lane < COF_TILE; lane += DOUBLE_LANES) {
        doubles sum = {0};
        for (int k = 0; k < tile->width; k++) {
            const double *row = tile->grams + cof_packed_size(k) * COF_TILE + lane;
            int64_t at = k * tile->stride + lane;
            doubles mean = LANES(tile->means, at), others = -LANES(tile->pulls, at);
            for (int j = 0; j < k; j++)
                others += LANES(row, j * COF_TILE) * LANES(tile->means, j * tile->stride + lane);
            doubles square = mean * mean;
            if (tile->variances)
                square += LANES(tile->variances, at);
            sum += 2 * mean * others + square * LANES(row, k * COF_TILE);
        }
        LANES(misfits, lane) = sum;
    }
}

COF_KERNEL_TABLE(cof_tile_kernels) = {multiply, spread, interleave, separate, collect,
                                      sweep,    invert, solve,      moments,  misfit};
