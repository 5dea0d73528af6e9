/* Agreement between fits of one data set from different starts. */
#ifndef COF_FACTOR_CONSENSUS_H
#define COF_FACTOR_CONSENSUS_H

#include "factor/model.h"

/** Pair the terms of each model one to one with those of models[best], most alike first. Likeness
 * is the product of the cosines in every mode but `scores_mode`. `stability` (NULL, or one per
 * term) gets the mean likeness. With `merge`, the free factors of those modes of models[best]
 * become the median of the paired columns, taken at equal lengths. */
cof_status cof_compare_starts(cof_model *models, int count, int best, int scores_mode, bool merge,
                              double *stability, cof_error *error);

#endif
