/* ISM and ILSM, from files to a result folder. */
#ifndef COF_WORKFLOW_ISM_H
#define COF_WORKFLOW_ISM_H

#include "cofactor/ism.h"
#include "workflow/view_set.h"

typedef struct cof_ism_job {
    cof_view_files files;
    cof_ism_options options;
    bool by_subsets;            /**< ILSM */
    const char *const *subsets; /**< NULL, or lists of views' names with commas, ended by NULL */
} cof_ism_job;

cof_status cof_ism_files(const cof_ism_job *job, const cof_output_options *output,
                         const cof_run *run, cof_error *error);

#endif
