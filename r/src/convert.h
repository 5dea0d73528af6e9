/* Between the core's structs and R's values. R frees what is borrowed when the call returns, and
 * each function may end in an R error. */
#ifndef COF_R_CONVERT_H
#define COF_R_CONVERT_H

#define R_NO_REMAP
#define STRICT_R_HEADERS
#include <Rinternals.h>

#include "cofactor/command.h"

/** In UTF-8, and ended by NULL. R's NULL gives NULL, and NA gives `missing`. */
const char **cof_borrow_texts(SEXP texts, R_xlen_t count, const char *missing);

/** From lists as as_dataset() makes them. */
const cof_dataset *const *cof_borrow_datasets(SEXP datasets);

/** The dataset's matrix as an array of this shape. R's NULL gives NULL. */
const cof_array *cof_borrow_array(const cof_dataset *dataset, SEXP shape);

/** From a named list of data frames; `types` is the part "tables" of the summary. */
const cof_table *cof_borrow_tables(SEXP frames, SEXP types);

/** list(json, summary, tables), from a folder whose tables are all in memory. It may share names
 * with the `datasets` that it was made from. */
SEXP cof_export_folder(cof_folder *folder, SEXP datasets);

#endif
