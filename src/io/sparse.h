/* From the sparse entries of a file, in any order, to compressed rows. */
#ifndef COF_IO_SPARSE_H
#define COF_IO_SPARSE_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/matrix.h"

/** The arrays are allocations of `pool`, and may be replaced. */
typedef struct cof_sparse {
    cof_pool *pool;
    int64_t rows, columns, count;
    int64_t *starts; /**< rows + 1 */
    int32_t *indices;
    void *values;
    cof_number_type type;
} cof_sparse;

/** Refuse a declared shape that is past the limits, or out of all proportion to the entries. */
cof_status cof_sparse_check_shape(double rows, double columns, double count, cof_error *error);

/** The same, and a matrix that memory cannot hold. */
cof_status cof_sparse_check_size(double rows, double columns, double count, cof_error *error);

/** Refuse starts and indices that do not describe a matrix. */
cof_status cof_sparse_check(const cof_sparse *sparse, cof_error *error);
cof_status cof_sparse_check_starts(const cof_sparse *sparse, cof_error *error);
cof_status cof_sparse_check_indices(const cof_sparse *sparse, cof_error *error);

/** Group the entries by their `entry_rows`, which are released, and set the starts. */
cof_status cof_sparse_group(cof_sparse *sparse, int32_t *entry_rows, cof_error *error);

cof_status cof_sparse_transpose(cof_sparse *sparse, cof_error *error);

/** Sort each row, add up repeated entries, and describe the outcome in `matrix`. */
cof_status cof_sparse_finish(cof_sparse *sparse, const cof_job *job, cof_matrix *matrix,
                             cof_error *error);

#endif
