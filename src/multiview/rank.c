#include "multiview/rank.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>

enum {
    EXCERPT_SAMPLES = 1500,
    EXCERPT_FEATURES = 1500,
    ENOUGH_COMPLETE = 300,
    FEWEST_FEATURES = 20 /* of each part */
};

/* An integration is a summary, so it asks more of each factor than NMF does, and can judge that
 * from rougher fits. */
static const double least_share = 0.015, tolerance = 5e-4;

typedef struct excerpt {
    int64_t rows, columns;
    int64_t *samples;
    float *values;
    cof_pool pool;
} excerpt;

static int64_t features_taken(const cof_parts *parts, int index)
{
    return COF_MIN(parts->items[index].data.columns,
                   COF_MAX(FEWEST_FEATURES, EXCERPT_FEATURES / parts->count));
}

/* A sample that lacks parts can be predicted wildly, so those that have all are preferred. */
static void choose_samples(const cof_parts *parts, excerpt *copy)
{
    int64_t count = 0;
    for (int64_t sample = 0; sample < parts->samples; sample++) {
        bool complete = true;
        for (int index = 0; index < parts->count; index++)
            complete &= parts->items[index].row_of[sample] >= 0;
        copy->samples[count] = sample;
        count += complete;
    }
    if (count < COF_MIN(ENOUGH_COMPLETE, cof_divide_up(parts->samples, 2)))
        for (count = 0; count < parts->samples; count++)
            copy->samples[count] = count;
    copy->rows = COF_MIN(count, EXCERPT_SAMPLES);
    for (int64_t i = 0; i < copy->rows; i++)
        copy->samples[i] = copy->samples[i * count / copy->rows];
}

static void copy_row(const cof_data *data, int64_t row, const int32_t *places, float factor,
                     float *target)
{
    int64_t first = data->starts ? data->starts[row] : row * data->stride;
    int64_t count = data->starts ? data->starts[row + 1] - first : data->columns;
    for (int64_t i = 0; i < count; i++) {
        int32_t place = places[data->starts ? data->indices[first + i] : i];
        if (place >= 0)
            target[place] = factor * data->values[first + i];
    }
}

/* The features that are taken are scaled up to the variance of the whole part. */
static void copy_part(const cof_parts *parts, int index, int64_t first, excerpt *copy)
{
    const cof_part *part = &parts->items[index];
    int64_t columns = part->data.columns, taken = features_taken(parts, index);
    cof_keyed *order = COF_NEW(&copy->pool, cof_keyed, columns);
    int32_t *places = COF_NEW(&copy->pool, int32_t, columns);
    if (copy->pool.failed)
        return;
    for (int64_t j = 0; j < columns; j++)
        order[j] = (cof_keyed){-part->moments[j].squares, j};
    cof_sort_keyed(order, columns);
    double all = 0, kept = 0;
    for (int64_t j = 0; j < columns; j++) {
        places[order[j].index] = j < taken ? (int32_t)j : -1;
        all -= order[j].key;
        kept -= j < taken ? order[j].key : 0;
    }
    for (int64_t i = 0; i < copy->rows; i++) {
        int32_t row = part->row_of[copy->samples[i]];
        float *target = copy->values + i * copy->columns + first;
        for (int64_t j = 0; row < 0 && j < taken; j++)
            target[j] = NAN;
        if (row >= 0)
            copy_row(&part->data, row, places, kept > 0 ? (float)sqrt(all / kept) : 1, target);
    }
}

cof_status cof_choose_joined_rank(const cof_parts *parts, int max_rank, cof_pool *pool,
                                  cof_job *job, cof_rank_choice *choice, cof_error *error)
{
    excerpt copy = {0};
    if (!(copy.samples = COF_NEW(&copy.pool, int64_t, parts->samples)))
        return COF_FAIL_MEMORY(error);
    choose_samples(parts, &copy);
    for (int index = 0; index < parts->count; index++)
        copy.columns += features_taken(parts, index);
    max_rank = (int)COF_MIN(max_rank, COF_MIN(copy.rows, copy.columns));
    *choice = (cof_rank_choice){.rank = 1};
    copy.values = COF_NEW(&copy.pool, float, (copy.rows * copy.columns));
    for (int64_t index = 0, first = 0; index < parts->count; index++) {
        copy_part(parts, (int)index, first, &copy);
        first += features_taken(parts, (int)index);
    }
    cof_data data;
    cof_matrix matrix = {copy.rows, copy.columns, .values = copy.values};
    cof_model shape = {.order = 2,
                       .factors = {{.values.rows = copy.rows}, {.values.rows = copy.columns}}};
    cof_status status = copy.pool.failed
                            ? COF_FAIL_MEMORY(error)
                            : cof_data_open(&data, &matrix, false, &copy.pool, job, error);
    if (status == COF_OK && max_rank > 1)
        status = cof_choose_rank(&data, &shape,
                                 (cof_rank_search){max_rank, job->run.seed, least_share, tolerance},
                                 pool, job, choice, error);
    cof_pool_free(&copy.pool);
    return status;
}
