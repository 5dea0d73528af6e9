/* Mean, spread and range of each column, over its observed entries. */
#ifndef COF_MATRIX_MOMENTS_H
#define COF_MATRIX_MOMENTS_H

#include "base/job.h"
#include "cofactor/matrix.h"

/** All zero for a column with no observed entry. */
typedef struct cof_moments {
    double count, mean;
    double squares; /**< the sum of squared deviations from the mean */
    double minimum, maximum;
} cof_moments;

/** Those of two sets of values together. */
cof_moments cof_moments_join(cof_moments all, cof_moments part);

typedef struct cof_row_source {
    const cof_matrix *matrix;
    const int32_t *rows; /**< NULL: the first `count` */
    int64_t count;
    /** NULL, or a change to each row's stored entries that leaves zeros zero. `row` counts from 0
     *  to `count`. It runs on any thread. */
    void (*treat)(const void *context, int64_t row, const int32_t *columns, int64_t count,
                  double *values);
    const void *context;
} cof_row_source;

/** One pass over the stored entries. With `resist_strays`, the few values that would dominate a
 *  column's spread are left out of its count, mean and squares. */
cof_status cof_column_moments(const cof_row_source *source, bool resist_strays, cof_job *job,
                              cof_moments *moments, cof_error *error);

#endif
