/* Between the core's structs and the tuples that cofactor/_core.pyi describes. A list of texts
 * travels as one bytes object, with a zero after each text. */
#ifndef COF_PYTHON_CONVERT_H
#define COF_PYTHON_CONVERT_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/pool.h"
#include "cofactor/command.h"

/** What one call borrows from Python. The cof_borrow functions do nothing while an exception is
 *  set, so one check after the last of them is enough. */
typedef struct cof_loan {
    cof_pool pool;
    struct cof_lent_buffer *buffers;
} cof_loan;

/** Ended by NULL. None gives NULL. */
const char **cof_borrow_texts(cof_loan *loan, PyObject *joined, int64_t count);
const cof_dataset *const *cof_borrow_datasets(cof_loan *loan, PyObject *list);

/** The dataset's matrix as an array of this shape. None gives NULL. */
const cof_array *cof_borrow_array(cof_loan *loan, const cof_dataset *dataset, PyObject *shape);
const cof_table *cof_borrow_tables(cof_loan *loan, PyObject *list, int *count);
void cof_loan_end(cof_loan *loan);

/** A copy of the table. */
PyObject *cof_export_table(const cof_table *table);

#endif
