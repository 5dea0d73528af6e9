#include "report/sheet.h"

#include "base/numbers.h"

#include <math.h>

/* Lengths are in dots. */
enum {
    USUAL_SIDE = 1000,
    LARGEST_SIDE = 4096,
    USUAL_SMALL_SIDE = 260,
    LARGEST_SMALL_SIDE = 400,
    ALL_SMALL_DOTS = 6000000,
    LARGEST_CELL = 60,
    MOST_ELONGATION = 30,
    MOST_PANELS = 400,
    BAND = 64
};

static double panel_length(const cof_panels *panels, int panel, int axis)
{
    const cof_frame *frame = &panels->list[panel].frame;
    return (frame->extent[axis] + 2 * panels->border) * (axis == 1 ? frame->aspect : 1);
}

/* `side` is the longer side that the panel aims for. */
static cof_slot scale_panel(const cof_panels *panels, int panel, double side)
{
    const cof_frame *frame = &panels->list[panel].frame;
    cof_slot slot = {0};
    double longer = COF_MAX(panel_length(panels, panel, 0), panel_length(panels, panel, 1));
    double unit = COF_MIN(side / longer, LARGEST_CELL);
    /* On a grid a cell is a whole number of dots, since unequal cells would show as stripes. */
    double narrow = unit * COF_MIN(frame->aspect, 1);
    bool whole = !panels->reach && narrow >= 0.99;
    if (whole)
        unit *= rint(narrow) / narrow;
    for (int axis = 0; axis < 2; axis++) {
        double cell = unit * (axis == 1 ? frame->aspect : 1);
        slot.cell[axis] = whole ? rint(cell) : cell;
        /* A line scan would be too thin to see. */
        double least_cell = side / MOST_ELONGATION / (frame->extent[axis] + 1);
        if (!panels->reach && slot.cell[axis] < least_cell)
            slot.cell[axis] = ceil(least_cell);
        slot.size[axis] = (int)ceil((frame->extent[axis] + 2 * panels->border) * slot.cell[axis]);
    }
    return slot;
}

static void arrange(cof_sheet *sheet, double usual_side, double largest_side, bool titled)
{
    const cof_panels *panels = sheet->panels;
    int shown = sheet->shown, tallest = 0;
    double shape = 0, finest = 0;
    for (int i = 0; i < shown; i++) {
        double width = panel_length(panels, i, 0), height = panel_length(panels, i, 1);
        shape += height / width / shown;
        finest = COF_MAX(finest, COF_MAX(width, height) / COF_MIN(panels->list[i].frame.aspect, 1));
    }
    int rows = (int)cof_divide_up(shown, (int)COF_MIN(ceil(sqrt(shown * shape)), shown));
    int columns = (int)cof_divide_up(shown, rows);
    double across = sqrt(shown);
    double side = COF_MIN(COF_MAX(usual_side / sqrt(across), finest), largest_side / across);
    for (int i = 0; i < shown; i++) {
        sheet->slots[i] = scale_panel(panels, i, side);
        sheet->slot_width = COF_MAX(sheet->slot_width, sheet->slots[i].size[0]);
        tallest = COF_MAX(tallest, sheet->slots[i].size[1]);
    }
    sheet->text = (int)COF_MAX(14, side * across / 80);
    if (titled && shown > 1) {
        sheet->title_room = 2 * sheet->text;
        sheet->slot_width = COF_MAX(sheet->slot_width, 10 * sheet->text);
    }
    int gap = titled ? 2 * sheet->text : (int)ceil(side / 25);
    int step[2] = {sheet->slot_width + gap, sheet->title_room + tallest + gap};
    for (int i = 0; i < shown; i++) {
        sheet->slots[i].corner[0] = i % columns * step[0];
        sheet->slots[i].corner[1] = i / columns * step[1] + sheet->title_room;
    }
    sheet->width = columns * step[0] - gap;
    sheet->height = (int)cof_divide_up(shown, columns) * step[1] - gap;
}

static int32_t *slot_row(const cof_sheet *sheet, const cof_slot *slot, int row)
{
    return sheet->owners + (int64_t)(slot->corner[1] + row) * sheet->width + slot->corner[0];
}

static void paint_cells(const cof_sheet *sheet, const cof_panel *panel, const cof_slot *slot)
{
    const cof_layout *layout = &sheet->panels->layout;
    int width = (int)ceil(slot->cell[0]), height = (int)ceil(slot->cell[1]);
    for (int32_t i = 0; i < panel->count; i++) {
        const double *at = layout->places[panel->points[i]].at;
        int left = (int)(at[0] * slot->cell[0]), top = (int)(at[1] * slot->cell[1]);
        int right = COF_MIN(left + width, slot->size[0]);
        int32_t owner = 1 + layout->rows[panel->points[i]];
        for (int row = top; row < COF_MIN(top + height, slot->size[1]); row++)
            for (int32_t *dots = slot_row(sheet, slot, row), x = left; x < right; x++)
                dots[x] = owner;
    }
}

