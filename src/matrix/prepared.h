/* A whole matrix after a recipe. */
#ifndef COF_MATRIX_PREPARED_H
#define COF_MATRIX_PREPARED_H

#include "matrix/recipe.h"

/** Whether the steps change any value. */
bool cof_preprocessing_acts(cof_preprocessing steps);

/** Whether the recipe makes some feature's zeros positive, so that sparse data would fill up. */
bool cof_recipe_lifts_zeros(const cof_recipe *recipe);

/** Make `matrix` hold the treated values, row by row and of its own type. They are in `pool`,
 * unless they can take the place of the old ones and `may_overwrite`. A sparse matrix keeps its
 * structure unless the recipe lifts its zeros; a zero that the recipe would take below zero stays
 * as it is. */
cof_status cof_recipe_prepare(const cof_recipe *recipe, cof_matrix *matrix, bool may_overwrite,
                              cof_pool *pool, const cof_job *job, cof_error *error);

#endif
