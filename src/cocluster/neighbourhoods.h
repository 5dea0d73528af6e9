/* The few signals that the search for segments works on. They are the directions in which
 * neighbourhoods differ most, and each pixel is blended with its neighbours, so that a segment is a
 * kind of neighbourhood and a rare cell within it does not count as another. Blending stops at
 * clear edges, which keeps thin structures. */
#ifndef COF_COCLUSTER_NEIGHBOURHOODS_H
#define COF_COCLUSTER_NEIGHBOURHOODS_H

#include "cocluster/mixture.h"
#include "cocluster/model.h"
#include "cocluster/noise.h"

/** Up to `count` directions per modality, as a features x signals matrix. `used` gets the number of
 *  features that they draw on. */
cof_status cof_find_directions(const cof_image *image, int count, cof_skinny *directions, int *used,
                               cof_pool *pool, cof_job *job, cof_error *error);

/** Must not move once made. */
typedef struct cof_neighbourhoods {
    cof_skinny own; /**< each pixel's signals */
    cof_skinny blended;
    cof_space space;
    cof_signals signals; /**< the blended ones, taken as independent between pixels */
} cof_neighbourhoods;

cof_status cof_neighbourhoods_new(cof_neighbourhoods *made, const cof_image *image, cof_lens *lens,
                                  double smoothing, cof_pool *pool, cof_job *job, cof_error *error);

/** The pixels' own signals under a covariance. `noise` may have served other data, but has no Z
 * yet. */
cof_status cof_correlated_signals(cof_signals *signals, cof_noise *noise, const cof_skinny *own,
                                  const cof_covariance *covariance, double smoothing,
                                  cof_pool *pool, cof_job *job, cof_error *error);

#endif
