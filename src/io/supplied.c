#include "io/supplied.h"

#include "base/error.h"
#include "base/numbers.h"
#include "io/values.h"
#include "matrix/view.h"

#include <inttypes.h>
#include <math.h>

enum {
    ENTRIES_PER_THREAD = 1 << 16
};

static cof_status check_supplied_points(const cof_dataset *dataset, cof_error *error)
{
    const cof_points *points = &dataset->points;
    if (points->count != 0 && points->count != dataset->matrix.rows)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are %" PRId64 " rows, but coordinates for %" PRId64,
                        dataset->matrix.rows, points->count);
    if (points->count != 0 && points->dimensions != 2 && points->dimensions != 3)
        return COF_FAIL(error, COF_BAD_INPUT, "coordinates have 2 or 3 columns, not %d",
                        points->dimensions);
    for (int64_t at = 0; at < points->count * points->dimensions; at++)
        if (!isfinite(points->coordinates[at]))
            return COF_FAIL(error, COF_BAD_INPUT,
                            "row %" PRId64 " has a missing or infinite coordinate",
                            at / points->dimensions + 1);
    for (int64_t row = 0; points->sections && row < dataset->matrix.rows; row++)
        if (points->sections[row] < 0 || points->sections[row] >= dataset->section_count)
            return COF_FAIL(error, COF_BAD_INPUT, "row %" PRId64 " has no section", row + 1);
    return COF_OK;
}

/* An option that was asked for, but that only the reader of a file can follow; or NULL. */
static const char *option_for_files(const cof_read_options *options)
{
    return options->transpose        ? "transpose"
           : options->drop           ? "drop"
           : options->layer          ? "layer"
           : options->coordinates    ? "coords"
           : options->result_table   ? NULL
           : options->id_column      ? "id-column"
           : options->section_column ? "section-column"
                                     : NULL;
}

/* Each share of the lines counts its entries per index, and then has places of its own to fill. */
static cof_status transpose_sparse(cof_matrix *matrix, cof_pool *pool, const cof_job *job,
                                   cof_error *error)
{
    const cof_matrix from = *matrix;
    int64_t count = from.row_starts[from.rows], rows = from.columns;
    int shares = (int)COF_MIN(job->threads, 1 + count / COF_MAX(ENTRIES_PER_THREAD, 4 * rows));
    bool is_wide = from.type == COF_FLOAT64;
    int64_t *next = COF_NEW(pool, int64_t, shares * rows),
            *starts = COF_NEW(pool, int64_t, rows + 1);
    int32_t *indices = COF_NEW(pool, int32_t, count);
    void *values = cof_pool_allocate(pool, count, is_wide ? sizeof(double) : sizeof(float));
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(shares)
    for (int share = 0; share < shares; share++) {
        int64_t end = from.row_starts[from.rows * (share + 1) / shares];
        for (int64_t at = from.row_starts[from.rows * share / shares]; at < end; at++)
            next[share * rows + from.column_indices[at]]++;
    }
    for (int64_t row = 0, total = 0; row < rows; starts[++row] = total)
        for (int share = 0; share < shares; share++) {
            int64_t own = next[share * rows + row];
            next[share * rows + row] = total;
            total += own;
        }
#pragma omp parallel for num_threads(shares)
    for (int share = 0; share < shares; share++)
        for (int64_t line = from.rows * share / shares; line < from.rows * (share + 1) / shares;
             line++)
            for (int64_t at = from.row_starts[line], end = from.row_starts[line + 1]; at < end;
                 at++) {
                int64_t place = next[share * rows + from.column_indices[at]]++;
                indices[place] = (int32_t)line;
                if (is_wide)
                    ((double *)values)[place] = ((const double *)from.values)[at];
                else
                    ((float *)values)[place] = ((const float *)from.values)[at];
            }
    cof_pool_release(pool, next);
    *matrix = (cof_matrix){
        rows, from.rows, from.type, values, .row_starts = starts, .column_indices = indices};
    return COF_OK;
}

static cof_status take_matrix(cof_reading *reading, cof_error *error)
{
    cof_matrix *matrix = &reading->dataset->matrix, given = *matrix;
    bool by_columns = given.row_starts && given.column_major && given.rows > 0 && given.columns > 0;
    if (by_columns) {
        matrix->rows = given.columns;
        matrix->columns = given.rows;
    }
    cof_status status = cof_matrix_check(matrix, error);
    if (status != COF_OK && by_columns)
        cof_error_prefix(error, "in its transpose");
    if (status == COF_OK && !reading->options->result_table)
        status = cof_values_store(matrix, reading->pool, reading->job, error);
    if (status != COF_OK || !by_columns)
        return status;
    const void *values = matrix->values;
    status = transpose_sparse(matrix, reading->pool, reading->job, error);
    if (values != given.values)
        cof_pool_release(reading->pool, values);
    return status;
}

cof_status cof_take_supplied(cof_reading *reading, const cof_dataset *supplied, cof_error *error)
{
    const char *option = option_for_files(reading->options);
    if (option && reading->purpose == COF_READ_DATA)
        return COF_FAIL(error, COF_BAD_CALL, "--%s applies only to files, not to data in memory",
                        option);
    cof_dataset *dataset = reading->dataset;
    *dataset = *supplied;
    dataset->name = supplied->name ? supplied->name : supplied->path;
    dataset->format = "memory";
    if (reading->purpose == COF_READ_LABELS && !dataset->labels)
        return COF_FAIL(error, COF_BAD_INPUT, "there are no labels");
    cof_status status = check_supplied_points(dataset, error);
    if (status == COF_OK && reading->purpose == COF_READ_DATA)
        status = take_matrix(reading, error);
    if (status == COF_OK && supplied->features &&
        !(dataset->features = cof_pool_copy(reading->pool, supplied->features,
                                            supplied->matrix.columns, sizeof(char *))))
        return COF_FAIL_MEMORY(error);
    return status;
}
