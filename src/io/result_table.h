/* The tables of a result folder. The summary records each one's rows and column types, so they
 * read back exactly, with nothing guessed. */
#ifndef COF_IO_RESULT_TABLE_H
#define COF_IO_RESULT_TABLE_H

#include "base/pool.h"
#include "cofactor/folder.h"
#include "io/csv_writer.h"

/** Copy the columns, or without `values` only their names and types. Check the pool afterwards. */
cof_table cof_table_gather(const char *name, cof_csv_table source, bool values, cof_pool *pool);

/** One letter per column, or NULL without memory. */
const char *cof_table_types(const cof_table *table, cof_pool *pool);

/* The messages of these two do not name the file. */

cof_status cof_table_write(const char *path, const cof_table *table, cof_job *job,
                           cof_error *error);

/** Fill the columns of a table whose `rows` are set. */
cof_status cof_table_read(const char *path, const char *types, cof_table *table, cof_pool *pool,
                          cof_error *error);

/** The column of that name, or NULL. `table` may be NULL. */
const cof_column *cof_table_find(const cof_table *table, const char *name);

#endif
