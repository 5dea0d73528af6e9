/* From a posterior in the working units to the arrays of a cof_latent. */
#ifndef COF_MULTIVIEW_LATENT_EXPORT_H
#define COF_MULTIVIEW_LATENT_EXPORT_H

#include "multiview/posterior.h"

/** Measure the fit, order its factors, and fill all that cof_latent_learn_views() has not. */
cof_status cof_latent_export(cof_posterior *posterior, const double *units, cof_latent *fit,
                             cof_error *error);

/** Write padded vectors, times `scale`, as the columns of a matrix. `order` may be NULL. */
void cof_export_columns(const double *vectors, int64_t lines, int count, const int *order,
                        double scale, const cof_job *job, double *matrix);

/** Warn of samples that have none of the views. */
void cof_warn_of_empty_samples(const cof_centred *views, int count, const cof_job *job);

#endif
