#include "report/map.h"

#include "base/error.h"
#include "base/numbers.h"
#include "report/lettering.h"
#include "report/panels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Lengths are in dots. */
enum {
    USUAL_SIDE = 1000,
    LARGEST_SIDE = 4096,
    LARGEST_CELL = 60,
    MOST_PANELS = 400,
    MOST_KEYS = 96,
    TEXT_ROOM = 80
};

/* How a panel's spacings turn into dots. */
typedef struct panel_scale {
    double cell[2];
    int size[2];
} panel_scale;

typedef struct map_page {
    const cof_map *map;
    cof_panels panels;
    cof_canvas *canvas;
    int shown, columns;
    double side; /* the longer side that each panel aims for */
    int slot[2]; /* the largest panel */
    int text, title_room;
    int64_t *sizes; /* of the background, then of each segment */
} map_page;

static double panel_length(const map_page *page, const cof_frame *frame, int axis)
{
    return (frame->extent[axis] + 2 * page->panels.border) * (axis == 1 ? frame->aspect : 1);
}

static panel_scale scale_of(const map_page *page, const cof_frame *frame)
{
    panel_scale scale;
    double width = panel_length(page, frame, 0);
    double height = panel_length(page, frame, 1);
    double unit = COF_MIN(page->side / COF_MAX(width, height), LARGEST_CELL);
    /* On a grid a cell is a whole number of dots, since unequal cells would show as stripes. */
    double narrow = unit * COF_MIN(frame->aspect, 1);
    bool whole = !page->panels.reach && narrow >= 0.99;
    if (whole)
        unit *= rint(narrow) / narrow;
    for (int axis = 0; axis < 2; axis++) {
        double cell = unit * (axis == 1 ? frame->aspect : 1);
        scale.cell[axis] = whole ? rint(cell) : cell;
        scale.size[axis] =
            (int)ceil((frame->extent[axis] + 2 * page->panels.border) * scale.cell[axis]);
    }
    return scale;
}

static void arrange_panels(map_page *page)
{
    page->shown = COF_MIN(page->panels.count, MOST_PANELS);
    double shape = 0, finest = 0;
    for (int i = 0; i < page->shown; i++) {
        const cof_frame *frame = &page->panels.list[i].frame;
        double width = panel_length(page, frame, 0);
        double height = panel_length(page, frame, 1);
        shape += height / width / page->shown;
        finest = COF_MAX(finest, COF_MAX(width, height) / COF_MIN(frame->aspect, 1));
    }
    int columns = (int)COF_MIN(ceil(sqrt(page->shown * shape)), page->shown);
    int rows = (int)cof_divide_up(page->shown, columns);
    page->columns = (int)cof_divide_up(page->shown, rows);
    double across = sqrt(page->shown);
    page->side = COF_MIN(COF_MAX(USUAL_SIDE / sqrt(across), finest), LARGEST_SIDE / across);
    for (int i = 0; i < page->shown; i++) {
        panel_scale scale = scale_of(page, &page->panels.list[i].frame);
        for (int axis = 0; axis < 2; axis++)
            page->slot[axis] = COF_MAX(page->slot[axis], scale.size[axis]);
    }
    page->text = (int)COF_MAX(14, page->side * across / 80);
    if (page->shown > 1) {
        page->title_room = 2 * page->text;
        page->slot[0] = COF_MAX(page->slot[0], 10 * page->text);
    }
}

static uint8_t colour_of(const map_page *page, int32_t point)
{
    return cof_canvas_colour(page->map->labels[page->panels.layout.rows[point]]);
}

static void paint_cells(const map_page *page, const cof_panel *panel, panel_scale scale, int left,
                        int top)
{
    for (int32_t i = 0; i < panel->count; i++) {
        const double *at = page->panels.layout.places[panel->points[i]].at;
        cof_canvas_fill(page->canvas, left + (int)(at[0] * scale.cell[0]),
                        top + (int)(at[1] * scale.cell[1]), (int)ceil(scale.cell[0]),
                        (int)ceil(scale.cell[1]), colour_of(page, panel->points[i]));
    }
}

/* Each dot takes the colour of the nearest point that reaches it. */
static void paint_nearest(const map_page *page, const cof_panel *panel, panel_scale scale, int left,
                          int top, float *nearest)
{
    for (int64_t i = 0; i < (int64_t)scale.size[0] * scale.size[1]; i++)
        nearest[i] = INFINITY;
    for (int32_t i = 0; i < panel->count; i++) {
        int32_t point = panel->points[i];
        const double *at = page->panels.layout.places[point].at;
        float x = (float)((at[0] + page->panels.border) * scale.cell[0]);
        float y = (float)((at[1] + page->panels.border) * scale.cell[1]);
        float radius =
            (float)COF_MAX(page->panels.reach[point] * COF_MAX(scale.cell[0], scale.cell[1]), 1);
        uint8_t colour = colour_of(page, point);
        int last_row = (int)COF_MIN(y + radius, scale.size[1] - 1);
        for (int row = (int)COF_MAX(ceilf(y - radius), 0); row <= last_row; row++) {
            float rise = (row - y) * (row - y), half = sqrtf(COF_MAX(radius * radius - rise, 0));
            float *best = nearest + (int64_t)row * scale.size[0];
            uint8_t *dots = page->canvas->dots + (int64_t)(top + row) * page->canvas->width + left;
            int last = (int)COF_MIN(x + half, scale.size[0] - 1);
            for (int column = (int)COF_MAX(ceilf(x - half), 0); column <= last; column++) {
                float distance = (column - x) * (column - x) + rise;
                dots[column] = distance < best[column] ? colour : dots[column];
                best[column] = COF_MIN(distance, best[column]);
            }
        }
    }
}

