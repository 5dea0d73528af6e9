/* Stand-ins for the missing entries of an image. Each returns false when out of memory. */
#ifndef COF_COCLUSTER_FILLING_H
#define COF_COCLUSTER_FILLING_H

#include "cocluster/image.h"

/** Note where entries are NaN, and give them the mean of their observed neighbours, or 0.
 *  Also finds the patchy features. */
bool cof_fill_from_neighbours(cof_image *image, cof_pool *pool, cof_job *job);

/** Give each missing entry the mean of its feature's observed entries in its segment. Where
 *  there are none, the most alike feature that has some stands in. */
bool cof_fill_from_segments(cof_image *image, const int32_t *labels, int segments);

/** Predict the standardized features that were not measured at all from the others, as far as the
 *  `directions` (features x signals, orthogonal) link them. */
bool cof_fill_absent(cof_image *image, const cof_skinny *directions, cof_job *job);

#endif
