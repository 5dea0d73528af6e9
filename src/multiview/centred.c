/* Opening a centred view. Its products are in centred_products.c. */
#include "multiview/centred.h"

#include "base/error.h"
#include "matrix/view.h"
#include "multiview/parts.h"

#include <math.h>

enum {
    /* Up to this many entries, products in double cost no more than the work around them. */
    MOST_EXACT_ENTRIES = 1 << 16
};

/* A mean that is left in the storage may cost six of float32's 24 bits. */
static const double farthest_mean = 64;

typedef struct opening {
    cof_centred *centred;
    const cof_treatment *treatment;
    const double *spreads;
    double unit;
    cof_pool *pool;
    cof_job *job;
} opening;

static int64_t feature_of(const cof_view *view, int64_t column)
{
    return view->features ? view->features[column] : column;
}

static int64_t sample_of(const cof_view *view, int64_t row)
{
    return view->samples ? view->samples[row] : row;
}

static bool is_linear(const cof_recipe *recipe)
{
    return !recipe->clip_negative && recipe->steps.normalize == COF_NORMALIZE_NONE &&
           recipe->steps.transform == COF_TRANSFORM_NONE;
}

static bool is_complete(const opening *work)
{
    const cof_matrix *matrix = &work->centred->source->matrix;
    for (int64_t j = 0; j < matrix->columns; j++)
        if (work->treatment->moments[j].count < (double)matrix->rows)
            return false;
    return true;
}

static bool is_small(const opening *work)
{
    return work->treatment->moments &&
           work->centred->samples * cof_padded(work->centred->features) <= MOST_EXACT_ENTRIES;
}

/* The source is read again for a small view's exact entries, for a Bernoulli view (which is
 * linear), and for the table of which samples have which views. */
static bool can_overwrite(const opening *work)
{
    return work->centred->source->may_overwrite && !is_linear(&work->treatment->recipe) &&
           !is_small(work) && (!work->treatment->moments || is_complete(work));
}

static bool can_borrow(const opening *work)
{
    const cof_matrix *matrix = &work->centred->source->matrix;
    const cof_recipe *recipe = &work->treatment->recipe;
    if (!work->treatment->moments || matrix->type != COF_FLOAT32 || !is_linear(recipe) ||
        !is_complete(work))
        return false;
    for (int64_t j = 0; j < matrix->columns; j++) {
        double mean = fabs(recipe->centres[j] - (matrix->offsets ? matrix->offsets[j] : 0));
        if (mean > 0x1p24)
            return false;
        if (recipe->factors[j] == 0)
            continue;
        double spread = work->spreads[j] / recipe->factors[j];
        if (spread < 0x1p-20 || spread > 0x1p24 ||
            (!matrix->row_starts && mean > farthest_mean * spread))
            return false;
    }
    return true;
}

static cof_status borrow(const opening *work, cof_error *error)
{
    cof_centred *centred = work->centred;
    const cof_matrix *matrix = &centred->source->matrix;
    const cof_recipe *recipe = &work->treatment->recipe;
    int32_t *row_of = COF_NEW(work->pool, int32_t, centred->samples);
    if (!(centred->row_of = row_of))
        return COF_FAIL_MEMORY(error);
    for (int64_t sample = 0; sample < centred->samples; sample++)
        row_of[sample] = -1;
    for (int64_t row = 0; row < matrix->rows; row++)
        row_of[sample_of(centred->source, row)] = (int32_t)row;
    bool by_column = matrix->column_major && !matrix->row_starts;
    centred->data = (cof_data){.rows = matrix->rows,
                               .columns = matrix->columns,
                               .values = matrix->values,
                               .stride = by_column ? matrix->rows : matrix->columns,
                               .starts = matrix->row_starts,
                               .indices = matrix->column_indices,
                               .transposed = by_column,
                               .verbatim = true};
    for (int64_t j = 0; j < matrix->columns; j++) {
        centred->shifts[j] = recipe->centres[j] - (matrix->offsets ? matrix->offsets[j] : 0);
        centred->weights[j] = recipe->factors[j] / work->unit;
    }
    return COF_OK;
}

static void fill_gaps(cof_centred *centred)
{
    cof_data *data = &centred->data;
    float *values = (float *)data->values; /* our own copy */
    int64_t count = cof_data_stored_count(data);
    for (int64_t at = 0; at < count; at++)
        if (isnan(values[at]))
            values[at] = data->starts ? (float)centred->shifts[data->indices[at]] : 0;
    data->of_rows = data->of_columns = (cof_gaps){0};
    data->missing_count = 0;
    data->verbatim = true;
}

