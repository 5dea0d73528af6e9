#include "matrix/svd.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "matrix/gaps.h"
#include "matrix/grams.h"
#include "matrix/lapack.h"
#include "matrix/pass.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* A column whose squared length falls below this share once the earlier ones are taken out of it
 * holds only float32 rounding. */
static const double dependent_share = 1e-11;

/* Gram-Schmidt on a Gram matrix: the upper triangle `mixing` makes the columns orthonormal, and
 * zeroes those that depend on earlier ones. The Gram matrix is destroyed. */
static void find_orthonormal_mixing(int size, double *gram, double *mixing)
{
    memset(mixing, 0, (size_t)size * size * sizeof *mixing);
    for (int j = 0; j < size; j++) {
        double *row = gram + j * size, remainder = row[j];
        for (int l = 0; l < j; l++) {
            for (int m = 0; m < l; m++)
                row[l] -= row[m] * gram[l * size + m];
            row[l] *= mixing[l * size + l];
            remainder -= row[l] * row[l];
        }
        if (!(remainder > dependent_share * row[j]))
            continue;
        double inverse = mixing[j * size + j] = 1 / sqrt(remainder);
        for (int m = 0; m < j; m++) {
            double sum = 0;
            for (int l = m; l < j; l++)
                sum += mixing[m * size + l] * row[l];
            mixing[m * size + j] = -sum * inverse;
        }
    }
}

typedef struct subspace {
    int width;
    cof_skinny basis, left, right; /* left = X basis, and right = X' left */
    double *gram, *mixing, *scratch, *eigenvalues;
} subspace;

static cof_status find_mixing(subspace *space, const cof_skinny *matrix, const cof_job *job,
                              cof_error *error)
{
    cof_status status = cof_skinny_cross(matrix, matrix, job, space->gram, error);
    if (status == COF_OK)
        find_orthonormal_mixing(space->width, space->gram, space->mixing);
    return status;
}

/* The first direction is positive, which puts it near the leading vector of non-negative data. */
static void draw_basis(const cof_skinny *basis, uint64_t seed)
{
    cof_random random = cof_random_stream(seed, 0);
    float size = 1 / sqrtf((float)basis->rows);
    for (int64_t row = 0; row < basis->rows; row++)
        for (int j = 0; j < basis->width; j++)
            cof_skinny_row(basis, row)[j] =
                size * (float)(2 * cof_random_uniform(&random) - (j == 0 ? 0 : 1));
}

/* With Q = left mixing orthonormal, X is near Q B, where B' = right mixing. */
static cof_status decompose(subspace *space, const cof_job *job, cof_truncated_svd *svd,
                            cof_error *error)
{
    int width = space->width, rank = svd->left.width;
    cof_status status = find_mixing(space, &space->left, job, error);
    if (status == COF_OK)
        status = cof_skinny_mix(&space->right, space->mixing, job, &space->right, error);
    if (status == COF_OK)
        status = cof_skinny_cross(&space->right, &space->right, job, space->gram, error);
    if (status == COF_OK)
        status = cof_eigen(width, space->gram, space->eigenvalues, error);
    if (status != COF_OK)
        return status;
    double *vectors = space->scratch, *of_left = space->gram;
    for (int j = 0; j < COF_MIN(rank, width); j++) {
        if (!(space->eigenvalues[j] > 1e-13 * space->eigenvalues[0]))
            break;
        svd->values[j] = sqrt(space->eigenvalues[j]);
        for (int l = 0; l < width; l++)
            vectors[l * rank + j] = space->gram[j * width + l];
    }
    cof_multiply(width, width, rank, space->mixing, COF_AS_IS, vectors, COF_AS_IS, of_left);
    for (int l = 0; l < width; l++)
        for (int j = 0; j < rank && svd->values[j] > 0; j++)
            vectors[l * rank + j] /= svd->values[j];
    status = cof_skinny_mix(&space->left, of_left, job, &svd->left, error);
    return status == COF_OK ? cof_skinny_mix(&space->right, vectors, job, &svd->right, error)
                            : status;
}

/* With gaps as zeros, their pattern would make directions of its own. They are filled with the
 * outer product of two levels, which one direction's products take in through its sums over the
 * gaps. */
typedef struct filling {
    cof_skinny levels; /* one for each row */
    cof_skinny scaled; /* what the rows multiply, times the other direction's levels */
    cof_grams *sums;
    float *room;
} filling;

static filling new_filling(const cof_data *data, int width, const cof_job *job, cof_pool *pool)
{
    return (filling){cof_skinny_new(pool, data->rows, 1),
                     cof_skinny_new(pool, data->columns, width),
                     cof_grams_new(data, width, COF_COLUMN_SUM, job, pool),
                     COF_NEW(pool, float, (job->threads * cof_skinny_stride(width)))};
}

static void sum_scaled(const filling *own, const filling *other, const cof_skinny *factor)
{
    for (int64_t row = 0; row < own->scaled.rows; row++)
        for (int j = 0; j < own->scaled.width; j++)
            cof_skinny_row(&own->scaled, row)[j] = *cof_skinny_row(&other->levels, row) *
                                                   (factor ? cof_skinny_row(factor, row)[j] : 1);
    cof_grams_update(own->sums, &own->scaled);
}

