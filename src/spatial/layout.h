/* Points in the form that all spatial code works on: measured in neighbour spacings, and numbered
 * line by line, so that neighbours have nearby numbers whatever the order of the input. */
#ifndef COF_SPATIAL_LAYOUT_H
#define COF_SPATIAL_LAYOUT_H

#include "base/job.h"
#include "cofactor/matrix.h"
#include "spatial/kdtree.h"

/** No two points further apart than this are neighbours; sections lie further apart still. */
#define COF_FAR 1e6

typedef struct cof_layout {
    int32_t count;
    int32_t *rows;     /**< each point's number in the input */
    cof_place *places; /**< sorted by section, z, y and x */
    int section_count;
    int32_t *section_starts; /**< section_count + 1 point numbers */
    int dimensions;          /**< 2 when every section is flat */
    bool is_grid;            /**< rectangular, with each axis divided by its own pitch */
    bool is_lattice;         /**< a grid with no point off it and none repeated */
    cof_kdtree tree;
} cof_layout;

/** Lay out the points for which `keep` (which may be NULL) is true. Costs O(count log count). */
cof_status cof_layout_points(cof_layout *layout, const cof_points *points, const bool *keep,
                             cof_pool *pool, cof_error *error);

/** The same without the tree, which is most of the cost on a grid. */
cof_status cof_layout_places(cof_layout *layout, const cof_points *points, const bool *keep,
                             cof_pool *pool, cof_error *error);

/** About `wanted` of the points, in small patches that are spread evenly. The sample's `rows` are
 *  points of `whole`, and it has one section. False when out of memory. */
bool cof_layout_patches(cof_layout *sample, const cof_layout *whole, int32_t wanted,
                        cof_pool *pool);

static inline bool cof_layout_repeats(const cof_layout *layout, int32_t point)
{
    const cof_place *place = layout->places + point;
    return (point > 0 && cof_squared_distance(place, place - 1) == 0) ||
           (point + 1 < layout->count && cof_squared_distance(place, place + 1) == 0);
}

#endif
