/* The numbers and the text in an HDF5 file. */
#ifndef COF_IO_H5_VALUES_H
#define COF_IO_H5_VALUES_H

#include "io/h5.h"
#include "io/reading.h"

typedef enum cof_h5_form {
    COF_H5_FLOATS,
    COF_H5_DOUBLES,
    COF_H5_INDICES /**< int32_t; a number that does not fit becomes negative or INT32_MAX */
} cof_h5_form;

/** The rows that it pays to read together: a multiple of this many. */
int64_t cof_h5_row_step(const cof_h5_array *array);

/** Read `rows` rows on all threads, and give their sum. `first` is a multiple of the step. */
double cof_h5_read_rows(cof_h5 *file, const cof_h5_array *array, int64_t first, int64_t rows,
                        cof_h5_form form, void *target);

/** Any rectangle of it, on one thread. */
void cof_h5_read_part(cof_h5 *file, const cof_h5_array *array, const hsize_t corner[2],
                      const hsize_t shape[2], cof_h5_form form, void *target);

/** A whole array, or NULL. `field` is NULL, or a field of a compound dataset. */
void *cof_h5_numbers(cof_h5 *file, hid_t object, const char *field, cof_h5_form form,
                     cof_h5_array *array);

/** A list of strings, or of numbers as text. */
cof_h5_texts cof_h5_strings(cof_h5 *file, hid_t object, const char *field, cof_reading *reading);

/** The first string of an attribute, or "". */
const char *cof_h5_tag(cof_h5 *file, hid_t object, const char *name);

/* These two set a dataset's matrix and its sum. `shape` holds the rows and columns that the file
 * declares, and `by_column` says that the columns are the compressed axis. */
void cof_h5_dense_matrix(cof_h5 *file, hid_t object, bool transpose, cof_dataset *dataset);
void cof_h5_sparse_matrix(cof_h5 *file, hid_t group, hid_t shape, bool by_column, bool transpose,
                          cof_dataset *dataset);

/** In their place, describe the matrix in `reading->stored`. `shape` is negative for a dense one.
 */
void cof_h5_leave_matrix(cof_h5 *file, hid_t object, hid_t shape, bool by_column,
                         cof_reading *reading);

/** The `lines` + 1 starts of a sparse matrix, unchecked. */
int64_t *cof_h5_starts(cof_h5 *file, hid_t group, int64_t lines);

/** Give the dataset its names, which must fit its matrix. */
void cof_h5_set_names(cof_h5 *file, cof_h5_texts observations, cof_h5_texts features,
                      cof_reading *reading);

#endif
