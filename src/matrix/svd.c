#include "matrix/svd.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "matrix/lapack.h"
#include "matrix/pass.h"

#include <math.h>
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
    if (status == COF_OK)
        draw_basis(&space.basis, settings.seed);
    for (int round = 0; status == COF_OK; round++) {
        cof_passes_run(
            passes, &(cof_pass){.right = &space.basis, .left = &space.left, .sums = &space.right});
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
