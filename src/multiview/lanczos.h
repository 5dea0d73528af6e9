/* Leading eigenvectors by block Lanczos, with full orthogonalization and thick restarts. Written
 * here because ARPACK multiplies one vector at a time, and a read of the data costs little more for
 * sixteen. */
#ifndef COF_MULTIVIEW_LANCZOS_H
#define COF_MULTIVIEW_LANCZOS_H

#include "base/job.h"

/** Vectors lie one after another. */
typedef struct cof_eigenproblem {
    /** out = A vectors, for `block` of them. A is symmetric with no negative eigenvalue. */
    void (*multiply)(void *context, const double *vectors, double *out);
    void *context;
    double work; /**< of one call, in multiplications at the speed of BLAS */
    int64_t length;
    int count; /**< at most `length` */
    /** An eigenvalue is sure to be found as many times as it is repeated only up to this. */
    int block;
    double tolerance;    /**< for each residual, over its eigenvalue */
    const double *start; /**< NULL, or `block` vectors */
} cof_eigenproblem;

typedef struct cof_eigenpairs {
    double *vectors, *values; /**< the caller's memory; largest first */
    int iterations;
    bool converged;
} cof_eigenpairs;

cof_status cof_lanczos(const cof_eigenproblem *problem, cof_job *job, cof_eigenpairs *pairs,
                       cof_error *error);

#endif
