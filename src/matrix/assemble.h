/* One matrix from chosen rows and columns of others. */
#ifndef COF_MATRIX_ASSEMBLE_H
#define COF_MATRIX_ASSEMBLE_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/matrix.h"

/** The source's row and column for each of the piece's; -1 gives missing values. */
typedef struct cof_piece {
    const cof_matrix *source;
    int64_t row_count;
    const int64_t *rows; /**< NULL: all in their order */
    const int64_t *columns;
} cof_piece;

/** Put the pieces one below the other in a dense matrix, without loss of precision. A single piece
 *  that is all of its source is that source, and is not copied. */
cof_status cof_matrix_assemble(const cof_piece *pieces, int count, int64_t columns,
                               cof_matrix *whole, cof_pool *pool, const cof_job *job,
                               cof_error *error);

/** Cut `matrix` down to the listed columns, which increase. Sparse stays sparse. */
cof_status cof_matrix_keep_columns(cof_matrix *matrix, const int64_t *columns, int64_t count,
                                   cof_pool *pool, const cof_job *job, cof_error *error);

#endif
