/** Reading input files of any supported format. */
#ifndef COFACTOR_READ_H
#define COFACTOR_READ_H

#include "cofactor/matrix.h"
#include "cofactor/peaks.h"

typedef enum cof_header {
    COF_HEADER_DETECT,
    COF_HEADER_YES,
    COF_HEADER_NO
} cof_header;

/** The decimal mark. When it is given, the other mark may group thousands. */
typedef enum cof_decimal {
    COF_DECIMAL_DETECT,
    COF_DECIMAL_POINT,
    COF_DECIMAL_COMMA
} cof_decimal;

typedef struct cof_read_options {
    size_t size;
    bool transpose;
    const char *const *transposed_files; /**< paths or names to transpose, ended by NULL */
    cof_header header;
    cof_decimal decimal;
    const char *encoding;       /**< an iconv name; NULL is UTF-8 */
    const char *id_column;      /**< NULL: found by name and content */
    const char *section_column; /**< the column that names each row's section */
    /** For cof_read_labels(), NULL finds it by name. cof_read() gives labels only when it is set.
     */
    const char *label_column;
    const char *const *drop; /**< names or comma-separated lists to leave out, ended by NULL */
    const char *coordinates; /**< a file that holds the coordinates */
    const char *view;  /**< a modality of an h5mu file, or a genome or feature type of a 10x one */
    const char *layer; /**< of an h5ad or h5mu file: "raw" or a layer's name; NULL is X */
    cof_peak_options peaks; /**< for imzML */
    /** The file is a table of a result folder: it is read as float64, with nothing guessed and
     *  nothing said. For loadings.csv, `id_column` is "feature" and `section_column` is "view". */
    bool result_table;
    /** NULL, or tables in memory that stand for the files that their `path` names, ended by NULL.
     *  They are borrowed; `name` and `features` may be NULL. As a file's would be, their values
     * are copied to float32 rows, unless they are that already. Here a sparse matrix may be
     * `column_major`: it then has compressed columns. */
    const struct cof_dataset *const *supplied;
} cof_read_options;

/** One table as it was read. Parts that the file lacks are NULL. */
typedef struct cof_dataset {
    const char *path;
    const char *name; /**< after the file, or the modality inside it */
    /** float32 (with offsets, where a feature varies little around a large value), or float64 when
     *  that cannot hold the values. A transposed dense file gives a column-major matrix. */
    cof_matrix matrix;
    const char *const *features; /**< one distinct name per column; never NULL */
    const char *const *ids;
    const int64_t *lines; /**< each row's line in a text file, for messages */
    cof_points points;    /**< `count` is 0 without coordinates; `sections` is set even then */
    const char *const *section_names;
    int section_count;
    const char *const *labels; /**< per row; a missing label is NULL */
    const char *format;        /**< such as "table" or "h5ad" */
    double sum;                /**< of the matrix's values, before they were rounded to float32 */
    const cof_peak *peaks;     /**< per feature, for imzML */
    /** For imzML: the tolerance, baseline and kind of spectra that extract the same peaks again. */
    cof_peak_options extraction;
    cof_mean_spectrum mean_spectrum; /**< of profile spectra, if they were averaged to find peaks */
} cof_dataset;

COF_EXPORT void cof_read_options_init(cof_read_options *options);

/** Read one table of numbers. Free the result with cof_dataset_free(). */
COF_API cof_status cof_read(const char *path, const cof_read_options *options, const cof_run *run,
                            cof_dataset **dataset, cof_error *error);

/** Read one label per row, with the ids or coordinates that go with it. The matrix has no columns.
 *  The options that shape a data table (transpose, drop, coordinates, header) are not used. */
COF_API cof_status cof_read_labels(const char *path, const cof_read_options *options,
                                   const cof_run *run, cof_dataset **dataset, cof_error *error);

/** Whether a mask's label keeps its row: all do but a missing one, 0, false, no, off, out, outside
 *  and background. */
COF_API bool cof_label_keeps(const char *label);

COF_EXPORT void cof_dataset_free(cof_dataset *dataset);

typedef struct cof_datasets {
    int count;
    cof_dataset **items;
} cof_datasets;

/** Read every view of a file. Most formats hold one. Free them with cof_datasets_free(). */
COF_API cof_status cof_read_views(const char *path, const cof_read_options *options,
                                  const cof_run *run, cof_datasets **views, cof_error *error);

COF_EXPORT void cof_datasets_free(cof_datasets *views);

#define COF_MAX_ARRAY_ORDER 32

/** A dense array with any number of axes. */
typedef struct cof_array {
    int order;
    int64_t shape[COF_MAX_ARRAY_ORDER];
    cof_matrix matrix; /**< shape[0] x the rest, the last axis fastest, without offsets */
    double sum;
} cof_array;

/** Read a .npy file. Free the result with cof_array_free(). */
COF_API cof_status cof_read_tensor(const char *path, const cof_run *run, cof_array **array,
                                   cof_error *error);

COF_EXPORT void cof_array_free(cof_array *array);

#endif
