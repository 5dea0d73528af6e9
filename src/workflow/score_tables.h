/* The tables that factor models of one view and of several have in common. */
#ifndef COF_WORKFLOW_SCORE_TABLES_H
#define COF_WORKFLOW_SCORE_TABLES_H

#include "cofactor/factorization.h"
#include "workflow/result.h"

#define COF_SCORE_FILES "scores.csv", "coordinates.csv"

/** scores.csv, and coordinates.csv if the samples have coordinates. Sets "rank" and
 *  "ids_are_row_numbers" in the summary. */
void cof_result_score_tables(cof_result *result, const cof_dataset *samples, const double *scores,
                             int rank);

/** The rows of a saved scores.csv, for a join, and its numbers. Failures are kept by the folder. */
double *cof_saved_scores(cof_folder *folder, cof_dataset *samples, int *rank, cof_pool *pool);

/** ranks.csv, if any ranks were tried. */
void cof_result_ranks(cof_result *result, const cof_rank_trial *trials, int count, cof_loss loss);

#endif
