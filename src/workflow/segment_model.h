/* A co-clustering's model in its result folder. */
#ifndef COF_WORKFLOW_SEGMENT_MODEL_H
#define COF_WORKFLOW_SEGMENT_MODEL_H

#include "cocluster/model.h"
#include "workflow/saved_views.h"

#define COF_MODEL_FEATURES_FILE "model-features.csv"
#define COF_MODEL_SEGMENTS_FILE "model-segments.csv"

/** `views` bring each modality's name and features, and get its recipe. */
void cof_result_segment_model(cof_result *result, const cof_segment_model *model,
                              cof_saved_view *views);

/** The model and its views borrow from the folder and from `pool`. */
cof_status cof_saved_segment_model(cof_folder *folder, cof_segment_model *model,
                                   const cof_saved_view **views, cof_pool *pool, cof_error *error);

#endif
