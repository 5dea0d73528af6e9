/* The panels of a map side by side on a grid of dots, each dot knowing the point that it shows. Any
 * quantity then becomes an image by one look-up per dot. x runs to the right and y downwards. */
#ifndef COF_REPORT_SHEET_H
#define COF_REPORT_SHEET_H

#include "report/panels.h"

/** Where a panel lies, and how its spacings turn into dots. */
typedef struct cof_slot {
    int corner[2], size[2];
    double cell[2];
} cof_slot;

typedef struct cof_sheet {
    const cof_panels *panels;
    int width, height;
    int32_t *owners; /**< per dot: 1 + the row of the input, or 0 for none */
    cof_slot *slots;
    int shown;      /**< the panels that fit */
    int slot_width; /**< of the widest */
    int text;       /**< the height of capitals that suits it */
    int title_room; /**< above each slot; 0 for a single panel */
} cof_sheet;

/** At a resolution for print, with room for titles. False when out of memory. */
bool cof_sheet_large(cof_sheet *sheet, const cof_panels *panels, cof_pool *pool,
                     const cof_job *job);

/** One of `count` small images, which together have a bounded number of dots. */
bool cof_sheet_small(cof_sheet *sheet, const cof_panels *panels, int count, cof_pool *pool,
                     const cof_job *job);

/** The centre, in dots along one axis, of a point of the layout in one of the panels. */
static inline double cof_sheet_centre(const cof_sheet *sheet, int panel, int32_t point, int axis)
{
    const cof_slot *slot = &sheet->slots[panel];
    double at = sheet->panels->layout.places[point].at[axis];
    return slot->corner[axis] + (at + sheet->panels->border) * slot->cell[axis];
}

/** Its section and plane, as far as there are several. `sections` may be NULL. */
const char *cof_sheet_title(const cof_sheet *sheet, int panel, const char *const *sections,
                            cof_pool *pool);

/** Empty, or what a reader must know about how the panels were cut. */
const char *cof_sheet_note(const cof_sheet *sheet, cof_pool *pool);

#endif
