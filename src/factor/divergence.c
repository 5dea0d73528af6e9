#include "factor/divergence.h"

#include "base/error.h"
#include "base/numbers.h"
#include "factor/nnls.h"
#include "kernels/descent.h"
#include "kernels/products.h"
#include "matrix/grams.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    MULTIPLICATIVE_STEPS = 8, /* cheap, and they bring Newton's method near enough */
    MOST_NEWTON_STEPS = 60,
    MOST_HALVINGS = 30
};

/* One row: minimize costs . w + l2 w . w / 2 - sum of value * log(loadings w). */
typedef struct row_problem {
    const cof_dense_kernels *dense;
    const cof_residual_kernels *residual;
    const cof_descent_kernels *descent;
    int rank;
    double l2;
    int64_t count, room;
    int32_t *columns;
    float *values, *ratios;
    float *loadings, *scaled; /* rank lines of `count`, `room` apart */
    float *scores, *trial, *costs, *gains, *hessian;
    cof_nnls nnls;
} row_problem;

static row_problem new_problem(const cof_model *model, int64_t room, const cof_job *job,
                               cof_pool *pool)
{
    int rank = model->rank, stride = cof_skinny_stride(rank);
    return (row_problem){.dense = COF_KERNELS(cof_dense_kernels, job),
                         .residual = COF_KERNELS(cof_residual_kernels, job),
                         .descent = COF_KERNELS(cof_descent_kernels, job),
                         .rank = rank,
                         .l2 = model->factors[0].l2,
                         .room = room,
                         .columns = COF_NEW(pool, int32_t, room),
                         .values = COF_NEW(pool, float, room),
                         .ratios = COF_NEW(pool, float, room),
                         .loadings = COF_NEW(pool, float, (room * rank)),
                         .scaled = COF_NEW(pool, float, (room * stride)),
                         .trial = COF_NEW(pool, float, rank),
                         .costs = COF_NEW(pool, float, stride),
                         .gains = COF_NEW(pool, float, stride),
                         .hessian = COF_NEW(pool, float, (rank * rank)),
                         .nnls = cof_nnls_new(pool, rank)};
}

static bool any_positive(const float *values, int count)
{
    for (int j = 0; j < count; j++)
        if (values[j] > 0)
            return true;
    return false;
}

/* Entries that no allowed factor can reach add a constant to the loss, and are left out. */
static double collect_entries(row_problem *row, const cof_skinny *loadings, const bool *reached,
                              const float *support)
{
    int64_t kept = 0;
    double total = 0;
    for (int64_t n = 0; n < row->count; n++) {
        float *target = row->scaled + kept * loadings->stride;
        for (int j = 0; j < loadings->stride; j += COF_SKINNY_PADDING)
            memcpy(target + j, cof_skinny_row(loadings, row->columns[n]) + j,
                   sizeof(float[COF_SKINNY_PADDING]));
        for (int j = 0; support && j < row->rank; j++)
            target[j] *= (float)(support[j] != 0);
        bool counts = support ? any_positive(target, row->rank) : reached[row->columns[n]];
        total += counts ? row->values[n] : 0;
        row->values[kept] = row->values[n];
        kept += counts;
    }
    row->count = kept;
    row->dense->transpose((cof_lines){row->scaled, kept, row->rank, loadings->stride},
                          row->loadings, row->room);
    return total;
}

static cof_lines lines(const row_problem *row, const float *values, int count)
{
    return (cof_lines){values, count, row->count, row->room};
}

static void find_ratios(const row_problem *row, const float *scores)
{
    row->residual->line_ratios(row->values, scores, lines(row, row->loadings, row->rank),
                               row->ratios);
}

static void find_gains(const row_problem *row)
{
    memset(row->gains, 0, (size_t)row->rank * sizeof(float));
    row->dense->dot(lines(row, row->loadings, row->rank), lines(row, row->ratios, 1), row->gains,
                    1);
}

static double find_loss(const row_problem *row, const float *scores)
{
    find_ratios(row, scores);
    double loss = row->residual->log_ratios(row->values, row->ratios, row->count);
    for (int j = 0; j < row->rank; j++)
        loss += scores[j] * (row->costs[j] + row->l2 * scores[j] / 2);
    return loss;
}

