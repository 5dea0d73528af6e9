#ifndef COF_MULTIVIEW_COVARIANCE_H
#define COF_MULTIVIEW_COVARIANCE_H

#include "multiview/centred.h"

/** X' X of dense views that lie side by side, each padded: `length` x `length`, zero on entry.
 * Costs samples * length^2 / 2 multiplications in float32. */
cof_status cof_cross_products(const cof_centred *views, int count, int length, cof_job *job,
                              double *products, cof_error *error);

#endif
