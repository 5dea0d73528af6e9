#include "factor/consensus.h"

#include "base/error.h"
#include "base/order.h"
#include "matrix/skinny.h"

#include <math.h>
#include <string.h>

typedef struct comparison {
    cof_model *models;
    int count, best, scores_mode, rank;
    double *lengths; /* by model, mode and term */
    int *partners;   /* by model and term of the best */
    cof_keyed *pairs;
    double *cross, *votes;
    bool *taken;
} comparison;

static double *lengths_of(const comparison *work, int model, int mode)
{
    return work->lengths + ((int64_t)model * work->models->order + mode) * work->rank;
}

static void measure_lengths(const comparison *work)
{
    for (int model = 0; model < work->count; model++)
        for (int mode = 0; mode < work->models->order; mode++) {
            double *lengths = lengths_of(work, model, mode);
            cof_column_sums(&work->models[model].factors[mode].values, NULL, lengths);
            for (int term = 0; term < work->rank; term++)
                lengths[term] = sqrt(lengths[term]);
        }
}

static cof_status pair_terms(const comparison *work, int model, double *stability, cof_error *error)
{
    const cof_job serial = {.threads = 1};
    int rank = work->rank, *partners = work->partners + (int64_t)model * rank;
    for (int pair = 0; pair < rank * rank; pair++)
        work->pairs[pair] = (cof_keyed){-1, pair};
    for (int mode = 0; mode < work->models->order; mode++) {
        if (mode == work->scores_mode)
            continue;
        cof_status status = cof_skinny_cross(&work->models[work->best].factors[mode].values,
                                             &work->models[model].factors[mode].values, &serial,
                                             work->cross, error);
        if (status != COF_OK)
            return status;
        for (int pair = 0; pair < rank * rank; pair++) {
            double size = lengths_of(work, work->best, mode)[pair / rank] *
                          lengths_of(work, model, mode)[pair % rank];
            work->pairs[pair].key *= size > 0 ? fmin(work->cross[pair] / size, 1) : 0;
        }
    }
    cof_sort_keyed(work->pairs, (int64_t)rank * rank);
    memset(work->taken, 0, 2 * (size_t)rank * sizeof *work->taken);
    for (int n = 0; n < rank * rank; n++) {
        int term = (int)(work->pairs[n].index / rank), other = (int)(work->pairs[n].index % rank);
        if (work->taken[term] || work->taken[rank + other])
            continue;
        work->taken[term] = work->taken[rank + other] = true;
        partners[term] = other;
        if (stability && model != work->best)
            stability[term] -= work->pairs[n].key / (work->count - 1);
    }
    return COF_OK;
}

static void merge_mode(const comparison *work, int mode)
{
    const cof_skinny *merged = &work->models[work->best].factors[mode].values;
    const float *support = work->models[work->best].factors[mode].support;
    for (int64_t row = 0; row < merged->rows; row++) {
        float *values = cof_skinny_row(merged, row), medians[COF_MAX_RANK];
        for (int term = 0; term < work->rank; term++) {
            for (int model = 0; model < work->count; model++) {
                int other = work->partners[(int64_t)model * work->rank + term];
                double length = lengths_of(work, model, mode)[other];
                float value = cof_skinny_row(&work->models[model].factors[mode].values, row)[other];
                work->votes[model] = length > 0 ? value / length : 0;
            }
            double middle = (cof_select(work->votes, work->count, (work->count - 1) / 2) +
                             cof_select(work->votes, work->count, work->count / 2)) /
                            2;
            bool allowed = !support || support[row * merged->stride + term] != 0;
            medians[term] =
                allowed ? (float)(middle * lengths_of(work, work->best, mode)[term]) : 0;
        }
        memcpy(values, medians, (size_t)work->rank * sizeof *values);
    }
}

cof_status cof_compare_starts(cof_model *models, int count, int best, int scores_mode, bool merge,
                              double *stability, cof_error *error)
{
    int64_t rank = models->rank;
    cof_pool pool = {0};
    comparison work = {.models = models,
                       .count = count,
                       .best = best,
                       .scores_mode = scores_mode,
                       .rank = models->rank,
                       .lengths = COF_NEW(&pool, double, (rank * count * models->order)),
                       .partners = COF_NEW(&pool, int, (rank * count)),
                       .pairs = COF_NEW(&pool, cof_keyed, (rank * rank)),
                       .cross = COF_NEW(&pool, double, (rank * rank)),
                       .votes = COF_NEW(&pool, double, count),
                       .taken = COF_NEW(&pool, bool, 2 * rank)};
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK)
        measure_lengths(&work);
    if (stability)
        memset(stability, 0, (size_t)rank * sizeof *stability);
    for (int model = 0; status == COF_OK && model < count; model++)
        status = pair_terms(&work, model, stability, error);
    for (int mode = 0; status == COF_OK && merge && mode < models->order; mode++)
        if (mode != scores_mode && !models->factors[mode].fixed)
            merge_mode(&work, mode);
    cof_pool_free(&pool);
    return status;
}
