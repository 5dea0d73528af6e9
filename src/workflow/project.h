/* New observations through a saved fit of any kind. */
#ifndef COF_WORKFLOW_PROJECT_H
#define COF_WORKFLOW_PROJECT_H

#include "workflow/study.h"

typedef struct cof_projection {
    cof_study_files files;  /**< masks and modalities are for co-clusterings only */
    const cof_array *array; /**< NULL, or what stands for the file of a tensor */
    bool clip_negative;     /**< for nmf and ntf */
} cof_projection;

cof_status cof_project(cof_folder *fit, const cof_projection *request,
                       const cof_output_options *output, const cof_run *run, cof_error *error);

/** One for each kind of fit. It reads the inputs, fills the started result and commits it. */
typedef cof_status cof_projector(cof_folder *fit, const cof_projection *request, cof_result *result,
                                 cof_error *error);
cof_projector cof_project_segments;
cof_projector cof_project_integration, cof_project_latent;
cof_projector cof_project_nmf, cof_project_ntf;

#endif
