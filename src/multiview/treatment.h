/* A view's preprocessing: chosen and learnt from the training data, and replayed on new data. */
#ifndef COF_MULTIVIEW_TREATMENT_H
#define COF_MULTIVIEW_TREATMENT_H

#include "cofactor/views.h"
#include "matrix/profile.h"
#include "matrix/recipe.h"

typedef struct cof_treatment {
    cof_recipe recipe; /**< its factors include the multiplier */
    bool split;        /**< the results are signed, and are taken as two non-negative parts */
    double multiplier; /**< from balance and weight */
    const cof_moments *moments; /**< of the results; NULL in a treatment that was loaded */
} cof_treatment;

typedef struct cof_treatment_plan {
    /** The model needs non-negative data: a DEFAULT scale shifts each feature to its minimum, and
     *  what stays signed is split. Otherwise a DEFAULT scale is NONE, nothing is split, and only
     *  counts are logged by default. */
    bool non_negative;
    bool balance; /**< bring each view's total variance to its weight */
} cof_treatment_plan;

/** Check the count of views, their weights and steps, and their rows' samples. */
cof_status cof_views_check(const cof_views *views, cof_error *error);

/** Its name, or "view 3". */
const char *cof_view_name(const cof_views *views, int view, cof_pool *pool);

/** Profile a matrix, and refuse it if an entry is infinite. */
cof_status cof_profile_finite(const cof_matrix *matrix, cof_job *job, cof_profile *profile,
                              cof_error *error);

/** Check views that are to be projected through a fit with `count` treatments. */
cof_status cof_new_views_check(const cof_views *views, const cof_treatment *treatments, int count,
                               cof_job *job, cof_error *error);

/** Check the views, then choose, learn and report one treatment for each. They are in `pool`. */
cof_status cof_treatments_learn(const cof_views *views, cof_treatment_plan plan, cof_pool *pool,
                                cof_job *job, cof_treatment **treatments, cof_error *error);

/** A treated value back in the input's unit, for a row of the usual total. */
double cof_treatment_undo(const cof_treatment *treatment, int64_t feature, double value);

#endif
