/* The figures of a co-clustering, or of new pixels that one has labelled. */
#ifndef COF_REPORT_SEGMENTS_H
#define COF_REPORT_SEGMENTS_H

#include "report/map.h"
#include "report/page.h"

#define COF_MAP_FIGURES "segments.png", "segments.svg", "confidence.svg"
#define COF_MODULE_FIGURES                                                                         \
    "means.svg", "modules.svg", "blocks.svg", "markers.svg", "spectrum.svg", "counts.svg"

cof_status cof_report_segments(cof_page *page, cof_error *error);

/* Its parts. */

/** The module images, the panel of modules x segments, and the markers. */
void cof_report_images(cof_page *page, const cof_map *map, const cof_panels *panels, int modules);

void cof_report_spectrum(cof_page *page, int segments);

/** The evidence for the numbers of segments and modules. */
void cof_report_counts(cof_page *page, int segments);

#endif