static void draw_title(const map_page *page, const cof_panel *panel, int left, int top)
{
    char title[TEXT_ROOM] = "";
    const char *const *names = page->map->section_names;
    int length = 0;
    if (page->panels.layout.section_count > 1)
        length = names ? snprintf(title, sizeof title, "%.40s  ", names[panel->section])
                       : snprintf(title, sizeof title, "Section %d  ", panel->section + 1);
    if (panel->is_plane)
        snprintf(title + length, sizeof title - length,
                 panel->low_z == panel->high_z ? "z = %g" : "z = %.4g to %.4g", panel->low_z,
                 panel->high_z);
    double excess = (double)cof_letter(NULL, 0, 0, page->text, title) / page->slot[0];
    cof_letter(page->canvas, left, top, page->text / COF_MAX(excess, 1), title);
}

/* One line of the legend, for a label from -1. Returns its width; a NULL canvas only measures. */
static int draw_key(const map_page *page, cof_canvas *canvas, int label, int left, int top)
{
    char name[TEXT_ROOM] = "background", line[2 * TEXT_ROOM];
    if (label >= 0 && page->map->segment_names)
        snprintf(name, sizeof name, "%d %.40s", label + 1, page->map->segment_names[label]);
    else if (label >= 0)
        snprintf(name, sizeof name, "Segment %d", label + 1);
    double percent = 100.0 * (double)page->sizes[label + 1] / (double)page->map->points->count;
    snprintf(line, sizeof line, "%s  (%.*f%%)", name, percent < 0.1 ? 3 : 1, percent);
    int text = page->text;
    if (canvas)
        cof_canvas_fill(canvas, left, top, text * 3 / 2, text * 3 / 2, cof_canvas_colour(label));
    return 4 * text + cof_letter(canvas, left + text * 9 / 4, top + text / 4, text, line);
}

/* The segments that occur, in columns of `rows`. Returns the width and sets the height. */
static int draw_legend(const map_page *page, cof_canvas *canvas, int left, int rows, int *height)
{
    int keys = 0, width = 0, column_width = 0, step = 2 * page->text;
    for (int i = 0; i <= page->map->segments && keys < MOST_KEYS; i++) {
        int label = i < page->map->segments ? i : -1;
        if (page->sizes[label + 1] == 0)
            continue;
        if (keys % rows == 0)
            width += column_width, column_width = 0;
        int key_width = draw_key(page, canvas, label, left + width, step * (1 + keys++ % rows));
        column_width = COF_MAX(column_width, key_width);
    }
    *height = step * COF_MIN(keys, rows);
    return width + column_width;
}

static void write_footnote(const map_page *page, char *note, size_t room)
{
    int length = snprintf(note, room, "%s",
                          page->panels.shortened ? "Wide empty stretches are shortened. " : "");
    if (page->shown < page->panels.count)
        snprintf(note + length, room - length, "The first %d of %d panels.", page->shown,
                 page->panels.count);
}

cof_status cof_map_draw(const cof_map *map, cof_canvas *canvas, cof_pool *pool, cof_job *job,
                        cof_error *error)
{
    map_page page = {
        .map = map, .canvas = canvas, .sizes = COF_NEW(pool, int64_t, map->segments + 1)};
    if (!page.sizes)
        return COF_FAIL_MEMORY(error);
    cof_status status = cof_panels_make(&page.panels, map->points, pool, job, error);
    if (status != COF_OK)
        return status;
    for (int64_t i = 0; i < map->points->count; i++) {
        if (map->labels[i] >= map->segments)
            return COF_FAIL(error, COF_BAD_CALL, "a label exceeds the number of segments");
        page.sizes[COF_MAX(map->labels[i], -1) + 1]++;
    }
    arrange_panels(&page);

    int margin = 2 * page.text, legend_height;
    int step[2] = {page.slot[0] + margin, page.title_room + page.slot[1] + margin};
    int panels_height = step[1] * (int)cof_divide_up(page.shown, page.columns);
    int legend_left = margin + page.columns * step[0];
    int legend_rows = COF_MAX(panels_height / margin - 1, 16);
    int width = legend_left + draw_legend(&page, NULL, 0, legend_rows, &legend_height);
    int height = margin + COF_MAX(panels_height, legend_height + margin);
    char note[2 * TEXT_ROOM];
    write_footnote(&page, note, sizeof note);
    canvas->width = COF_MAX(width, 2 * margin + cof_letter(NULL, 0, 0, page.text, note));
    canvas->height = height + (*note ? margin : 0);
    canvas->dots = COF_NEW(pool, uint8_t, (int64_t)canvas->width * canvas->height);
    float *nearest =
        COF_NEW(pool, float, page.panels.reach ? (int64_t)page.slot[0] * page.slot[1] : 0);
    if (!canvas->dots || !nearest)
        return COF_FAIL_MEMORY(error);

    for (int i = 0; i < page.shown; i++) {
        const cof_panel *panel = &page.panels.list[i];
        int left = margin + i % page.columns * step[0], top = margin + i / page.columns * step[1];
        panel_scale scale = scale_of(&page, &panel->frame);
        if (page.title_room)
            draw_title(&page, panel, left, top);
        if (page.panels.reach)
            paint_nearest(&page, panel, scale, left, top + page.title_room, nearest);
        else
            paint_cells(&page, panel, scale, left, top + page.title_room);
    }
    draw_legend(&page, canvas, legend_left, legend_rows, &legend_height);
    cof_letter(canvas, margin, height, page.text, note);
    return COF_OK;
}
