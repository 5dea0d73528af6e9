#include "matrix/grams.h"

#include "base/numbers.h"
#include "kernels/products.h"
#include "matrix/gaps.h"

#include <omp.h>
#include <string.h>

enum {
    SHARDS = 8,
    RUN = 128,             /* rows summed in float32 before the sum moves to double */
    KEPT_FLOATS = 1 << 18, /* room for the common patterns */
    FEW_PATTERNS = 32,
    THREADED_WORK = 1 << 17
};

/* Subtracting the gaps from the whole is accurate while each factor keeps this share of itself. */
static const float least_share = 0.02F;

struct cof_grams {
    cof_data data;
    bool has_gaps;
    cof_moment moment;
    const cof_sparse_kernels *kernels;
    int width, stride, threads;
    int64_t size, kept_count;
    cof_skinny factor;
    float *whole, *kept, *runs;
    double *shard_sums;
    int32_t *lists; /* two per thread */
};

cof_grams *cof_grams_new(const cof_data *data, int width, cof_moment moment, const cof_job *job,
                         cof_pool *pool)
{
    cof_grams *grams = COF_NEW(pool, cof_grams, 1);
    if (!grams)
        return NULL;
    int stride = cof_skinny_stride(width);
    int64_t size = moment == COF_GRAM_MATRIX ? width * stride : stride;
    *grams = (cof_grams){.has_gaps = data && cof_data_has_gaps(data),
                         .moment = moment,
                         .kernels = COF_KERNELS(cof_sparse_kernels, job),
                         .width = width,
                         .stride = stride,
                         .threads = job->threads,
                         .size = size,
                         .whole = COF_NEW(pool, float, size),
                         .runs = COF_NEW(pool, float, (size + 16) * SHARDS),
                         .shard_sums = COF_NEW(pool, double, (size + 8) * SHARDS)};
    if (grams->has_gaps) {
        grams->data = *data;
        grams->kept_count =
            COF_MIN(cof_gaps_shared_count(data), COF_MAX(FEW_PATTERNS, KEPT_FLOATS / size));
        grams->kept = COF_NEW(pool, float, (grams->kept_count * size));
        grams->lists = COF_NEW(pool, int32_t, (2 * data->columns * job->threads));
    }
    return pool->failed ? NULL : grams;
}

/* `listed` NULL means the rows from `first` on. */
static void sum_rows(const cof_grams *grams, const int32_t *listed, int64_t first, int64_t count,
                     float *sum)
{
    memset(sum, 0, (size_t)grams->size * sizeof *sum);
    const float *values = cof_skinny_row(&grams->factor, first);
    if (grams->moment == COF_GRAM_MATRIX)
        grams->kernels->gram(values, grams->width, grams->stride, listed, count, sum);
    else
        grams->kernels->add_rows(values, grams->stride, listed, count, sum);
}

static void mirror(const cof_grams *grams, float *gram)
{
    for (int j = 0; grams->moment == COF_GRAM_MATRIX && j < grams->width; j++)
        for (int l = 0; l < j; l++)
            gram[l * grams->stride + j] = gram[j * grams->stride + l];
}

static void sum_whole(cof_grams *grams)
{
    int64_t rows = grams->factor.rows, size = grams->size;
    int shards = rows * size > THREADED_WORK ? SHARDS : 1;
#pragma omp parallel for num_threads(grams->threads) if (shards > 1)
    for (int shard = 0; shard < shards; shard++) {
        double *sum = grams->shard_sums + shard * (size + 8);
        float *run = grams->runs + shard * (size + 16);
        memset(sum, 0, (size_t)size * sizeof *sum);
        for (int64_t first = rows * shard / shards, end = rows * (shard + 1) / shards; first < end;
             first += RUN) {
            sum_rows(grams, NULL, first, COF_MIN(RUN, end - first), run);
            for (int64_t i = 0; i < size; i++)
                sum[i] += run[i];
        }
    }
    for (int64_t i = 0; i < size; i++) {
        double sum = 0;
        for (int shard = 0; shard < shards; shard++)
            sum += grams->shard_sums[shard * (size + 8) + i];
        grams->whole[i] = (float)sum;
    }
    mirror(grams, grams->whole);
}

static bool subtract_from_whole(const cof_grams *grams, float *sum)
{
    for (int64_t i = 0; i < grams->size; i++)
        sum[i] = grams->whole[i] - sum[i];
    int step = grams->moment == COF_GRAM_MATRIX ? grams->stride + 1 : 1;
    for (int j = 0; j < grams->width; j++)
        if (sum[j * step] < least_share * grams->whole[j * step])
            return false;
    return true;
}

static void sum_pattern(const cof_grams *grams, int thread, int64_t pattern, float *sum)
{
    int64_t columns = grams->data.columns;
    int32_t *missing = grams->lists + 2 * columns * thread, *observed = missing + columns;
    int64_t count = cof_gaps_list(&grams->data, pattern, missing);
    if (2 * count < columns) {
        sum_rows(grams, missing, 0, count, sum);
        if (subtract_from_whole(grams, sum))
            return;
    }
    sum_rows(grams, observed, 0, cof_gaps_complement(missing, count, columns, observed), sum);
}

void cof_grams_update(cof_grams *grams, const cof_skinny *factor)
{
    grams->factor = *factor;
    sum_whole(grams);
    if (!grams->has_gaps)
        return;
#pragma omp parallel for schedule(static, 1) num_threads(                                          \
    grams->threads) if (grams->kept_count * factor->rows * grams->size > 4 * THREADED_WORK)
    for (int64_t pattern = 0; pattern < grams->kept_count; pattern++) {
        float *sum = grams->kept + pattern * grams->size;
        sum_pattern(grams, omp_get_thread_num(), pattern, sum);
        mirror(grams, sum);
    }
}

const float *cof_grams_whole(const cof_grams *grams)
{
    return grams->whole;
}

const float *cof_grams_kept(const cof_grams *grams, int64_t row)
{
    if (!grams->has_gaps)
        return grams->whole;
    int64_t pattern = cof_gaps_pattern(&grams->data, row);
    return pattern < grams->kept_count ? grams->kept + pattern * grams->size : NULL;
}

const float *cof_grams_of_row(const cof_grams *grams, int thread, int64_t row, float *room)
{
    if (!grams->has_gaps)
        return grams->whole;
    const float *kept = cof_grams_kept(grams, row);
    if (kept)
        return kept;
    sum_pattern(grams, thread, cof_gaps_pattern(&grams->data, row), room);
    return room;
}
