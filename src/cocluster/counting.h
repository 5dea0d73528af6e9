#ifndef COF_COCLUSTER_COUNTING_H
#define COF_COCLUSTER_COUNTING_H

#include "cocluster/fit.h"
#include "cocluster/neighbourhoods.h"

/** Choose the number of segments for `sample`, which is the fit's image or a part of it, and add
 * the evidence to the result. The signals draw on `used_features`. */
cof_status cof_count_segments(cof_fit *fit, const cof_image *sample,
                              const cof_neighbourhoods *signals, int used_features,
                              cof_error *error);

#endif
