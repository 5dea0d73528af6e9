/* Metric scaling by stochastic descent from the principal plane. The exact method behind the purity
 * index visits all pairs in each round, which would cost more than most fits do. */
#include "report/plane.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDS = 200,
    POWER_STEPS = 12
};

static const double first_step = 0.5, last_step = 0.01;

/* Factor by factor, centred, and scaled together to at most 1. */
static void gather(const double *scores, const double *weights, int rank, const int64_t *rows,
                   int64_t count, float *values)
{
    double largest = 1e-300;
    for (int pass = 0; pass < 2; pass++)
        for (int j = 0; j < rank; j++) {
            double mean = 0, known = 0;
            for (int i = 0; i < count; i++)
                if (isfinite(scores[rows[i] * rank + j]))
                    mean += scores[rows[i] * rank + j] / (double)count, known++;
            mean *= (double)count / COF_MAX(known, 1);
            for (int i = 0; i < count; i++) {
                double offset = (scores[rows[i] * rank + j] - mean) * (weights ? weights[j] : 1);
                offset = isfinite(offset) ? offset : 0;
                largest = COF_MAX(largest, fabs(offset));
                values[j * count + i] = (float)(offset / largest);
            }
        }
}

static float dot(const float *a, const float *b, int count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void add(float *to, float factor, const float *from, int count)
{
    for (int i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* The leading principal component, apart from `earlier`. A rough one is start enough. */
static void find_component(const float *values, int rank, int count, const float *earlier,
                           float *weights, float *component)
{
    cof_random random = {earlier != NULL};
    for (int j = 0; j < rank; j++)
        weights[j] = (float)cof_random_uniform(&random) + 0.1F;
    for (int step = 0; step < POWER_STEPS; step++) {
        float length = sqrtf(dot(weights, weights, rank)) + 1e-20F;
        memset(component, 0, count * sizeof *component);
        for (int j = 0; j < rank; j++)
            add(component, weights[j] / length, values + (int64_t)j * count, count);
        if (earlier)
            add(component,
                -dot(component, earlier, count) / (dot(earlier, earlier, count) + 1e-20F), earlier,
                count);
        for (int j = 0; j < rank; j++)
            weights[j] = dot(component, values + (int64_t)j * count, count);
    }
}

/* Move each of `count` points towards its true distance from the point `shift` further on. The two
 * runs do not overlap, so this is plain vector arithmetic. */
static void relax(const float *values, int rank, int64_t stride, int count, int shift, float step,
                  float *restrict wanted, float *x, float *y)
{
    memset(wanted, 0, count * sizeof *wanted);
    for (const float *factor = values; factor < values + rank * stride; factor += stride)
        for (int i = 0; i < count; i++)
            wanted[i] += (factor[i] - factor[i + shift]) * (factor[i] - factor[i + shift]);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float dx = x[i] - x[i + shift], dy = y[i] - y[i + shift];
        float pull = step * (1 - sqrtf(wanted[i] / (dx * dx + dy * dy + 1e-12F)));
        x[i] -= pull * dx, y[i] -= pull * dy;
        x[i + shift] += pull * dx, y[i + shift] += pull * dy;
    }
}

float *cof_place_in_plane(const double *scores, const double *weights, int rank,
                          const int64_t *rows, int count, cof_pool *pool)
{
    float *x = COF_NEW(pool, float, 2 * (int64_t)count);
    float *values = COF_NEW(pool, float, ((int64_t)rank * count));
    float *scratch = COF_NEW(pool, float, COF_MAX(rank, count));
    if (pool->failed)
        return NULL;
    float *y = x + count;
    gather(scores, weights, rank, rows, count, values);
    find_component(values, rank, count, NULL, scratch, x);
    find_component(values, rank, count, x, scratch, y);
    cof_random random = {0};
    /* Two factors are their own map. */
    for (int round = 0; round < ROUNDS && rank > 2 && count > 1; round++) {
        float step = (float)(first_step * pow(last_step / first_step, round / (ROUNDS - 1.0)));
        int shift = 1 + (int)cof_random_below(&random, count / 2);
        /* Pair each point with the one `shift` further on, around the end too. */
        for (int first = 0; first + shift < count; first += shift)
            relax(values + first, rank, count, COF_MIN(shift, count - shift - first), shift, step,
                  scratch, x + first, y + first);
        relax(values, rank, count, shift, count - shift, step, scratch, x, y);
    }
    cof_pool_release(pool, values);
    return x;
}
