/* PCA, MVMDS, GFA and MOFA+, from files to a result folder. */
#ifndef COF_WORKFLOW_LATENT_H
#define COF_WORKFLOW_LATENT_H

#include "cofactor/latent.h"
#include "workflow/view_set.h"

#define COF_FEATURES_FILE "features.csv"
#define COF_CORRELATIONS_FILE "loading-correlations.csv"

typedef struct cof_latent_job {
    cof_view_files files;
    cof_latent_options options;
    const char *const *likelihoods; /**< NULL, or as the steps of `files` */
} cof_latent_job;

cof_status cof_latent_files(const cof_latent_job *job, const cof_output_options *output,
                            const cof_run *run, cof_error *error);

#endif
