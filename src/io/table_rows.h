/* The records of a table's body, parsed on all threads. */
#ifndef COF_IO_TABLE_ROWS_H
#define COF_IO_TABLE_ROWS_H

#include "io/table_head.h"

typedef struct cof_table {
    cof_table_shape shape;
    cof_table_columns columns;
    cof_marks marks;
    bool transposed;
} cof_table;

/** One batch of rows. */
typedef struct cof_rows {
    const cof_record *records;
    int64_t count;
    int64_t stride;  /**< features + dimensions */
    double *numbers; /**< count x stride */
    cof_cell *texts; /**< count x COF_TEXT_USES */
    double *sums;    /**< of each row's features */
    int64_t room;
} cof_rows;

/** Parse `batch` into `rows`, whose memory is in `pool`, and replace it with the next of `text`
 *  unless it is the last. The first fault in the file is the one reported. */
cof_status cof_table_parse(cof_table *table, cof_text *text, cof_batch *batch, cof_rows *rows,
                           cof_pool *pool, const cof_job *job, cof_error *error);

#endif
