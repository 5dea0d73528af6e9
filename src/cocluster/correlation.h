/* The default model's estimate of how noise is correlated between pixels. */
#ifndef COF_COCLUSTER_CORRELATION_H
#define COF_COCLUSTER_CORRELATION_H

#include "cocluster/noise.h"

/** Estimate the negative parts of `covariance` from what is left of the data around each feature's
 *  mean in each segment. Once `noise` has a covariance, the means are generalized least squares. */
cof_status cof_estimate_correlation(cof_covariance *covariance, cof_noise *noise,
                                    const int32_t *labels, int segments, cof_job *job,
                                    cof_error *error);

/** Noise that is nearly the same in neighbouring pixels cannot be averaged away, and looks like
 *  segments. Edges are then the only evidence. */
bool cof_hides_segments(const cof_covariance *covariance);

#endif
