#include "matrix/profile.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/pool.h"
#include "kernels/columns.h"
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

static cof_masses find_in_row(cof_profile *found, int64_t row, const double *values,
                              const int32_t *columns, int64_t count)
{
    cof_masses masses = {0};
    for (int64_t i = 0; i < count; i++) {
        cof_finding here = {1, row, columns ? columns[i] : i};
        if (!isfinite(values[i])) {
            add_finding(isnan(values[i]) ? &found->missing : &found->infinite, here);
            continue;
        }
        masses.all += fabs(values[i]);
        if (values[i] < 0) {
            add_finding(&found->negative, here);
            masses.negative -= values[i];
        }
    }
    return masses;
}

static cof_masses weigh_row(const cof_matrix *matrix, int64_t row, const cof_job *job, double *room)
{
    const cof_column_kernels *kernels = COF_KERNELS(cof_column_kernels, job);
    const int64_t *starts = matrix->row_starts;
    if (!starts && (matrix->column_major || matrix->offsets)) {
        cof_matrix_row(matrix, row, room);
        return kernels->weigh(room, COF_FLOAT64, matrix->columns);
    }
    return kernels->weigh(cof_matrix_address(matrix, starts ? starts[row] : row * matrix->columns),
                          matrix->type, starts ? starts[row + 1] - starts[row] : matrix->columns);
}

/* Entries are looked at one by one only where there is something new to find. */
static void tally_row(tally *sum, const cof_matrix *matrix, int64_t row, const cof_job *job,
                      double *room)
{
    cof_masses masses = weigh_row(matrix, row, job, room);
    if (!isfinite(masses.all) || (masses.negative_count > 0 && sum->found.negative.count == 0)) {
        const int32_t *columns;
        int64_t count = cof_matrix_entries(matrix, row, room, &columns);
        masses = find_in_row(&sum->found, row, room, columns, count);
    }
    sum->found.negative.count += (int64_t)masses.negative_count;
    if (masses.all > 0) {
        sum->negative_shares += masses.negative / masses.all;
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
        for (int64_t row = matrix->rows * block / BLOCKS; row < end; row++)
            tally_row(&sum, matrix, row, job, values);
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
