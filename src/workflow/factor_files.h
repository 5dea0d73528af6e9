/* What the results of nmf and ntf share. */
#ifndef COF_WORKFLOW_FACTOR_FILES_H
#define COF_WORKFLOW_FACTOR_FILES_H

#include "workflow/score_tables.h"

#define COF_FACTOR_FILES                                                                           \
    COF_SCORE_FILES, "loadings.csv", "factors.csv", "ranks.csv", "convergence.csv"

/** scores.csv, coordinates.csv if `dataset` has any, and the fit's rank and error. Without a
 *  dataset or its ids, rows are numbered. */
void cof_result_scores(cof_result *result, const cof_factorization *fit,
                       const cof_dataset *dataset);

/** The options, the record of the fit, factors.csv, convergence.csv and ranks.csv. */
void cof_result_factorization(cof_result *result, const cof_factorization_options *options,
                              const cof_factorization *fit);

/** Read back what a projection needs, into a `fit` whose order and sizes are set. The loadings of
 *  all modes lie one below the other. A failure is kept as in io/folder.h. */
void cof_saved_factorization(cof_folder *folder, cof_factorization *fit, bool *clip_negative,
                             cof_pool *pool);

#endif
