/* AnnData of every generation, alone in an h5ad file or as a modality of an h5mu file. */
#ifndef COF_IO_ANNDATA_H
#define COF_IO_ANNDATA_H

#include "io/h5_values.h"

void cof_read_h5ad(cof_h5 *file, cof_reading *reading);
void cof_read_h5mu(cof_h5 *file, cof_reading *reading);

#endif
