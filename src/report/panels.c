#include "report/panels.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PLANES = 100,
    SLABS = 12, /* for more distinct depths than that */
    NEIGHBOURS = 8,
    SAMPLES = 1024,
    MOST_MEASURED = 20000,
    MOST_SHARING = 24,
    /* A grid whose pitches differ by more has its axes in different units. */
    MOST_ASPECT = 12,
    /* Empty stretches of up to this many spacings are part of the tissue. */
    ORDINARY_GAP = 20
};

static double given(const cof_points *points, const cof_layout *layout, int32_t point, int axis)
{
    return points->coordinates[(int64_t)layout->rows[point] * points->dimensions + axis];
}

static cof_status lay_out_flat(cof_layout *layout, const cof_points *points, cof_pool *pool,
                               cof_error *error)
{
    cof_points flat = *points;
    if (points->dimensions == 3) {
        double *xy = COF_NEW(pool, double, 2 * points->count);
        for (int64_t i = 0; xy && i < 2 * points->count; i++)
            xy[i] = points->coordinates[i / 2 * 3 + i % 2];
        flat = (cof_points){points->count, 2, xy, points->sections};
    }
    return pool->failed ? COF_FAIL_MEMORY(error)
                        : cof_layout_places(layout, &flat, NULL, pool, error);
}

/* Append a section's panels. `order` receives its points, panel by panel. */
static void split_into_planes(cof_panels *panels, const cof_points *points, int section,
                              cof_keyed *keyed, int32_t *order)
{
    const cof_layout *layout = &panels->layout;
    int32_t first = layout->section_starts[section], depths = 1;
    int32_t count = layout->section_starts[section + 1] - first;
    bool is_flat = points->dimensions == 2;
    for (int32_t i = 0; i < count; i++)
        keyed[i] = (cof_keyed){is_flat ? 0 : given(points, layout, first + i, 2), first + i};
    if (!is_flat)
        cof_sort_keyed(keyed, count);
    for (int32_t i = 1; i < count; i++)
        depths += keyed[i].key != keyed[i - 1].key;
    int64_t least = depths > MOST_PLANES || depths > count / 2 ? cof_divide_up(count, SLABS) : 1;
    cof_panel *panel = NULL;
    for (int32_t i = 0; i < count; i++) {
        if (!panel || (keyed[i].key != panel->high_z && panel->count >= least)) {
            panel = &panels->list[panels->count++];
            *panel = (cof_panel){.section = section,
                                 .is_plane = depths > 1,
                                 .low_z = keyed[i].key,
                                 .points = order + first + i};
        }
        panel->high_z = keyed[i].key;
        panel->points[panel->count++] = (int32_t)keyed[i].index;
    }
}

/* The distances to a point's nearest, fourth nearest and furthest neighbour; 1 without any. */
static void measure_neighbourhood(const cof_kdtree *tree, int32_t point, double distances[3])
{
    int32_t found[NEIGHBOURS];
    double squared[NEIGHBOURS];
    cof_query query = {tree->places[point], NEIGHBOURS, COF_FAR, tree->count, point};
    int count = cof_kdtree_nearest(tree, &query, found, squared);
    const int ranks[3] = {1, 4, NEIGHBOURS};
    for (int i = 0; i < 3; i++)
        distances[i] = count > 0 ? sqrt(squared[COF_MIN(ranks[i], count) - 1]) : 1;
}

/* Points of a hexagonal or tilted grid just fill their cells, so that holes show. Scattered points
 * reach further where they are sparse, so that chance gaps close. */
static void measure_reach(cof_panels *panels, const cof_kdtree *tree, cof_job *job)
{
    double samples[3][SAMPLES], usual[3];
    int count = COF_MIN(tree->count, SAMPLES);
    for (int i = 0; i < count; i++) {
        measure_neighbourhood(tree, (int32_t)((int64_t)i * tree->count / count), usual);
        for (int kind = 0; kind < 3; kind++)
            samples[kind][i] = usual[kind];
    }
    for (int kind = 0; kind < 3; kind++)
        usual[kind] = cof_median(samples[kind], count);
    bool is_regular = usual[0] > 0.85 * usual[1];
    double reach = COF_MAX(is_regular ? 0.72 * usual[1] : 1.25 * usual[2], 0.72);
    panels->border = is_regular ? reach : reach / 4;
    /* Among many points, those that are next to each other in the tree share one measurement. */
    int32_t run = (int32_t)COF_MIN(cof_divide_up(tree->count, MOST_MEASURED), MOST_SHARING);
#pragma omp parallel for num_threads(job->threads) schedule(static) if (!is_regular)
    for (int32_t first = 0; first < tree->count; first += run) {
        double own[3] = {0};
        if (!is_regular)
            measure_neighbourhood(tree, tree->order[first], own);
        for (int32_t i = first; i < COF_MIN(first + run, tree->count); i++)
            panels->reach[tree->order[i]] =
                (float)COF_MIN(COF_MAX(reach, 0.9 * own[2]), 2.5 * reach);
    }
}

