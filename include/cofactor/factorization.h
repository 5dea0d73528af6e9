/** What non-negative factorizations of matrices (nmf.h) and of tensors (ntf.h) share. */
#ifndef COFACTOR_FACTORIZATION_H
#define COFACTOR_FACTORIZATION_H

#include "cofactor/base.h"

#define COF_MAX_ORDER 32
#define COF_MAX_RANK 1024

typedef enum cof_loss {
    COF_LOSS_SQUARED, /**< half the sum of squared errors */
    COF_LOSS_KL       /**< Kullback-Leibler divergence, for counts; matrices only */
} cof_loss;

/** The words for the losses, in their order and ended by NULL. */
COF_API const char *const *cof_loss_names(void);

/** What is asked of one factor matrix. All zero leaves it free. The arrays have one row of `rank`
 *  entries for each row of the factor, so they need a given rank. */
typedef struct cof_constraint {
    const double *start;    /**< NULL, or non-negative values to start from */
    bool fixed;             /**< keep the start as it is */
    const uint8_t *support; /**< NULL, or zero where the factor must be zero */
    double l1;              /**< the loss gains l1 times the sum of the values */
    double l2;              /**< the loss gains l2 times half the sum of their squares */
} cof_constraint;

typedef struct cof_factorization_options {
    size_t size;
    int rank;     /**< COF_AUTO: choose it by cross-validation on held-out entries */
    int max_rank; /**< the highest that COF_AUTO tries */
    cof_loss loss;
    /** How many fits to run, the first from singular vectors and the others from random values. The
     *  best is kept, and with more than one, each factor gets a stability score. */
    int starts;
    bool consensus; /**< return the median of the starts' matched factors in place of the best */
    int max_iterations;
    /** Stop when an iteration lowers the loss by less than this share. Negative, the default, is
     * 1e-6 for small data and 1e-5 for large. */
    double tolerance;
    double target_error; /**< also stop at this relative error, or divergence */
    bool clip_negative;  /**< take negative values as zero, which are otherwise refused */
    /** By mode. For a matrix, 0 is the scores and 1 the loadings. */
    cof_constraint constraints[COF_MAX_ORDER];
} cof_factorization_options;

/** One rank that cross-validation tried. */
typedef struct cof_rank_trial {
    int rank;
    /** Relative errors, or mean divergences per entry for the Kullback-Leibler loss. */
    double held_out, training;
} cof_rank_trial;

/** The fit is the sum over j of the outer products of column j of each factor matrix.
 *
 *  Factors come in order of the variance that they explain, unless a support or a fixed factor has
 *  given them an order. Loadings (every mode but 0) have length 1 and the scores carry the scale,
 *  unless a penalty or a fixed factor has set it. */
typedef struct cof_factorization {
    int order, rank;
    int64_t sizes[COF_MAX_ORDER];
    double *factors[COF_MAX_ORDER]; /**< sizes[mode] x rank, row by row */
    cof_loss loss;
    double l1, l2; /**< the penalties on the scores, which a projection applies too */

    double relative_error; /**< |X - fit| / |X| over the observed entries */
    double absolute_error; /**< |X - fit| over the same entries */
    double divergence;     /**< for the Kullback-Leibler loss; otherwise 0 */
    int iterations;
    double tolerance; /**< as it was used */
    bool converged;
    /** The relative error, or the divergence, after each of the first 10,000 iterations. */
    double *curve;
    int curve_length;
    /** Each factor's share of the data's sum of squares. They add up to 1 - relative_error^2. */
    double *variance_explained;
    /** NULL after one start. Each factor's mean cosine with its match in the other starts. */
    double *stability;
    cof_rank_trial *trials; /**< by increasing rank */
    int trial_count;        /**< 0 when the rank was given */
} cof_factorization;

COF_EXPORT void cof_factorization_options_init(cof_factorization_options *options);
COF_EXPORT void cof_factorization_free(cof_factorization *fit);

#endif
