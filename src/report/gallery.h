/* Small images of one tissue, each with a title and a colour bar. */
#ifndef COF_REPORT_GALLERY_H
#define COF_REPORT_GALLERY_H

#include "report/charts.h"
#include "report/levels.h"

/** Must not move once started. */
typedef struct cof_gallery {
    cof_page *page;
    cof_sheet sheet;
    cof_colours colours[COF_RAMP_COUNT];
    bool has_veils; /**< pictures that hide all but one segment, numbered from `first_veil` */
    int first_veil;
} cof_gallery;

typedef struct cof_gallery_image {
    int picture;
    cof_colour_scale scale;
} cof_gallery_image;

/** For about `count` images. NULL when out of memory. */
cof_gallery *cof_gallery_new(cof_page *page, const cof_panels *panels, int count);

/** `levels` has one character for each owner of the sheet. */
cof_gallery_image cof_gallery_add(cof_gallery *gallery, cof_levels levels, cof_ramp ramp,
                                  const char *label);

typedef struct cof_gallery_tile {
    const char *title, *subtitle, *tip;
    int segment, module; /**< from 1, or 0 */
} cof_gallery_tile;

void cof_gallery_draw(const cof_gallery *gallery, cof_gallery_image image, cof_gallery_tile tile);

#endif
