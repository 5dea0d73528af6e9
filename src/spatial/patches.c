#include "spatial/layout.h"

#include <math.h>

/* Multiples of these irrational numbers spread evenly in any number of dimensions. */
static const double spreads[COF_AXES] = {0.7548776662466927, 0.5698402909980532, 0.4142135623730951,
                                         0.6180339887498949};

static bool in_sample(const cof_place *place, double side, double share)
{
    double sum = 0;
    for (int axis = 0; axis < COF_AXES; axis++)
        sum += spreads[axis] * floor(place->at[axis] / side);
    return sum - floor(sum) < share;
}

bool cof_layout_patches(cof_layout *sample, const cof_layout *whole, int32_t wanted, cof_pool *pool)
{
    /* Some 150 points each; scattered points lie about two spacings apart on average. */
    double side = (whole->dimensions == 3 ? 6 : 12) * (whole->is_grid ? 1 : 2);
    double share = (double)wanted / whole->count;
    *sample = (cof_layout){.dimensions = whole->dimensions,
                           .is_grid = whole->is_grid,
                           .is_lattice = whole->is_lattice,
                           .section_count = 1,
                           .section_starts = COF_NEW(pool, int32_t, 2)};
    /* Points that crowd into a few patches may all be missed. */
    for (;; share *= 2) {
        sample->count = 0;
        for (int32_t point = 0; point < whole->count; point++)
            sample->count += in_sample(whole->places + point, side, share);
        if (sample->count >= wanted / 2 || share >= 1)
            break;
    }
    sample->rows = COF_NEW(pool, int32_t, sample->count);
    sample->places = COF_NEW(pool, cof_place, sample->count);
    if (pool->failed)
        return false;
    for (int32_t point = 0, taken = 0; point < whole->count; point++)
        if (in_sample(whole->places + point, side, share)) {
            sample->rows[taken] = point;
            sample->places[taken++] = whole->places[point];
        }
    sample->section_starts[1] = sample->count;
    return cof_kdtree_build(&sample->tree, sample->places, sample->count, pool);
}
