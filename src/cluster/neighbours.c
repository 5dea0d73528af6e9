#include "cluster/labelled.h"

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/distances.h"
#include "kernels/sweep.h"

#include <math.h>
#include <omp.h>

enum {
    NEIGHBOURS = 10,
    FOLDS = 5,
    MOST_TESTED = 10000,
    MOST_CONSULTED = 50000
};

/* Each class is dealt round the folds, going on from where the class before it stopped. */
static void deal_folds(const cof_labelled *data, int64_t count, uint8_t *folds)
{
    int64_t next[COF_MOST_SEGMENTS + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        next[data->labels[i] + 1]++;
    for (int label = 0; label < data->classes; label++)
        next[label + 1] += next[label];
    for (int64_t i = 0; i < count; i++)
        folds[i] = (uint8_t)(next[data->labels[i]]++ % FOLDS);
}

/* A tied vote goes to the class with the nearest member. */
static int32_t vote(const cof_labelled *data, const float *distances, const uint8_t *folds,
                    int64_t count, uint8_t held_out)
{
    float nearest[NEIGHBOURS];
    int32_t labels[NEIGHBOURS] = {0}, winner = -1;
    int found = 0, most = 0;
    float limit = INFINITY;
    for (int64_t i = 0; i < count; i++) {
        if (distances[i] >= limit || folds[i] == held_out)
            continue;
        int at = found < NEIGHBOURS ? found++ : NEIGHBOURS - 1;
        for (; at > 0 && nearest[at - 1] > distances[i]; at--) {
            nearest[at] = nearest[at - 1];
            labels[at] = labels[at - 1];
        }
        nearest[at] = distances[i];
        labels[at] = data->labels[i];
        limit = found == NEIGHBOURS ? nearest[NEIGHBOURS - 1] : INFINITY;
    }
    for (int i = 0; i < found; i++) {
        int votes = 0;
        for (int other = 0; other < found; other++)
            votes += labels[other] == labels[i];
        winner = votes > most ? labels[i] : winner;
        most = COF_MAX(most, votes);
    }
    return winner;
}

cof_status cof_neighbour_accuracy(const cof_labelled *data, cof_job *job, double *accuracy,
                                  cof_error *error)
{
    cof_lines others = data->coordinates;
    others.length = COF_MIN(others.length, MOST_CONSULTED);
    int64_t tested = COF_MIN(others.length, MOST_TESTED), right = 0;
    int64_t stride = cof_spread_stride(others.length);
    cof_pool pool = {0};
    float *distances = COF_NEW(&pool, float, (stride * job->threads));
    uint8_t *folds = COF_NEW(&pool, uint8_t, others.length);
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    deal_folds(data, others.length, folds);
    const cof_distance_kernels *kernels = COF_KERNELS(cof_distance_kernels, job);
#pragma omp parallel for num_threads(job->threads) reduction(+ : right)
    for (int64_t i = 0; i < tested; i++) {
        float *own = distances + omp_get_thread_num() * stride;
        kernels->squared(cof_skinny_row(&data->points, i), others, own);
        right += vote(data, own, folds, others.length, folds[i]) == data->labels[i];
    }
    *accuracy = (double)right / (double)tested;
    cof_pool_free(&pool);
    return COF_OK;
}
