/* NMF of parts that lie side by side. */
#ifndef COF_MULTIVIEW_JOINED_H
#define COF_MULTIVIEW_JOINED_H

#include "multiview/steps.h"

/** Fill the scores and the loadings, whose width is the rank. The solver runs on a truncated SVD of
 *  the joined parts, and `steps` then refines its result on the observed entries. */
cof_status cof_joined_nmf(const cof_parts *parts, cof_steps *steps, const cof_skinny *scores,
                          const cof_skinny *loadings, cof_job *job, cof_error *error);

#endif
