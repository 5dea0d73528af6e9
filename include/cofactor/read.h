/** Reading input files of any supported format. */
#ifndef COFACTOR_READ_H
#define COFACTOR_READ_H

#include "cofactor/matrix.h"

typedef enum cof_header {
    COF_HEADER_DETECT,
    COF_HEADER_YES,
    COF_HEADER_NO
} cof_header;

typedef struct cof_read_options {
    size_t size;
    bool transpose;
    cof_header header;
    const char *encoding;       /**< an iconv name; NULL is UTF-8 */
    const char *id_column;      /**< NULL: found by name and content */
    const char *section_column; /**< the column that names each row's section */
    const char *label_column;   /**< for cof_read_labels(); NULL: found by name */
    const char *const *drop;    /**< columns to leave out, ended by NULL */
    const char *coordinates;    /**< a file that holds the coordinates */
} cof_read_options;

/** One table as it was read. Parts that the file lacks are NULL. */
typedef struct cof_dataset {
    const char *path;
    const char *name; /**< after the file, or the modality inside it */
    cof_matrix matrix;
    const char *const *features; /**< one distinct name per column; never NULL */
    const char *const *ids;
    const int64_t *lines; /**< each row's line in a text file, for messages */
    cof_points points;    /**< `count` is 0 without coordinates */
    const char *const *section_names;
    int section_count;
    const char *const *labels; /**< per row; a missing label is NULL */
} cof_dataset;

COF_EXPORT void cof_read_options_init(cof_read_options *options);

/** Read one table of numbers. Free the result with cof_dataset_free(). */
COF_API cof_status cof_read(const char *path, const cof_read_options *options, const cof_run *run,
                            cof_dataset **dataset, cof_error *error);

/** Read one label per row, with the ids or coordinates that go with it. The matrix has no columns.
 */
COF_API cof_status cof_read_labels(const char *path, const cof_read_options *options,
                                   const cof_run *run, cof_dataset **dataset, cof_error *error);

COF_EXPORT void cof_dataset_free(cof_dataset *dataset);

#endif
