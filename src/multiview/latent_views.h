/* The views of a cof_latent fit: their likelihoods, treatments and units. */
#ifndef COF_MULTIVIEW_LATENT_VIEWS_H
#define COF_MULTIVIEW_LATENT_VIEWS_H

#include "multiview/centred.h"

/** Fill the fit's `treatments`, which centre each feature on its mean, and each view's `features`,
 *  `preprocessing`, `likelihood` and `spreads`. Of the fit's other fields, it reads `method`. */
cof_status cof_latent_learn_views(cof_latent *fit, const cof_views *views,
                                  const cof_latent_options *options, cof_job *job,
                                  cof_error *error);

/** Centre a Bernoulli view on 1/2, once its means have served to find a start. */
void cof_latent_centre_on_half(cof_latent *fit, int view);

/** What each view's preprocessed values are divided by while the model works on them. */
void cof_latent_units(const cof_latent *fit, double *units);

#endif
