/* A table is described by where its columns lie in memory, then written on all threads:
 *
 *     cof_csv_table table = COF_CSV_TABLE(rows,
 *         {"id", .texts = ids, .row_numbers = true},
 *         {"factor", .count = rank, .doubles = scores});
 */
#ifndef COF_IO_CSV_WRITER_H
#define COF_IO_CSV_WRITER_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/matrix.h"

/** One column, or `count` columns from a matrix. Without a source of values they are left out, so
 *  an optional column needs no condition. */
typedef struct cof_csv_columns {
    const char *name;         /**< with `count`, a prefix: name1, name2, ... */
    const char *const *names; /**< one per column, in place of `name` */
    int64_t count;
    int64_t stride; /**< from one row's first value to the next row's; by default `count`, or 1 */
    /** NULL, or the source row for each row, such as its section; negative gives empty cells. */
    const int32_t *index;

    const double *doubles; /**< NaN is an empty cell */
    bool single;           /**< the doubles are float32 values, and are written as such */
    const float *floats;
    const int64_t *integers;
    const int32_t *labels;    /**< counted from 0 here, and from 1 in the file */
    const char *const *texts; /**< NULL is an empty cell */
    const char *constant;     /**< the same text in every row */
    const cof_points *points; /**< x, y and perhaps z; needs no name, and may be empty */
    bool row_numbers;         /**< 1, 2, ... when there is no other source */
} cof_csv_columns;

typedef struct cof_csv_table {
    int64_t rows;
    const cof_csv_columns *parts;
    int part_count;
} cof_csv_table;

#define COF_CSV_TABLE(rows, ...)                                                                   \
    ((cof_csv_table){rows, (const cof_csv_columns[]){__VA_ARGS__},                                 \
                     sizeof((const cof_csv_columns[]){__VA_ARGS__}) / sizeof(cof_csv_columns)})

/** The table with its defaults filled in, and without the parts that have no source. Check the pool
 *  afterwards. */
cof_csv_table cof_csv_resolve(cof_csv_table table, cof_pool *pool);

typedef struct cof_csv_name {
    char text[128];
} cof_csv_name;
const char *cof_csv_column_name(const cof_csv_columns *part, int64_t column, cof_csv_name *room);

/** The value at a position of a part that holds integers, labels or row numbers. */
static inline int64_t cof_csv_integer(const cof_csv_columns *part, int64_t position)
{
    return part->integers ? part->integers[position]
                          : (part->labels ? part->labels[position] : position) + 1;
}

/** A path that ends in .gz is compressed. Messages do not name the file. */
cof_status cof_csv_write(const char *path, cof_csv_table table, cof_job *job, cof_error *error);

/** Text that a spreadsheet would run as a formula is written behind an apostrophe. This undoes
 *  that, and leaves any other cell alone. */
const char *cof_csv_unescape(const char *cell);

#endif
