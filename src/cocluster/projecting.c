/* Labelling new pixels by a fit's segment means, which stay as they are. */
#include "base/error.h"
#include "cocluster/filling.h"
#include "cocluster/fit.h"
#include "cocluster/mask.h"
#include "cocluster/neighbourhoods.h"
#include "cocluster/profiles.h"

#include <string.h>

enum {
    SEARCHING_SWEEPS = 16,
    BORDER_SWEEPS = 6,
    SETTLING_SWEEPS = 100
};

typedef struct projection {
    const cof_segment_model *model;
    cof_image image;
    cof_module_sums sums;
    cof_noise noise;
    int32_t *labels;
    float *confidence;
    cof_pool pool;
} projection;

/* Without `begun` the labels are found afresh; with it only their borders move. */
static cof_status label_pixels(projection *state, const cof_signals *signals, const double *means,
                               const double *weights, bool begun, cof_job *job, cof_error *error)
{
    int segments = state->model->segments;
    cof_pool pool = {0};
    cof_mixture mixture;
    cof_mixture_new(&mixture, signals, segments, &pool, job);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    cof_mixture_fix(&mixture, segments, means, weights, begun ? state->labels : NULL);
    mixture.field.sweep.costs.only_borders = begun;
    if (signals->smoothing > 0)
        cof_mixture_anneal(&mixture, begun ? BORDER_SWEEPS : SEARCHING_SWEEPS);
    cof_mixture_settle(&mixture, SETTLING_SWEEPS);
    cof_field_confidence(&mixture.field, state->confidence);
    memcpy(state->labels, mixture.field.labels,
           (size_t)state->image.layout.count * sizeof(int32_t));
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}

static cof_status label_through_lens(projection *state, cof_job *job, cof_error *error)
{
    cof_lens lens = state->model->lens;
    cof_pool pool = {0};
    cof_neighbourhoods signals;
    cof_status status = cof_fill_absent(&state->image, &lens.directions, job)
                            ? cof_neighbourhoods_new(&signals, &state->image, &lens,
                                                     state->model->smoothing, &pool, job, error)
                            : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = label_pixels(state, &signals.signals, lens.means, lens.weights, false, job, error);
    cof_pool_free(&pool);
    return status;
}

static cof_status project_image(projection *state, cof_job *job, cof_error *error)
{
    const cof_segment_model *model = state->model;
    const cof_image *image = &state->image;
    cof_module_sums_new(&state->sums, &image->data, model->signals, &state->pool);
    state->labels = COF_NEW(&state->pool, int32_t, image->layout.count);
    state->confidence = COF_NEW(&state->pool, float, image->layout.count);
    if (state->pool.failed)
        return COF_FAIL_MEMORY(error);
    bool has_lens = model->lens.directions.width > 0;
    cof_status status = has_lens ? label_through_lens(state, job, error) : COF_OK;
    if (status != COF_OK)
        return status;
    cof_module_sums_update(&state->sums, model->signal_of, model->feature_weights, job);
    state->noise = (cof_noise){.layout = &image->layout,
                               .graph = &image->graph,
                               .data = &state->sums.sums,
                               .neighbours = model->neighbours};
    status = cof_noise_set(&state->noise, has_lens ? &model->covariance : NULL, job, error);
    cof_signals signals = {&state->noise.space, state->noise.weighted, NULL, model->smoothing};
    return status == COF_OK
               ? label_pixels(state, &signals, model->means, model->weights, has_lens, job, error)
               : status;
}

cof_status cof_cocluster_project(const cof_segment_model *model, const cof_matrix *data,
                                 const cof_points *pixels, const cof_tissue *tissue,
                                 const cof_run *run, cof_coclustering **result, cof_error *error)
{
    *result = NULL;
    cof_job job;
    projection state = {.model = model};
    cof_coclustering *made = cof_owner_new(sizeof *made);
    cof_status status = made ? cof_job_start(&job, run, error) : COF_FAIL_MEMORY(error);
    cof_tissue used = tissue ? *tissue : (cof_tissue){0};
    if (status == COF_OK)
        status = cof_find_tissue(&used, data, pixels, &state.pool, &job, error);
    if (status == COF_OK)
        status = cof_image_replay(&state.image, data, pixels, &used, &model->preparation,
                                  &state.pool, &job, error);
    if (status == COF_OK)
        status = project_image(&state, &job, error);
    if (status == COF_OK) {
        *made = (cof_coclustering){
            .pixels = data->rows, .features = model->features, .segments = model->segments};
        if (!cof_place_pixels(made, &state.image.layout, state.labels, state.confidence,
                              cof_owner_pool(made)))
            status = COF_FAIL_MEMORY(error);
    }
    cof_noise_free(&state.noise);
    cof_pool_free(&state.pool);
    if (status == COF_OK)
        *result = made;
    else
        cof_coclustering_free(made);
    return status;
}
