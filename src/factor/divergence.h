/* The exact projection under the Kullback-Leibler loss. */
#ifndef COF_FACTOR_DIVERGENCE_H
#define COF_FACTOR_DIVERGENCE_H

#include "factor/model.h"

/** Replace the scores of a matrix model by their optimum given the loadings, each row by itself and
 *  from scratch, by Newton's method. Costs O(non-zero entries * rank^2). */
cof_status cof_solve_divergence(const cof_data *data, cof_model *model, cof_job *job,
                                cof_error *error);

#endif
