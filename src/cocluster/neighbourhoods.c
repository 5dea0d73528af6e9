#include "cocluster/neighbourhoods.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "cluster/components.h"
#include "matrix/moments.h"
#include "matrix/pass.h"

#include <math.h>

enum {
    ALWAYS_USED = 500,
    MOST_USED = 3000,
    DISTANCE_SAMPLES = 4096
};

/* Neighbours whose squared distance is this many times the usual one lie across an edge. */
static const double edge_distance = 4;

typedef struct finder {
    cof_skinny averaged;
    cof_moments *moments;
    double *smooth_squares; /* per feature, of its local means */
    cof_keyed *ranking;
    cof_skinny directions;
    int signals, used;
} finder;

/* With about as many features as pixels, noise alone can be mixed into any smooth pattern. So only
 * the features that are most alike between neighbours are used. */
static int rank_features(const finder *of, const cof_modality *modality)
{
    for (int i = 0; i < modality->features; i++) {
        int feature = modality->first + i;
        double squares = of->moments[feature].squares;
        of->ranking[i] =
            (cof_keyed){squares > 0 ? -of->smooth_squares[feature] / squares : INFINITY, feature};
    }
    int64_t most = COF_MIN(MOST_USED, COF_MAX(ALWAYS_USED, of->averaged.rows / 4));
    if (modality->features <= most)
        return modality->features;
    cof_sort_keyed(of->ranking, modality->features);
    return (int)most;
}

static cof_status add_modality(finder *of, const cof_modality *modality, int count, cof_job *job,
                               cof_error *error)
{
    cof_pool pool = {0};
    cof_truncated_svd svd;
    cof_skinny chosen = of->averaged;
    int used = rank_features(of, modality), first = modality->first;
    if (used < modality->features) {
        first = 0;
        chosen = cof_skinny_new(&pool, chosen.rows, used);
        if (pool.failed)
            return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(job->threads)
        for (int64_t pixel = 0; pixel < chosen.rows; pixel++)
            for (int i = 0; i < used; i++)
                cof_skinny_row(&chosen, pixel)[i] =
                    cof_skinny_row(&of->averaged, pixel)[of->ranking[i].index];
    }
    cof_status status =
        cof_leading_components(&chosen, first, used, count, &svd, &pool, job, error);
    int rank = 0;
    double squares = 0;
    for (; status == COF_OK && rank < svd.right.width && svd.values[rank] > 1e-3 * svd.values[0];
         rank++)
        squares += svd.values[rank] * svd.values[rank];
    /* Every modality gets the same total variance. */
    for (int i = 0; i < used; i++)
        for (int k = 0; k < rank; k++)
            cof_skinny_row(&of->directions, of->ranking[i].index)[of->signals + k] =
                (float)(cof_skinny_row(&svd.right, i)[k] * sqrt((double)chosen.rows / squares));
    of->signals += rank;
    of->used += used;
    cof_pool_free(&pool);
    return status;
}

cof_status cof_find_directions(const cof_image *image, int count, cof_skinny *directions, int *used,
                               cof_pool *pool, cof_job *job, cof_error *error)
{
    const cof_skinny *data = &image->data;
    const cof_preparation *preparation = &image->preparation;
    cof_pool scratch = {0};
    finder of = {cof_skinny_new(&scratch, data->rows, data->width),
                 COF_NEW(&scratch, cof_moments, data->stride),
                 COF_NEW(&scratch, double, data->stride),
                 COF_NEW(&scratch, cof_keyed, data->width),
                 cof_skinny_new(&scratch, data->width, count * preparation->modality_count),
                 0,
                 0};
    bool ok = !scratch.failed;
    if (ok)
        cof_rows_blend(data, &image->graph, INFINITY, &of.averaged, job);
    for (int64_t pixel = 0; ok && image->patchy && pixel < data->rows; pixel++)
        for (int i = 0; i < data->width; i++)
            cof_skinny_row(&of.averaged, pixel)[i] *= !image->patchy[i];
    ok = ok && cof_rows_centre(&of.averaged, NULL, job) &&
         cof_rows_products(&of.averaged, &of.averaged, of.smooth_squares, job);
    cof_status status = ok ? COF_OK : COF_FAIL_MEMORY(error);
    if (status == COF_OK && data->width > ALWAYS_USED) {
        cof_matrix padded = {.rows = data->rows, .columns = data->stride, .values = data->values};
        status = cof_column_moments(&(cof_row_source){.matrix = &padded, .count = data->rows},
                                    false, job, of.moments, error);
    }
    for (int number = 0; status == COF_OK && number < preparation->modality_count; number++)
        status = add_modality(&of, preparation->modalities + number, count, job, error);
    *used = of.used;
    *directions = cof_skinny_new(pool, data->width, COF_MAX(of.signals, 1));
    if (status == COF_OK && pool->failed)
        status = COF_FAIL_MEMORY(error);
    for (int feature = 0; status == COF_OK && feature < data->width; feature++)
        for (int k = 0; k < of.signals; k++)
            cof_skinny_row(directions, feature)[k] = cof_skinny_row(&of.directions, feature)[k];
    cof_pool_free(&scratch);
    return status;
}

