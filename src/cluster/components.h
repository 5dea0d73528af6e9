#ifndef COF_CLUSTER_COMPONENTS_H
#define COF_CLUSTER_COMPONENTS_H

#include "matrix/svd.h"

/** Borrow `count` columns of a table, from `first`, as data for products. */
cof_status cof_open_columns(cof_data *data, const cof_skinny *table, int first, int count,
                            cof_pool *pool, cof_job *job, cof_error *error);

/** Up to `rank` leading singular vectors of those columns. They do not depend on the job's seed. */
cof_status cof_leading_components(const cof_skinny *table, int first, int count, int rank,
                                  cof_truncated_svd *svd, cof_pool *pool, cof_job *job,
                                  cof_error *error);

#endif
