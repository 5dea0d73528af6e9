/* A Bernoulli view of MOFA+: the log odds of an entry are its feature's intercept plus scores x
 * loadings'. The bound of Jaakkola and Jordan makes the likelihood Gaussian, with a precision for
 * each entry. Those are computed block by block whenever they are needed, and never stored.
 *
 * The view's centred entries are +-1/2. The intercept is one more factor, whose scores are all 1,
 * so the lines' packed moments and Gram matrices have one more row. */
#ifndef COF_MULTIVIEW_LOGISTIC_H
#define COF_MULTIVIEW_LOGISTIC_H

#include "multiview/posterior.h"

/** Each sample's Gram matrix, and the intercepts' part of its pull. */
void cof_logistic_inform_scores(cof_posterior *posterior, cof_posterior_view *view);

/** Each feature's Gram matrix, and the view's bound. The pulls must be up to date. */
void cof_logistic_inform_loadings(cof_posterior *posterior, cof_posterior_view *view);

/** Once after each of those: it also takes the new intercepts' part out of the pulls. */
void cof_logistic_update_intercepts(const cof_posterior *posterior, cof_posterior_view *view);

/** The sum of (entry - its probability)^2. Costs O(rank) for each entry. */
double cof_logistic_error(cof_posterior *posterior, const cof_posterior_view *view);

#endif
