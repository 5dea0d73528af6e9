/* Reading a saved result, from disk or from memory:
 *
 *     int rank;
 *     cof_saved_unpack(folder, folder->summary, "{si}", "rank", &rank);
 *     const cof_table *table = cof_saved_table(folder, "loadings.csv");
 *     const char *const *features = cof_saved_texts(folder, table, "feature");
 *     double *loadings = cof_saved_matrix(folder, table, "factor", rank, &pool);
 *     if ((status = cof_saved_status(folder, error)) != COF_OK) ...
 *
 * The calls keep the first failure, and give NULL from then on. */
#ifndef COF_IO_FOLDER_H
#define COF_IO_FOLDER_H

#include "cofactor/read.h"
#include "io/result_table.h"
#include "io/summary.h"

struct cof_folder {
    json_t *summary;
    const char *path; /**< NULL unless it is on disk */

    struct cof_held_table *tables; /**< those in memory */
    cof_status status;
    cof_error failure;
};

/** Takes over `summary`. NULL when that is NULL, or without memory. */
cof_folder *cof_folder_new(json_t *summary);

/** Record a table in the summary and, unless it is on disk only, hold it. False without memory. */
bool cof_folder_add(cof_folder *folder, const cof_table *table, bool hold);

/** The table if it is in memory, or NULL. */
const cof_table *cof_folder_held(const cof_folder *folder, const char *name);

/** Whether the result has a table of that name. */
bool cof_folder_has(const cof_folder *folder, const char *name);

/** The command that made it, such as "nmf". */
const char *cof_folder_kind(const cof_folder *folder);

/** What messages call it. */
const char *cof_folder_label(const cof_folder *folder);

const cof_table *cof_saved_table(cof_folder *folder, const char *name);
const double *cof_saved_numbers(cof_folder *folder, const cof_table *table, const char *column);
const char *const *cof_saved_texts(cof_folder *folder, const cof_table *table, const char *column);

/** The columns prefix1, prefix2, ... row by row. */
double *cof_saved_matrix(cof_folder *folder, const cof_table *table, const char *prefix,
                         int64_t count, cof_pool *pool);

/** A column of labels from 1 to `count`, counted from 0. A 0 in the table gives -1. */
int32_t *cof_saved_labels(cof_folder *folder, const cof_table *table, const char *column, int count,
                          cof_pool *pool);

/** The table's rows as a dataset without features, for joins and maps: its id, x, y, z and section
 *  columns, as far as it has them. */
void cof_saved_rows(cof_folder *folder, const cof_table *table, cof_dataset *rows, cof_pool *pool);

/** json_unpack() of a part of the summary. */
void cof_saved_unpack(cof_folder *folder, json_t *part, const char *format, ...);

/** The position of a word among `choices`, which NULL ends. */
int cof_saved_choice(cof_folder *folder, const char *word, const char *const *choices);

/** Whether all is well so far and the condition `holds`; if it does not, `what` is damaged. */
bool cof_saved_require(cof_folder *folder, bool holds, const char *what);

/** Give the first failure, and forget it. */
cof_status cof_saved_status(cof_folder *folder, cof_error *error);

#endif
