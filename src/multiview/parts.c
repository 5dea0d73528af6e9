#include "multiview/parts.h"

#include "base/error.h"
#include "base/numbers.h"
#include "matrix/view.h"

#include <math.h>
#include <omp.h>

enum {
    THREADED_SIZE = 1 << 14,
    BLOCKS = 64
};

/* New data may lie far outside the training range, and its squares must still fit float32. */
static const double largest_value = 1e12;

typedef struct filling {
    const cof_view *view;
    cof_recipe recipe; /* by the view's own columns */
    double unit;
    cof_pool *pool;
    cof_job *job;
    int32_t *sources, *row_of; /* each row's in the view, and each sample's in the part */
    cof_matrix result;
    bool in_place;
} filling;

double cof_treatments_unit(const cof_treatment *treatments, int count)
{
    double largest = 0;
    for (const cof_treatment *of = treatments; of < treatments + count; of++)
        for (int64_t j = 0; j < of->recipe.columns; j++)
            largest = fmax(largest, fmax(of->moments[j].maximum, -of->moments[j].minimum));
    return ldexp(1, ilogb(largest));
}

/* The absent features are taken to hold their usual share of a row's total. */
static cof_status rearrange_recipe(filling *work, cof_error *error)
{
    const cof_recipe learnt = work->recipe;
    const int64_t *features = work->view->features;
    cof_recipe *own = &work->recipe;
    own->columns = work->view->matrix.columns;
    if (!features && own->columns != learnt.columns)
        return COF_FAIL(error, COF_BAD_INPUT, "there are %lld features, and the fit has %lld",
                        (long long)own->columns, (long long)learnt.columns);
    if (!features)
        return COF_OK;
    own->shares = COF_NEW(work->pool, double, own->columns);
    own->centres = COF_NEW(work->pool, double, own->columns);
    own->factors = COF_NEW(work->pool, double, own->columns);
    bool *seen = COF_NEW(work->pool, bool, learnt.columns);
    if (work->pool->failed)
        return COF_FAIL_MEMORY(error);
    double present = 0;
    for (int64_t j = 0; j < own->columns; j++) {
        int64_t feature = features[j];
        if (feature < 0)
            continue;
        if (feature >= learnt.columns || seen[feature])
            return COF_FAIL(error, COF_BAD_CALL, "a column's feature is repeated or out of range");
        seen[feature] = true;
        present += own->shares[j] = learnt.shares ? learnt.shares[feature] : 0;
        own->centres[j] = learnt.centres[feature];
        own->factors[j] = learnt.factors[feature];
    }
    for (int64_t j = 0; present > 0 && j < own->columns; j++)
        own->shares[j] /= present;
    own->row_total *= present > 0 ? present : 1;
    return COF_OK;
}

static bool zeros_stay_zero(const cof_recipe *recipe, int sign)
{
    for (int64_t j = 0; j < recipe->columns; j++) {
        double of_zero = -recipe->centres[j] * recipe->factors[j];
        if (sign == 0 ? of_zero != 0 : sign * of_zero > 0)
            return false;
    }
    return true;
}

bool cof_view_observes(const cof_view *view, int64_t row)
{
    const cof_matrix *matrix = &view->matrix;
    int64_t first = matrix->column_major ? row : row * matrix->columns;
    int64_t step = matrix->column_major ? matrix->rows : 1;
    if (matrix->row_starts) {
        first = matrix->row_starts[row];
        step = 1;
        if (matrix->row_starts[row + 1] - first < matrix->columns)
            return true;
    }
    for (int64_t j = 0; j < matrix->columns; j++)
        if (!isnan(cof_matrix_stored(matrix, first + j * step)) &&
            (!view->features || view->features[j] >= 0))
            return true;
    return false;
}

/* Dense rows are put in the order of their samples, without the empty ones. */
static void lay_out_rows(filling *work, int64_t samples, bool sparse)
{
    const cof_view *view = work->view;
    for (int64_t sample = 0; sample < samples; sample++)
        work->row_of[sample] = -1;
    for (int64_t row = 0; row < view->matrix.rows; row++) {
        work->sources[row] = (int32_t)row;
        if (cof_view_observes(view, row))
            work->row_of[view->samples ? view->samples[row] : row] = (int32_t)row;
    }
    work->result =
        (cof_matrix){.rows = sparse ? view->matrix.rows : 0, .columns = view->matrix.columns};
    if (sparse) {
        work->result.row_starts = view->matrix.row_starts;
        work->result.column_indices = view->matrix.column_indices;
        return;
    }
    for (int64_t sample = 0; sample < samples; sample++)
        if (work->row_of[sample] >= 0) {
            work->sources[work->result.rows] = work->row_of[sample];
            work->row_of[sample] = (int32_t)work->result.rows++;
        }
}

static void fill_row(const filling *work, int sign, int64_t row, double *values, float *all)
{
    const cof_matrix *matrix = &work->view->matrix;
    const int64_t *starts = work->result.row_starts, *features = work->view->features;
    const int32_t *columns = NULL;
    int64_t count = matrix->columns;
    if (starts)
        count = cof_matrix_entries(matrix, row, values, &columns);
    else
        cof_matrix_row(matrix, work->sources[row], values);
    for (int64_t i = 0; features && i < count; i++)
        values[i] = features[columns ? columns[i] : i] < 0 ? 0 : values[i];
    cof_recipe_apply(&work->recipe, columns, count, values);
    float *target = all + (starts ? starts[row] : row * count);
    double factor = (sign < 0 ? -1 : 1) / work->unit, floor = sign == 0 ? -largest_value : 0;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i] * factor;
        value = value > largest_value ? largest_value : value;
        target[i] = (float)(value < floor ? floor : value);
    }
}

