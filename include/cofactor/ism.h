/** Non-negative integration of views: ISM (Fogel et al. 2024), and ILSM for missing views.
 *  Each preprocessed view is near scores x its loadings'. */
#ifndef COFACTOR_ISM_H
#define COFACTOR_ISM_H

#include "cofactor/factorization.h"
#include "cofactor/views.h"

#define COF_MAX_ILSM_VIEWS 64
#define COF_MAX_ISM_RANK 256
#define COF_MAX_ISM_ROUNDS 1000

/** When straightening ends. */
typedef enum cof_ism_stop {
    COF_STOP_ERROR,    /**< at the last round that lowered the error */
    COF_STOP_PUBLISHED /**< once the loadings' effective counts have stayed the same three times */
} cof_ism_stop;

/** The words for those rules, in their order and ended by NULL. */
COF_API const char *const *cof_ism_stop_names(void);

typedef struct cof_ism_options {
    size_t size;
    int rank;      /**< COF_AUTO: choose it by cross-validation on held-out entries */
    int max_rank;  /**< the highest that COF_AUTO tries */
    int embedding; /**< COF_AUTO: the rank */
    /** A factor keeps the loadings of at least this share of its t-th largest, where t is their
     *  effective count. From 0, which keeps all, to 1. */
    double sparsity;
    cof_ism_stop stop;
    int max_rounds; /**< of straightening */
    bool balance;   /**< scale the views to equal variance, before their weights apply */
    bool impute;    /**< fill `imputed` */
    /** For ILSM: subsets of views, with bit v for view v. Each view must be in one or more. Without
     *  any, they are derived from the pattern of missing views. */
    const uint64_t *subsets;
    int subset_count;
} cof_ism_options;

typedef struct cof_view_fit {
    int64_t samples, features;
    cof_preprocessing preprocessing; /**< as applied */
    double multiplier;               /**< what balance and weight multiplied the view by */
    /** 2 if the view was split into its positive and its negative part, otherwise 1. */
    int parts;
    double *loadings;      /**< the view mapping: parts x features x rank */
    double *view_loadings; /**< parts x rank; each factor's have length 1 over all views */
    /** Each factor's share of the view's sum of squares. They add up to 1 - relative_error^2, or 0.
     */
    double *variance_explained;
    double relative_error;
    double r_squared; /**< the same error, set against the variance about the features' means */
    /** NULL unless asked for and something is missing: all samples x features in the input's units,
     *  with observed entries as they were. */
    double *imputed;
} cof_view_fit;

/** The course of straightening; for ILSM, that of the unified integration. */
typedef struct cof_straightening {
    int rounds;     /**< behind the result */
    bool converged; /**< the stopping rule ended it, not `max_rounds` */
    /** The relative error before straightening and after each round, also one that was dropped. */
    double *errors;
    int error_count;
} cof_straightening;

/** Factors come in order of the variance that they explain, and each one's loadings have length 1.
 */
typedef struct cof_integration {
    int rank, embedding;
    int64_t samples;
    double *scores; /**< samples x rank; NaN for a sample that has no view */
    int view_count;
    cof_view_fit *views;
    double relative_error; /**< |X - fit| / |X| over the observed entries of all views */
    cof_straightening straightening;
    cof_rank_trial *trials;
    int trial_count;   /**< 0 when the rank was given */
    int added_factors; /**< to the trials' choice, for the features of very narrow views */
    uint64_t *subsets;
    int64_t *subset_samples;         /**< how many samples have every view of each subset */
    int subset_count;                /**< 0 for ISM */
    const struct cof_replay *replay; /**< private */
} cof_integration;

COF_EXPORT void cof_ism_options_init(cof_ism_options *options);
COF_EXPORT void cof_integration_free(cof_integration *fit);

/** ISM, over the observed entries of dense or sparse views. It makes a float32 copy of the stored
 *  values, and reads that a few dozen times at a cost of O(stored entries * rank) each. */
COF_API cof_status cof_ism(const cof_views *views, const cof_ism_options *options,
                           const cof_run *run, cof_integration **fit, cof_error *error);

/** ILSM: ISM of each subset of views on the samples that have all of them, extended to the other
 *  samples, and then ISM of those results. */
COF_API cof_status cof_ilsm(const cof_views *views, const cof_ism_options *options,
                            const cof_run *run, cof_integration **fit, cof_error *error);

/** The scores of new samples: `scores` gets views->samples x rank numbers. The views are the fit's,
 *  in its order; one whose matrix has no rows is absent. A sample's scores do not depend on the
 *  other samples, and the training samples get their own scores back. `relative_error` may be NULL.
 */
COF_API cof_status cof_integration_project(const cof_integration *fit, const cof_views *views,
                                           const cof_run *run, double *scores,
                                           double *relative_error, cof_error *error);

#endif
