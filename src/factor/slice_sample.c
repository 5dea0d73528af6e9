#include "factor/slice_sample.h"

#include "base/error.h"
#include "base/numbers.h"
#include "factor/search.h"

#include <math.h>
#include <string.h>

enum {
    SAMPLE_ENTRIES = 5 << 19,
    SAMPLE_LINES = 256,
    CHALLENGE_ENTRIES = 1 << 20,
    MOST_CHALLENGE_LINES = 1 << 14,
    CHALLENGE_LINES = 64 /* per term */
};

/* The share of the loss that a challenger must gain. */
static const double clear_gain = 1e-3;

/* Lines, as arrays that can be joined end to end. Dense ones have no indices. */
enum {
    LENGTHS,
    VALUES,
    INDICES,
    ARRAYS
};

double cof_slices_sample_share(const cof_slices *slices)
{
    return fmin(1, fmax(SAMPLE_ENTRIES / (double)slices->stored,
                        SAMPLE_LINES / (double)slices->whole.rows));
}

double cof_slices_challenge_share(const cof_slices *slices, int rank)
{
    double lines = (double)slices->whole.rows;
    double share =
        fmin(0.5, fmin(CHALLENGE_ENTRIES / (double)slices->stored, MOST_CHALLENGE_LINES / lines));
    return slices->of_features || share * lines < CHALLENGE_LINES * rank ? 0 : share;
}

static void append(cof_bytes *array, const void *bytes, int64_t size)
{
    memcpy((char *)array->start + array->size, bytes, (size_t)size);
    array->size += size;
}

static bool add_lines(const cof_data *data, double share, cof_pool *pool, cof_bytes sample[ARRAYS])
{
    int64_t count = (int64_t)ceil(share * (double)data->rows), entries = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i * data->rows / count;
        entries += data->starts ? data->starts[row + 1] - data->starts[row] : data->columns;
    }
    int64_t more[ARRAYS] = {8 * count, 4 * entries, data->starts ? 4 * entries : 0};
    for (int array = 0; array < ARRAYS; array++)
        if (!(sample[array].start =
                  cof_pool_resize(pool, sample[array].start, sample[array].size + more[array], 1)))
            return false;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i * data->rows / count,
                first = data->starts ? data->starts[row] : row * data->stride;
        int64_t length = data->starts ? data->starts[row + 1] - first : data->columns;
        append(&sample[LENGTHS], &length, sizeof length);
        append(&sample[VALUES], data->values + first, 4 * length);
        if (data->starts)
            append(&sample[INDICES], data->indices + first, 4 * length);
    }
    return true;
}

static cof_status gather_sample(const cof_slices *slices, double share, cof_pool *pool,
                                cof_job *job, cof_bytes all[ARRAYS], cof_error *error)
{
    cof_bytes own[ARRAYS] = {{0}};
    cof_status status = COF_OK;
    for (int index = 0; index < slices->own && status == COF_OK; index++) {
        cof_data data;
        status = slices->open(slices->context, index, job, &data, error);
        if (status == COF_OK && !add_lines(&data, share, pool, own))
            status = COF_FAIL_MEMORY(error);
        slices->close(slices->context, index);
    }
    for (int array = 0; array < ARRAYS && status == COF_OK; array++)
        status = cof_team_gather(slices->team, own[array], pool, &all[array], error);
    return status;
}

static cof_status open_sample(const cof_slices *slices, const cof_bytes sample[ARRAYS],
                              cof_pool *pool, const cof_job *job, cof_data *data, cof_error *error)
{
    int64_t rows = sample[LENGTHS].size / 8, *starts = COF_NEW(pool, int64_t, rows + 1);
    if (!starts)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < rows; row++)
        starts[row + 1] = starts[row] + ((const int64_t *)sample[LENGTHS].start)[row];
    cof_matrix matrix = {rows,
                         slices->whole.columns,
                         COF_FLOAT32,
                         sample[VALUES].start,
                         .row_starts = slices->sparse ? starts : NULL,
                         .column_indices = sample[INDICES].start};
    cof_status status = cof_data_open(data, &matrix, false, pool, job, error);
    cof_data_drop_unit(data);
    return status;
}

/* The leader gets the sample, and a model's sizes and penalties to suit it. */
static cof_status take_sample(const cof_slices *slices, double share, cof_pool *pool, cof_job *job,
                              cof_data *data, cof_model *shape, cof_error *error)
{
    cof_bytes sample[ARRAYS];
    cof_status status = gather_sample(slices, share, pool, job, sample, error);
    if (status != COF_OK || slices->team->member > 0)
        return status;
    status = open_sample(slices, sample, pool, job, data, error);
    share = (double)data->rows / (double)slices->whole.rows;
    shape->factors[0].values.rows = data->rows;
    shape->factors[1].values.rows = data->columns;
    shape->factors[1].l1 *= share;
    shape->factors[1].l2 *= share;
    return status;
}

cof_status cof_slices_choose_rank(const cof_slices *slices, cof_model shape, int max_rank,
                                  cof_pool *pool, cof_job *job, cof_rank_choice *choice,
                                  cof_error *error)
{
    cof_pool scratch = {0};
    cof_data data = {0};
    *choice = (cof_rank_choice){0};
    cof_status status =
        take_sample(slices, cof_slices_sample_share(slices), &scratch, job, &data, &shape, error);
    cof_rank_search plan =
        cof_default_rank_search((int)COF_MIN(max_rank, data.rows), job->run.seed);
    if (status == COF_OK && slices->team->member == 0)
        status = cof_choose_rank(&data, &shape, plan, pool, job, choice, error);
    cof_pool_free(&scratch);
    return status == COF_OK
               ? cof_team_share(slices->team, &choice->rank, sizeof choice->rank, error)
               : status;
}

static cof_status race(const cof_data *data, cof_model shape, cof_pool *pool, cof_job *job,
                       cof_error *error)
{
    shape.factors[0].values = cof_skinny_new(pool, data->rows, shape.rank);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    cof_model holder = cof_model_copy(pool, &shape), challenger = cof_model_copy(pool, &shape);
    cof_outcome held, found;
    cof_search search = cof_default_search(job->run.seed);
    search.stopping.tolerance = 1e-5;
    search.thorough = true;
    cof_status status = pool->failed ? COF_FAIL_MEMORY(error)
                                     : cof_solve_exactly(data, &holder, 0, job, &held, NULL, error);
    if (status == COF_OK)
        status = cof_solve(data, &holder, search.stopping, job, &held, error);
    if (status == COF_OK)
        status = cof_search_model(data, &challenger, &search, job, &found, NULL, error);
    if (status == COF_OK && found.objective < (1 - clear_gain) * held.objective)
        cof_skinny_copy(&challenger.factors[1].values, &shape.factors[1].values);
    return status;
}

cof_status cof_slices_challenge_start(const cof_slices *slices, const cof_model *model,
                                      cof_job *job, cof_error *error)
{
    double share = cof_slices_challenge_share(slices, model->rank);
    if (share == 0)
        return COF_OK;
    cof_pool pool = {0};
    cof_data data = {0};
    cof_model shape = *model;
    cof_status status = take_sample(slices, share, &pool, job, &data, &shape, error);
    if (status == COF_OK && data.highest > 0)
        status = race(&data, shape, &pool, job, error);
    cof_pool_free(&pool);
    return status;
}
