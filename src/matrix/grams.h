/* What each row of the data sees of a factor that runs along its columns: the Gram matrix, or the
 * sum, of the factor's rows at the observed columns. Rows with one pattern of gaps share it. */
#ifndef COF_MATRIX_GRAMS_H
#define COF_MATRIX_GRAMS_H

#include "matrix/data.h"

typedef enum cof_moment {
    COF_GRAM_MATRIX, /**< width x stride floats, symmetric */
    COF_COLUMN_SUM   /**< one padded row */
} cof_moment;

typedef struct cof_grams cof_grams;

/** `data` may be NULL, for a factor of any length with no gaps. NULL when memory runs out. */
cof_grams *cof_grams_new(const cof_data *data, int width, cof_moment moment, const cof_job *job,
                         cof_pool *pool);

/** Call whenever the factor has changed. It is borrowed until the next call. */
void cof_grams_update(cof_grams *grams, const cof_skinny *factor);

/** That of the whole factor. */
const float *cof_grams_whole(const cof_grams *grams);

/** That of one row, if it is kept; equal patterns give equal pointers. Otherwise NULL. */
const float *cof_grams_kept(const cof_grams *grams, int64_t row);

/** That of one row: a kept one, or `room` filled with it at a cost of O(gaps * width^2). Of a Gram
 *  matrix in `room`, only the entries on and below the diagonal are right. */
const float *cof_grams_of_row(const cof_grams *grams, int thread, int64_t row, float *room);

#endif
