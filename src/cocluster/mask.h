#ifndef COF_COCLUSTER_MASK_H
#define COF_COCLUSTER_MASK_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/cocluster.h"

/** If `tissue` asks for it, narrow its mask to the pixels that differ from the surroundings. The
 * new mask is allocated in `pool`. Costs one small fit. */
cof_status cof_find_tissue(cof_tissue *tissue, const cof_matrix *data, const cof_points *pixels,
                           cof_pool *pool, cof_job *job, cof_error *error);

#endif
