/* One row's non-negative least squares, solved to optimality in double by an active-set method. */
#ifndef COF_FACTOR_NNLS_H
#define COF_FACTOR_NNLS_H

#include "base/pool.h"

/** Minimize w gram w' - 2 w target' over w >= 0. The caller fills the first three arrays. */
typedef struct cof_nnls {
    int size;
    double *gram;     /**< size x size; only entries on and below the diagonal are read */
    double *target;   /**< -INFINITY holds a value at zero */
    double *solution; /**< a non-negative guess, which a good one makes cheap */

    double *triangle, *forward, *trial;
    int *members;
} cof_nnls;

/** Check the pool for failure. */
cof_nnls cof_nnls_new(cof_pool *pool, int size);

/** Where the minimum is not unique, the result is one near the guess. Costs O(size^3) for each
 *  value that the guess has wrongly positive, and O(size^2) for each that it has wrongly zero. */
void cof_nnls_solve(const cof_nnls *problem);

#endif
