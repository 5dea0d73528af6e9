/* The four methods of cofactor/latent.h, on centred views. Each leaves a posterior whose loadings'
 * pulls are up to date, which the caller frees, also after a failure. */
#ifndef COF_MULTIVIEW_LATENT_METHODS_H
#define COF_MULTIVIEW_LATENT_METHODS_H

#include "multiview/posterior.h"

typedef struct cof_latent_problem {
    const cof_centred *views;
    int view_count;
    const cof_likelihood *likelihoods; /**< one per view, and none AUTO */
    const cof_latent_options *options;
    /** One padded vector of scores per factor, for all methods but PCA. */
    const double *start;
    int width;
    cof_job *job;
} cof_latent_problem;

typedef cof_status cof_latent_fitter(const cof_latent_problem *problem, cof_posterior **posterior,
                                     cof_error *error);

/** Has fewer factors than `width` if the data has fewer directions. */
cof_latent_fitter cof_fit_pca;
cof_latent_fitter cof_fit_mvmds;
cof_latent_fitter cof_fit_gfa;
cof_latent_fitter cof_fit_mofa;

/** That of the factor's loading of largest size. PCA and MVMDS make it positive. */
double cof_factor_sign(const cof_posterior *posterior, int factor);

/** Multiply one of the vectors, which are as long as the side's. */
void cof_scale_factor(double *vectors, const cof_side *side, int factor, double scale);

/** A precision with the prior Gamma(vague, vague), given `count` Gaussian values with this expected
 *  sum of squares. */
static inline double cof_precision_mean(double vague, double count, double squares)
{
    return (vague + count / 2) / (vague + squares / 2);
}

/** What that precision and its values add to the bound, but for the terms in 2 pi: the sum of a
 * part that is fixed and one that changes with the squares. */
double cof_precision_fixed_bound(double vague, double count);
double cof_precision_bound(double vague, double count, double squares);

/** The prior of the factors' precisions in each view (automatic relevance determination). */
#define COF_VAGUE_RELEVANCE 1e-14

/** Set a factor's prior precision from the expected squares of its loadings, and return what it and
 *  they add to the bound, without their entropy. */
double cof_update_relevance(cof_posterior_view *view, int factor, double squares);

/** What the scores add to the bound. */
double cof_scores_bound(const cof_posterior *posterior);

/** The least share of a sum of squares that an error can be told from rounding at. */
double cof_least_error_share(const cof_centred *view);

/** Drop the factors whose scores have all but vanished, down to the last. */
void cof_drop_dead_factors(cof_posterior *posterior);

#endif
