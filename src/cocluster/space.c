#include "cocluster/space.h"

#include "base/numbers.h"
#include "base/order.h"

#include <stdlib.h>

enum {
    SMALLEST_BLOCK = 2048,
    REACH_SAMPLES = 1024
};

static void extend_reach(const cof_stencils *stencils, int32_t pixels, int32_t *reach)
{
    int32_t furthest = 0;
    for (int32_t pixel = 0; pixel < pixels; pixel++) {
        if (stencils->first_point[stencils->of_point[pixel]] == pixel) {
            cof_stencil stencil = cof_stencil_at(stencils, pixel);
            furthest = 0;
            for (int32_t i = 0; i < stencil.length; i++)
                furthest = COF_MAX(furthest, abs(stencil.offsets[i]));
        }
        reach[pixel] = COF_MAX(reach[pixel], furthest);
    }
}

static int64_t usual_reach(const int32_t *reach, int32_t pixels)
{
    double samples[REACH_SAMPLES];
    for (int64_t i = 0; i < REACH_SAMPLES; i++) {
        int64_t pixel = i * pixels / REACH_SAMPLES;
        samples[i] = reach[pixel];
    }
    return (int64_t)cof_select(samples, REACH_SAMPLES, REACH_SAMPLES * 99 / 100);
}

bool cof_space_new(cof_space *space, int32_t pixels, const cof_precision *precision,
                   const cof_stencils *graph, cof_pool *pool)
{
    *space = (cof_space){.pixels = pixels, .graph = graph};
    if (precision)
        space->precision = *precision;
    int32_t *reach = COF_NEW(pool, int32_t, pixels);
    if (!reach)
        return false;
    if (!cof_precision_is_identity(&space->precision))
        extend_reach(&space->precision.rows, pixels, reach);
    if (graph)
        extend_reach(graph, pixels, reach);
    int64_t most_blocks = pixels / COF_MAX(SMALLEST_BLOCK, 2 * usual_reach(reach, pixels) + 2);
    int blocks = most_blocks < 4 ? 1 : (int)(most_blocks - most_blocks % 4);
    space->blocks = blocks + 1;
    space->block_starts = COF_NEW(pool, int32_t, blocks + 2);
    space->order = COF_NEW(pool, int32_t, pixels);
    if (pool->failed)
        return false;
    /* Two blocks that run together each reach less than half-way into the block between them. */
    int32_t limit = blocks > 1 ? pixels / blocks / 2 : INT32_MAX, placed = 0;
    for (int block = 0; block < blocks; block++) {
        int32_t end = (int32_t)((int64_t)pixels * (block + 1) / blocks);
        for (int32_t pixel = (int32_t)((int64_t)pixels * block / blocks); pixel < end; pixel++)
            if (reach[pixel] < limit)
                space->order[placed++] = pixel;
        space->block_starts[block + 1] = placed;
    }
    for (int32_t pixel = 0; pixel < pixels; pixel++)
        if (reach[pixel] >= limit)
            space->order[placed++] = pixel;
    space->block_starts[blocks + 1] = pixels;
    cof_pool_release(pool, reach);
    return true;
}
