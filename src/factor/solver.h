/* The one solver: it improves a model's free factors in turn, and ignores missing entries.
 *
 *     cof_model model = cof_model_new(&pool, 2, (int64_t[]){data.rows, data.columns}, rank);
 *     cof_start_from_svd(&data, &model, seed, job, error);          (factor/start.h)
 *     cof_solve(&data, &model, cof_default_stopping(), job, &outcome, error);
 *     cof_solve_exactly(&data, &model, 0, job, &outcome, NULL, error);
 *
 * The last call is also a projection, when the data holds new rows. Results are the same at any
 * thread count. All working memory is freed on return. */
#ifndef COF_FACTOR_SOLVER_H
#define COF_FACTOR_SOLVER_H

#include "factor/model.h"

enum {
    COF_LONGEST_CURVE = 10000
};

typedef struct cof_stopping {
    int max_iterations;
    double tolerance;    /**< the share of the loss that an iteration must gain, on average */
    double target_error; /**< a relative error, or a divergence, that is good enough */
    /** NULL, or room for cof_curve_length() numbers: the misfit after each iteration. */
    double *curve;
} cof_stopping;

cof_stopping cof_default_stopping(void);

static inline int cof_curve_length(int iterations)
{
    return iterations < COF_LONGEST_CURVE ? iterations : COF_LONGEST_CURVE;
}

/** The misfit at the target. */
double cof_good_enough(const cof_data *data, cof_loss loss, cof_stopping stopping);

typedef struct cof_outcome {
    /** The squared error over the observed entries, or the divergence. A squared error comes from
     * Gram matrices and is good to about 1e-7 of the data's sum of squares; see
     * cof_measure_residual(). */
    double misfit;
    double objective; /**< half that error, or the divergence, plus the free factors' penalties */
    int iterations;
    bool converged;
} cof_outcome;

/** Iterate from the model's values: coordinate descent for the squared loss, multiplicative steps
 * for Kullback-Leibler, both with momentum that is dropped whenever the loss rises. A factor that
 * dies or doubles another is started again, unless something is fixed or has a support or an L1
 * penalty. An iteration reads a matrix once and a tensor at most twice. */
cof_status cof_solve(const cof_data *data, cof_model *model, cof_stopping stopping, cof_job *job,
                     cof_outcome *outcome, cof_error *error);

/** Replace one factor by its optimum under the squared loss, given the others. Each row is solved
 * by itself and from scratch; a value that the row's observed entries say nothing about becomes 0.
 *  Leaves `iterations` and `converged` as they are. `overlaps` is NULL, or gets the inner product
 * of the data with each of the model's terms. Reads the data once. */
cof_status cof_solve_exactly(const cof_data *data, cof_model *model, int mode, cof_job *job,
                             cof_outcome *outcome, double *overlaps, cof_error *error);

/** The misfit and objective of a model as it is, and `overlaps` as above (squared loss only). */
cof_status cof_measure(const cof_data *data, const cof_model *model, cof_job *job,
                       cof_outcome *outcome, double *overlaps, cof_error *error);

/** The squared error from the residuals themselves, which stays accurate when it is tiny. No
 * entries may be hidden. */
cof_status cof_measure_residual(const cof_data *data, const cof_model *model, cof_job *job,
                                double *squares, cof_error *error);

#endif
