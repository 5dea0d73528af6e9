/* Choosing the rank of an integration. */
#ifndef COF_MULTIVIEW_RANK_H
#define COF_MULTIVIEW_RANK_H

#include "factor/rank.h"
#include "multiview/parts.h"

/** Cross-validate NMF on an excerpt of the joined parts: evenly spaced samples, and each part's
 * most variable features. The choice is the rank beyond which a factor adds little to the
 * prediction of held-out entries. The trials are in `pool`.
 *  `added` is the number of further factors for parts too narrow to be judged. */
cof_status cof_choose_joined_rank(const cof_parts *parts, int max_rank, cof_pool *pool,
                                  cof_job *job, cof_rank_choice *choice, int *added,
                                  cof_error *error);

#endif
