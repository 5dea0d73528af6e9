/* Truncated singular value decomposition by randomized subspace iteration. */
#ifndef COF_MATRIX_SVD_H
#define COF_MATRIX_SVD_H

#include "matrix/data.h"

typedef struct cof_svd_settings {
    int rank;
    int oversampling;     /**< further directions that are followed and then dropped */
    int power_iterations; /**< each costs one more read of the data */
    uint64_t seed;
} cof_svd_settings;

/** X is near left diag(values) right', in the data's unit. Values decrease. Where X has fewer
 *  directions than the rank, the values and the vectors that are left over are zero. */
typedef struct cof_truncated_svd {
    cof_skinny left, right;
    double *values;
} cof_truncated_svd;

/** Reads the data power_iterations + 1 times, and twice more if entries are missing. Those are
 *  taken to be their column's mean, scaled by the level of their row, as suits non-negative data.
 * The result is in `pool`. */
cof_status cof_data_svd(const cof_data *data, cof_svd_settings settings, cof_pool *pool,
                        cof_job *job, cof_truncated_svd *svd, cof_error *error);

#endif
