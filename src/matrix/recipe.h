/* A recipe is preprocessing with its constants learnt, so that new rows get the same treatment. */
#ifndef COF_MATRIX_RECIPE_H
#define COF_MATRIX_RECIPE_H

#include "base/job.h"
#include "base/pool.h"
#include "cofactor/matrix.h"
#include "cofactor/preprocess.h"
#include "matrix/moments.h"

typedef struct cof_recipe {
    /* Chosen by the model. DEFAULT steps count as NONE. */
    cof_preprocessing steps;
    bool clip_negative; /**< needed before a normalization or a transform of negative values */
    /** When positive, results are limited to +-cap, and stray values are kept out of the mean and
     *  the standard deviation. */
    double cap;

    /* Learnt. */
    int64_t columns;
    double row_total; /**< what rows are normalized to */
    double *shares;   /**< each feature's usual part of a row's total, for rows with gaps */
    double *centres;  /**< result = (value - centre) * factor; zeros stay zero if the centre is */
    double *factors;  /**< 0 for a feature that the scaling cannot be applied to: a constant */
} cof_recipe;

/** Fill the learnt part from the listed rows (NULL: the first `row_count`). The matrix holds no
 *  infinite value. Costs two or three passes over the stored entries. */
cof_status cof_recipe_learn(cof_recipe *recipe, const cof_matrix *matrix, const int32_t *rows,
                            int64_t row_count, cof_pool *pool, cof_job *job, cof_error *error);

/** Give a scale to a recipe that was learnt without one, from the moments of its results. */
void cof_recipe_set_scale(cof_recipe *recipe, cof_scale scale, const cof_moments *moments);

/** Treat one row in place, given as cof_matrix_entries() gives it; NaN stays NaN. Returns the row's
 *  total over the usual total, or 1 without normalization. */
double cof_recipe_apply(const cof_recipe *recipe, const int32_t *columns, int64_t count,
                        double *values);

/* Single steps, for data that is never in memory as a whole. */

/** From the moments of the rows, each over its total. */
void cof_recipe_set_shares(cof_recipe *recipe, const cof_moments *moments);

/** Destroys `totals`. */
void cof_recipe_set_row_total(cof_recipe *recipe, double *totals, int64_t count);

static inline double cof_total_with_gaps(double observed_total, double observed_share)
{
    return observed_share > 1e-6 ? observed_total / observed_share : observed_total;
}

void cof_transform_values(cof_transform transform, int64_t count, double *values);

/** Check the enums of a caller's choice. */
cof_status cof_preprocessing_check(cof_preprocessing steps, cof_error *error);

#endif
