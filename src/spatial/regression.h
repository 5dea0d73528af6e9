/* Vecchia's approximation: each point is regressed on its nearest earlier points. Row j of U holds
 * that regression's residual over its standard deviation, so that U'U is the precision. */
#ifndef COF_SPATIAL_REGRESSION_H
#define COF_SPATIAL_REGRESSION_H

#include "cofactor/covariance.h"
#include "spatial/stencils.h"

/** The correlation of two distinct points, by their squared distance. */
double cof_correlation_at(const cof_covariance *covariance, double squared_distance);

/** Write the correlation matrix of the listed points (NULL: the first `count`), lower half only. */
void cof_correlations(const cof_layout *layout, const cof_covariance *covariance,
                      const int32_t *points, int32_t count, double *matrix);

/** The row of U for `point` and its stencil: the neighbours' weights, then its own.
 *  `scratch` holds (length + 1)^2 numbers. */
void cof_regress(const cof_layout *layout, const cof_covariance *covariance, int32_t point,
                 cof_stencil neighbours, double *scratch, double *weights);

typedef struct cof_regression {
    cof_stencils earlier; /**< U without its diagonal */
    double *own;          /**< U's diagonal, per stencil */
    int neighbours;
    double log_determinant;
} cof_regression;

/** The usual number of neighbours: whole rings of a grid. */
int cof_usual_neighbours(const cof_layout *layout);

/** Find the neighbours. The weights are then set by cof_regression_solve(). */
cof_status cof_regression_link(cof_regression *regression, const cof_layout *layout, int neighbours,
                               cof_pool *pool, cof_job *job, cof_error *error);

/** Costs O(stencils * neighbours^3). */
cof_status cof_regression_solve(cof_regression *regression, const cof_layout *layout,
                                const cof_covariance *covariance, cof_job *job, cof_error *error);

/** Turn independent standard normals, `width` per point, into correlated ones, in place. */
void cof_regression_colour(const cof_regression *regression, int32_t points, int64_t width,
                           int64_t stride, float *values);

#endif
