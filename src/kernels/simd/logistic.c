#include "kernels/logistic.h"
#include "kernels/short_vectors.h"

#include <math.h>

COF_INLINE floats root(floats value)
{
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        value[lane] = sqrtf(value[lane]);
    return value;
}

/* exp(-value) for value >= 0, but no less than 1e-26. */
COF_INLINE floats decay(floats value)
{
    const float rounder = 0x1.8p23F;
    floats x = at_least(-value, splat_float(-60));
    floats whole = x * (float)M_LOG2E + rounder, rest = x - (whole - rounder) * (float)M_LN2;
    floats series = splat_float(1);
    UNROLLED
    for (int power = 7; power > 0; power--)
        series = series * (rest * (1.0F / (float)power)) + 1;
    return (floats)((ints)series + ((ints)whole - (ints)splat_float(rounder)) * (1 << 23));
}

COF_INLINE void add_terms(int first, int end, int terms, const float *own, const float *others,
                          floats sums[COF_LOGISTIC_LINES])
{
    for (int term = first; term < end; term++) {
        floats other = in_register(load_floats(others + term * COF_LOGISTIC_SPAN));
        UNROLLED
        for (int i = 0; i < COF_LOGISTIC_LINES; i++)
            sums[i] += own[i * terms + term] * other;
    }
}

static double weigh(int width, const float *own, const float *others, int length, float *weights)
{
    /* In place of a logarithm for each entry, a product of at most 64 numbers from 1 to 2. */
    floats products[COF_LOGISTIC_LINES], sizes = {0};
    for (int i = 0; i < COF_LOGISTIC_LINES; i++)
        products[i] = splat_float(1);
    for (int at = 0; at < length; at += FLOAT_LANES) {
        floats means[COF_LOGISTIC_LINES] = {0}, variances[COF_LOGISTIC_LINES] = {0};
        add_terms(0, width, 3 * width, own, others + at, means);
        add_terms(width, 3 * width, 3 * width, own, others + at, variances);
        UNROLLED
        for (int i = 0; i < COF_LOGISTIC_LINES; i++) {
            float *weight = weights + i * COF_LOGISTIC_SPAN + at;
            floats square = means[i] * means[i] + variances[i], x = root(square), odds = decay(x);
            floats near_zero = 0.25F - square * (1.0F / 48 - square * (1.0F / 480));
            floats far = (1 - odds) / ((2 + 2 * odds) * at_least(x, splat_float(0.1F)));
            floats observed = load_floats(weight);
            store_floats(weight, observed * select_floats(x > 0.1F, far, near_zero));
            sizes += observed * x;
            products[i] *= 1 + observed * odds;
        }
    }
    double bound = -0.5 * sum_in_double(sizes);
    for (int i = 0; i < COF_LOGISTIC_LINES; i++) {
        double product = 1;
        for (int lane = 0; lane < FLOAT_LANES; lane++)
            product *= products[i][lane];
        bound -= log(product);
    }
    return bound;
}

COF_KERNEL_TABLE(cof_logistic_kernels) = {weigh};
