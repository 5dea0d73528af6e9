/* Every multi-view method over a range of ranks, scored against known classes. */
#ifndef COF_WORKFLOW_COMPARE_H
#define COF_WORKFLOW_COMPARE_H

#include "cofactor/evaluation.h"
#include "workflow/contenders.h"
#include "workflow/view_set.h"

typedef struct cof_compare_job {
    cof_view_files files;
    const char *const *labels; /**< ended by NULL */
    bool methods[COF_CONTENDERS];
    bool ranks[COF_MAX_LATENT_RANK + 1]; /**< with none, they follow from the number of classes */
    cof_evaluation_options evaluation;
} cof_compare_job;

/** The summary's "best" lists each method's best row of the table, the best first. */
cof_status cof_compare_files(const cof_compare_job *job, const cof_output_options *output,
                             const cof_run *run, cof_error *error);

#endif
