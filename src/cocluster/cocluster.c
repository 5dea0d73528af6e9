#include "base/error.h"
#include "cocluster/fit.h"
#include "cocluster/mask.h"
#include "cocluster/options.h"

void cof_coclustering_free(cof_coclustering *result)
{
    cof_owner_free(result);
}

static cof_status fit_image(cof_fit *fit, cof_error *error)
{
    const cof_skinny *data = &fit->image.data;
    cof_coclustering *result = fit->result;
    result->features = data->width;
    fit->segment_of = COF_NEW(&fit->pool, int32_t, data->rows);
    fit->pixel_confidence = COF_NEW(&fit->pool, float, data->rows);
    fit->module_of = COF_NEW(fit->kept, int32_t, data->width);
    fit->feature_confidence = COF_NEW(fit->kept, float, data->width);
    fit->tau = COF_NEW(fit->kept, double, fit->image.preparation.modality_count);
    result->model = fit->model = COF_NEW(fit->kept, cof_segment_model, 1);
    if (fit->pool.failed || fit->kept->failed)
        return COF_FAIL_MEMORY(error);
    *fit->model =
        (cof_segment_model){.preparation = fit->image.preparation, .features = data->width};
    result->converged = true;
    cof_status status = result->options.method == COF_METHOD_SPATIAL
                            ? cof_fit_spatial(fit, error)
                            : cof_fit_published(fit, error);
    return status == COF_OK ? cof_fit_describe(fit, error) : status;
}

static cof_status fit_with_job(const cof_matrix *data, const cof_points *pixels,
                               const cof_cocluster_options *options, cof_job *job,
                               cof_coclustering *result, cof_error *error)
{
    cof_fit fit = {.result = result, .kept = cof_owner_pool(result), .job = job};
    result->options = *options;
    cof_status status =
        cof_image_learn(&fit.image, data, pixels, options, fit.kept, &fit.pool, job, error);
    if (status == COF_OK) {
        result->pixels = data->rows;
        status = cof_cocluster_options_resolve(&result->options, &fit.image, error);
    }
    if (status == COF_OK)
        status = fit_image(&fit, error);
    cof_pool_free(&fit.pool);
    return status == COF_OK ? cof_job_status(job, error) : status;
}

/* The published methods have no way to choose their counts, so the default model does it. */
static cof_status choose_counts(const cof_matrix *data, const cof_points *pixels,
                                cof_cocluster_options *options, cof_job *job,
                                cof_coclustering *result, cof_error *error)
{
    cof_coclustering *chooser = cof_owner_new(sizeof *chooser);
    if (!chooser)
        return COF_FAIL_MEMORY(error);
    cof_cocluster_options spatial = *options;
    spatial.method = COF_METHOD_SPATIAL;
    spatial.starts = COF_AUTO;
    spatial.covariance.phi = spatial.covariance.nugget = COF_ESTIMATE;
    cof_run caller = job->run;
    job->run.message = NULL;
    cof_status status = fit_with_job(data, pixels, &spatial, job, chooser, error);
    job->run = caller;
    if (status == COF_OK) {
        options->segments = chooser->segments;
        options->modules = chooser->modules;
        result->candidate_count = chooser->candidate_count;
        result->candidates = cof_pool_copy(cof_owner_pool(result), chooser->candidates,
                                           chooser->candidate_count, sizeof(cof_candidate));
        if (!result->candidates)
            status = COF_FAIL_MEMORY(error);
    }
    cof_coclustering_free(chooser);
    return status;
}

cof_status cof_cocluster(const cof_matrix *data, const cof_points *pixels,
                         const cof_cocluster_options *options, const cof_run *run,
                         cof_coclustering **result, cof_error *error)
{
    *result = NULL;
    cof_job job;
    cof_status status = cof_cocluster_options_check(options, error);
    if (status == COF_OK)
        status = cof_job_start(&job, run, error);
    if (status != COF_OK)
        return status;
    cof_coclustering *made = cof_owner_new(sizeof *made);
    if (!made)
        return COF_FAIL_MEMORY(error);
    cof_cocluster_options chosen = *options;
    status = cof_find_tissue(&chosen.tissue, data, pixels, cof_owner_pool(made), &job, error);
    if (status == COF_OK && chosen.method != COF_METHOD_SPATIAL &&
        (chosen.segments == COF_AUTO || chosen.modules == COF_AUTO))
        status = choose_counts(data, pixels, &chosen, &job, made, error);
    if (status == COF_OK)
        status = fit_with_job(data, pixels, &chosen, &job, made, error);
    if (status != COF_OK) {
        cof_coclustering_free(made);
        return status;
    }
    if (made->segments < chosen.segments || made->modules < chosen.modules)
        cof_job_say(&job, COF_WARNING, "only %d segments and %d modules are left: %s",
                    made->segments, made->modules,
                    chosen.method == COF_METHOD_SPATIAL || chosen.method == COF_METHOD_KMEANS
                        ? "the data has too few distinct pixels or features for more"
                        : "this method lets clusters run empty");
    if (!made->converged)
        cof_job_say(&job, COF_WARNING, "the best start was still moving after %d iterations",
                    made->iterations);
    *result = made;
    return COF_OK;
}
