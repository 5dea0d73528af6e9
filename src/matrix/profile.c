#include "matrix/profile.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "matrix/view.h"

#include <math.h>
#include <omp.h>

enum {
    BLOCKS = 64
};

static const double signed_share = 0.02;

typedef struct tally {
    cof_profile found;
    double negative_shares;
    int64_t voting_rows;
} tally;

static void add_finding(cof_finding *total, cof_finding later)
{
    if (total->count == 0)
        *total = later;
    else
        total->count += later.count;
}

static void tally_row(tally *sum, int64_t row, const double *values, const int32_t *columns,
                      int64_t count)
{
    double mass = 0, negative_mass = 0;
#pragma omp simd reduction(+ : mass, negative_mass)
    for (int64_t i = 0; i < count; i++) {
        mass += fabs(values[i]);
        negative_mass += fabs(values[i]) - values[i];
    }
    if (!isfinite(mass) || negative_mass > 0) {
        mass = negative_mass = 0;
        for (int64_t i = 0; i < count; i++) {
            cof_finding here = {1, row, columns ? columns[i] : i};
            if (!isfinite(values[i])) {
                add_finding(isnan(values[i]) ? &sum->found.missing : &sum->found.infinite, here);
                continue;
            }
            mass += fabs(values[i]);
            if (values[i] < 0) {
                add_finding(&sum->found.negative, here);
                negative_mass -= values[i];
            }
        }
    }
    if (mass > 0) {
        sum->negative_shares += negative_mass / mass;
        sum->voting_rows++;
    }
}

cof_status cof_profile_matrix(const cof_matrix *matrix, cof_job *job, cof_profile *profile,
                              cof_error *error)
{
    cof_status status = cof_matrix_check(matrix, error);
    if (status != COF_OK)
        return status;
    cof_pool pool = {0};
    int64_t stride = cof_round_up(matrix->columns, 8);
    double *buffers = COF_NEW(&pool, double, job->threads *stride);
    if (!buffers)
        return COF_FAIL_MEMORY(error);
    tally blocks[BLOCKS] = {0}, total = {0};
#pragma omp parallel for num_threads(job->threads) schedule(dynamic)
    for (int block = 0; block < BLOCKS; block++) {
        double *values = buffers + omp_get_thread_num() * stride;
        if (!cof_job_continues(job, "checking the data", (double)block / BLOCKS))
            continue;
        tally sum = {0};
        int64_t end = matrix->rows * (block + 1) / BLOCKS;
        for (int64_t row = matrix->rows * block / BLOCKS; row < end; row++) {
            const int32_t *columns;
            int64_t count = cof_matrix_entries(matrix, row, values, &columns);
            tally_row(&sum, row, values, columns, count);
        }
        blocks[block] = sum;
    }
    for (int block = 0; block < BLOCKS; block++) {
        add_finding(&total.found.missing, blocks[block].found.missing);
        add_finding(&total.found.infinite, blocks[block].found.infinite);
        add_finding(&total.found.negative, blocks[block].found.negative);
        total.negative_shares += blocks[block].negative_shares;
        total.voting_rows += blocks[block].voting_rows;
    }
    *profile = total.found;
    profile->is_signed = total.negative_shares > signed_share * (double)total.voting_rows;
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}
