#include "cofactor/ism.h"

#include "base/error.h"
#include "multiview/replay.h"
#include "multiview/settle.h"

#include <math.h>

/* The fit's loadings, by the new data's columns. */
static void arrange_loadings(const cof_integration *fit, const cof_views *views,
                             const cof_parts *parts, const cof_skinny *loadings)
{
    for (const cof_part *part = parts->items; part < parts->items + parts->count; part++) {
        const cof_view_fit *own = &fit->views[part->view];
        const int64_t *features = views->items[part->view].features;
        const double *learnt = own->loadings + (part->sign < 0) * own->features * fit->rank;
        for (int64_t column = 0; column < part->data.columns; column++) {
            int64_t feature = features ? features[column] : column;
            for (int j = 0; feature >= 0 && j < fit->rank; j++)
                cof_skinny_row(loadings, part->first + column)[j] =
                    (float)learnt[feature * fit->rank + j];
        }
    }
}

static cof_status project(const cof_integration *fit, const cof_views *views, cof_pool *pool,
                          cof_job *job, double *exported, double *relative_error, cof_error *error)
{
    const cof_replay *replay = fit->replay;
    cof_parts parts;
    cof_status status = cof_new_views_check(views, replay->treatments, fit->view_count, job, error);
    if (status == COF_OK)
        status =
            cof_parts_open(&parts, views, replay->treatments, true, replay->unit, pool, job, error);
    if (status != COF_OK)
        return status;
    cof_steps *steps = cof_steps_new(&parts, fit->rank, job, pool);
    cof_skinny scores = cof_skinny_new(pool, parts.samples, fit->rank);
    cof_skinny loadings = cof_skinny_new(pool, parts.columns, fit->rank);
    cof_prior prior = {replay->precision, replay->pull, 0};
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (const cof_view_fit *own = fit->views; own < fit->views + fit->view_count; own++)
        for (int64_t i = 0; i < own->parts * own->features * fit->rank; i++)
            prior.squares += own->loadings[i] * own->loadings[i];
    prior.squares = round(prior.squares); /* each factor has 1 or 0 */
    arrange_loadings(fit, views, &parts, &loadings);
    cof_steps_load(steps, COF_ALL_PARTS, &loadings);
    cof_step_scores(steps, COF_EXACTLY, &prior, &scores);
    cof_export_scores(&parts, &scores, replay->unit, job, exported);
    if (!relative_error)
        return cof_job_status(job, error);
    const cof_part_fit *fits = cof_measure_parts(&parts, steps, &scores, &loadings, NULL, pool);
    if (!fits)
        return COF_FAIL_MEMORY(error);
    *relative_error = cof_relative_error(parts.items, fits, parts.count);
    return cof_job_status(job, error);
}

cof_status cof_integration_project(const cof_integration *fit, const cof_views *views,
                                   const cof_run *run, double *scores, double *relative_error,
                                   cof_error *error)
{
    cof_job job;
    cof_pool pool = {0};
    cof_status status = cof_job_start(&job, run, error);
    if (status == COF_OK)
        status = project(fit, views, &pool, &job, scores, relative_error, error);
    cof_pool_free(&pool);
    return status;
}
