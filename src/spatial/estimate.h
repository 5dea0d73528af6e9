/* Maximum likelihood for phi and the nugget, from the regressions of a sample of pixels. */
#ifndef COF_SPATIAL_ESTIMATE_H
#define COF_SPATIAL_ESTIMATE_H

#include "matrix/skinny.h"
#include "spatial/regression.h"

/** A pixel's residual is (its row of `data` - its segment's row of `means`) * `weights`. */
typedef struct cof_residuals {
    const cof_skinny *data;
    const int32_t *labels;
    const double *means;   /**< segments x data->stride */
    const double *weights; /**< per column; NULL is 1 */
} cof_residuals;

/** Estimate the parts of `covariance` that are negative. `regression` is linked; its weights are
 * not used. The cost does not grow with the image. */
cof_status cof_estimate_covariance(cof_covariance *covariance, const cof_residuals *residuals,
                                   const cof_layout *layout, const cof_regression *regression,
                                   cof_job *job, cof_error *error);

#endif
