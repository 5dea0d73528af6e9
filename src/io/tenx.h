/* The folders that Cell Ranger and Space Ranger write. */
#ifndef COF_IO_TENX_H
#define COF_IO_TENX_H

#include "io/reading.h"

#define COF_TENX_H5 "10x h5"

/** The matrix file in `folder`, or NULL. `positions` is the file of spot positions, or NULL. */
const char *cof_tenx_find(const char *folder, cof_pool *pool, const char **positions);

/** The positions that Space Ranger wrote beside this h5 file, or NULL. */
const char *cof_tenx_positions_beside(const char *path, cof_pool *pool);

/** Take coordinates from the barcodes, if they are those of Visium HD's bins. */
cof_status cof_tenx_place_bins(cof_reading *reading, cof_error *error);

/** A MatrixMarket file: cells x genes with their names where the lists lie beside it, and
 *  otherwise as it stands. */
cof_status cof_read_mtx(cof_reading *reading, cof_error *error);

/** Each type of feature is a view, and gene expression is the default. Keep the chosen one. */
cof_status cof_tenx_choose_type(cof_reading *reading, const char *const *types, cof_error *error);

#endif