/* The copy has each feature over its own spread, so that float32 holds them all equally well. */
static cof_status copy(const opening *work, cof_error *error)
{
    cof_centred *centred = work->centred;
    const cof_recipe *recipe = &work->treatment->recipe;
    bool sparse = centred->source->matrix.row_starts != NULL;
    cof_treatment stored = {.recipe = *recipe};
    double *factors = stored.recipe.factors = COF_NEW(work->pool, double, recipe->columns);
    if (sparse)
        stored.recipe.centres = COF_NEW(work->pool, double, recipe->columns);
    if (work->pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t j = 0; j < recipe->columns; j++)
        factors[j] = work->spreads[j] > 0 ? recipe->factors[j] / work->spreads[j] : 0;
    cof_view source = *centred->source;
    source.may_overwrite = can_overwrite(work);
    cof_parts parts;
    cof_status status = cof_parts_open(&parts, &(cof_views){1, &source, centred->samples}, &stored,
                                       false, 1, work->pool, work->job, error);
    if (status != COF_OK || parts.count == 0)
        return status;
    centred->data = parts.items->data;
    centred->row_of = parts.items->row_of;
    for (int64_t column = 0; column < centred->features; column++) {
        int64_t j = feature_of(centred->source, column);
        centred->shifts[column] = j >= 0 && sparse ? recipe->centres[j] * factors[j] : 0;
        centred->weights[column] = j >= 0 ? work->spreads[j] / work->unit : 0;
    }
    return COF_OK;
}

static cof_status measure(const opening *work, cof_error *error)
{
    cof_centred *centred = work->centred;
    const cof_data *data = &centred->data;
    cof_pool pool = {0};
    cof_status status = COF_OK;
    const cof_moments *moments = work->treatment->moments;
    bool of_storage = !moments;
    if (of_storage) {
        cof_matrix stored = {data->rows, data->columns, .values = data->values,
                             .row_starts = data->starts, .column_indices = data->indices};
        cof_moments *found = COF_NEW(&pool, cof_moments, data->columns);
        status = found ? cof_column_moments(&(cof_row_source){&stored, .count = stored.rows}, false,
                                            work->job, found, error)
                       : COF_FAIL_MEMORY(error);
        moments = found;
    }
    for (int64_t j = 0; status == COF_OK && j < centred->features; j++) {
        if (centred->weights[j] == 0)
            continue;
        double weight = of_storage ? centred->weights[j] : 1 / work->unit;
        double mean = (moments[j].mean - (of_storage ? centred->shifts[j] : 0)) * weight;
        centred->used_count += centred->used[j] = 1;
        centred->total_count += centred->counts[j] = moments[j].count;
        centred->sums[j] = moments[j].count * mean;
        centred->total_squares += centred->squares[j] =
            moments[j].squares * weight * weight + centred->sums[j] * mean;
    }
    for (int64_t sample = 0; sample < centred->samples; sample++)
        centred->present_count += centred->present[sample] = centred->row_of[sample] >= 0;
    cof_pool_free(&pool);
    return status;
}

static cof_status keep_exact_entries(const opening *work, cof_error *error)
{
    cof_centred *centred = work->centred;
    const cof_matrix *matrix = &centred->source->matrix;
    int64_t samples = cof_padded(centred->samples), features = cof_padded(centred->features);
    double *exact = COF_NEW(work->pool, double, (2 * samples + 1) * features);
    if (!exact)
        return COF_FAIL_MEMORY(error);
    double *by_feature = exact + samples * features, *values = by_feature + samples * features;
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t sample = sample_of(centred->source, row);
        cof_matrix_row(matrix, row, values);
        cof_recipe_apply(&work->treatment->recipe, NULL, matrix->columns, values);
        for (int64_t j = 0; j < matrix->columns; j++)
            exact[cof_tiled_index(samples, sample, j)] =
                by_feature[cof_tiled_index(features, j, sample)] =
                    isnan(values[j]) ? 0 : values[j] / work->unit;
    }
    centred->exact = exact;
    centred->exact_by_feature = by_feature;
    return COF_OK;
}

cof_status cof_centred_open(cof_centred *centred, const cof_view *view, int64_t samples,
                            const cof_treatment *treatment, const double *spreads, double unit,
                            cof_pool *pool, cof_job *job, cof_error *error)
{
    int64_t length = cof_padded(view->matrix.columns);
    *centred = (cof_centred){.source = view,
                             .samples = samples,
                             .features = view->matrix.columns,
                             .shifts = COF_NEW(pool, double, length),
                             .weights = COF_NEW(pool, double, length),
                             .present = COF_NEW(pool, double, cof_padded(samples)),
                             .used = COF_NEW(pool, double, length),
                             .counts = COF_NEW(pool, double, length),
                             .sums = COF_NEW(pool, double, length),
                             .squares = COF_NEW(pool, double, length)};
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    opening work = {centred, treatment, spreads, unit, pool, job};
    cof_status status = can_borrow(&work) ? borrow(&work, error) : copy(&work, error);
    if (status != COF_OK || !centred->row_of)
        return status;
    status = measure(&work, error);
    if (status == COF_OK && centred->total_count < centred->used_count * centred->present_count) {
        cof_data by_feature = cof_data_transposed(&centred->data);
        centred->gaps = cof_gap_lists(&centred->data, pool);
        centred->gaps_by_feature = cof_gap_lists(&by_feature, pool);
        status = pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
    }
    if (centred->data.missing_count > 0)
        fill_gaps(centred);
    if (status == COF_OK && is_small(&work))
        status = keep_exact_entries(&work, error);
    return status;
}
