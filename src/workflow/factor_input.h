/* From a table as it was read to the values that an NMF takes. */
#ifndef COF_WORKFLOW_FACTOR_INPUT_H
#define COF_WORKFLOW_FACTOR_INPUT_H

#include "base/job.h"
#include "cofactor/preprocess.h"
#include "cofactor/read.h"
#include "matrix/profile.h"
#include "matrix/recipe.h"

/** Refuse infinite values by the names of their row and feature. Negative ones get a warning when
 *  they are to be clipped, pass when the steps begin with a shift, and are otherwise refused too.
 */
cof_status cof_check_dataset_values(const cof_dataset *dataset, cof_preprocessing steps,
                                    bool clip_negative, cof_job *job, cof_error *error);

/** The same for values that have been profiled; the dataset gives only names. */
cof_status cof_check_profile(const cof_dataset *dataset, const cof_profile *profile,
                             cof_preprocessing steps, bool clip_negative, const cof_job *job,
                             cof_error *error);

cof_status cof_check_stays_sparse(const cof_recipe *recipe, cof_error *error);

void cof_warn_of_clipping(const cof_job *job, int64_t count);

#endif
