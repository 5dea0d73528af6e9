#include "cluster/rows.h"

#include "base/numbers.h"

#include <string.h>

enum {
    ENTRIES_PER_PART = 1 << 18,
    FEWEST_ROWS_PER_PART = 256,
    ROWS_PER_FILTER_TASK = 256
};

int cof_rows_parts(const cof_skinny *table)
{
    int64_t wanted =
        COF_MIN(table->rows * table->stride / ENTRIES_PER_PART, table->rows / FEWEST_ROWS_PER_PART);
    int parts = 1;
    while (2 * parts <= COF_MIN(wanted, COF_MOST_PARTS))
        parts *= 2;
    return parts;
}

void cof_rows_filter(const cof_skinny *table, const cof_stencils *stencils, cof_skinny *result,
                     cof_job *job)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
#pragma omp parallel for num_threads(job->threads) schedule(guided)
    for (int32_t first = 0; first < table->rows; first += ROWS_PER_FILTER_TASK)
        if (cof_job_continues(job, "combining neighbours", -1))
            kernels->filter(stencils, first, COF_MIN(first + ROWS_PER_FILTER_TASK, table->rows),
                            table->values, table->stride, result->values);
}

void cof_rows_blend(const cof_skinny *table, const cof_stencils *graph, float limit,
                    const cof_skinny *result, cof_job *job)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
#pragma omp parallel for num_threads(job->threads) schedule(guided)
    for (int32_t first = 0; first < table->rows; first += ROWS_PER_FILTER_TASK)
        kernels->blend(graph, first, COF_MIN(first + ROWS_PER_FILTER_TASK, table->rows),
                       table->values, table->stride, limit, result->values);
}

bool cof_rows_products(const cof_skinny *a, const cof_skinny *b, double *sums, cof_job *job)
{
    const cof_row_kernels *kernels = COF_KERNELS(cof_row_kernels, job);
    int parts = cof_rows_parts(a);
    cof_pool pool = {0};
    double *partial = COF_NEW(&pool, double, (parts * a->stride));
    if (!partial)
        return false;
#pragma omp parallel for num_threads(job->threads) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        int32_t end = cof_part_start(a, part + 1, parts);
        for (int32_t row = cof_part_start(a, part, parts); row < end; row++)
            kernels->add_products(cof_skinny_row(a, row), cof_skinny_row(b, row), a->stride,
                                  partial + part * a->stride);
    }
    for (int64_t column = 0; column < a->stride; column++) {
        sums[column] = 0;
        for (int part = 0; part < parts; part++)
            sums[column] += partial[part * a->stride + column];
    }
    cof_pool_free(&pool);
    return true;
}

void cof_totals_new(cof_totals *totals, const cof_skinny *table, int clusters, cof_pool *pool)
{
    int64_t size = clusters * table->stride;
    *totals = (cof_totals){*table,
                           clusters,
                           COF_NEW(pool, double, size),
                           COF_NEW(pool, int32_t, clusters),
                           COF_NEW(pool, int32_t, table->rows),
                           COF_NEW(pool, double, (cof_rows_parts(table) * (size + clusters)))};
    if (totals->counted)
        memset(totals->counted, -1, (size_t)totals->table.rows * sizeof(int32_t));
}

/* `changes` holds the changes of the sums, then those of the sizes. */
static int64_t move_rows(const cof_totals *totals, const int32_t *labels, int32_t first,
                         int32_t end, double *changes, const cof_row_kernels *kernels)
{
    int64_t stride = totals->table.stride, moved = 0;
    double *sizes = changes + totals->clusters * stride;
    for (int32_t row = first; row < end; row++) {
        int32_t from = totals->counted[row], to = labels[row];
        if (from == to)
            continue;
        if (from >= 0) {
            kernels->add(cof_skinny_row(&totals->table, row), stride, -1, changes + from * stride);
            sizes[from]--;
        }
        kernels->add(cof_skinny_row(&totals->table, row), stride, 1, changes + to * stride);
        sizes[to]++;
        totals->counted[row] = to;
        moved++;
    }
    return moved;
}

int64_t cof_totals_update(cof_totals *totals, const int32_t *labels, cof_job *job)
{
    const cof_skinny *table = &totals->table;
    int parts = cof_rows_parts(table);
    int64_t size = totals->clusters * table->stride, step = size + totals->clusters;
    int64_t moved[COF_MOST_PARTS], all_moved = 0;
#pragma omp parallel for num_threads(job->threads) schedule(dynamic) if (parts > 1)
    for (int part = 0; part < parts; part++)
        moved[part] =
            move_rows(totals, labels, cof_part_start(table, part, parts),
                      cof_part_start(table, part + 1, parts), totals->partial_sums + part * step,
                      COF_KERNELS(cof_row_kernels, job));
    for (int part = 0; part < parts; part++) {
        double *changes = totals->partial_sums + part * step;
        if (moved[part] == 0)
            continue;
        for (int64_t i = 0; i < size; i++)
            totals->sums[i] += changes[i];
        for (int cluster = 0; cluster < totals->clusters; cluster++)
            totals->sizes[cluster] += (int32_t)changes[size + cluster];
        memset(changes, 0, (size_t)step * sizeof *changes);
        all_moved += moved[part];
    }
    return all_moved;
}

void cof_rows_subtract(const cof_skinny *table, const double *centre, const cof_job *job)
{
#pragma omp parallel for num_threads(job->threads)
    for (int64_t row = 0; row < table->rows; row++)
        for (int i = 0; i < table->width; i++)
            cof_skinny_row(table, row)[i] -= (float)centre[i];
}

bool cof_rows_centre(const cof_skinny *table, double *means, cof_job *job)
{
    cof_pool pool = {0};
    cof_totals totals;
    cof_totals_new(&totals, table, 1, &pool);
    const int32_t *one_cluster = COF_NEW(&pool, int32_t, table->rows);
    bool ok = !pool.failed;
    if (ok) {
        cof_totals_update(&totals, one_cluster, job);
        for (int i = 0; i < table->width; i++)
            totals.sums[i] /= (double)COF_MAX(table->rows, 1);
        cof_rows_subtract(table, totals.sums, job);
        if (means)
            memcpy(means, totals.sums, (size_t)table->width * sizeof *means);
    }
    cof_pool_free(&pool);
    return ok;
}
