#include "multiview/rank.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>

enum {
    EXCERPT_SAMPLES = 1500,
    EXCERPT_FEATURES = 1500,
    ENOUGH_COMPLETE = 300,
    FEWEST_FEATURES = 20, /* of each part */
    NARROW = 5,
    WIDE = 50,
    ENOUGH_SAMPLES = 30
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

/* Balancing gives the features of a narrow part so much weight that a held-out one is predicted
 * wildly, as is a part that few samples have; either would hide the other parts' factors. Returns
 * the number of features that are left out as too few to check each other, and need a factor each.
 */
static int weigh_parts(const cof_parts *parts, double *weights)
{
    int64_t most_samples = 0, widest = 0;
    for (int index = 0; index < parts->count; index++)
        most_samples = COF_MAX(most_samples, parts->items[index].data.rows);
    for (int index = 0; index < parts->count; index++) {
        const cof_data *data = &parts->items[index].data;
        weights[index] = data->rows >= COF_MIN(ENOUGH_SAMPLES, most_samples / 2);
        widest = weights[index] > 0 ? COF_MAX(widest, data->columns) : widest;
    }
    int unchecked = 0;
    for (int index = 0; index < parts->count; index++) {
        int64_t columns = parts->items[index].data.columns;
        bool left_out = columns < NARROW && widest >= 2 * NARROW;
        unchecked += left_out && weights[index] > 0 ? (int)columns : 0;
        weights[index] *= left_out ? 0 : fmin(1, (double)columns / (double)COF_MIN(widest, WIDE));
    }
    return unchecked;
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

/* A row that is far above the others in most features would be predicted wildly in other parts. */
static bool is_stray(const cof_part *part, const cof_keyed *order, int64_t taken, float factor,
                     const float *values)
{
    int64_t far = 0;
    for (int64_t j = 0; j < taken; j++) {
        const cof_moments *of = &part->moments[order[j].index];
        far += values[j] > factor * (of->mean + 2.5 * sqrt(of->squares / fmax(of->count, 1)));
    }
    return taken >= NARROW && 2 * far > taken;
}

/* The features that are taken are scaled up to the variance of the whole part. */
static void copy_part(const cof_parts *parts, int index, double weight, int64_t first,
                      excerpt *copy)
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
    float factor = (float)sqrt(kept > 0 ? weight * all / kept : weight);
    for (int64_t i = 0; i < copy->rows; i++) {
        int32_t row = part->row_of[copy->samples[i]];
        float *target = copy->values + i * copy->columns + first;
        if (row >= 0)
            copy_row(&part->data, row, places, factor, target);
        if (row < 0 || is_stray(part, order, taken, factor, target))
            for (int64_t j = 0; j < taken; j++)
                target[j] = NAN;
    }
}

cof_status cof_choose_joined_rank(const cof_parts *parts, int max_rank, cof_pool *pool,
                                  cof_job *job, cof_rank_choice *choice, int *added,
                                  cof_error *error)
{
    excerpt copy = {0};
    if (!(copy.samples = COF_NEW(&copy.pool, int64_t, parts->samples)))
        return COF_FAIL_MEMORY(error);
    choose_samples(parts, &copy);
    double weights[2 * COF_MAX_VIEWS];
    int unchecked = weigh_parts(parts, weights);
    for (int index = 0; index < parts->count; index++)
        copy.columns += features_taken(parts, index);
    max_rank = (int)COF_MIN(max_rank, COF_MIN(copy.rows, copy.columns));
    *choice = (cof_rank_choice){.rank = 1};
    copy.values = COF_NEW(&copy.pool, float, (copy.rows * copy.columns));
    for (int64_t index = 0, first = 0; index < parts->count; index++) {
        copy_part(parts, (int)index, weights[index], first, &copy);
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
    *added = COF_MIN(unchecked, max_rank - choice->rank);
    cof_pool_free(&copy.pool);
    return status;
}
