#include "report/map.h"

#include "base/error.h"
#include "base/numbers.h"
#include "report/lettering.h"

#include <stdio.h>

enum {
    MOST_KEYS = 96,
    TEXT_ROOM = 80
};

typedef struct map_page {
    const cof_map *map;
    int text;
    int64_t *sizes; /* of the background, then of each segment */
} map_page;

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

static void draw_panels(const cof_map *map, const cof_sheet *sheet, const uint8_t *colours,
                        int margin, cof_canvas *canvas, cof_pool *pool)
{
    int width = sheet->width;
    for (int64_t y = 0; y < sheet->height; y++) {
        const int32_t *owners = sheet->owners + y * width;
        uint8_t *dots = canvas->dots + (margin + y) * canvas->width + margin;
        for (int x = 0; x < width; x++)
            dots[x] = colours[owners[x]];
    }
    for (int i = 0; sheet->title_room && i < sheet->shown; i++) {
        const char *title = cof_sheet_title(sheet, i, map->section_names, pool);
        const int *corner = sheet->slots[i].corner;
        double excess = (double)cof_letter(NULL, 0, 0, sheet->text, title) / sheet->slot_width;
        cof_letter(canvas, margin + corner[0], margin + corner[1] - sheet->title_room,
                   sheet->text / COF_MAX(excess, 1), title);
    }
}

cof_status cof_map_draw_on(const cof_map *map, const cof_sheet *sheet, cof_canvas *canvas,
                           cof_pool *pool, cof_error *error)
{
    map_page page = {map, sheet->text, COF_NEW(pool, int64_t, map->segments + 1)};
    uint8_t *colours = COF_NEW(pool, uint8_t, 1 + map->points->count);
    if (!page.sizes || !colours)
        return COF_FAIL_MEMORY(error);
    for (int64_t i = 0; i < map->points->count; i++) {
        if (map->labels[i] >= map->segments)
            return COF_FAIL(error, COF_BAD_CALL, "a label exceeds the number of segments");
        page.sizes[COF_MAX(map->labels[i], -1) + 1]++;
        colours[1 + i] = cof_canvas_colour(map->labels[i]);
    }
    int margin = 2 * page.text, legend_left = sheet->width + 2 * margin, legend_height;
    int legend_rows = COF_MAX(sheet->height / margin, 16);
    int width = legend_left + draw_legend(&page, NULL, 0, legend_rows, &legend_height);
    int height = 2 * margin + COF_MAX(sheet->height, legend_height);
    const char *note = cof_sheet_note(sheet, pool);
    canvas->width = COF_MAX(width, 2 * margin + cof_letter(NULL, 0, 0, page.text, note));
    canvas->height = height + (*note ? margin : 0);
    if (!(canvas->dots = COF_NEW(pool, uint8_t, ((int64_t)canvas->width * canvas->height))))
        return COF_FAIL_MEMORY(error);
    draw_panels(map, sheet, colours, margin, canvas, pool);
    draw_legend(&page, canvas, legend_left, legend_rows, &legend_height);
    cof_letter(canvas, margin, height, page.text, note);
    return pool->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

cof_status cof_map_draw(const cof_map *map, cof_canvas *canvas, cof_pool *pool, cof_job *job,
                        cof_error *error)
{
    cof_panels panels;
    cof_sheet sheet;
    cof_status status = cof_panels_make(&panels, map->points, pool, job, error);
    if (status != COF_OK)
        return status;
    return cof_sheet_large(&sheet, &panels, pool, job)
               ? cof_map_draw_on(map, &sheet, canvas, pool, error)
               : COF_FAIL_MEMORY(error);
}
