/* What the projectors of multi-view fits share: from the new files to a committed result. */
#ifndef COF_WORKFLOW_VIEW_PROJECTION_H
#define COF_WORKFLOW_VIEW_PROJECTION_H

#include "workflow/project.h"
#include "workflow/view_tables.h"

typedef cof_status cof_view_projector(const void *fit, const cof_views *views, const cof_run *run,
                                      double *scores, double *relative_error, cof_error *error);

cof_status cof_project_views(cof_folder *folder, const cof_saved_view_model *model,
                             cof_view_projector *project, const void *fit,
                             const cof_projection *request, cof_result *result, cof_error *error);

#endif
