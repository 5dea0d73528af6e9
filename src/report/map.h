/* The picture of a segmentation. x runs to the right and y downwards, as in images. */
#ifndef COF_REPORT_MAP_H
#define COF_REPORT_MAP_H

#include "report/canvas.h"
#include "report/sheet.h"

typedef struct cof_map {
    const cof_points *points;
    const int32_t *labels; /**< per point, from 0; a negative one is background */
    int segments;
    const char *const *section_names; /**< may be NULL */
    const char *const *segment_names; /**< may be NULL */
} cof_map;

/** Draw the panels and the legend on a new canvas, which lives in `pool`. */
cof_status cof_map_draw(const cof_map *map, cof_canvas *canvas, cof_pool *pool, cof_job *job,
                        cof_error *error);

/** The same, on the large sheet of the map's points. */
cof_status cof_map_draw_on(const cof_map *map, const cof_sheet *sheet, cof_canvas *canvas,
                           cof_pool *pool, cof_error *error);

#endif
