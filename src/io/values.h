/* Collects the numbers of a file, line by line, in the smallest form that loses nothing of note.
 * The first lines are kept as double. They decide between float32, float32 with offsets
 * and float64, and a later number that does not fit turns the whole to float64. */
#ifndef COF_IO_VALUES_H
#define COF_IO_VALUES_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/matrix.h"

typedef enum cof_line_kind {
    COF_LINES_ARE_ROWS,
    COF_LINES_ARE_FEATURES,
    COF_LINES_ARE_ENTRIES /**< of a sparse matrix, one each */
} cof_line_kind;

/** Set the first four fields and zero the rest. */
typedef struct cof_values {
    cof_pool *pool;
    int64_t width; /**< numbers per line */
    cof_line_kind kind;
    bool keep_double;
    bool narrow;
    void *data;
    int64_t lines, room;
    double *offsets;
} cof_values;

/** Add `count` lines that lie `stride` apart. */
cof_status cof_values_add(cof_values *values, const double *lines, int64_t count, int64_t stride,
                          const cof_job *job, cof_error *error);

/** In place of adding: take over all lines, which are an allocation of the pool. */
void cof_values_adopt(cof_values *values, float *lines, int64_t count);

/** Set the matrix's values, type and offsets, and its shape and order when it is dense. */
cof_status cof_values_finish(cof_values *values, cof_matrix *matrix, cof_error *error);

/** Hold a caller's matrix as its file would be held, so that both give one result: in a copy in
 *  `pool`, unless it is float32 row by row already or float32 cannot hold it. */
cof_status cof_values_store(cof_matrix *matrix, cof_pool *pool, cof_job *job, cof_error *error);

#endif