static const float *observed_sum(const filling *own, int64_t row)
{
    int thread = omp_get_thread_num();
    return cof_grams_of_row(own->sums, thread, row, own->room + thread * own->scaled.stride);
}

/* Each level is the row's total over the total of the other levels at its observed entries. */
static cof_status find_levels(const cof_data *data, const filling *own, const filling *other,
                              cof_job *job, cof_error *error)
{
    sum_scaled(own, other, NULL);
    cof_pool pool = {0};
    cof_skinny ones = cof_skinny_new(&pool, data->columns, 1);
    for (int64_t row = 0; ones.values && row < ones.rows; row++)
        *cof_skinny_row(&ones, row) = 1;
    cof_status status = ones.values ? cof_data_multiply(data, &ones, job, &own->levels, error)
                                    : COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t row = 0; row < data->rows; row++) {
        float total = *observed_sum(own, row), *level = cof_skinny_row(&own->levels, row);
        *level = total > 0 ? *level / total : 0;
    }
    cof_pool_free(&pool);
    return status;
}

static cof_status prepare_fillings(const cof_data *data, int width, filling fillings[2],
                                   cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_data other = cof_data_transposed(data);
    fillings[0] = new_filling(data, width, job, pool);
    fillings[1] = new_filling(&other, width, job, pool);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t row = 0; row < data->rows; row++)
        *cof_skinny_row(&fillings[0].levels, row) = 1;
    cof_status status = find_levels(&other, &fillings[1], &fillings[0], job, error);
    return status == COF_OK ? find_levels(data, &fillings[0], &fillings[1], job, error) : status;
}

static void multiply_filled(cof_passes *passes, const filling fillings[2], bool transposed,
                            const cof_skinny *factor, const cof_job *job, const cof_skinny *product)
{
    const filling *own = &fillings[transposed];
    cof_passes_multiply(passes, transposed, factor, product);
    sum_scaled(own, &fillings[!transposed], factor);
    const float *whole = cof_grams_whole(own->sums);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t row = 0; row < product->rows; row++) {
        const float *observed = observed_sum(own, row);
        for (int j = 0; j < product->width; j++)
            cof_skinny_row(product, row)[j] +=
                *cof_skinny_row(&own->levels, row) * (whole[j] - observed[j]);
    }
}

cof_status cof_data_svd(const cof_data *data, cof_svd_settings settings, cof_pool *pool,
                        cof_job *job, cof_truncated_svd *svd, cof_error *error)
{
    if (cof_passes_need_transpose(data)) {
        cof_data other = cof_data_transposed(data);
        cof_status status = cof_data_svd(&other, settings, pool, job, svd, error);
        *svd = (cof_truncated_svd){svd->right, svd->left, svd->values};
        return status;
    }
    int width =
        (int)COF_MIN(settings.rank + settings.oversampling, COF_MIN(data->rows, data->columns));
    int64_t size = (int64_t)width * COF_MAX(width, settings.rank);
    cof_pool scratch = {0};
    *svd = (cof_truncated_svd){cof_skinny_new(pool, data->rows, settings.rank),
                               cof_skinny_new(pool, data->columns, settings.rank),
                               COF_NEW(pool, double, settings.rank)};
    subspace space = {.width = width,
                      .basis = cof_skinny_new(&scratch, data->columns, width),
                      .left = cof_skinny_new(&scratch, data->rows, width),
                      .right = cof_skinny_new(&scratch, data->columns, width),
                      .gram = COF_NEW(&scratch, double, size),
                      .mixing = COF_NEW(&scratch, double, size),
                      .scratch = COF_NEW(&scratch, double, size),
                      .eigenvalues = COF_NEW(&scratch, double, width)};
    cof_passes *passes = cof_passes_new(data, width, job, &scratch);
    cof_status status = passes && !pool->failed ? COF_OK : COF_FAIL_MEMORY(error);
    filling fillings[2];
    bool has_gaps = cof_data_has_gaps(data);
    if (status == COF_OK && has_gaps)
        status = prepare_fillings(data, width, fillings, &scratch, job, error);
    if (status == COF_OK)
        draw_basis(&space.basis, settings.seed);
    for (int round = 0; status == COF_OK; round++) {
        if (has_gaps) {
            multiply_filled(passes, fillings, false, &space.basis, job, &space.left);
            multiply_filled(passes, fillings, true, &space.left, job, &space.right);
        } else {
            cof_passes_run(
                passes,
                &(cof_pass){.right = &space.basis, .left = &space.left, .sums = &space.right});
        }
        cof_job_continues(job, "finding the main directions", -1);
        status = cof_job_status(job, error);
        if (status != COF_OK || round >= settings.power_iterations)
            break;
        status = find_mixing(&space, &space.right, job, error);
        if (status == COF_OK)
            status = cof_skinny_mix(&space.right, space.mixing, job, &space.basis, error);
    }
    if (status == COF_OK)
        status = decompose(&space, job, svd, error);
    cof_pool_free(&scratch);
    return status;
}