static bool find_reach(cof_panels *panels, bool has_planes, cof_pool *pool, cof_job *job)
{
    cof_layout *layout = &panels->layout;
    for (int i = 0; has_planes && i < panels->count; i++)
        for (int32_t j = 0; j < panels->list[i].count; j++)
            layout->places[panels->list[i].points[j]].at[2] = COF_FAR * i;
    panels->reach = COF_NEW(pool, float, layout->count);
    if (!panels->reach || !cof_kdtree_build(&layout->tree, layout->places, layout->count, pool))
        return false;
    measure_reach(panels, &layout->tree, job);
    return true;
}

/* False when every stretch of half an ordinary gap holds a point, which spares a sort. */
static bool may_have_gaps(const cof_place *places, int32_t count, int axis, double extent,
                          cof_keyed *scratch)
{
    const double width = ORDINARY_GAP / 2.0;
    if (extent / width >= count)
        return true;
    int32_t stretches = (int32_t)(extent / width) + 1, occupied = 0;
    memset(scratch, 0, stretches * sizeof *scratch);
    for (int32_t i = 0; i < count; i++)
        occupied += scratch[(int32_t)(places[i].at[axis] / width)].index++ == 0;
    return occupied < stretches;
}

/* Shrink the empty stretches that would dwarf the occupied ones. Returns the new extent. */
static double shorten_gaps(cof_panels *panels, cof_place *places, int32_t count, int axis,
                           cof_keyed *keyed)
{
    for (int32_t i = 0; i < count; i++)
        keyed[i] = (cof_keyed){places[i].at[axis], i};
    cof_sort_keyed(keyed, count);
    double occupied = 0, position = 0;
    int32_t gaps = 0;
    for (int32_t i = 1; i < count; i++) {
        double step = keyed[i].key - keyed[i - 1].key;
        occupied += step <= ORDINARY_GAP ? step : 0;
        gaps += step > ORDINARY_GAP;
    }
    double widest = ORDINARY_GAP + occupied / COF_MAX(gaps, 1);
    for (int32_t i = 1; i < count; i++) {
        double step = keyed[i].key - keyed[i - 1].key;
        panels->shortened |= step > widest;
        places[keyed[i].index].at[axis] = position += step > widest ? ceil(widest / 8) : step;
    }
    places[keyed[0].index].at[axis] = 0;
    return position;
}

static cof_frame frame_section(cof_panels *panels, const cof_points *points, int section,
                               cof_keyed *keyed)
{
    const cof_layout *layout = &panels->layout;
    int32_t first = layout->section_starts[section], end = layout->section_starts[section + 1];
    cof_place *places = layout->places;
    cof_frame frame;
    double pitch[2];
    for (int axis = 0; axis < 2; axis++) {
        int32_t low = first, high = first;
        for (int32_t i = first; i < end; i++) {
            low = places[i].at[axis] < places[low].at[axis] ? i : low;
            high = places[i].at[axis] > places[high].at[axis] ? i : high;
        }
        double origin = places[low].at[axis];
        frame.extent[axis] = places[high].at[axis] - origin;
        pitch[axis] = (given(points, layout, high, axis) - given(points, layout, low, axis)) /
                      frame.extent[axis];
        for (int32_t i = first; i < end; i++)
            places[i].at[axis] -= origin;
    }
    double aspect = pitch[1] / pitch[0];
    frame.aspect = aspect < MOST_ASPECT && aspect * MOST_ASPECT > 1 ? aspect : 1;
    bool is_sparse = (frame.extent[0] + 1) * (frame.extent[1] + 1) > 2.0 * (end - first);
    for (int axis = 0; is_sparse && axis < 2; axis++)
        if (may_have_gaps(places + first, end - first, axis, frame.extent[axis], keyed))
            frame.extent[axis] = shorten_gaps(panels, places + first, end - first, axis, keyed);
    return frame;
}

cof_status cof_panels_make(cof_panels *panels, const cof_points *points, cof_pool *pool,
                           cof_job *job, cof_error *error)
{
    *panels = (cof_panels){.border = 0.5};
    const cof_layout *layout = &panels->layout;
    cof_status status = lay_out_flat(&panels->layout, points, pool, error);
    if (status != COF_OK)
        return status;
    int64_t most_panels =
        (int64_t)layout->section_count * (points->dimensions > 2 ? MOST_PLANES : 1);
    panels->list = COF_NEW(pool, cof_panel, COF_MIN(most_panels, layout->count));
    cof_keyed *keyed = COF_NEW(pool, cof_keyed, layout->count);
    int32_t *order = COF_NEW(pool, int32_t, layout->count);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    for (int section = 0; section < layout->section_count; section++)
        split_into_planes(panels, points, section, keyed, order);
    if (!layout->is_grid && !find_reach(panels, points->dimensions > 2, pool, job))
        return COF_FAIL_MEMORY(error);
    for (int i = 0; i < panels->count; i++) {
        cof_panel *panel = &panels->list[i];
        bool starts_section = i == 0 || panel[-1].section != panel->section;
        panel->frame =
            starts_section ? frame_section(panels, points, panel->section, keyed) : panel[-1].frame;
    }
    return COF_OK;
}
