/* The default method: search for segments on a few neighbourhood signals, on patches of the image
 * if it is large, then refine them under the full model. */
#include "base/error.h"
#include "base/numbers.h"
#include "cocluster/correlation.h"
#include "cocluster/counting.h"

#include "cocluster/refining.h"
#include "cocluster/search.h"
#include "cofactor/agreement.h"

#include <math.h>
#include <string.h>

enum {
    SEARCHED_WHOLE = 60000,
    SEARCHED_IN_PATCHES = 40000,
    FEATURES_PER_DIRECTION = 16,
    FEWEST_DIRECTIONS = 16,
    USUAL_MOST_DIRECTIONS = 32,
    MOST_DIRECTIONS = 48,
    SPREADING_SWEEPS = 8
};

typedef struct searcher {
    cof_fit *fit;
    cof_image sample;
    cof_lens *lens;
    cof_neighbourhoods signals;
    int32_t *labels; /* of the sample */
    cof_pool pool;
} searcher;

static cof_status take_patches(searcher *state, cof_error *error)
{
    const cof_image *whole = &state->fit->image;
    cof_image *sample = &state->sample;
    if (!cof_layout_patches(&sample->layout, &whole->layout, SEARCHED_IN_PATCHES, &state->pool))
        return COF_FAIL_MEMORY(error);
    sample->data = cof_skinny_new(&state->pool, sample->layout.count, whole->data.width);
    if (state->pool.failed)
        return COF_FAIL_MEMORY(error);
    for (int32_t pixel = 0; pixel < sample->layout.count; pixel++)
        memcpy(cof_skinny_row(&sample->data, pixel),
               cof_skinny_row(&whole->data, sample->layout.rows[pixel]),
               (size_t)whole->data.stride * sizeof(float));
    return cof_graph_link(&sample->graph, &sample->layout, &state->pool, state->fit->job, error);
}

static cof_status record_starts(const searcher *state, const cof_descents *descents,
                                int32_t *labels, cof_error *error)
{
    cof_start *starts = COF_NEW(state->fit->kept, cof_start, descents->starts);
    cof_status status = starts ? COF_OK : COF_FAIL_MEMORY(error);
    for (int start = 0; status == COF_OK && start < descents->starts; start++) {
        cof_agreement agreement = {0};
        cof_descent_labels(descents, start, descents->most, labels);
        status = cof_compare_labels(labels, state->labels, descents->pixels, &agreement, error);
        starts[start] = (cof_start){cof_descent_objective(descents, start, descents->most), 0,
                                    agreement.rand, agreement.adjusted_rand, NAN};
    }
    state->fit->result->starts = starts;
    return status;
}

static cof_status search_with(searcher *state, const cof_signals *signals, cof_error *error)
{
    cof_fit *fit = state->fit;
    cof_descents descents = {
        .starts = fit->result->options.starts, .fewest = fit->segments, .most = fit->segments};
    cof_status status =
        cof_descend(&descents, &state->signals, signals, &state->pool, fit->job, error);
    if (status == COF_OK)
        status = cof_cross_descents(&descents, signals, state->labels, fit->job, error);
    return status == COF_OK ? record_starts(state, &descents, fit->segment_of, error) : status;
}

/* Repeat the search with the noise in its model, if that may hide segments. */
static cof_status search_edges(searcher *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    const cof_cocluster_options *options = &fit->result->options;
    const cof_image *sample = &state->sample;
    cof_noise noise = {.layout = &sample->layout,
                       .graph = &sample->graph,
                       .data = &sample->data,
                       .neighbours = options->neighbours};
    cof_covariance covariance = options->covariance;
    cof_status status = cof_estimate_correlation(&covariance, &noise, state->labels, fit->segments,
                                                 fit->job, error);
    if (status == COF_OK && cof_hides_segments(&covariance)) {
        cof_signals signals;
        status = cof_correlated_signals(&signals, &noise, &state->signals.own, &covariance,
                                        options->smoothing, &state->pool, fit->job, error);
        if (status == COF_OK)
            status = search_with(state, &signals, error);
    }
    cof_noise_free(&noise);
    return status;
}

