#include "tables.h"

#include "check.h"

static table table_new(cof_pool *pool, int64_t rows, int64_t columns)
{
    table result = {rows, columns, COF_NEW(pool, double, (rows * columns))};
    require(result.values, "out of memory\n");
    return result;
}

table table_random(cof_pool *pool, cof_random *random, int64_t rows, int64_t columns, double share)
{
    table result = table_new(pool, rows, columns);
    for (int64_t i = 0; i < rows * columns; i++)
        if (cof_random_uniform(random) < share)
            result.values[i] = (float)cof_random_uniform(random);
    return result;
}

table table_product(cof_pool *pool, table left, table right)
{
    table result = table_new(pool, left.rows, right.rows);
    for (int64_t i = 0; i < left.rows; i++)
        for (int64_t j = 0; j < right.rows; j++)
            for (int64_t l = 0; l < left.columns; l++)
                result.values[i * right.rows + j] +=
                    left.values[i * left.columns + l] * right.values[j * left.columns + l];
    return result;
}

void table_add_noise(table values, cof_random *random, double size)
{
    for (int64_t i = 0; i < values.rows * values.columns; i++)
        values.values[i] = fabs(values.values[i] + size * cof_random_normal(random));
}

void table_remove_share(table values, cof_random *random, double share)
{
    for (int64_t i = 0; i < values.rows * values.columns; i++)
        if (cof_random_uniform(random) < share)
            values.values[i] = NAN;
}

double table_best_cosine(table truth, int column, table found)
{
    double best = 0;
    for (int64_t j = 0; j < found.columns; j++) {
        double cross = 0, of_truth = 0, of_found = 0;
        for (int64_t i = 0; i < truth.rows; i++) {
            double a = truth.values[i * truth.columns + column],
                   b = found.values[i * found.columns + j];
            cross += a * b;
            of_truth += a * a;
            of_found += b * b;
        }
        best = fmax(best, cross / sqrt(of_truth * of_found));
    }
    return best;
}

cof_matrix table_as_matrix(cof_pool *pool, table values, table_layout layout)
{
    int64_t size = values.rows * values.columns, stored = 0;
    bool sparse = layout == SPARSE_FLOAT32 || layout == SPARSE_FLOAT64;
    bool by_column = layout == COLUMNS_FLOAT32 || layout == COLUMNS_FLOAT64;
    bool wide = layout >= ROWS_FLOAT64;
    void *numbers = cof_pool_allocate(pool, size, wide ? sizeof(double) : sizeof(float));
    int64_t *starts = COF_NEW(pool, int64_t, values.rows + 1);
    int32_t *indices = COF_NEW(pool, int32_t, size);
    require(numbers && starts && indices, "out of memory\n");
    for (int64_t i = 0; i < values.rows; i++) {
        for (int64_t j = 0; j < values.columns; j++) {
            double value = values.values[i * values.columns + j];
            if (sparse && value == 0)
                continue;
            int64_t at = by_column ? j * values.rows + i : stored;
            indices[stored++] = (int32_t)j;
            if (wide)
                ((double *)numbers)[at] = value;
            else
                ((float *)numbers)[at] = (float)value;
        }
        starts[i + 1] = stored;
    }
    return (cof_matrix){.rows = values.rows,
                        .columns = values.columns,
                        .type = wide ? COF_FLOAT64 : COF_FLOAT32,
                        .values = numbers,
                        .column_major = by_column,
                        .row_starts = sparse ? starts : NULL,
                        .column_indices = sparse ? indices : NULL};
}

cof_job job_with_threads(int threads)
{
    cof_job job;
    assert_ok(cof_job_start(&job, &(cof_run){.threads = threads}, &error));
    return job;
}
