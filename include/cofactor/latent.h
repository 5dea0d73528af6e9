/** Signed factor models of one or more views: PCA, MVMDS, GFA and MOFA+.
 *  Each preprocessed view, whose features are centred, is near scores x its loadings'. */
#ifndef COFACTOR_LATENT_H
#define COFACTOR_LATENT_H

#include "cofactor/views.h"

#define COF_MAX_LATENT_RANK 256

typedef enum cof_latent_method {
    COF_PCA,   /**< of the joined views; a missing entry stands at its feature's mean */
    COF_MVMDS, /**< common principal components of the views' distances; gaps as in PCA */
    COF_GFA,   /**< variational group factor analysis, with one noise level per view */
    COF_MOFA   /**< MOFA+ with one group of samples, and one noise level per feature */
} cof_latent_method;

typedef enum cof_likelihood {
    /** Bernoulli for a view of only 0 and 1, unless it is sparse with over 10^8 entries. */
    COF_LIKELIHOOD_AUTO,
    COF_LIKELIHOOD_GAUSSIAN,
    COF_LIKELIHOOD_BERNOULLI
} cof_likelihood;

/** The words for each enum's values, in their order and ended by NULL. */
COF_API const char *const *cof_latent_method_names(void);
COF_API const char *const *cof_likelihood_names(void);

typedef struct cof_latent_options {
    size_t size;
    cof_latent_method method;
    int rank; /**< the fit has fewer factors if the data supports fewer */
    /** For MVMDS, the steps of each factor, all of which are taken. PCA has no use for it. */
    int max_iterations;
    /** PCA: each eigenvector's residual over its eigenvalue. GFA: an iteration's gain over the
     *  bound. MOFA+: the gain over the first bound, twice in a row. */
    double tolerance;

    bool balance; /**< PCA: scale the views to equal variance, before their weights apply */

    /** GFA and MOFA+: NULL, or samples x rank scores to start from in place of the PCA's. */
    const double *start;
    int starts;  /**< GFA: the others are random. COF_AUTO is 10 for small data, and otherwise 1. */
    bool rotate; /**< GFA: optimize the factors' basis in each iteration */

    bool spike_slab;                   /**< MOFA+: let single loadings be switched off */
    double drop_below;                 /**< MOFA+: a factor must explain this share of some view */
    const cof_likelihood *likelihoods; /**< MOFA+: NULL, or one per view */
} cof_latent_options;

typedef struct cof_latent_view {
    int64_t samples, features;
    cof_preprocessing preprocessing; /**< as applied */
    cof_likelihood likelihood;
    double *spreads;  /**< each preprocessed feature's standard deviation; 0 if it is not used */
    double *loadings; /**< features x rank */
    /** Each factor's share of the view's sum of squares, were it the only one. */
    double *variance_explained;
    double r_squared; /**< the share that all factors explain together */

    /* GFA and MOFA+; otherwise NULL. */
    double *precisions;           /**< of each feature's noise; 1 in a Bernoulli view */
    double *intercepts;           /**< of each feature's log odds; 0 in a Gaussian view */
    double *loading_variances;    /**< of the posterior, features x rank */
    double *loading_correlations; /**< of the posterior, between factors: rank x rank */
} cof_latent_view;

/** PCA's loadings have length 1, and MVMDS's scores. MVMDS's factors come in the order in which
 * they were found, and the others in order of the variance that they explain. */
typedef struct cof_latent {
    cof_latent_method method;
    int rank;
    int64_t samples;
    double *scores; /**< samples x rank; 0 for a sample that has no view */
    int view_count;
    cof_latent_view *views;
    double *variance_explained; /**< each factor's share of the sum of squares of all views */
    /** |X - fit| / |X| over the observed entries. A Bernoulli view's fit is its probabilities, and
     *  its X is centred like the others'. */
    double relative_error;
    int iterations, starts;
    bool converged;
    double *bounds; /**< GFA and MOFA+: iterations + 1 evidence bounds; GFA's first is NaN */
    struct cof_treatment *treatments; /**< private */
} cof_latent;

/** Set the method's own defaults. */
COF_EXPORT void cof_latent_options_init(cof_latent_options *options, cof_latent_method method);
COF_EXPORT void cof_latent_free(cof_latent *fit);

/** Sparse views stay sparse, and float32 views that need no transform are seldom copied. An
 *  iteration costs O(stored entries * rank + (samples + features) * rank^2), and O(rank^2) more for
 *  each scattered missing entry and each entry of a Bernoulli view. */
COF_API cof_status cof_latent_fit(const cof_views *views, const cof_latent_options *options,
                                  const cof_run *run, cof_latent **fit, cof_error *error);

/** The scores of new samples, for any method but MVMDS: `scores` gets views->samples x rank
 * numbers. The views are the fit's, in its order; one whose matrix has no rows is absent. A
 * sample's scores do not depend on the other samples. `relative_error` may be NULL. */
COF_API cof_status cof_latent_project(const cof_latent *fit, const cof_views *views,
                                      const cof_run *run, double *scores, double *relative_error,
                                      cof_error *error);

#endif
