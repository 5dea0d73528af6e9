#include "kernels/descent.h"
#include "kernels/products.h"
#include "kernels/short_vectors.h"

#include "base/numbers.h"

#include <math.h>

/* A tile is worked on in parts of at most four vectors, which leaves registers for two factors. */
enum {
    VECTORS = COF_MIN(4, COF_DESCENT_ROWS / FLOAT_LANES),
    PART = VECTORS * FLOAT_LANES
};

/* Stands in for a diagonal of 0, which comes with a gradient of 0 or an L1 penalty. */
static const float least_curvature = 1e-30F;

/* The negative gradients of factors j and `other`, computed together since they share their loads.
 * Inlined, GCC keeps the sums on the stack. */
__attribute__((noinline)) static void find_slopes(const cof_descent_tile *tile, int part, int j,
                                                  int other, floats found[2][VECTORS])
{
    floats slopes[2][VECTORS];
    const float *values = tile->values + part, *targets = tile->targets + part;
    const int factors[2] = {j, other};
    UNROLLED
    for (int n = 0; n < 2; n++) {
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            int at = factors[n] * COF_DESCENT_ROWS + v * FLOAT_LANES;
            slopes[n][v] =
                load_floats(targets + at) - tile->l1 - tile->l2 * load_floats(values + at);
        }
    }
    for (int l = 0; l < tile->width; l++) {
        floats first = splat_float(tile->gram[j * tile->stride + l]);
        floats second = splat_float(tile->gram[other * tile->stride + l]);
        UNROLLED
        for (int v = 0; v < VECTORS; v++) {
            floats value =
                in_register(load_floats(values + l * COF_DESCENT_ROWS + v * FLOAT_LANES));
            slopes[0][v] -= first * value;
            slopes[1][v] -= second * value;
        }
    }
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        found[0][v] = slopes[0][v];
        found[1][v] = slopes[1][v];
    }
}

/* Move factor j to its best values, and turn its slopes into the steps taken. */
COF_INLINE void move_factor(const cof_descent_tile *tile, int part, int j, floats slopes[VECTORS])
{
    float inverse = 1 / (tile->gram[j * tile->stride + j] + tile->l2 + least_curvature);
    UNROLLED
    for (int v = 0; v < VECTORS; v++) {
        int at = j * COF_DESCENT_ROWS + part + v * FLOAT_LANES;
        floats before = load_floats(tile->values + at);
        floats after = at_least(before + slopes[v] * inverse, (floats){0});
        if (tile->support)
            after = (floats)((ints)after & (load_floats(tile->support + at) != 0));
        store_floats(tile->values + at, after);
        slopes[v] = after - before;
    }
}

static void sweep_with_shared_gram(cof_descent_tile tile, int sweeps)
{
    for (int part = 0; part < COF_DESCENT_ROWS; part += PART)
        for (int sweep = 0; sweep < sweeps; sweep++)
            for (int j = 0; j < tile.width; j += 2) {
                int other = COF_MIN(j + 1, tile.width - 1);
                floats slopes[2][VECTORS];
                find_slopes(&tile, part, j, other, slopes);
                move_factor(&tile, part, j, slopes[0]);
                if (other == j)
                    break;
                UNROLLED
                for (int v = 0; v < VECTORS; v++)
                    slopes[1][v] -= tile.gram[other * tile.stride + j] * slopes[0][v];
                move_factor(&tile, part, other, slopes[1]);
            }
}

COF_INLINE strip own_line(const float *lines, int line, int part)
{
    return *(const strip *)(lines + line * COF_DESCENT_OWN_ROWS + part);
}

/* The factors just moved come last in the sum, so that the rest need not wait for them. */
COF_INLINE strip find_own_slope(const cof_descent_tile *tile, int part, int j)
{
    strip later = own_line(tile->targets, j, part) - tile->l1;
    strip earlier = tile->l2 * own_line(tile->values, j, part);
    for (int l = j; l < tile->width; l++)
        later -= own_line(tile->gram, l * tile->stride + j, part) * own_line(tile->values, l, part);
    for (int l = 0; l < j; l++)
        earlier +=
            own_line(tile->gram, j * tile->stride + l, part) * own_line(tile->values, l, part);
    return later - earlier;
}

