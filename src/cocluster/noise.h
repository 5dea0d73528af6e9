/* A table under one spatial covariance: the precision P, and Z = P X, which all starts share. */
#ifndef COF_COCLUSTER_NOISE_H
#define COF_COCLUSTER_NOISE_H

#include "cluster/rows.h"
#include "cocluster/space.h"

typedef struct cof_noise {
    const cof_layout *layout;
    const cof_stencils *graph;
    const cof_skinny *data;
    cof_regression regression; /**< linked on first use */
    int neighbours;
    bool exact;

    cof_covariance covariance;
    cof_space space;
    cof_skinny weighted; /**< Z; the data itself while P is the identity */
    double *squares;     /**< each column's x'Px */

    cof_skinny storage;
    cof_pool pool, of_covariance;
} cof_noise;

/** Link the regression if that is still to do. */
cof_status cof_noise_link(cof_noise *noise, cof_job *job, cof_error *error);

/** Take on a covariance, or independence for NULL; also after the data has changed. `layout`,
 * `data`, `neighbours`, `exact` and, for smoothing, `graph` are set, and the rest starts as zero.
 */
cof_status cof_noise_set(cof_noise *noise, const cof_covariance *covariance, cof_job *job,
                         cof_error *error);

void cof_noise_free(cof_noise *noise);

#endif