/* Each dot of the rows from `top` to `bottom` goes to the nearest point that reaches it. */
static void paint_nearest(const cof_sheet *sheet, const cof_panel *panel, const cof_slot *slot,
                          int top, int bottom, float *nearest)
{
    const cof_panels *panels = sheet->panels;
    for (int64_t i = (int64_t)top * sheet->slot_width; i < (int64_t)bottom * sheet->slot_width; i++)
        nearest[i] = INFINITY;
    for (int32_t i = 0; i < panel->count; i++) {
        int32_t point = panel->points[i], owner = 1 + panels->layout.rows[point];
        const double *at = panels->layout.places[point].at;
        float x = (float)((at[0] + panels->border) * slot->cell[0]);
        float y = (float)((at[1] + panels->border) * slot->cell[1]);
        float radius =
            (float)COF_MAX(panels->reach[point] * COF_MAX(slot->cell[0], slot->cell[1]), 1);
        int last_row = (int)COF_MIN(y + radius, bottom - 1);
        for (int row = (int)COF_MAX(y - radius + 1, top); row <= last_row; row++) {
            float rise = (row - y) * (row - y), half = sqrtf(COF_MAX(radius * radius - rise, 0));
            float *best = nearest + (int64_t)row * sheet->slot_width;
            int32_t *dots = slot_row(sheet, slot, row);
            int last = (int)COF_MIN(x + half, slot->size[0] - 1);
            for (int column = (int)COF_MAX(x - half + 1, 0); column <= last; column++) {
                float distance = (column - x) * (column - x) + rise;
                dots[column] += (owner - dots[column]) & -(distance < best[column]);
                best[column] = COF_MIN(distance, best[column]);
            }
        }
    }
}

static bool make_sheet(cof_sheet *sheet, const cof_panels *panels, double usual_side,
                       double largest_side, cof_pool *pool, const cof_job *job)
{
    *sheet = (cof_sheet){.panels = panels, .shown = COF_MIN(panels->count, MOST_PANELS)};
    if (!(sheet->slots = COF_NEW(pool, cof_slot, sheet->shown)))
        return false;
    arrange(sheet, usual_side, largest_side, usual_side == USUAL_SIDE);
    sheet->owners = COF_NEW(pool, int32_t, ((int64_t)sheet->width * sheet->height));
    float *nearest =
        COF_NEW(pool, float, panels->reach ? (int64_t)sheet->slot_width * sheet->height : 0);
    for (int i = 0; i < sheet->shown && !pool->failed; i++) {
        const cof_slot *slot = &sheet->slots[i];
        if (!panels->reach) {
            paint_cells(sheet, &panels->list[i], slot);
            continue;
        }
        int bands = (int)COF_MIN(job->threads, cof_divide_up(slot->size[1], BAND));
#pragma omp parallel for num_threads(bands)
        for (int band = 0; band < bands; band++)
            paint_nearest(sheet, &panels->list[i], slot, band * slot->size[1] / bands,
                          (band + 1) * slot->size[1] / bands, nearest);
    }
    cof_pool_release(pool, nearest);
    return !pool->failed;
}

bool cof_sheet_large(cof_sheet *sheet, const cof_panels *panels, cof_pool *pool, const cof_job *job)
{
    return make_sheet(sheet, panels, USUAL_SIDE, LARGEST_SIDE, pool, job);
}

bool cof_sheet_small(cof_sheet *sheet, const cof_panels *panels, int count, cof_pool *pool,
                     const cof_job *job)
{
    double largest = COF_MIN(sqrt((double)ALL_SMALL_DOTS / COF_MAX(count, 1)), LARGEST_SMALL_SIDE);
    return make_sheet(sheet, panels, USUAL_SMALL_SIDE, largest, pool, job);
}

const char *cof_sheet_title(const cof_sheet *sheet, int panel, const char *const *sections,
                            cof_pool *pool)
{
    const cof_panel *of = &sheet->panels->list[panel];
    const char *section = sheet->panels->layout.section_count < 2 ? ""
                          : sections                              ? sections[of->section]
                                     : cof_pool_format(pool, "Section %d", of->section + 1);
    const char *title = section;
    if (section && of->is_plane)
        title =
            cof_pool_format(pool, of->low_z == of->high_z ? "%s%sz = %g" : "%s%sz = %.4g to %.4g",
                            section, *section ? "  " : "", of->low_z, of->high_z);
    return title ? title : "";
}

const char *cof_sheet_note(const cof_sheet *sheet, cof_pool *pool)
{
    const char *note = sheet->panels->shortened ? "Wide empty stretches are shortened. " : "";
    if (sheet->shown < sheet->panels->count)
        note = cof_pool_format(pool, "%sThe first %d of %d panels. ", note, sheet->shown,
                               sheet->panels->count);
    return note ? note : "";
}
