/* The geometry of a map: each section, and each plane of a 3-D section, is one flat panel. */
#ifndef COF_REPORT_PANELS_H
#define COF_REPORT_PANELS_H

#include "spatial/layout.h"

/** What the planes of one section share. Lengths are in neighbour spacings. */
typedef struct cof_frame {
    double extent[2]; /**< from the first point's centre to the last one's */
    double aspect;    /**< the true length of a spacing along y, over that along x */
} cof_frame;

typedef struct cof_panel {
    int section;
    cof_frame frame;
    bool is_plane; /**< one of several in its section */
    double low_z, high_z;
    int32_t count;
    int32_t *points; /**< numbers in the layout */
} cof_panel;

typedef struct cof_panels {
    cof_layout layout; /**< x and y start at 0 in each section; the tree is not for use */
    cof_panel *list;
    int count;
    /** Off a grid, how far each point's colour spreads where no other point is nearer. */
    float *reach;
    double border;  /**< the room beyond the outermost points' centres */
    bool shortened; /**< wide empty stretches, as before a far outlier, were cut out */
} cof_panels;

cof_status cof_panels_make(cof_panels *panels, const cof_points *points, cof_pool *pool,
                           cof_job *job, cof_error *error);

#endif
