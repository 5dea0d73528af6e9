/* Access to a caller's matrix, whatever its layout. */
#ifndef COF_MATRIX_VIEW_H
#define COF_MATRIX_VIEW_H

#include "cofactor/matrix.h"

/** Check the shape and the sparse structure. Costs O(stored entries) for sparse data. */
cof_status cof_matrix_check(const cof_matrix *matrix, cof_error *error);

static inline int64_t cof_matrix_stored_count(const cof_matrix *matrix)
{
    return matrix->row_starts ? matrix->row_starts[matrix->rows] : matrix->rows * matrix->columns;
}

/** The stored value at `position`, without its column's offset. */
static inline double cof_matrix_stored(const cof_matrix *matrix, int64_t position)
{
    return matrix->type == COF_FLOAT32 ? ((const float *)matrix->values)[position]
                                       : ((const double *)matrix->values)[position];
}

static inline const void *cof_matrix_address(const cof_matrix *matrix, int64_t position)
{
    return (const char *)matrix->values + position * (matrix->type == COF_FLOAT32 ? 4 : 8);
}

/** Write one whole row, zeros included, to `values`. */
void cof_matrix_row(const cof_matrix *matrix, int64_t row, double *values);

/** Write one row's stored entries to `values` and return their number. `*columns` becomes their
 *  columns, or NULL for a dense matrix. */
int64_t cof_matrix_entries(const cof_matrix *matrix, int64_t row, double *values,
                           const int32_t **columns);

#endif
