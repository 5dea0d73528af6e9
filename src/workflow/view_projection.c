#include "workflow/view_projection.h"

#include "base/error.h"
#include "workflow/same_peaks.h"

cof_status cof_project_views(cof_folder *folder, const cof_saved_view_model *model,
                             cof_view_projector *project, const void *fit,
                             const cof_projection *request, cof_result *result, cof_error *error)
{
    cof_view_set set = {0};
    cof_read_options read = request->files.read;
    cof_saved_extraction(folder, &read.peaks);
    cof_status status = cof_view_set_read_new(&set, request->files.inputs, &read, model->views,
                                              model->count, result, error);
    if (status != COF_OK)
        goto out;
    cof_view_set_allow_overwriting(&set, &read);
    double *scores = COF_NEW(&set.pool, double, (set.views.samples * model->rank));
    double started = cof_seconds(), relative_error = 0;
    status = scores ? project(fit, &set.views, &result->run, scores, &relative_error, error)
                    : COF_FAIL_MEMORY(error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_view_set_explain(&set, &result->job, error);
    if (status != COF_OK)
        goto out;
    double fitted = json_number_value(json_object_get(folder->summary, "relative_error"));
    if (relative_error > 2 * fitted + 0.1)
        cof_job_say(&result->job, COF_WARNING,
                    "the relative error is %.2f here and %.2f in the fit; check that the new data "
                    "has the fit's units",
                    relative_error, fitted);
    cof_result_set(result, "{sI so}", "samples", (json_int_t)set.views.samples, "relative_error",
                   cof_json_real(relative_error));
    cof_result_score_tables(result, &set.samples, scores, model->rank);
    status = cof_result_commit(result, seconds, error);
out:
    cof_view_set_free(&set);
    return status;
}
