/* Labelling new pixels by a fit's segment means, which stay as they are. */
#include "base/error.h"
#include "cocluster/fit.h"
#include "cocluster/mask.h"
#include "cocluster/mixture.h"
#include "cocluster/profiles.h"

#include <string.h>

enum {
    ANNEALING_SWEEPS = 24,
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

/* Without `covariance` the labels are found afresh; with it they are improved. */
static cof_status label_pixels(projection *state, const cof_covariance *covariance, cof_job *job,
                               cof_error *error)
{
    const cof_segment_model *model = state->model;
    cof_status status = cof_noise_set(&state->noise, covariance, job, error);
    if (status != COF_OK)
        return status;
    cof_pool pool = {0};
    cof_signals signals = {&state->noise.space, state->noise.weighted, NULL, model->smoothing};
    cof_mixture mixture;
    cof_mixture_new(&mixture, &signals, model->segments, &pool, job);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    mixture.is_fixed = true;
    mixture.means = model->means;
    mixture.weights = model->weights;
    memset(mixture.open, true, (size_t)model->segments);
    cof_mixture_start(&mixture, model->segments, state->labels);
    if (!covariance) {
        cof_field_label(&mixture.field, &state->sums.sums, state->labels);
        cof_field_assign(&mixture.field, state->labels);
    }
    if (model->smoothing > 0)
        cof_mixture_anneal(&mixture, covariance ? ANNEALING_SWEEPS / 4 : ANNEALING_SWEEPS);
    mixture.field.sweep.costs.only_borders = true;
    cof_mixture_settle(&mixture, SETTLING_SWEEPS);
    cof_field_confidence(&mixture.field, state->confidence);
    memcpy(state->labels, mixture.field.labels,
           (size_t)state->image.layout.count * sizeof(int32_t));
    cof_pool_free(&pool);
    return cof_job_status(job, error);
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
    cof_module_sums_update(&state->sums, model->signal_of, model->feature_weights, job);
    state->noise = (cof_noise){.layout = &image->layout,
                               .graph = &image->graph,
                               .data = &state->sums.sums,
                               .neighbours = model->neighbours};
    cof_status status = label_pixels(state, NULL, job, error);
    if (status == COF_OK && model->uses_covariance)
        status = label_pixels(state, &model->covariance, job, error);
    return status;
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
