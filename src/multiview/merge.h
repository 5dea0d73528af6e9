/* Workflow S2 of the ISM paper: factorize slices independently, and merge their shared factors by
 * ISM. */
#ifndef COF_MULTIVIEW_MERGE_H
#define COF_MULTIVIEW_MERGE_H

#include "factor/refine.h"

/** How many slices take part. Unless the merge is to be `complete`, they are at most 16, and their
 *  shared factors stay small beside the data. */
int cof_merged_count(const cof_slices *slices, bool complete, int rank);

/** Set the leader's shared factor. When `complete`, every slice takes part and gets its own factor
 *  by chaining the mappings. Every member calls it. `seconds` gets the leader's time in ISM. */
cof_status cof_merge_slices(const cof_slices *slices, bool complete, const cof_model *model,
                            cof_job *job, double *seconds, cof_error *error);

#endif
