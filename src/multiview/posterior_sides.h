/* One side's update, tile by tile. For posterior.c. */
#ifndef COF_MULTIVIEW_POSTERIOR_SIDES_H
#define COF_MULTIVIEW_POSTERIOR_SIDES_H

#include "multiview/posterior.h"

/** Make the working memory, in `scratch`. */
void cof_sides_prepare(cof_posterior *posterior);

/** The loadings of one view, or the scores if `view` is NULL. */
void cof_side_update(cof_posterior *posterior, cof_posterior_view *view, cof_rule rule);

#endif
