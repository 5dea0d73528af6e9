#include "multiview/covariance.h"

#include "base/error.h"
#include "kernels/products.h"

#include <omp.h>
#include <string.h>

enum {
    BLOCK = 128,
    LONGEST_RUN = 32 * BLOCK, /* samples summed in float32 */
    FEWEST_RUNS = 8
};

typedef struct crossing {
    const cof_centred *views;
    int count, length, stride;
    float *shifts, *weights; /* of the joined features */
} crossing;

static void load_view(const crossing *work, const cof_centred *view, int offset, int64_t first,
                      int count, float *block)
{
    const cof_data *data = &view->data;
    const float *restrict shifts = work->shifts + offset, *restrict weights =
                                                              work->weights + offset;
    const int32_t *rows = view->row_of + first;
    for (int i = 0; i < count; i++) {
        float *restrict target = block + i * work->stride + offset;
        if (rows[i] < 0)
            memset(target, 0, (size_t)view->features * sizeof *target);
        else if (data->transposed)
            for (int64_t j = 0; j < view->features; j++)
                target[j] = (data->values[j * data->stride + rows[i]] - shifts[j]) * weights[j];
        else
            for (int64_t j = 0; j < view->features; j++)
                target[j] = (data->values[rows[i] * data->stride + j] - shifts[j]) * weights[j];
    }
}

static void sum_run(const crossing *work, int64_t first, int64_t end, const cof_job *job,
                    float *block, float *sum)
{
    memset(sum, 0, (size_t)work->length * work->stride * sizeof *sum);
    for (; first < end; first += BLOCK) {
        int count = (int)COF_MIN(BLOCK, end - first);
        for (int v = 0, offset = 0; v < work->count; v++) {
            load_view(work, &work->views[v], offset, first, count, block);
            offset += (int)cof_padded(work->views[v].features);
        }
        COF_KERNELS(cof_sparse_kernels, job)
            ->gram(block, work->length, work->stride, NULL, count, sum);
    }
}

cof_status cof_cross_products(const cof_centred *views, int count, int length, cof_job *job,
                              double *products, cof_error *error)
{
    cof_pool pool = {0};
    crossing work = {views,
                     count,
                     length,
                     (int)cof_spread_stride(length),
                     COF_NEW(&pool, float, length),
                     COF_NEW(&pool, float, length)};
    int64_t room = (int64_t)(BLOCK + length) * work.stride, samples = views->samples;
    float *rooms = COF_NEW(&pool, float, (job->threads * room));
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    for (int v = 0, at = 0; v < count; v++)
        for (int64_t j = 0; j < cof_padded(views[v].features); j++, at++) {
            work.shifts[at] = (float)views[v].shifts[j];
            work.weights[at] = (float)views[v].weights[j];
        }
    int64_t run = COF_MIN(LONGEST_RUN, cof_round_up(cof_divide_up(samples, FEWEST_RUNS), BLOCK));
#pragma omp parallel for ordered schedule(static, 1) num_threads(job->threads)
    for (int64_t first = 0; first < samples; first += run) {
        float *block = rooms + omp_get_thread_num() * room, *sum = block + BLOCK * work.stride;
        if (cof_job_continues(job, "finding the main directions", (double)first / (double)samples))
            sum_run(&work, first, COF_MIN(first + run, samples), job, block, sum);
#pragma omp ordered
        for (int64_t i = 0; i < length; i++)
            for (int64_t j = 0; j <= i; j++)
                products[i * length + j] += sum[i * work.stride + j];
    }
    for (int64_t i = 0; i < length; i++)
        for (int64_t j = 0; j < i; j++)
            products[j * length + i] = products[i * length + j];
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}