static void sweep_with_own_grams(cof_descent_tile tile, int sweeps)
{
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int j = 0; j < tile.width; j++)
            for (int part = 0; part < COF_DESCENT_OWN_ROWS; part += STRIP_LANES) {
                strip inverse = 1 / (own_line(tile.gram, j * tile.stride + j, part) + tile.l2 +
                                     least_curvature);
                strip after =
                    own_line(tile.values, j, part) + find_own_slope(&tile, part, j) * inverse;
                __typeof__(after > 0) keep = after > 0;
                if (tile.support)
                    keep &= own_line(tile.support, j, part) != 0;
                *(strip *)(tile.values + j * COF_DESCENT_OWN_ROWS + part) =
                    (strip)((__typeof__(keep))after & keep);
            }
}

static void sweep(const cof_descent_tile *tile, int sweeps)
{
    if (tile->own_grams)
        sweep_with_own_grams(*tile, sweeps);
    else
        sweep_with_shared_gram(*tile, sweeps);
}

/* A row's objective is -w . (target - l1 + slope), since slope = target - l1 - (G + l2) w. */
static double objective(const cof_descent_tile *tile, int count)
{
    int rows = tile->own_grams ? COF_DESCENT_OWN_ROWS : COF_DESCENT_ROWS;
    double sums[COF_DESCENT_ROWS] = {0}, total = 0;
    for (int j = 0; j < tile->width; j += 2) {
        int other = COF_MIN(j + 1, tile->width - 1);
        float slopes[2][COF_DESCENT_ROWS];
        for (int part = 0; tile->own_grams && part < rows; part += STRIP_LANES) {
            *(strip *)(slopes[0] + part) = find_own_slope(tile, part, j);
            *(strip *)(slopes[1] + part) = find_own_slope(tile, part, other);
        }
        for (int part = 0; !tile->own_grams && part < rows; part += PART) {
            floats found[2][VECTORS];
            find_slopes(tile, part, j, other, found);
            for (int v = 0; v < VECTORS; v++) {
                store_floats(slopes[0] + part + v * FLOAT_LANES, found[0][v]);
                store_floats(slopes[1] + part + v * FLOAT_LANES, found[1][v]);
            }
        }
        for (int l = j; l <= other; l++)
#pragma omp simd
            for (int row = 0; row < rows; row++)
                sums[row] -= tile->values[l * rows + row] * (double)(tile->targets[l * rows + row] -
                                                                     tile->l1 + slopes[l - j][row]);
    }
    for (int row = 0; row < count; row++)
        total += sums[row];
    return total;
}

static void multiply(float *restrict values, const float *gains, const float *sums, int width,
                     float l1, float l2, float lift)
{
    const float least_value = 1e-10F; /* keeps products of two clear of denormal numbers */
    for (int first = 0; first < width; first += COF_SKINNY_PADDING)
#pragma omp simd
        for (int lane = 0; lane < COF_SKINNY_PADDING; lane++) {
            int j = first + lane;
            float cost = sums[j] + l1 + least_curvature, product = values[j] * gains[j];
            float root = l2 > 0 ? (cost + sqrtf(cost * cost + 4 * l2 * product)) / 2 : cost;
            float rise = gains[j] - cost - l2 * values[j];
            float value = (product + (rise > 0 ? lift * rise / gains[j] : 0)) / root;
            values[j] = j < width ? COF_MAX(value, least_value) : 0;
        }
}

static void extrapolate(float *values, float *kept, int64_t count, float momentum, float least)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        float value = values[i], further = value + momentum * (value - kept[i]);
        kept[i] = value;
        values[i] = COF_MAX(further, least * value);
    }
}

COF_KERNEL_TABLE(cof_descent_kernels) = {sweep, objective, multiply, extrapolate};
