#include "cocluster/noise.h"

#include "base/error.h"

cof_status cof_noise_link(cof_noise *noise, cof_job *job, cof_error *error)
{
    if (noise->regression.own)
        return COF_OK;
    return cof_regression_link(&noise->regression, noise->layout, noise->neighbours, &noise->pool,
                               job, error);
}

static cof_status build_precision(cof_noise *noise, cof_precision *precision, cof_job *job,
                                  cof_error *error)
{
    if (noise->exact)
        return cof_precision_exact(precision, noise->layout, &noise->covariance,
                                   &noise->of_covariance, job, error);
    cof_status status = cof_noise_link(noise, job, error);
    if (status != COF_OK)
        return status;
    return cof_precision_sparse(precision, noise->layout, &noise->regression, &noise->covariance,
                                &noise->of_covariance, job, error);
}

cof_status cof_noise_set(cof_noise *noise, const cof_covariance *covariance, cof_job *job,
                         cof_error *error)
{
    cof_precision precision = {0};
    noise->covariance = covariance ? *covariance : (cof_covariance){.nugget = 1};
    noise->weighted = *noise->data;
    cof_pool_free(&noise->of_covariance);
    if (covariance) {
        cof_status status = build_precision(noise, &precision, job, error);
        if (status != COF_OK)
            return status;
        if (!noise->storage.values)
            noise->storage = cof_skinny_new(&noise->pool, noise->data->rows, noise->data->width);
        if (!noise->storage.values)
            return COF_FAIL_MEMORY(error);
        noise->weighted = noise->storage;
        cof_rows_filter(noise->data, &precision.rows, &noise->weighted, job);
    }
    noise->squares = COF_NEW(&noise->of_covariance, double, noise->data->stride);
    if (!noise->squares || !cof_rows_products(noise->data, &noise->weighted, noise->squares, job) ||
        !cof_space_new(&noise->space, noise->layout->count, &precision, noise->graph,
                       &noise->of_covariance))
        return COF_FAIL_MEMORY(error);
    return cof_job_status(job, error);
}

void cof_noise_free(cof_noise *noise)
{
    cof_pool_free(&noise->pool);
    cof_pool_free(&noise->of_covariance);
}
