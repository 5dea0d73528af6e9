#include "multiview/impute.h"

#include "base/error.h"
#include "matrix/view.h"
#include "multiview/steps.h"

#include <math.h>

typedef struct imputation {
    const cof_parts *parts;
    const cof_skinny *scores;
    cof_skinny loadings;
    double unit;
    /* Of one view. */
    const cof_part *part;
    const cof_view *view;
    const cof_treatment *treatment;
    int64_t *sources; /* each sample's row in the view, or -1 */
} imputation;

/* Within the range that the feature was seen to have. */
static double estimate(const imputation *work, int64_t sample, int64_t feature)
{
    const float *scores = cof_skinny_row(work->scores, sample);
    const cof_moments *seen = &work->treatment->moments[feature];
    double value = 0;
    for (const cof_part *part = work->part; part <= work->part + work->treatment->split; part++) {
        const float *loadings = cof_skinny_row(&work->loadings, part->first + feature);
        for (int j = 0; j < work->scores->width; j++)
            value += work->unit * part->sign * scores[j] * loadings[j];
    }
    value = fmin(fmax(value, seen->minimum), seen->maximum);
    return seen->count > 0 ? cof_treatment_undo(work->treatment, feature, value) : NAN;
}

static void impute_sample(const imputation *work, int64_t sample, double *values)
{
    const cof_matrix *matrix = &work->view->matrix;
    int64_t row = work->part->row_of[sample] < 0 ? -1 : work->sources[sample];
    double depth = 1;
    if (row >= 0) {
        cof_matrix_row(matrix, row, values);
        depth = cof_recipe_apply(&work->treatment->recipe, NULL, matrix->columns, values);
        cof_matrix_row(matrix, row, values);
    }
    bool scored = cof_parts_have_sample(work->parts, sample);
    for (int64_t j = 0; j < matrix->columns; j++)
        if (row < 0 || isnan(values[j]))
            values[j] = scored ? depth * estimate(work, sample, j) : NAN;
}

static cof_status impute_view(const imputation *work, const cof_job *job, cof_pool *pool,
                              double **imputed, cof_error *error)
{
    const cof_view *view = work->view;
    int64_t samples = work->parts->samples, columns = view->matrix.columns;
    if (work->part->data.missing_count == 0 && cof_part_samples(work->part, samples) == samples)
        return COF_OK;
    cof_status status = cof_check_memory(8.0 * (double)samples * (double)columns, "an imputed view",
                                         "leave out --impute, or keep fewer features", error);
    if (status != COF_OK)
        return status;
    if (!(*imputed = COF_NEW(pool, double, (samples * columns))))
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < view->matrix.rows; row++)
        work->sources[view->samples ? view->samples[row] : row] = row;
#pragma omp parallel for num_threads(job->threads)
    for (int64_t sample = 0; sample < samples; sample++)
        impute_sample(work, sample, *imputed + sample * columns);
    return COF_OK;
}

cof_status cof_impute(const cof_parts *parts, const cof_views *views,
                      const cof_treatment *treatments, double unit, const cof_skinny *scores,
                      cof_job *job, cof_integration *fit, cof_error *error)
{
    cof_pool pool = {0};
    cof_steps *steps = cof_steps_new(parts, scores->width, job, &pool);
    imputation work = {parts, scores, cof_skinny_new(&pool, parts->columns, scores->width), unit,
                       .sources = COF_NEW(&pool, int64_t, parts->samples)};
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK)
        cof_step_loadings(steps, COF_ALL_PARTS, COF_EXACTLY, false, scores, &work.loadings);
    for (int index = 0; index < parts->count && status == COF_OK; index++) {
        work.part = &parts->items[index];
        work.view = &views->items[work.part->view];
        work.treatment = &treatments[work.part->view];
        if (work.part->sign > 0)
            status = impute_view(&work, job, cof_owner_pool(fit),
                                 &fit->views[work.part->view].imputed, error);
    }
    cof_pool_free(&pool);
    return status == COF_OK ? cof_job_status(job, error) : status;
}