static double usual_distance(const cof_skinny *signals, const cof_stencils *graph,
                             const cof_job *job)
{
    double distances[DISTANCE_SAMPLES];
    int count = 0;
    for (int32_t pixel = 0; pixel < signals->rows; pixel += 1 + signals->rows / DISTANCE_SAMPLES) {
        cof_stencil links = cof_stencil_at(graph, pixel);
        if (links.length == 0)
            continue;
        int32_t neighbour = pixel + links.offsets[count % links.length];
        distances[count++] =
            COF_KERNELS(cof_row_kernels, job)
                ->squared_distance(cof_skinny_row(signals, pixel),
                                   cof_skinny_row(signals, neighbour), signals->stride);
    }
    return cof_median(distances, count);
}

cof_status cof_neighbourhoods_new(cof_neighbourhoods *made, const cof_image *image, cof_lens *lens,
                                  double smoothing, cof_pool *pool, cof_job *job, cof_error *error)
{
    const cof_skinny *table = &image->data, *directions = &lens->directions;
    made->own = cof_skinny_new(pool, table->rows, directions->width);
    made->blended =
        smoothing > 0 ? cof_skinny_new(pool, table->rows, directions->width) : made->own;
    if (pool->failed ||
        !cof_space_new(&made->space, image->layout.count, NULL, &image->graph, pool))
        return COF_FAIL_MEMORY(error);
    cof_data data;
    cof_status status = cof_open_columns(&data, table, 0, table->width, pool, job, error);
    if (status == COF_OK)
        status = cof_data_multiply(&data, directions, job, &made->own, error);
    if (status != COF_OK)
        return status;
    if (lens->is_set)
        cof_rows_subtract(&made->own, lens->centre, job);
    else if (!cof_rows_centre(&made->own, lens->centre, job))
        return COF_FAIL_MEMORY(error);
    lens->is_set = true;
    if (smoothing > 0) {
        double limit =
            edge_distance * fmin(smoothing, 1) * usual_distance(&made->own, &image->graph, job);
        cof_rows_blend(&made->own, &image->graph, (float)fmax(limit, 1e-20), &made->blended, job);
    }
    made->signals = (cof_signals){&made->space, made->blended, NULL, smoothing};
    return cof_signals_measure(&made->signals, &made->blended, NULL, pool, job, error);
}

cof_status cof_correlated_signals(cof_signals *signals, cof_noise *noise, const cof_skinny *own,
                                  const cof_covariance *covariance, double smoothing,
                                  cof_pool *pool, cof_job *job, cof_error *error)
{
    noise->data = own;
    cof_status status = cof_noise_set(noise, covariance, job, error);
    if (status != COF_OK)
        return status;
    /* Blending overstates the evidence, which the usual smoothing allows for. Here there is none.
     */
    *signals = (cof_signals){&noise->space, noise->weighted, NULL, smoothing / 2};
    return cof_signals_measure(signals, own, NULL, pool, job, error);
}
