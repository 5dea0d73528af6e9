/* The data as every factor model sees it: dense or sparse float32, with or without missing
 * entries. Products with it are in matrix/pass.h, and its gaps in matrix/gaps.h.
 *
 * A cof_data owns nothing and is never changed by a product, so it can be copied and shared between
 * threads. It lives as long as the caller's matrix and the pool that it was opened with. */
#ifndef COF_MATRIX_DATA_H
#define COF_MATRIX_DATA_H

#include "cofactor/matrix.h"
#include "matrix/skinny.h"

/** Where the entries are missing, along one direction. */
typedef struct cof_gaps {
    /** Lines that lack the same entries share a pattern, numbered from the most common. */
    int64_t shared_count;      /**< patterns of more than one line */
    const int32_t *pattern_of; /**< NULL when no entry is NaN */
    const int64_t *starts;     /**< of each pattern in `steps` */
    const int32_t *sizes;      /**< missing entries per pattern */
    const uint8_t *steps;      /**< distances between missing entries */
    const uint8_t *group_of;   /**< NULL unless entries are hidden; see cof_data_hide() */
    const int32_t *members;    /**< the lines, group by group */
    const int64_t *group_starts;
} cof_gaps;

typedef struct cof_data {
    int64_t rows, columns;
    /** The caller's values are `unit` times those that products see and that the figures below
     *  describe. It is a power of two, and 1 unless the values are too large or small for float32.
     */
    double unit;
    /** Over the observed entries. The extremes include 0. If either is infinite, so is some entry,
     *  and the data must not be used. */
    double lowest, highest, sum, squares;
    int64_t missing_count;

    /* Storage: lines of floats, which are the rows unless `transposed`. */
    const float *values;
    int64_t stride;         /**< dense only */
    const int64_t *starts;  /**< NULL when dense */
    const int32_t *indices; /**< of sparse entries, within their line */
    bool transposed;

    /* Unless `verbatim`, products see max(stored * scale, floor), and 0 for a missing entry. */
    bool verbatim;
    float scale, floor;
    cof_gaps of_rows, of_columns;
    int group_count;

    /** In place of storage, a sketch is the product of two thin dense matrices: left right'. */
    const struct cof_data *sketch_left, *sketch_right;
} cof_data;

/** Borrow float32 values in either order, or narrow others into `pool`. Checks the matrix's
 *  structure and reads it once; three times if entries are missing. */
cof_status cof_data_open(cof_data *data, const cof_matrix *matrix, bool clip_negative,
                         cof_pool *pool, const cof_job *job, cof_error *error);

/** Borrow a skinny matrix as data. NaN is a missing entry here too. */
cof_status cof_data_open_skinny(cof_data *data, const cof_skinny *matrix, cof_pool *pool,
                                const cof_job *job, cof_error *error);

/** Read the values anew, after some have become NaN. The unit can change. */
cof_status cof_data_reopen(cof_data *data, cof_pool *pool, const cof_job *job, cof_error *error);

/** A stand-in for `data` that is left diag(values) right', and whose products cost only
 *  O((rows + columns) * width) for each of its directions. It has no gaps, takes plain products
 * only, and keeps the data's sums, so that an error against it estimates the error against the
 * data. */
cof_status cof_data_sketch(const cof_data *data, const cof_skinny *left, const double *values,
                           const cof_skinny *right, cof_pool *pool, const cof_job *job,
                           cof_data *sketch, cof_error *error);

/** A copy of `count` of the rows, drawn at random and kept in order. Not for a sketch, hidden
 *  entries or transposed sparse data. */
cof_status cof_data_sample(const cof_data *data, int64_t count, uint64_t seed, cof_pool *pool,
                           const cof_job *job, cof_data *sample, cof_error *error);

/** A power of two that brings `largest` near 1, or 1 if sums of its squares fit float32 as it is.
 */
double cof_scale_for(double largest, int largest_exponent);

/** Let products see borrowed float32 values as they are, so that several data sets share a scale.
 */
void cof_data_drop_unit(cof_data *data);

/** Rows for columns, in the same memory. */
cof_data cof_data_transposed(const cof_data *data);

/** How many entries are stored: all of them, when the data is dense, and its factors' for a sketch.
 */
int64_t cof_data_stored_count(const cof_data *data);

/** Write the entries of one row that are neither zero nor missing, and return their count. Not for
 *  transposed sparse data. */
int64_t cof_data_row(const cof_data *data, int64_t row, float *values, int32_t *columns);

#endif
