/* The end of a fit: from a mapping to ordered factors, and to the scores that a projection gives.
 */
#ifndef COF_MULTIVIEW_SETTLE_H
#define COF_MULTIVIEW_SETTLE_H

#include "multiview/steps.h"

typedef struct cof_settled {
    cof_skinny scores, loadings; /**< the loadings have length 1, or 0 */
    int *origins;                /**< each factor's column in the mapping */
    cof_prior prior;
    cof_part_fit *fits; /**< of each part */
} cof_settled;

/** The result is in `pool`. Reads the data three times; four if anything is missing. */
cof_status cof_settle(const cof_parts *parts, const cof_skinny *mapping, cof_pool *pool,
                      cof_job *job, cof_settled *settled, cof_error *error);

/** Measure every part's fit, into `pool`. NULL when memory runs out. */
cof_part_fit *cof_measure_parts(const cof_parts *parts, cof_steps *steps, const cof_skinny *scores,
                                const cof_skinny *loadings, const bool *counted, cof_pool *pool);

double cof_relative_error(const cof_part *parts, const cof_part_fit *fits, int count);

/** Write scores in the input's unit, with NaN for samples that have no part. Warns of those. */
void cof_export_scores(const cof_parts *parts, const cof_skinny *scores, double unit,
                       const cof_job *job, double *exported);

#endif
