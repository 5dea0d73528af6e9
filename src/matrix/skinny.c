#include "matrix/skinny.h"

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/products.h"
#include "matrix/lapack.h"

#include <omp.h>
#include <string.h>

enum {
    BLOCK = 256,
    MOST_SHARDS = 16
};

int cof_skinny_stride(int width)
{
    return (int)cof_round_up(width, COF_SKINNY_PADDING);
}

cof_skinny cof_skinny_new(cof_pool *pool, int64_t rows, int width)
{
    int stride = cof_skinny_stride(width);
    return (cof_skinny){COF_NEW(pool, float, (rows * stride)), rows, width, stride};
}

void cof_skinny_clear(const cof_skinny *matrix)
{
    memset(matrix->values, 0, (size_t)(matrix->rows * matrix->stride) * sizeof(float));
}

void cof_skinny_copy(const cof_skinny *source, const cof_skinny *target)
{
    memcpy(target->values, source->values, (size_t)(source->rows * source->stride) * sizeof(float));
}

static void widen(const cof_skinny *matrix, int64_t first, int count, double *wide)
{
    for (int64_t i = 0; i < count; i++)
        for (int j = 0; j < matrix->width; j++)
            wide[i * matrix->width + j] = cof_skinny_row(matrix, first + i)[j];
}

cof_status cof_skinny_cross(const cof_skinny *a, const cof_skinny *b, const cof_job *job,
                            double *product, cof_error *error)
{
    int64_t size = (int64_t)a->width * b->width, blocks = cof_divide_up(a->rows, BLOCK);
    int shards = (int)COF_MIN(blocks, MOST_SHARDS), threads = COF_MIN(job->threads, shards);
    int64_t room = size + BLOCK * (a->width + b->width);
    cof_pool pool = {0};
    double *sums = COF_NEW(&pool, double, (shards * size));
    double *scratch = COF_NEW(&pool, double, (threads * room));
    if (pool.failed) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
#pragma omp parallel for num_threads(job->threads) if (threads > 1)
    for (int thread = 0; thread < threads; thread++) {
        double *part = scratch + thread * room, *of_a = part + size;
        double *of_b = a == b ? of_a : of_a + BLOCK * a->width;
        for (int shard = thread; shard < shards; shard += threads)
            for (int64_t block = blocks * shard / shards; block < blocks * (shard + 1) / shards;
                 block++) {
                int count = (int)COF_MIN(BLOCK, a->rows - block * BLOCK);
                widen(a, block * BLOCK, count, of_a);
                if (a != b)
                    widen(b, block * BLOCK, count, of_b);
                cof_multiply(a->width, count, b->width, of_a, COF_TRANSPOSED, of_b, COF_AS_IS,
                             part);
                for (int64_t i = 0; i < size; i++)
                    sums[shard * size + i] += part[i];
            }
    }
    memset(product, 0, (size_t)size * sizeof *product);
    for (int shard = 0; shard < shards; shard++)
        for (int64_t i = 0; i < size; i++)
            product[i] += sums[shard * size + i];
    cof_pool_free(&pool);
    return COF_OK;
}

cof_status cof_skinny_mix(const cof_skinny *a, const double *m, const cof_job *job,
                          const cof_skinny *product, cof_error *error)
{
    int64_t room = BLOCK * (a->width + product->width);
    cof_pool pool = {0};
    double *scratch = COF_NEW(&pool, double, (job->threads * room));
    if (!scratch)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(job->threads) if (a->rows > BLOCK)
    for (int64_t first = 0; first < a->rows; first += BLOCK) {
        double *before = scratch + omp_get_thread_num() * room, *after = before + BLOCK * a->width;
        int count = (int)COF_MIN(BLOCK, a->rows - first);
        widen(a, first, count, before);
        cof_multiply(count, a->width, product->width, before, COF_AS_IS, m, COF_AS_IS, after);
        for (int64_t i = 0; i < count; i++)
            for (int j = 0; j < product->width; j++)
                cof_skinny_row(product, first + i)[j] = (float)after[i * product->width + j];
    }
    cof_pool_free(&pool);
    return COF_OK;
}
