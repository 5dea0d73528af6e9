#include "factor/rows.h"

#include "base/numbers.h"
#include "factor/nnls.h"
#include "kernels/descent.h"
#include "kernels/products.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    SHARDS = 64,
    THREADED_WORK = 1 << 15,
    GUESS_SWEEPS = 16 /* before an exact solve, so that it seldom changes which values are zero */
};

typedef struct workspace {
    float *targets, *values, *support; /* one tile of each, turned */
    float *grams, *turned_grams;       /* of a tile's rows */
    cof_nnls nnls;
} workspace;

struct cof_row_solver {
    const cof_dense_kernels *dense;
    const cof_descent_kernels *descent;
    int threads;
    bool has_gaps;
    workspace *workspaces;
};

cof_row_solver *cof_row_solver_new(int rank, bool has_gaps, const cof_job *job, cof_pool *pool)
{
    cof_row_solver *solver = COF_NEW(pool, cof_row_solver, 1);
    workspace *workspaces = COF_NEW(pool, workspace, job->threads);
    if (!solver || !workspaces)
        return NULL;
    *solver =
        (cof_row_solver){COF_KERNELS(cof_dense_kernels, job), COF_KERNELS(cof_descent_kernels, job),
                         job->threads, has_gaps, workspaces};
    int64_t tile = rank * COF_DESCENT_ROWS;
    int64_t grams = has_gaps ? (int64_t)COF_DESCENT_OWN_ROWS * rank * cof_skinny_stride(rank) : 0;
    for (int thread = 0; thread < job->threads; thread++)
        workspaces[thread] = (workspace){COF_NEW(pool, float, tile),  COF_NEW(pool, float, tile),
                                         COF_NEW(pool, float, tile),  COF_NEW(pool, float, grams),
                                         COF_NEW(pool, float, grams), cof_nnls_new(pool, rank)};
    return pool->failed ? NULL : solver;
}

/* The Gram matrix that all of these rows have, or NULL. */
static const float *common_gram(const cof_row_solver *solver, const cof_row_step *step,
                                int64_t first, int count)
{
    if (!step->grams)
        return step->table_step == 0 ? step->table : NULL;
    const float *gram = cof_grams_kept(step->grams, first);
    for (int row = 1; solver->has_gaps && gram && row < count; row++)
        if (cof_grams_kept(step->grams, first + row) != gram)
            return NULL;
    return gram;
}

static void collect_grams(const cof_row_solver *solver, const cof_row_step *step, int thread,
                          int64_t first, int count)
{
    const workspace *mine = &solver->workspaces[thread];
    int64_t size = (int64_t)step->factor->values.width * step->factor->values.stride;
    for (int row = 0; row < count; row++) {
        float *room = mine->grams + row * size;
        const float *gram = step->table ? step->table + (first + row) * step->table_step
                                        : cof_grams_of_row(step->grams, thread, first + row, room);
        if (gram != room)
            memcpy(room, gram, (size_t)size * sizeof *room);
    }
    solver->dense->transpose((cof_lines){mine->grams, count, size, size}, mine->turned_grams,
                             COF_DESCENT_OWN_ROWS);
}

static double solve_row(const cof_nnls *nnls, const cof_factor *factor, int64_t row,
                        const float *gram, const float *target)
{
    int rank = nnls->size, stride = factor->values.stride;
    float *values = cof_skinny_row(&factor->values, row);
    for (int j = 0; j < rank; j++) {
        for (int l = 0; l <= j; l++)
            nnls->gram[j * rank + l] = gram[j * stride + l];
        nnls->gram[j * rank + j] += factor->l2;
        bool allowed = !factor->support || factor->support[row * stride + j] != 0;
        nnls->target[j] = allowed ? target[j] - factor->l1 : -INFINITY;
        nnls->solution[j] = values[j];
    }
    cof_nnls_solve(nnls);
    /* At the optimum, w G w' equals w target'. */
    double objective = 0;
    for (int j = 0; j < rank; j++) {
        values[j] = (float)nnls->solution[j];
        objective -= nnls->solution[j] * (target[j] - factor->l1);
    }
    return objective;
}

