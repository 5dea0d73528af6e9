/* What a projection needs of a fit, besides its rank and each view's `loadings`. */
#ifndef COF_MULTIVIEW_REPLAY_H
#define COF_MULTIVIEW_REPLAY_H

#include "multiview/steps.h"

typedef struct cof_replay {
    cof_treatment *treatments; /**< one per view, without moments */
    double unit;               /**< of the parts and of the prior */
    double *precision, *pull;  /**< see cof_prior */
} cof_replay;

#endif
