/* What GFA and MOFA+ share: a Gaussian posterior for each sample's scores and each feature's
 * loadings, and the updates of either side given the other.
 *
 * A line (a sample or a feature) is updated from two sums over its observed entries: its pull, of
 * the entries times the other side's means, and its Gram matrix, of the other side's second
 * moments. In a regular view, all lines share one Gram matrix. With scattered gaps or a Bernoulli
 * likelihood each has its own. PCA and MVMDS use the same sums to measure their fits. */
#ifndef COF_MULTIVIEW_POSTERIOR_H
#define COF_MULTIVIEW_POSTERIOR_H

#include "multiview/centred.h"

typedef enum cof_rule {
    COF_SWEEP,     /**< update the factors one by one, as independent: MOFA+ */
    COF_SOLVE,     /**< update them together, with a full covariance: GFA */
    COF_KEEP,      /**< no update: pass on the means, variances and correlations as they are */
    COF_KEEP_MEANS /**< the same, as if there were no uncertainty */
} cof_rule;

/** The scores, or one view's loadings. */
typedef struct cof_side {
    int64_t lines, stride;
    double *means, *variances, *pulls; /**< one padded vector per factor */
    const double *busy;                /**< per line: 1, or 0 if it takes no part */
    double *precisions;                /**< per line: of a feature's noise; 0 unless it is busy */
    double *prior;                     /**< per factor: the precision */
    double *log_odds;                  /**< NULL, or per factor: that a value is not zero */
    double *correlations;              /**< NULL, or packed: what COF_KEEP gives every line */

    /* Sums over the busy lines, from the last update. */
    double *moments;  /**< packed */
    double *included; /**< per factor, with `log_odds` */
    double entropy;   /**< without its constant terms */
} cof_side;

/** A view, as one side meets it. */
typedef struct cof_end {
    const double *weights; /**< per line: of all that it sends and receives */
    const int32_t *rows;   /**< each line's row of `sent` and `seen`, or -1; NULL: its own number */
    double *sum;           /**< packed: the weighted moments of all lines */
    /** In an irregular view, each line's weighted moments, and its Gram matrix. See logistic.h for
     *  the further columns of a Bernoulli view. */
    cof_skinny sent, seen;
} cof_end;

typedef struct cof_posterior_view {
    const cof_centred *data;
    cof_products *products;
    cof_side loadings;
    cof_end of_samples, of_features;
    double *intercepts;    /**< NULL unless the view is Bernoulli */
    double logistic_bound; /**< its expected log likelihood, from cof_posterior_inform() */
} cof_posterior_view;

typedef struct cof_posterior {
    int width, view_count;
    cof_side scores;
    cof_posterior_view *views;
    int iterations;
    bool converged;
    double *bounds; /**< NULL, or iterations + 1 */

    cof_job *job;
    const cof_tile_kernels *kernels;
    cof_pool scratch; /**< once it has failed, the posterior is void */
    double *tiles, *shard_sums;
    int32_t *lists;
} cof_posterior;

/** Means and variances are 0, and priors and precisions 1. `likelihoods` may be NULL. Free the
 *  posterior after a failure too. */
cof_status cof_posterior_new(const cof_centred *views, int count, const cof_likelihood *likelihoods,
                             int width, cof_job *job, cof_posterior **posterior, cof_error *error);
void cof_posterior_free(cof_posterior *posterior);

/** Go on under another job. */
void cof_posterior_attach(cof_posterior *posterior, cof_job *job);

/** A failure to allocate, or a cancellation, since the posterior was made. */
cof_status cof_posterior_status(cof_posterior *posterior, cof_error *error);

/** An update of the scores first reads the data. One of the loadings takes what was last passed to
 *  them by cof_posterior_inform(). */
void cof_posterior_update_scores(cof_posterior *posterior, cof_rule rule);
void cof_posterior_update_loadings(cof_posterior *posterior, cof_rule rule);

/** Read the data for each feature's pull and Gram matrix. */
void cof_posterior_inform(cof_posterior *posterior);

/** Only the Gram matrices of the Gaussian views, for scores whose means have not changed. */
void cof_posterior_inform_of_moments(cof_posterior *posterior);

/** Each feature's expected sum of squared errors, padded; without `variances`, that of the means.
 */
void cof_posterior_errors(const cof_posterior *posterior, const cof_posterior_view *view,
                          bool variances, double *errors);

/** Take a factor out of both sides. The scores are passed on anew, and the loadings are not. */
void cof_posterior_drop(cof_posterior *posterior, int factor);

/** The factor whose scores have the lowest mean square, if that is at most `limit` and it is not
 * the only one; otherwise -1. */
int cof_posterior_dead_factor(const cof_posterior *posterior, double limit);

/** Append to `bounds`. The first call gives the bound before any iteration. */
void cof_posterior_record(cof_posterior *posterior, double bound);

#endif
