/* Writing the elements of AnnData 0.8 and later. After a fault, each call does nothing. */
#ifndef COF_IO_H5_ELEMENTS_H
#define COF_IO_H5_ELEMENTS_H

#include "cofactor/folder.h"
#include "io/h5.h"

/** Mark the root as an AnnData object. */
void cof_h5_put_root(cof_h5 *file);

hid_t cof_h5_put_dict(cof_h5 *file, hid_t parent, const char *name);
void cof_h5_put_text(cof_h5 *file, hid_t parent, const char *name, const char *text);

/** Some columns of equal length. */
typedef struct cof_column_list {
    const cof_column **items;
    int64_t count, rows;
} cof_column_list;

/** Nothing is written for no columns. */
void cof_h5_put_matrix(cof_h5 *file, hid_t parent, const char *name, cof_column_list columns);

/** Text, and the integers in columns named one of the `classes` ('|' between them), become
 *  categories. */
void cof_h5_put_frame(cof_h5 *file, hid_t parent, const char *name, const char *const *index,
                      cof_column_list columns, const char *classes);

/** The whole numbers or texts of a column as texts; row numbers from 1 when it is NULL. */
const char **cof_h5_column_texts(cof_h5 *file, const cof_column *column, int64_t rows);

#endif
