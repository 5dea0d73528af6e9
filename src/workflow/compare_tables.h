#ifndef COF_WORKFLOW_COMPARE_TABLES_H
#define COF_WORKFLOW_COMPARE_TABLES_H

#include "workflow/compare.h"
#include "workflow/row_labels.h"

#define COF_COMPARE_FILES "comparison.csv", "best-scores.csv", "maps.csv"

/** One method at one rank. Only a method's best keeps its scores and its map. */
typedef struct cof_trial {
    int method, rank;
    cof_entry entry;
    double seconds;
    cof_evaluation evaluation;
    double *map; /**< NULL without the purity index */
} cof_trial;

typedef struct cof_comparison {
    const cof_dataset *samples;
    cof_row_labels known;
    cof_trial *trials;
    int trial_count;
    const cof_trial *best[COF_CONTENDERS]; /**< of each method that ran, the best first */
    int method_count;
} cof_comparison;

void cof_result_comparison(cof_result *result, const cof_comparison *comparison);

#endif
