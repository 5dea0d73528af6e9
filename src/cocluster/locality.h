/* LP-FNMTF's penalty (Wang et al. 2011): weight * |G - B Q|^2, where B embeds a neighbour graph by
 * its leading eigenvectors, each times the root of its eigenvalue, and Q is orthonormal. */
#ifndef COF_COCLUSTER_LOCALITY_H
#define COF_COCLUSTER_LOCALITY_H

#include "cluster/rows.h"

typedef struct cof_locality {
    cof_skinny embedding; /**< B: one row per item, one column per cluster */
    double weight;
} cof_locality;

/** Embed a symmetric graph, normalized as D^-1/2 W D^-1/2. */
cof_status cof_locality_embed(cof_locality *locality, const cof_stencils *graph, int32_t items,
                              int clusters, cof_pool *pool, cof_job *job, cof_error *error);

/** The same for the graph that links each feature to the most alike ones. */
cof_status cof_locality_embed_features(cof_locality *locality, const cof_skinny *data, int clusters,
                                       cof_pool *pool, cof_job *job, cof_error *error);

/** Write the best Q' for these labels, and the penalty that is left. False when out of memory. */
bool cof_locality_rotate(const cof_locality *locality, const int32_t *labels, double *rotation,
                         double *penalty, cof_job *job);

#endif
