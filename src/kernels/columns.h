/* Sums over a caller's values as they are stored, in float32 or float64. */
#ifndef COF_KERNELS_COLUMNS_H
#define COF_KERNELS_COLUMNS_H

#include "cofactor/matrix.h"
#include "kernels/dispatch.h"

/** One entry per column. Sums are taken around `origin`, the column's first observed value, so that
 *  a large offset costs no digits. It is NaN until there is one. */
typedef struct cof_column_tally {
    double *origin, *sum, *squares, *minimum, *maximum, *missing;
} cof_column_tally;

typedef struct cof_masses {
    double all, negative; /**< sums of absolute values; `all` is not finite if some value is not */
    double negative_count;
} cof_masses;

typedef struct cof_column_kernels {
    /** Add `rows` rows, `stride` values apart, to the tally's columns from `first` to `end`. */
    void (*add_rows)(const void *values, cof_number_type type, int64_t rows, int64_t stride,
                     int64_t first, int64_t end, cof_column_tally tally);
    cof_masses (*weigh)(const void *values, cof_number_type type, int64_t count);
} cof_column_kernels;
COF_DECLARE_KERNELS(cof_column_kernels);

#endif
