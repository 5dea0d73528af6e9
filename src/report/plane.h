#ifndef COF_REPORT_PLANE_H
#define COF_REPORT_PLANE_H

#include "base/pool.h"

/** Place the listed rows of `scores` in a plane so that their distances stay about what they are.
 *  Returns x for all of them and then y, or NULL when out of memory. `weights` is NULL, or a scale
 *  for each factor. The rows must be in random
 *  order; NaN counts as the factor's mean. Costs O(count * rank * max(rank, 200)). */
float *cof_place_in_plane(const double *scores, const double *weights, int rank,
                          const int64_t *rows, int count, cof_pool *pool);

#endif
