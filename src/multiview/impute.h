/* Estimates of the missing entries of views, from the samples' scores. */
#ifndef COF_MULTIVIEW_IMPUTE_H
#define COF_MULTIVIEW_IMPUTE_H

#include "cofactor/ism.h"
#include "multiview/parts.h"

/** Fill `imputed` for each of the fit's views that lacks anything. The estimates come from loadings
 *  that are fitted to the scores anew, since sparse ones trade accuracy for legibility. */
cof_status cof_impute(const cof_parts *parts, const cof_views *views,
                      const cof_treatment *treatments, double unit, const cof_skinny *scores,
                      cof_job *job, cof_integration *fit, cof_error *error);

#endif
