/** The caller's numbers, borrowed as they lie in memory. */
#ifndef COFACTOR_MATRIX_H
#define COFACTOR_MATRIX_H

#include "cofactor/base.h"

typedef enum cof_number_type {
    COF_FLOAT32,
    COF_FLOAT64
} cof_number_type;

/** Rows are observations and columns are features. NaN is a missing entry.
 *  Dense when `row_starts` is NULL, otherwise compressed sparse rows, where an absent entry is 0.
 */
typedef struct cof_matrix {
    int64_t rows, columns;
    cof_number_type type;
    const void *values;
    bool column_major;             /**< dense only */
    const int64_t *row_starts;     /**< rows + 1 positions in `values` */
    const int32_t *column_indices; /**< increasing within each row */
    /** NULL, or one number per column of a dense matrix that is added to its values. It lets
     *  float32 hold a feature that varies little around a large value. */
    const double *offsets;
} cof_matrix;

/** Positions of the rows of a matrix, in any unit. */
typedef struct cof_points {
    int64_t count;
    int dimensions;            /**< 2 or 3 */
    const double *coordinates; /**< count x dimensions, row by row */
    /** NULL, or each point's section, from 0. Points of different sections are never neighbours. */
    const int32_t *sections;
} cof_points;

#endif