/* Without `gram`, each row has its own. */
static double step_tile(const cof_row_solver *solver, const cof_row_step *step, int thread,
                        int64_t first, const cof_skinny *targets, const float *gram)
{
    const workspace *mine = &solver->workspaces[thread];
    const cof_factor *factor = step->factor;
    int count = (int)targets->rows, width = targets->width, stride = targets->stride;
    int lanes = gram ? COF_DESCENT_ROWS : COF_DESCENT_OWN_ROWS;
    float *values = cof_skinny_row(&factor->values, first);
    bool solving = step->method == COF_ROWS_SOLVE;
    if (!gram)
        collect_grams(solver, step, thread, first, count);
    solver->dense->transpose((cof_lines){targets->values, count, width, stride}, mine->targets,
                             lanes);
    if (solving)
        memset(mine->values, 0, (size_t)(width * lanes) * sizeof(float));
    else
        solver->dense->transpose((cof_lines){values, count, width, stride}, mine->values, lanes);
    if (factor->support)
        solver->dense->transpose(
            (cof_lines){factor->support + first * stride, count, width, stride}, mine->support,
            lanes);
    cof_descent_tile tile = {.width = width,
                             .stride = stride,
                             .gram = gram ? gram : mine->turned_grams,
                             .own_grams = !gram,
                             .l1 = (float)factor->l1,
                             .l2 = (float)factor->l2,
                             .targets = mine->targets,
                             .support = factor->support ? mine->support : NULL,
                             .values = mine->values};
    if (step->method != COF_ROWS_MEASURE) {
        solver->descent->sweep(&tile,
                               solving ? GUESS_SWEEPS + COF_MIN(width / 4, 32) : step->sweeps);
        solver->dense->transpose((cof_lines){mine->values, width, count, lanes}, values, stride);
    }
    if (!solving)
        return step->measure ? solver->descent->objective(&tile, count) : 0;
    double objective = 0;
    for (int row = 0; row < count; row++)
        objective += solve_row(&mine->nnls, factor, first + row,
                               gram ? gram : mine->grams + (int64_t)row * width * stride,
                               cof_skinny_row(targets, row));
    return objective;
}

static double multiply_row(const cof_row_solver *solver, const cof_row_step *step, int thread,
                           int64_t row, const float *target)
{
    const cof_factor *factor = step->factor;
    int width = factor->values.width;
    float *values = cof_skinny_row(&factor->values, row);
    const float *sums =
        cof_grams_of_row(step->grams, thread, row, solver->workspaces[thread].grams);
    double fitted = 0;
    for (int j = 0; j < width; j++)
        fitted += (double)values[j] * sums[j];
    if (!factor->fixed)
        solver->descent->multiply(values, target, sums, width, (float)factor->l1, (float)factor->l2,
                                  step->lift * (float)fitted / (float)width);
    for (int j = 0; !factor->fixed && factor->support && j < width; j++)
        values[j] *= (float)(factor->support[row * factor->values.stride + j] != 0);
    return step->measure ? fitted : 0;
}

double cof_rows_step(const cof_row_solver *solver, const cof_row_step *step, int thread,
                     int64_t first, const cof_skinny *targets)
{
    double total = 0;
    if (step->method == COF_ROWS_MULTIPLY) {
        for (int64_t row = 0; row < targets->rows; row++)
            total += multiply_row(solver, step, thread, first + row, cof_skinny_row(targets, row));
        return total;
    }
    for (int64_t row = 0; row < targets->rows;) {
        int count = (int)COF_MIN(COF_DESCENT_ROWS, targets->rows - row);
        const float *gram = common_gram(solver, step, first + row, count);
        count = gram ? count : COF_MIN(count, COF_DESCENT_OWN_ROWS);
        cof_skinny part = cof_skinny_part(targets, row, count);
        total += step_tile(solver, step, thread, first + row, &part, gram);
        row += count;
    }
    return total;
}

double cof_rows_step_all(const cof_row_solver *solver, const cof_row_step *step,
                         const cof_skinny *targets)
{
    int tile = solver->has_gaps ? COF_DESCENT_OWN_ROWS : COF_DESCENT_ROWS;
    int64_t tiles = cof_divide_up(targets->rows, tile);
    int64_t work = targets->rows * targets->width * targets->stride;
    bool threaded =
        work * (solver->has_gaps || step->method == COF_ROWS_SOLVE ? 16 : 1) > THREADED_WORK;
    int shards = (int)COF_MIN(tiles, SHARDS);
    double parts[SHARDS], total = 0;
#pragma omp parallel for num_threads(solver->threads) if (threaded)
    for (int shard = 0; shard < shards; shard++) {
        int64_t first = tiles * shard / shards * tile;
        int64_t end = COF_MIN(tiles * (shard + 1) / shards * tile, targets->rows);
        cof_skinny part = cof_skinny_part(targets, first, end - first);
        parts[shard] = cof_rows_step(solver, step, omp_get_thread_num(), first, &part);
    }
    for (int shard = 0; shard < shards; shard++)
        total += parts[shard];
    return total;
}
