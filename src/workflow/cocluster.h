#ifndef COF_WORKFLOW_COCLUSTER_H
#define COF_WORKFLOW_COCLUSTER_H

#include "workflow/study.h"

/** The letters of TRIFASE's steps, in the order of cof_step. */
#define COF_STEP_LETTERS "CSA"

/** The tissue of `options` is replaced by that of the files. */
cof_status cof_cocluster_files(const cof_study_files *files, cof_cocluster_options options,
                               const cof_output_options *output, const cof_run *run,
                               cof_error *error);

#endif