/* More features lift more directions above the noise, and many segments need many. */
static int count_directions(const cof_image *image, int segments)
{
    int features = image->data.width / image->preparation.modality_count;
    int count = COF_MIN(features / FEATURES_PER_DIRECTION, USUAL_MOST_DIRECTIONS);
    return COF_MAX(COF_MAX(count, FEWEST_DIRECTIONS), COF_MIN(segments, MOST_DIRECTIONS));
}

static cof_status search_sample(searcher *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    const cof_cocluster_options *options = &fit->result->options;
    int directions = count_directions(&state->sample, options->segments), used;
    state->labels = COF_NEW(&state->pool, int32_t, state->sample.layout.count);
    cof_lens *lens = state->lens;
    cof_status status = cof_find_directions(&state->sample, directions, &lens->directions, &used,
                                            fit->kept, fit->job, error);
    if (status == COF_OK && !(lens->centre = COF_NEW(fit->kept, double, lens->directions.width)))
        return COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = cof_neighbourhoods_new(&state->signals, &state->sample, lens, options->smoothing,
                                        &state->pool, fit->job, error);
    fit->chose_segments = options->segments == COF_AUTO;
    if (status == COF_OK && fit->chose_segments)
        status = cof_count_segments(fit, &state->sample, &state->signals, used, error);
    fit->segments = options->segments;
    if (status == COF_OK)
        status = search_with(state, &state->signals.signals, error);
    return status == COF_OK && fit->segments > 1 ? search_edges(state, error) : status;
}

static cof_status keep_segment_means(searcher *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    cof_mixture mixture;
    cof_mixture_new(&mixture, &state->signals.signals, fit->segments, &state->pool, fit->job);
    if (state->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_mixture_start(&mixture, fit->segments, state->labels);
    int64_t size = (int64_t)fit->segments * state->lens->directions.width;
    state->lens->means = cof_pool_copy(fit->kept, mixture.means, size, sizeof(double));
    state->lens->weights = cof_pool_copy(fit->kept, mixture.weights, size, sizeof(double));
    return fit->kept->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

/* Label the whole image by the patches' segments, and let the borders settle. */
static cof_status spread_labels(searcher *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    const cof_layout *patches = &state->sample.layout;
    cof_neighbourhoods signals;
    cof_mixture whole;
    cof_status status =
        cof_neighbourhoods_new(&signals, &fit->image, state->lens, fit->result->options.smoothing,
                               &state->pool, fit->job, error);
    if (status != COF_OK)
        return status;
    cof_mixture_new(&whole, &signals.signals, fit->segments, &state->pool, fit->job);
    if (state->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_mixture_fix(&whole, fit->segments, state->lens->means, state->lens->weights, NULL);
    memcpy(fit->segment_of, whole.field.labels, (size_t)fit->image.data.rows * sizeof(int32_t));
    for (int32_t pixel = 0; pixel < patches->count; pixel++)
        fit->segment_of[patches->rows[pixel]] = state->labels[pixel];
    cof_field_assign(&whole.field, fit->segment_of);
    cof_mixture_anneal(&whole, SPREADING_SWEEPS);
    cof_mixture_release(&whole);
    cof_mixture_restore(&whole, fit->segment_of, fit->segments);
    memcpy(fit->segment_of, whole.field.labels, (size_t)fit->image.data.rows * sizeof(int32_t));
    return COF_OK;
}

cof_status cof_fit_spatial(cof_fit *fit, cof_error *error)
{
    searcher state = {.fit = fit, .sample = fit->image, .lens = &fit->model->lens};
    bool in_patches = fit->image.data.rows > SEARCHED_WHOLE;
    cof_status status = in_patches ? take_patches(&state, error) : COF_OK;
    if (status == COF_OK)
        status = search_sample(&state, error);
    if (status == COF_OK)
        status = keep_segment_means(&state, error);
    if (status == COF_OK && in_patches)
        status = spread_labels(&state, error);
    else if (status == COF_OK)
        memcpy(fit->segment_of, state.labels, (size_t)fit->image.data.rows * sizeof(int32_t));
    cof_pool_free(&state.pool);
    return status == COF_OK ? cof_refine_spatial(fit, error) : status;
}
