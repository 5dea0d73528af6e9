#include "matrix/view.h"

#include "base/error.h"

#include <inttypes.h>
#include <string.h>

static cof_status check_sparse(const cof_matrix *matrix, cof_error *error)
{
    if (!matrix->column_indices || matrix->row_starts[0] != 0 || matrix->offsets)
        return COF_FAIL(error, COF_BAD_CALL,
                        "a sparse matrix needs column indices, row starts from 0 and no offsets");
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t first = matrix->row_starts[row], end = matrix->row_starts[row + 1];
        if (first > end || end > matrix->row_starts[matrix->rows])
            return COF_FAIL(error, COF_BAD_INPUT, "the row starts of the sparse matrix decrease");
        const int32_t *indices = matrix->column_indices;
        int faults = first < end && (indices[first] < 0 || indices[end - 1] >= matrix->columns);
        for (int64_t at = first + 1; at < end; at++)
            faults |= indices[at] <= indices[at - 1];
        if (faults)
            return COF_FAIL(error, COF_BAD_INPUT,
                            "row %" PRId64 " of the sparse matrix has column indices that are out "
                            "of range or do not increase",
                            row + 1);
    }
    return COF_OK;
}

cof_status cof_matrix_check(const cof_matrix *matrix, cof_error *error)
{
    if (matrix->rows < 1 || matrix->columns < 1)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the data has %" PRId64 " rows and %" PRId64 " features; it needs both",
                        matrix->rows, matrix->columns);
    if (matrix->rows > INT32_MAX || matrix->columns > INT32_MAX)
        return COF_FAIL(error, COF_BAD_INPUT, "the limit is %d rows and as many features",
                        INT32_MAX);
    if (!matrix->values || (matrix->type != COF_FLOAT32 && matrix->type != COF_FLOAT64))
        return COF_FAIL(error, COF_BAD_CALL, "the matrix needs float32 or float64 values");
    return matrix->row_starts ? check_sparse(matrix, error) : COF_OK;
}

void cof_matrix_row(const cof_matrix *matrix, int64_t row, double *values)
{
    int64_t columns = matrix->columns;
    if (matrix->row_starts) {
        memset(values, 0, (size_t)columns * sizeof *values);
        for (int64_t at = matrix->row_starts[row]; at < matrix->row_starts[row + 1]; at++)
            values[matrix->column_indices[at]] = cof_matrix_stored(matrix, at);
    } else if (matrix->column_major) {
        for (int64_t column = 0; column < columns; column++)
            values[column] = cof_matrix_stored(matrix, column * matrix->rows + row);
    } else {
        for (int64_t column = 0; column < columns; column++)
            values[column] = cof_matrix_stored(matrix, row * columns + column);
    }
    if (matrix->offsets)
        for (int64_t column = 0; column < columns; column++)
            values[column] += matrix->offsets[column];
}

int64_t cof_matrix_entries(const cof_matrix *matrix, int64_t row, double *values,
                           const int32_t **columns)
{
    if (!matrix->row_starts) {
        *columns = NULL;
        cof_matrix_row(matrix, row, values);
        return matrix->columns;
    }
    int64_t first = matrix->row_starts[row], count = matrix->row_starts[row + 1] - first;
    *columns = matrix->column_indices + first;
    for (int64_t i = 0; i < count; i++)
        values[i] = cof_matrix_stored(matrix, first + i);
    return count;
}
