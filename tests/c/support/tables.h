/* Small tables in double, and the same numbers in each layout that the library takes. */
#ifndef COF_TESTS_TABLES_H
#define COF_TESTS_TABLES_H

#include "base/job.h"
#include "base/pool.h"
#include "base/random.h"
#include "cofactor/matrix.h"

typedef struct table {
    int64_t rows, columns;
    double *values;
} table;

typedef enum table_layout {
    ROWS_FLOAT32,
    COLUMNS_FLOAT32,
    SPARSE_FLOAT32,
    ROWS_FLOAT64,
    COLUMNS_FLOAT64,
    SPARSE_FLOAT64,
    LAYOUT_COUNT
} table_layout;

/** A share of the entries is uniform in (0, 1) and exact in float32; the others are 0. */
table table_random(cof_pool *pool, cof_random *random, int64_t rows, int64_t columns, double share);

/** left right'. */
table table_product(cof_pool *pool, table left, table right);

void table_add_noise(table values, cof_random *random, double size);
void table_remove_share(table values, cof_random *random, double share);

/** The highest cosine between one column of `truth` and any column of `found`. */
double table_best_cosine(table truth, int column, table found);

cof_matrix table_as_matrix(cof_pool *pool, table values, table_layout layout);

cof_job job_with_threads(int threads);

#endif
