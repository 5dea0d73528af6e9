#include "spatial/layout.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECTION_AXIS = 3,
    SPACING_SAMPLES = 4096
};

/* Rounding to this many steps per spacing keeps the unit of the input out of the result. */
static const double steps_per_spacing = 4096;
/* How far from a grid line, in pitches, a rounded stage coordinate may lie. */
static const double grid_tolerance = 0.15;
/* On a grid with holes, at least this share of the points has a neighbour right before it. */
static const double adjacent_share = 0.25;

typedef struct entry {
    cof_place place;
    int32_t row;
} entry;

typedef struct workspace {
    const cof_points *points;
    cof_keyed *keyed;
    double *numbers;
    int32_t *slots; /* a hash table of positions in `keyed`, plus one */
} workspace;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    for (int axis = COF_AXES - 1; axis >= 0; axis--)
        if (a->place.at[axis] != b->place.at[axis])
            return a->place.at[axis] < b->place.at[axis] ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static void sort_entries(entry *entries, int32_t count)
{
    int32_t sorted = 1;
    while (sorted < count && compare_entries(entries + sorted - 1, entries + sorted) < 0)
        sorted++;
    if (sorted < count)
        qsort(entries, (size_t)count, sizeof *entries, compare_entries);
}

static double rounded(double spacings)
{
    return rint(spacings * steps_per_spacing) / steps_per_spacing;
}

static double coordinate(const cof_points *points, int32_t row, int axis)
{
    return axis < points->dimensions ? points->coordinates[(int64_t)row * points->dimensions + axis]
                                     : 0;
}

/* List the distinct values of one axis, and leave in each entry the number of its value. A grid has
 * few, so only those need sorting. */
static int32_t find_distinct(const workspace *work, entry *entries, int32_t count, int axis)
{
    int64_t slots = 2 * (int64_t)count;
    int32_t distinct = 0;
    memset(work->slots, 0, (size_t)slots * sizeof *work->slots);
    for (int32_t i = 0; i < count; i++) {
        double value = coordinate(work->points, entries[i].row, axis);
        cof_random hash;
        memcpy(&hash.state, &value, sizeof value);
        int32_t *slot;
        do
            slot = work->slots + cof_random_below(&hash, slots);
        while (*slot && work->keyed[*slot - 1].key != value);
        if (!*slot) {
            work->keyed[distinct] = (cof_keyed){value, distinct};
            *slot = ++distinct;
        }
        entries[i].place.at[axis] = *slot - 1;
    }
    return distinct;
}

/* Count along one axis in pitches, where the pitch is the usual gap between distinct values. */
static void number_grid_lines(const workspace *work, entry *entries, int32_t count, int axis)
{
    cof_keyed *keyed = work->keyed;
    int32_t distinct = find_distinct(work, entries, count, axis), gaps = 0;
    cof_sort_keyed(keyed, distinct);
    for (int32_t i = 1; i < distinct; i++)
        if (keyed[i].key - keyed[i - 1].key > 1e-12 * fabs(keyed[i].key))
            work->numbers[gaps++] = keyed[i].key - keyed[i - 1].key;
    double pitch = gaps > 0 ? cof_select(work->numbers, gaps, (gaps - 1) / 2) : INFINITY;
    double line = 0, line_at = keyed[0].key;
    for (int32_t i = 0; i < distinct; i++) {
        double beyond = (keyed[i].key - line_at) / pitch;
        if (fabs(beyond - rint(beyond)) < grid_tolerance) {
            line += rint(beyond);
            line_at = keyed[i].key;
            beyond = 0;
        }
        work->numbers[keyed[i].index] = line + rounded(beyond);
    }
    for (int32_t i = 0; i < count; i++)
        entries[i].place.at[axis] = work->numbers[(int32_t)entries[i].place.at[axis]];
}

static bool place_on_grid(const workspace *work, entry *entries, int32_t count)
{
    for (int axis = 0; axis < work->points->dimensions; axis++)
        number_grid_lines(work, entries, count, axis);
    sort_entries(entries, count);
    int32_t adjacent = 0, distinct = 0;
    for (int32_t i = 1; i < count; i++) {
        const cof_place *here = &entries[i].place, *before = &entries[i - 1].place;
        double distance = cof_squared_distance(here, before);
        distinct += distance > 0;
        adjacent += distance == 1 && here->at[0] - before->at[0] == 1;
    }
    return adjacent >= adjacent_share * distinct;
}

/* The median distance from a position to the nearest other one. Entries are sorted. */
static bool measure_spacing(const workspace *work, const entry *entries, int32_t count,
                            double *spacing)
{
    cof_pool pool = {0};
    cof_place *distinct = COF_NEW(&pool, cof_place, count);
    int32_t kept = 0, samples = 0;
    for (int32_t i = 0; distinct && i < count; i++)
        if (i == 0 || cof_squared_distance(&entries[i].place, &entries[i - 1].place) > 0)
            distinct[kept++] = entries[i].place;
    cof_kdtree tree;
    bool built = distinct && cof_kdtree_build(&tree, distinct, kept, &pool);
    for (int32_t i = 0; built && i < kept; i += 1 + kept / SPACING_SAMPLES) {
        int32_t nearest;
        cof_query query = {distinct[i], 1, INFINITY, kept, i};
        samples += cof_kdtree_nearest(&tree, &query, &nearest, work->numbers + samples);
    }
    *spacing = samples > 0 ? sqrt(cof_median(work->numbers, samples)) : 1;
    cof_pool_free(&pool);
    return built;
}

