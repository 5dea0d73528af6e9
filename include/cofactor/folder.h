/** A result folder in memory: its summary and its tables. It is also the saved model. */
#ifndef COFACTOR_FOLDER_H
#define COFACTOR_FOLDER_H

#include "cofactor/output.h"

typedef enum cof_column_type {
    COF_COLUMN_REAL,
    COF_COLUMN_SINGLE, /**< real numbers that float32 holds exactly */
    COF_COLUMN_INTEGER,
    COF_COLUMN_TEXT
} cof_column_type;

typedef struct cof_column {
    const char *name;
    cof_column_type type;
    const double *numbers;    /**< unless it is text; NaN is an empty cell */
    const char *const *texts; /**< if it is text; none is NULL */
} cof_column;

typedef struct cof_table {
    const char *name; /**< of its file, such as "scores.csv" */
    int64_t rows, column_count;
    const cof_column *columns;
} cof_table;

/** One folder serves one thread at a time. */
typedef struct cof_folder cof_folder;

/** Open a saved result. Each table is read when it is first asked for. */
COF_API cof_status cof_folder_open(const char *path, cof_folder **folder, cof_error *error);

/** Put a folder together again from its summary and any of its tables. The array is copied, and
 *  what it points to is borrowed. */
COF_API cof_status cof_folder_restore(const char *summary, const cof_table *tables, int count,
                                      cof_folder **folder, cof_error *error);

/** The text of summary.json, or NULL without memory. It lives as long as the folder. */
COF_API const char *cof_folder_summary(cof_folder *folder);

/** The name of a table, counting from 0, or NULL after the last. */
COF_API const char *cof_folder_table_name(const cof_folder *folder, int number);

/** The table lives as long as the folder. */
COF_API cof_status cof_folder_table(cof_folder *folder, const char *name, const cof_table **table,
                                    cof_error *error);

/** Write the summary, the tables and the figures that they give. */
COF_API cof_status cof_folder_save(cof_folder *folder, const cof_output_options *output,
                                   const cof_run *run, cof_error *error);

COF_EXPORT void cof_folder_free(cof_folder *folder);

#endif
