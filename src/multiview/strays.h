/* A sample in another unit would set every feature's range, and take its view's whole variance. */
#ifndef COF_MULTIVIEW_STRAYS_H
#define COF_MULTIVIEW_STRAYS_H

#include "matrix/recipe.h"

typedef struct cof_strays {
    int64_t count, first_row;
} cof_strays;

/** Find the rows that lie far from the others in most features. `moments` are those of the recipe's
 *  results; if there are such rows, they become those of the results limited to the usual range. */
cof_status cof_limit_stray_rows(const cof_matrix *matrix, const cof_recipe *recipe, cof_job *job,
                                cof_moments *moments, cof_strays *strays, cof_error *error);

#endif
