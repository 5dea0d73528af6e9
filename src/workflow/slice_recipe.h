/* Checking and preprocessing sliced data, with the same outcome as matrix/recipe.h has on a whole
 * matrix. */
#ifndef COF_WORKFLOW_SLICE_RECIPE_H
#define COF_WORKFLOW_SLICE_RECIPE_H

#include "matrix/recipe.h"
#include "workflow/slice_store.h"

/** Learn the recipe, whose steps are set, into `pool`. Leave the slices as float32 that NMF can
 *  take, and fill in their `whole`. Every member calls it. */
cof_status cof_slices_prepare(cof_slice_store *store, cof_recipe *recipe, cof_pool *pool,
                              cof_job *job, cof_error *error);

#endif
