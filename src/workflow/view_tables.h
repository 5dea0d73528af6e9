/* The tables that every multi-view model writes, and reading them back. */
#ifndef COF_WORKFLOW_VIEW_TABLES_H
#define COF_WORKFLOW_VIEW_TABLES_H

#include "multiview/treatment.h"
#include "workflow/score_tables.h"
#include "workflow/view_set.h"

#define COF_VIEW_MODEL_FILES "loadings.csv", "variance.csv", "presence.csv", COF_VIEWS_FILE

/** For the column "sign" of a table that has rows for both parts of a split view. */
static inline const char *cof_sign_name(bool negative)
{
    return negative ? "negative" : "positive";
}

/** What a model says of one view. */
typedef struct cof_view_report {
    const cof_treatment *treatment;
    const double *loadings; /**< features x rank; twice as many rows if the view is split */
    const double *variance_explained; /**< by each factor */
    double relative_error, r_squared;
    int64_t samples;
} cof_view_report;

/** loadings.csv, variance.csv, presence.csv and preprocessing.csv, with "views" in the summary.
 * `single`: the loadings are float32 values. */
void cof_result_view_model(cof_result *result, const cof_view_set *set,
                           const cof_view_report *reports, int rank, bool single);

typedef struct cof_saved_view_model {
    int rank, count;
    cof_saved_view *views;
    cof_treatment *treatments;
    double **loadings; /**< of each view, as in cof_view_report */
} cof_saved_view_model;

cof_status cof_saved_view_model_read(cof_folder *folder, cof_saved_view_model *model,
                                     cof_pool *pool, cof_error *error);

#endif
