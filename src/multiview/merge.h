/* Workflow S2 of the ISM paper: factorize slices independently, and merge their shared factors by
 * ISM. */
#ifndef COF_MULTIVIEW_MERGE_H
#define COF_MULTIVIEW_MERGE_H

#include "factor/refine.h"

/** How many slices take part when iterations follow. More would only cost time and memory. */
#define COF_MERGED_SLICES 32

/** Set the leader's shared factor. When `complete`, every slice takes part and gets its own factor
 *  by chaining the mappings. Every member calls it. */
cof_status cof_merge_slices(const cof_slices *slices, bool complete, const cof_model *model,
                            cof_job *job, cof_error *error);

#endif
