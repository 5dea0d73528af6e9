#include "spatial/regression.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>
#include <omp.h>

const char *const *cof_kernel_names(void)
{
    static const char *const names[] = {"exponential", "matern", "gaussian", NULL};
    return names;
}

/* Far tails are cut, since products of them are subnormal numbers, which are very slow. */
static double decay(double exponent)
{
    return exponent < 36 ? exp(-exponent) : 0;
}

double cof_correlation_at(const cof_covariance *covariance, double squared_distance)
{
    if (squared_distance >= COF_FAR * COF_FAR)
        return 0;
    double t = sqrt(squared_distance) / covariance->phi, shared = 1 - covariance->nugget;
    switch (covariance->kernel) {
    case COF_KERNEL_MATERN:
        return shared * (1 + sqrt(3) * t) * decay(sqrt(3) * t);
    case COF_KERNEL_GAUSSIAN:
        return shared * decay(t * t / 2);
    default:
        return shared * decay(t);
    }
}

/* Repeated points differ as much as points half a spacing apart: with a mere jitter, their
 * differences would outweigh the rest of the image. Smooth kernels need a jitter to factorize. */
static double variance(const cof_layout *layout, const cof_covariance *covariance, int32_t point)
{
    double jitter = covariance->kernel == COF_KERNEL_EXPONENTIAL ? 1e-12 : 1e-6;
    if (cof_layout_repeats(layout, point))
        jitter += cof_correlation_at(covariance, 0) - cof_correlation_at(covariance, 0.25);
    return 1 + jitter;
}

void cof_correlations(const cof_layout *layout, const cof_covariance *covariance,
                      const int32_t *points, int32_t count, double *matrix)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t point = points ? points[i] : (int32_t)i;
        for (int64_t j = 0; j < i; j++)
            matrix[i * count + j] = cof_correlation_at(
                covariance, cof_squared_distance(layout->places + point,
                                                 layout->places + (points ? points[j] : j)));
        matrix[i * count + i] = variance(layout, covariance, point);
    }
}

/* By hand, since at this size a LAPACK call costs several times the arithmetic.
 * Leaves the reciprocals of L's diagonal on the diagonal. */
static void factorize_small(int size, double *matrix)
{
    for (int j = 0; j < size; j++)
        for (int i = j; i < size; i++) {
            double rest = matrix[i * size + j];
            for (int k = 0; k < j; k++)
                rest -= matrix[i * size + k] * matrix[j * size + k];
            matrix[i * size + j] =
                i == j ? 1 / sqrt(COF_MAX(rest, 1e-14)) : rest * matrix[j * size + j];
        }
}

void cof_regress(const cof_layout *layout, const cof_covariance *covariance, int32_t point,
                 cof_stencil neighbours, double *scratch, double *weights)
{
    int32_t points[COF_MOST_NEIGHBOURS + 1] = {0}, size = neighbours.length + 1;
    for (int i = 0; i < neighbours.length; i++)
        points[i] = point + neighbours.offsets[i];
    points[neighbours.length] = point;
    cof_correlations(layout, covariance, points, size, scratch);
    factorize_small(size, scratch);
    /* The last row of the inverse of L. */
    for (int i = size - 1; i >= 0; i--) {
        double rest = i == size - 1;
        for (int k = i + 1; k < size; k++)
            rest -= scratch[k * size + i] * weights[k];
        weights[i] = rest * scratch[i * size + i];
    }
}

int cof_usual_neighbours(const cof_layout *layout)
{
    return layout->dimensions == 3 ? 13 : 12;
}

cof_status cof_regression_link(cof_regression *regression, const cof_layout *layout, int neighbours,
                               cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_status status = cof_nearest_stencils(&regression->earlier, layout, neighbours, COF_FAR,
                                             true, pool, job, error);
    if (status != COF_OK)
        return status;
    regression->neighbours = neighbours;
    regression->own = COF_NEW(pool, double, regression->earlier.count);
    return regression->own ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_regression_solve(cof_regression *regression, const cof_layout *layout,
                                const cof_covariance *covariance, cof_job *job, cof_error *error)
{
    const cof_stencils *earlier = &regression->earlier;
    int64_t size = 1;
    for (int32_t i = 0; i < earlier->count; i++)
        size = COF_MAX(size, earlier->starts[i + 1] - earlier->starts[i] + 1);
    cof_pool pool = {0};
    int64_t stride = cof_round_up(size * (size + 1), 8);
    double *scratch = COF_NEW(&pool, double, (stride * job->threads));
    if (!scratch)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(job->threads) schedule(dynamic, 64)
    for (int32_t i = 0; i < earlier->count; i++) {
        if (!cof_job_continues(job, "building the precision", (double)i / earlier->count))
            continue;
        double *weights = scratch + stride * omp_get_thread_num();
        cof_stencil stencil = cof_stencil_at(earlier, earlier->first_point[i]);
        cof_regress(layout, covariance, earlier->first_point[i], stencil, weights + size, weights);
        for (int32_t k = 0; k < stencil.length; k++)
            earlier->weights[earlier->starts[i] + k] = weights[k];
        regression->own[i] = weights[stencil.length];
    }
    regression->log_determinant = 0;
    for (int32_t i = 0; i < earlier->count; i++) {
        int32_t end = i + 1 < earlier->count ? earlier->first_point[i + 1] : layout->count;
        regression->log_determinant -=
            2 * log(regression->own[i]) * (end - earlier->first_point[i]);
    }
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}

void cof_regression_colour(const cof_regression *regression, int32_t points, int64_t width,
                           int64_t stride, float *values)
{
    for (int32_t point = 0; point < points; point++) {
        cof_stencil stencil = cof_stencil_at(&regression->earlier, point);
        float *row = values + point * stride;
        for (int32_t i = 0; i < stencil.length; i++) {
            const float *earlier = row + stencil.offsets[i] * stride;
            float weight = (float)stencil.weights[i];
            for (int64_t k = 0; k < width; k++)
                row[k] -= weight * earlier[k];
        }
        float deviation = (float)(1 / regression->own[regression->earlier.of_point[point]]);
        for (int64_t k = 0; k < width; k++)
            row[k] *= deviation;
    }
}
