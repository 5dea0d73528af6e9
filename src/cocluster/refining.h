#ifndef COF_COCLUSTER_REFINING_H
#define COF_COCLUSTER_REFINING_H

#include "cocluster/fit.h"

/** Fit the full default model from the segments in `fit`: the correlation of the noise, the
 * modules, the covariance between them, and the final borders. */
cof_status cof_refine_spatial(cof_fit *fit, cof_error *error);

#endif
