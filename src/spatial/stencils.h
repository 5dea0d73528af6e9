/* Building stencils over the points of a layout. */
#ifndef COF_SPATIAL_STENCILS_H
#define COF_SPATIAL_STENCILS_H

#include "kernels/stencil.h"
#include "spatial/layout.h"

/** Each point's `wanted` nearest points within `radius`, nearest first, with their squared
 *  distances as weights; with `only_earlier`, among those with a lower number. */
cof_status cof_nearest_stencils(cof_stencils *nearest, const cof_layout *layout, int wanted,
                                double radius, bool only_earlier, cof_pool *pool, cof_job *job,
                                cof_error *error);

/** Builds stencils point by point on all threads. */
typedef struct cof_stencil_maker {
    /** NULL, or whether `point` has the stencil that `point - 1` has, which is given. */
    bool (*repeats)(const void *context, int32_t point, cof_stencil previous);
    /** Write the stencil and return its length. `marks` has one zero per point, if asked for, and
     *  must be left so. */
    int32_t (*make)(const void *context, int32_t point, int32_t *marks, int32_t *offsets,
                    double *weights);
    const void *context;
    int32_t longest;
    bool needs_marks;
} cof_stencil_maker;

cof_status cof_make_stencils(cof_stencils *stencils, int32_t points, const cof_stencil_maker *maker,
                             cof_pool *pool, cof_job *job, cof_error *error);

/** For each point, the points whose stencils reach it, in increasing order. */
typedef struct cof_sources {
    int64_t *starts;
    int32_t *points;
    uint8_t *positions; /**< of the entry in the source's stencil */
    int32_t most;       /**< sources of any one point */
} cof_sources;

/** False when out of memory. No stencil is longer than COF_MOST_NEIGHBOURS. */
bool cof_stencil_sources(cof_sources *sources, const cof_stencils *stencils, int32_t points,
                         cof_pool *pool);

/** Whether the stencils that start at `point` or reach it are those of `point - 1`, shifted. */
bool cof_sources_repeat(const cof_sources *sources, const cof_stencils *stencils, int32_t point);

#endif
