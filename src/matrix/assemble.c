#include "matrix/assemble.h"

#include "base/error.h"
#include "base/numbers.h"
#include "matrix/view.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static bool is_identity(const int64_t *places, int64_t count, int64_t source_count)
{
    for (int64_t i = 0; places && i < count; i++)
        if (places[i] != i)
            return false;
    return count == source_count;
}

static void copy_row(const cof_piece *piece, int64_t row, const cof_matrix *whole, int64_t target,
                     double *values)
{
    int64_t source = piece->rows ? piece->rows[row] : row;
    if (source >= 0)
        cof_matrix_row(piece->source, source, values);
    for (int64_t j = 0; j < whole->columns; j++) {
        double value = source < 0 || piece->columns[j] < 0 ? NAN : values[piece->columns[j]];
        if (whole->type == COF_FLOAT32)
            ((float *)whole->values)[target * whole->columns + j] = (float)value;
        else
            ((double *)whole->values)[target * whole->columns + j] = value;
    }
}

cof_status cof_matrix_assemble(const cof_piece *pieces, int count, int64_t columns,
                               cof_matrix *whole, cof_pool *pool, const cof_job *job,
                               cof_error *error)
{
    *whole = *pieces->source;
    if (count == 1 && is_identity(pieces->rows, pieces->row_count, whole->rows) &&
        is_identity(pieces->columns, columns, whole->columns))
        return COF_OK;
    *whole = (cof_matrix){.columns = columns, .type = COF_FLOAT32};
    int64_t widest = 0;
    for (const cof_piece *piece = pieces; piece < pieces + count; piece++) {
        whole->rows += piece->row_count;
        widest = COF_MAX(widest, piece->source->columns);
        if (piece->source->type == COF_FLOAT64 || piece->source->offsets)
            whole->type = COF_FLOAT64;
    }
    size_t size = whole->type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
    cof_status status = cof_check_memory((double)whole->rows * (double)columns * (double)size,
                                         "joining these tables", "keep fewer features", error);
    if (status != COF_OK)
        return status;
    whole->values = cof_pool_allocate(pool, whole->rows * columns, size);
    double *buffers = COF_NEW(pool, double, (widest * job->threads));
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    int64_t first = 0;
    for (const cof_piece *piece = pieces; piece < pieces + count; first += piece++->row_count)
#pragma omp parallel for num_threads(job->threads)
        for (int64_t row = 0; row < piece->row_count; row++)
            copy_row(piece, row, whole, first + row, buffers + widest * omp_get_thread_num());
    cof_pool_release(pool, buffers);
    return COF_OK;
}

cof_status cof_matrix_keep_columns(cof_matrix *matrix, const int64_t *columns, int64_t count,
                                   cof_pool *pool, const cof_job *job, cof_error *error)
{
    const cof_matrix source = *matrix;
    if (!source.row_starts || count == source.columns)
        return cof_matrix_assemble(&(cof_piece){&source, source.rows, NULL, columns}, 1, count,
                                   matrix, pool, job, error);
    int64_t stored = source.row_starts[source.rows], kept = 0;
    size_t size = source.type == COF_FLOAT32 ? sizeof(float) : sizeof(double);
    int32_t *numbers = COF_NEW(pool, int32_t, source.columns); /* from 1; 0 is left out */
    int64_t *starts = COF_NEW(pool, int64_t, source.rows + 1);
    int32_t *indices = COF_NEW(pool, int32_t, stored);
    char *values = cof_pool_allocate(pool, stored, size);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int64_t j = 0; j < count; j++)
        numbers[columns[j]] = (int32_t)j + 1;
    for (int64_t row = 0; row < source.rows; starts[++row] = kept)
        for (int64_t at = source.row_starts[row]; at < source.row_starts[row + 1]; at++)
            if (numbers[source.column_indices[at]] > 0) {
                memcpy(values + kept * size, (const char *)source.values + at * size, size);
                indices[kept++] = numbers[source.column_indices[at]] - 1;
            }
    *matrix = (cof_matrix){
        source.rows, count, source.type, values, .row_starts = starts, .column_indices = indices};
    return COF_OK;
}
