/* A result as an AnnData file. */
#ifndef COF_IO_H5AD_WRITER_H
#define COF_IO_H5AD_WRITER_H

#include "io/folder.h"

#define COF_H5AD_FILE "result.h5ad"

/** The tables that the folder holds in memory: those of observations and features become obs, var,
 *  obsm and varm, and the rest go to uns. Messages do not name the file. */
cof_status cof_h5ad_write(const char *path, const cof_folder *folder, cof_error *error);

#endif
