/* Which pixels touch. Symmetric, with weights near 1 per shared side. */
#ifndef COF_SPATIAL_GRAPH_H
#define COF_SPATIAL_GRAPH_H

#include "spatial/stencils.h"

cof_status cof_graph_link(cof_stencils *graph, const cof_layout *layout, cof_pool *pool,
                          cof_job *job, cof_error *error);

/** Make each entry of `directed` and its mirror image hold half of its weight. */
cof_status cof_graph_symmetrize(cof_stencils *graph, const cof_stencils *directed, int32_t points,
                                cof_pool *pool, cof_job *job, cof_error *error);

#endif