/* Minimize the quadratic model at the present scores, and return the slope towards that point. */
static double find_newton_point(const row_problem *row)
{
    int rank = row->rank;
    find_gains(row);
    row->residual->weigh(row->values, row->ratios, lines(row, row->loadings, rank), row->scaled);
    memset(row->hessian, 0, (size_t)rank * rank * sizeof(float));
    for (int j = 0; j < rank; j += 4) {
        int count = COF_MIN(4, rank - j);
        row->dense->dot(lines(row, row->scaled + j * row->room, count),
                        lines(row, row->scaled, j + count), row->hessian + j * rank, rank);
    }
    for (int j = 0; j < rank; j++) {
        for (int l = 0; l <= j; l++)
            row->nnls.gram[j * rank + l] = row->hessian[j * rank + l] + (l == j ? row->l2 : 0);
        row->nnls.target[j] = 2.0 * row->gains[j] - row->costs[j];
        row->nnls.solution[j] = row->scores[j];
    }
    cof_nnls_solve(&row->nnls);
    double slope = 0;
    for (int j = 0; j < rank; j++)
        slope += (row->costs[j] + row->l2 * row->scores[j] - row->gains[j]) *
                 (row->nnls.solution[j] - row->scores[j]);
    return slope;
}

static void solve_row(const row_problem *row, double total)
{
    for (int j = 0; j < row->rank; j++)
        row->scores[j] = row->costs[j] > 0 ? (float)(total / row->rank / row->costs[j]) : 0;
    for (int step = 0; step < MULTIPLICATIVE_STEPS; step++) {
        find_ratios(row, row->scores);
        find_gains(row);
        row->descent->multiply(row->scores, row->gains, row->costs, row->rank, 0, (float)row->l2,
                               0);
    }
    double loss = find_loss(row, row->scores), noise = 3e-7 * total;
    for (int step = 0; step < MOST_NEWTON_STEPS; step++) {
        double slope = find_newton_point(row), share = 1, trial_loss = INFINITY;
        for (int halving = 0; halving < MOST_HALVINGS; halving++, share /= 2) {
            for (int j = 0; j < row->rank; j++)
                row->trial[j] =
                    (float)((1 - share) * row->scores[j] + share * row->nnls.solution[j]);
            trial_loss = find_loss(row, row->trial);
            if (trial_loss <= loss + 0.1 * share * slope + noise)
                break;
        }
        if (!(trial_loss <= loss + noise))
            return;
        memcpy(row->scores, row->trial, (size_t)row->rank * sizeof(float));
        loss = trial_loss;
        /* The error is squared by each step, so this last one has left only rounding. */
        if (-slope < 1e-9 * total)
            return;
    }
}

cof_status cof_solve_divergence(const cof_data *data, cof_model *model, cof_job *job,
                                cof_error *error)
{
    const cof_factor *scores = &model->factors[0];
    const cof_skinny *loadings = &model->factors[1].values;
    int64_t room = data->starts ? 1 : data->columns;
    for (int64_t i = 0; data->starts && i < data->rows; i++)
        room = COF_MAX(room, data->starts[i + 1] - data->starts[i]);
    cof_pool pool = {0};
    cof_grams *sums = cof_grams_new(data, model->rank, COF_COLUMN_SUM, job, &pool);
    bool *reached = COF_NEW(&pool, bool, data->columns);
    room = cof_spread_stride(room);
    row_problem *problems = COF_NEW(&pool, row_problem, job->threads);
    for (int thread = 0; problems && thread < job->threads; thread++)
        problems[thread] = new_problem(model, room, job, &pool);
    if (pool.failed || !problems || !reached) {
        cof_pool_free(&pool);
        return COF_FAIL_MEMORY(error);
    }
    for (int64_t column = 0; column < data->columns; column++)
        reached[column] = any_positive(cof_skinny_row(loadings, column), model->rank);
    cof_grams_update(sums, loadings);
    cof_skinny_clear(&scores->values);
#pragma omp parallel for schedule(dynamic, 16) num_threads(job->threads)
    for (int64_t i = 0; i < data->rows; i++) {
        int thread = omp_get_thread_num();
        row_problem row = problems[thread];
        if (i % 256 == 0)
            cof_job_continues(job, "solving for the scores", (double)i / (double)data->rows);
        if (cof_job_status(job, NULL) != COF_OK)
            continue;
        row.scores = cof_skinny_row(&scores->values, i);
        row.count = cof_data_row(data, i, row.values, row.columns);
        double total =
            collect_entries(&row, loadings, reached,
                            scores->support ? scores->support + i * loadings->stride : NULL);
        const float *observed = cof_grams_of_row(sums, thread, i, row.costs);
        for (int j = 0; j < row.rank; j++)
            row.costs[j] = observed[j] + (float)scores->l1;
        if (total > 0)
            solve_row(&row, total);
    }
    cof_pool_free(&pool);
    return cof_job_status(job, error);
}
