/* P, the inverse of the pixels' correlation matrix: the identity, exact, or sparse. */
#ifndef COF_SPATIAL_PRECISION_H
#define COF_SPATIAL_PRECISION_H

#include "spatial/regression.h"

/** All zero is the identity. Each stencil starts with its diagonal entry. */
typedef struct cof_precision {
    cof_stencils rows;
    double log_determinant; /**< of the correlation matrix */
} cof_precision;

static inline bool cof_precision_is_identity(const cof_precision *precision)
{
    return !precision->rows.of_point;
}

/** Costs O(points^3). */
cof_status cof_precision_exact(cof_precision *precision, const cof_layout *layout,
                               const cof_covariance *covariance, cof_pool *pool, cof_job *job,
                               cof_error *error);

/** Solves the linked regression for this covariance. Costs O(points * neighbours^3) at most. */
cof_status cof_precision_sparse(cof_precision *precision, const cof_layout *layout,
                                cof_regression *regression, const cof_covariance *covariance,
                                cof_pool *pool, cof_job *job, cof_error *error);

#endif