static bool place_scattered(const workspace *work, entry *entries, int32_t count)
{
    const cof_points *points = work->points;
    int32_t origin = entries[count / 2].row;
    double extent = 0, spacing;
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < points->dimensions; axis++) {
            double *at = entries[i].place.at + axis;
            *at = coordinate(points, entries[i].row, axis) - coordinate(points, origin, axis);
            extent = COF_MAX(extent, fabs(*at));
        }
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < points->dimensions; axis++)
            entries[i].place.at[axis] /= extent;
    if (!measure_spacing(work, entries, count, &spacing))
        return false;
    for (int32_t i = 0; i < count; i++)
        for (int axis = 0; axis < points->dimensions; axis++)
            entries[i].place.at[axis] = rounded(entries[i].place.at[axis] / spacing);
    sort_entries(entries, count);
    return true;
}

static cof_status check_points(const cof_points *points, int *section_count, cof_error *error)
{
    if (!points || points->count < 1 || !points->coordinates)
        return COF_FAIL(error, COF_BAD_INPUT,
                        "there are no coordinates; add columns named x and y, or give --coords");
    if (points->dimensions < 2 || points->dimensions > 3 || points->count >= INT32_MAX)
        return COF_FAIL(error, COF_BAD_CALL, "give fewer than %d points in 2 or 3 dimensions",
                        INT32_MAX);
    *section_count = 1;
    for (int32_t row = 0; row < points->count; row++) {
        for (int axis = 0; axis < points->dimensions; axis++)
            if (!(fabs(coordinate(points, row, axis)) < 1e300))
                return COF_FAIL(error, COF_BAD_INPUT,
                                "row %d: coordinate %c is missing or infinite", row + 1,
                                "xyz"[axis]);
        int32_t section = points->sections ? points->sections[row] : 0;
        if (section < 0 || section >= points->count)
            return COF_FAIL(error, COF_BAD_CALL, "row %d: sections are numbered from 0", row + 1);
        *section_count = COF_MAX(*section_count, section + 1);
    }
    return COF_OK;
}

static void group_by_section(cof_layout *layout, const cof_points *points, const bool *keep,
                             entry *entries)
{
    int32_t *starts = layout->section_starts;
    for (int32_t row = 0; row < points->count; row++)
        starts[points->sections ? points->sections[row] : 0] += !keep || keep[row];
    for (int section = 1; section <= layout->section_count; section++)
        starts[section] += starts[section - 1];
    layout->count = starts[layout->section_count];
    for (int32_t row = (int32_t)points->count - 1; row >= 0; row--) {
        int32_t section = points->sections ? points->sections[row] : 0;
        if (!keep || keep[row])
            entries[--starts[section]] = (entry){{{[SECTION_AXIS] = 2 * COF_FAR * section}}, row};
    }
}

cof_status cof_layout_places(cof_layout *layout, const cof_points *points, const bool *keep,
                             cof_pool *pool, cof_error *error)
{
    *layout = (cof_layout){.dimensions = 2, .is_grid = true};
    cof_status status = check_points(points, &layout->section_count, error);
    if (status != COF_OK)
        return status;
    cof_pool scratch = {0};
    workspace work = {points, COF_NEW(&scratch, cof_keyed, points->count),
                      COF_NEW(&scratch, double, points->count),
                      COF_NEW(&scratch, int32_t, (2 * points->count))};
    entry *entries = COF_NEW(&scratch, entry, points->count);
    layout->section_starts = COF_NEW(pool, int32_t, layout->section_count + 1);
    layout->rows = COF_NEW(pool, int32_t, points->count);
    layout->places = COF_NEW(pool, cof_place, points->count);
    bool ok = !scratch.failed && !pool->failed;
    if (ok)
        group_by_section(layout, points, keep, entries);
    for (int section = 0; ok && section < layout->section_count; section++) {
        entry *first = entries + layout->section_starts[section];
        int32_t count = layout->section_starts[section + 1] - layout->section_starts[section];
        if (count > 0 && !place_on_grid(&work, first, count)) {
            layout->is_grid = false;
            ok = place_scattered(&work, first, count);
        }
        if (count > 0 && first[0].place.at[2] != first[count - 1].place.at[2])
            layout->dimensions = 3;
    }
    layout->is_lattice = layout->is_grid;
    for (int32_t i = 0; ok && i < layout->count; i++) {
        cof_place place = layout->places[i] = entries[i].place;
        layout->rows[i] = entries[i].row;
        for (int axis = 0; axis < 3; axis++)
            layout->is_lattice &= place.at[axis] == rint(place.at[axis]);
        layout->is_lattice &= i == 0 || cof_squared_distance(&place, &entries[i - 1].place) > 0;
    }
    cof_pool_free(&scratch);
    return ok ? COF_OK : COF_FAIL_MEMORY(error);
}

cof_status cof_layout_points(cof_layout *layout, const cof_points *points, const bool *keep,
                             cof_pool *pool, cof_error *error)
{
    cof_status status = cof_layout_places(layout, points, keep, pool, error);
    if (status == COF_OK && !cof_kdtree_build(&layout->tree, layout->places, layout->count, pool))
        return COF_FAIL_MEMORY(error);
    return status;
}
