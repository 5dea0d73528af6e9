/* GFA's change of basis. The likelihood stays the same when the loadings become W R and the scores
 * Z R^-T, but the priors do not, and the plain updates move along that ridge very slowly. */
#ifndef COF_MULTIVIEW_ROTATION_H
#define COF_MULTIVIEW_ROTATION_H

#include "multiview/posterior.h"

/** Find the best R, and apply it to the sums that the bound and the next update of the loadings
 *  read. Both sides' means and variances stay in the old basis. */
cof_status cof_rotate(cof_posterior *posterior, cof_error *error);

#endif
