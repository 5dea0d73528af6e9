/* The tables that describe a co-clustering. */
#ifndef COF_WORKFLOW_SEGMENT_TABLES_H
#define COF_WORKFLOW_SEGMENT_TABLES_H

#include "cofactor/cocluster.h"
#include "workflow/saved_views.h"

#define COF_SEGMENTS_FILE "segments.csv"
#define COF_MODULE_FILES                                                                           \
    "modules.csv", "means.csv", "profiles.csv", "markers.csv", "starts.csv", "candidates.csv"

/** segments.csv, and the segments' count and sizes. */
void cof_result_segments(cof_result *result, const cof_coclustering *fit,
                         const cof_dataset *pixels);

/** The COF_MODULE_FILES. */
void cof_result_modules(cof_result *result, const cof_coclustering *fit,
                        const cof_saved_view *views, int view_count);

#endif
