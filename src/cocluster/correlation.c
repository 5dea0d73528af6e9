#include "cocluster/correlation.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cocluster/profiles.h"
#include "spatial/estimate.h"

#include <math.h>

bool cof_hides_segments(const cof_covariance *covariance)
{
    return cof_correlation_at(covariance, 1) > 0.75;
}

static bool measure_plain(const cof_noise *noise, const int32_t *labels, int segments,
                          double *means, double *weights, cof_job *job)
{
    const cof_skinny *data = noise->data;
    cof_pool pool = {0};
    cof_totals totals;
    cof_totals_new(&totals, data, segments, &pool);
    bool ok = !pool.failed && cof_rows_products(data, data, weights, job);
    if (ok)
        cof_totals_update(&totals, labels, job);
    for (int64_t i = 0; ok && i < data->width; i++) {
        double squares = weights[i], rest = squares;
        for (int64_t r = 0; r < segments; r++) {
            int64_t at = r * data->stride + i;
            means[at] = totals.sums[at] / COF_MAX(totals.sizes[r], 1);
            rest -= means[at] * totals.sums[at];
        }
        weights[i] = rest > 1e-9 * squares ? 1 / sqrt(rest) : 0;
    }
    cof_pool_free(&pool);
    return ok;
}

static bool measure_generalized(const cof_noise *noise, const int32_t *labels, int segments,
                                double *means, double *weights, cof_job *job)
{
    cof_pool pool = {0};
    cof_field field;
    cof_profiles profiles;
    cof_field_new(&field, &noise->space, &(cof_skinny){0}, segments, false, &pool, job);
    cof_profiles_new(&profiles, &noise->weighted, segments, &pool);
    bool ok = !pool.failed;
    if (ok) {
        cof_field_reset(&field, segments, labels);
        cof_profiles_update(&profiles, &field);
        for (int i = 0; i < profiles.features; i++) {
            double rest = noise->squares[i] - cof_profile_squares(&profiles, i);
            weights[i] = weights[i] > 0 && rest > 0 ? 1 / sqrt(rest) : 0;
        }
        cof_profiles_unwhiten(&profiles, profiles.features, profiles.whitened);
        for (int64_t i = 0; i < profiles.features; i++)
            for (int64_t r = 0; r < segments; r++)
                means[r * noise->data->stride + i] = profiles.whitened[i * segments + r];
    }
    cof_pool_free(&pool);
    return ok;
}

cof_status cof_estimate_correlation(cof_covariance *covariance, cof_noise *noise,
                                    const int32_t *labels, int segments, cof_job *job,
                                    cof_error *error)
{
    if (covariance->phi >= 0 && covariance->nugget >= 0)
        return COF_OK;
    cof_pool pool = {0};
    double *means = COF_NEW(&pool, double, ((int64_t)segments * noise->data->stride));
    double *weights = COF_NEW(&pool, double, noise->data->stride);
    bool ok = !pool.failed && measure_plain(noise, labels, segments, means, weights, job) &&
              (cof_precision_is_identity(&noise->space.precision) ||
               measure_generalized(noise, labels, segments, means, weights, job));
    cof_status status = ok ? cof_noise_link(noise, job, error) : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = cof_estimate_covariance(covariance,
                                         &(cof_residuals){noise->data, labels, means, weights},
                                         noise->layout, &noise->regression, job, error);
    cof_pool_free(&pool);
    return status;
}
