#ifndef COF_IO_VIEW_NAMES_H
#define COF_IO_VIEW_NAMES_H

#include "base/pool.h"
#include "cofactor/read.h"

/** A distinct name for each dataset: its own, behind its folder's where names repeat. NULL without
 *  memory. */
const char **cof_name_datasets(const cof_dataset *const *datasets, int count, cof_pool *pool);

#endif
