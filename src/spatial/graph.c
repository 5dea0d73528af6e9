#include "spatial/graph.h"

#include "base/error.h"

#include <math.h>

typedef struct mirroring {
    const cof_stencils *directed;
    cof_sources sources;
} mirroring;

static bool links_repeat(const void *context, int32_t point, cof_stencil previous)
{
    (void)previous;
    const mirroring *of = context;
    return cof_sources_repeat(&of->sources, of->directed, point);
}

static int32_t make_links(const void *context, int32_t point, int32_t *marks, int32_t *offsets,
                          double *weights)
{
    (void)marks;
    const mirroring *of = context;
    cof_stencil own = cof_stencil_at(of->directed, point);
    int32_t length = own.length;
    for (int32_t i = 0; i < own.length; i++) {
        offsets[i] = own.offsets[i];
        weights[i] = own.weights[i] / 2;
    }
    for (int64_t at = of->sources.starts[point]; at < of->sources.starts[point + 1]; at++) {
        int32_t source = of->sources.points[at], i = 0;
        while (i < own.length && offsets[i] != source - point)
            i++;
        if (i == own.length) {
            i = length++;
            offsets[i] = source - point;
            weights[i] = 0;
        }
        weights[i] += cof_stencil_at(of->directed, source).weights[of->sources.positions[at]] / 2;
    }
    return length;
}

cof_status cof_graph_symmetrize(cof_stencils *graph, const cof_stencils *directed, int32_t points,
                                cof_pool *pool, cof_job *job, cof_error *error)
{
    cof_pool scratch = {0};
    mirroring of = {.directed = directed};
    cof_status status;
    if (cof_stencil_sources(&of.sources, directed, points, &scratch)) {
        cof_stencil_maker maker = {links_repeat, make_links, &of,
                                   COF_MOST_NEIGHBOURS + of.sources.most, false};
        status = cof_make_stencils(graph, points, &maker, pool, job, error);
    } else {
        status = COF_FAIL_MEMORY(error);
    }
    cof_pool_free(&scratch);
    return status;
}

/* A flat grid links corners too, weighted so that a border costs the same in every direction and a
 * pixel's weights still add up to 4. With sides alone, smoothing draws rectangles. */
cof_status cof_graph_link(cof_stencils *graph, const cof_layout *layout, cof_pool *pool,
                          cof_job *job, cof_error *error)
{
    bool flat_grid = layout->is_grid && layout->dimensions == 2;
    double radius = flat_grid ? 1.5 : layout->is_grid ? 1.2 : 20;
    cof_pool scratch = {0};
    cof_stencils nearest;
    cof_status status = cof_nearest_stencils(&nearest, layout, flat_grid ? 8 : 6, radius, false,
                                             &scratch, job, error);
    if (status == COF_OK) {
        for (int64_t i = 0; i < nearest.starts[nearest.count]; i++)
            nearest.weights[i] = !flat_grid               ? 1
                                 : nearest.weights[i] > 1 ? M_SQRT2 - 1
                                                          : 2 - M_SQRT2;
        status = cof_graph_symmetrize(graph, &nearest, layout->count, pool, job, error);
    }
    cof_pool_free(&scratch);
    return status;
}