static cof_status fill(filling *work, int sign, cof_error *error)
{
    int64_t rows = work->result.rows, stride = cof_round_up(work->result.columns, 8);
    int64_t size =
        work->result.row_starts ? work->result.row_starts[rows] : rows * work->result.columns;
    cof_status status =
        cof_check_memory(work->in_place ? 0 : 4.0 * (double)size, "the preprocessed view",
                         "use --scale max, which keeps zeros as they are", error);
    if (status != COF_OK)
        return status;
    float *values =
        work->in_place ? (float *)work->view->matrix.values : COF_NEW(work->pool, float, size);
    double *buffers = COF_NEW(work->pool, double, (stride * work->job->threads));
    if (work->pool->failed)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(work->job->threads) if (size > THREADED_SIZE)
    for (int block = 0; block < BLOCKS; block++) {
        if (!cof_job_continues(work->job, "preprocessing", -1))
            continue;
        for (int64_t row = rows * block / BLOCKS; row < rows * (block + 1) / BLOCKS; row++)
            fill_row(work, sign, row, buffers + omp_get_thread_num() * stride, values);
    }
    cof_pool_release(work->pool, buffers);
    work->result.values = values;
    return cof_job_status(work->job, error);
}

cof_status cof_part_open_data(cof_part *part, const cof_matrix *matrix, cof_pool *pool,
                              const cof_job *job, cof_error *error)
{
    cof_status status = cof_data_open(&part->data, matrix, false, pool, job, error);
    cof_data_drop_unit(&part->data);
    return status;
}

static cof_status find_moments(const filling *work, const cof_treatment *treatment, cof_part *part,
                               cof_error *error)
{
    cof_moments *moments = COF_NEW(work->pool, cof_moments, work->result.columns);
    if (!(part->moments = moments))
        return COF_FAIL_MEMORY(error);
    if (treatment->split || treatment->recipe.cap > 0)
        return cof_column_moments(&(cof_row_source){&work->result, .count = work->result.rows},
                                  false, work->job, moments, error);
    double unit = work->unit;
    for (int64_t j = 0; j < work->result.columns; j++) {
        cof_moments of = treatment->moments[j];
        moments[j] = (cof_moments){of.count, of.mean / unit, of.squares / unit / unit,
                                   of.minimum / unit, of.maximum / unit};
    }
    return COF_OK;
}

static cof_status add_part(cof_parts *parts, filling *work, const cof_treatment *treatment,
                           cof_part part, cof_error *error)
{
    const cof_matrix *matrix = &work->view->matrix;
    work->sources = COF_NEW(work->pool, int32_t, matrix->rows);
    part.row_of = work->row_of = COF_NEW(work->pool, int32_t, parts->samples);
    if (work->pool->failed)
        return COF_FAIL_MEMORY(error);
    lay_out_rows(work, parts->samples,
                 matrix->row_starts && zeros_stay_zero(&work->recipe, part.sign));
    work->in_place = work->view->may_overwrite && work->result.row_starts &&
                     matrix->type == COF_FLOAT32 && !treatment->split;
    if (work->result.rows == 0)
        return COF_OK;
    cof_status status = fill(work, part.sign, error);
    cof_pool_release(work->pool, work->sources);
    if (status == COF_OK)
        status = cof_part_open_data(&part, &work->result, work->pool, work->job, error);
    if (status == COF_OK && treatment->moments)
        status = find_moments(work, treatment, &part, error);
    if (status == COF_OK)
        cof_parts_add(parts, part);
    return status;
}

cof_status cof_parts_open(cof_parts *parts, const cof_views *views, const cof_treatment *treatments,
                          bool non_negative, double unit, cof_pool *pool, cof_job *job,
                          cof_error *error)
{
    *parts = (cof_parts){0, COF_NEW(pool, cof_part, 2 * views->count), views->samples, 0};
    cof_status status = parts->items ? COF_OK : COF_FAIL_MEMORY(error);
    for (int index = 0; index < views->count && status == COF_OK; index++) {
        const cof_view *view = &views->items[index];
        const cof_treatment *treatment = &treatments[index];
        if (view->matrix.rows == 0)
            continue;
        filling work = {view, treatment->recipe, unit, pool, .job = job};
        cof_part part = {index, non_negative, .weight = view->weight > 0 ? view->weight : 1};
        status = rearrange_recipe(&work, error);
        if (status == COF_OK)
            status = add_part(parts, &work, treatment, part, error);
        part.sign = -1;
        if (status == COF_OK && treatment->split)
            status = add_part(parts, &work, treatment, part, error);
        if (status != COF_OK)
            cof_error_prefix(error, cof_view_name(views, index, pool));
    }
    return status;
}

bool cof_parts_have_sample(const cof_parts *parts, int64_t sample)
{
    for (int index = 0; index < parts->count; index++)
        if (parts->items[index].row_of[sample] >= 0)
            return true;
    return false;
}

int64_t cof_part_samples(const cof_part *part, int64_t samples)
{
    int64_t count = 0;
    for (int64_t sample = 0; sample < samples; sample++)
        count += part->row_of[sample] >= 0;
    return count;
}

double cof_part_squares(const cof_part *part, int64_t samples)
{
    return part->data.squares * (double)cof_part_samples(part, samples) / (double)part->data.rows;
}
