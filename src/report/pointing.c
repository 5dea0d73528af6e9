/* On a grid, each column and row of dots has one coordinate, so two short lists serve any number of
 * pixels. Other points are listed one by one; past a limit they get the lists too, as an
 * approximation. */
#include "report/pointing.h"

#include "base/numbers.h"

#include <math.h>

enum {
    MOST_LISTED = 100000
};

static double given(const cof_map *map, const cof_sheet *sheet, int32_t point, int axis)
{
    int64_t row = sheet->panels->layout.rows[point];
    return map->points->coordinates[row * map->points->dimensions + axis];
}

/* For each dot along the axis, the coordinate of a point whose centre is there, or NaN. Returns
 * whether all such points agree. */
static bool put_axis(cof_page *page, const cof_map *map, const cof_sheet *sheet, int number,
                     int axis)
{
    const cof_panel *panel = &sheet->panels->list[number];
    const cof_slot *slot = &sheet->slots[number];
    int size = slot->size[axis];
    double *values = COF_NEW(&page->pool, double, size);
    if (!values)
        return false;
    for (int dot = 0; dot < size; dot++)
        values[dot] = NAN;
    bool agree = true;
    for (int32_t i = 0; i < panel->count; i++) {
        int dot = (int)cof_sheet_centre(sheet, number, panel->points[i], axis) - slot->corner[axis];
        double value = given(map, sheet, panel->points[i], axis);
        double *kept = &values[COF_MIN(dot, size - 1)];
        agree &= isnan(*kept) || *kept == value;
        *kept = value;
    }
    cof_put(&page->extra, " data-%c=\"", "xy"[axis]);
    cof_put_base64(&page->extra, values, size * sizeof *values);
    cof_put(&page->extra, "\"");
    cof_pool_release(&page->pool, values);
    return agree;
}

/* Per point: its centre in dots, then its coordinates. */
static void put_points(cof_page *page, const cof_map *map, const cof_sheet *sheet, int number)
{
    const cof_panel *panel = &sheet->panels->list[number];
    double(*points)[4] = cof_pool_allocate(&page->pool, panel->count, sizeof *points);
    if (!points)
        return;
    for (int32_t i = 0; i < panel->count; i++)
        for (int axis = 0; axis < 2; axis++) {
            points[i][axis] = cof_sheet_centre(sheet, number, panel->points[i], axis);
            points[i][2 + axis] = given(map, sheet, panel->points[i], axis);
        }
    cof_put(&page->extra, " data-points=\"");
    cof_put_base64(&page->extra, points, panel->count * sizeof *points);
    cof_put(&page->extra, "\"");
    cof_pool_release(&page->pool, points);
}

void cof_put_pointing(cof_page *page, const cof_map *map, const cof_sheet *sheet)
{
    bool is_grid = !sheet->panels->reach, are_few = map->points->count <= MOST_LISTED;
    cof_put(&page->extra, "<div id=\"panels\" hidden>");
    for (int i = 0; i < sheet->shown; i++) {
        const cof_slot *slot = &sheet->slots[i];
        cof_put(&page->extra, "<i data-title=\"%s\" data-box=\"%d,%d,%d,%d\" data-cell=\"%f,%f\"",
                cof_sheet_title(sheet, i, map->section_names, &page->pool), slot->corner[0],
                slot->corner[1], slot->size[0], slot->size[1], is_grid * slot->cell[0],
                is_grid * slot->cell[1]);
        bool exact = is_grid;
        for (int axis = 0; axis < 2 && (is_grid || !are_few); axis++)
            exact &= put_axis(page, map, sheet, i, axis);
        if (!exact && are_few)
            put_points(page, map, sheet, i);
        cof_put(&page->extra, "%s></i>", exact || are_few ? "" : " data-rough");
    }
    cof_put(&page->extra, "</div>");
}
