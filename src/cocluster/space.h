/* The pixels as a sweep sees them: their precision, their neighbours, and an order of visits in
 * which threads never touch the same pixel. */
#ifndef COF_COCLUSTER_SPACE_H
#define COF_COCLUSTER_SPACE_H

#include "spatial/precision.h"

/** Even blocks are swept at the same time, then odd ones, then the last, which holds the pixels
 * that reach too far for that. */
typedef struct cof_space {
    int32_t pixels;
    cof_precision precision;
    const cof_stencils *graph; /**< NULL without smoothing */
    int blocks;
    int32_t *block_starts, *order;
} cof_space;

/** `precision` may be NULL for the identity. False when out of memory. */
bool cof_space_new(cof_space *space, int32_t pixels, const cof_precision *precision,
                   const cof_stencils *graph, cof_pool *pool);

#endif
