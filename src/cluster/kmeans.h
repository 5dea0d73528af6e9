/* Lloyd's k-means from greedy k-means++ starts. */
#ifndef COF_CLUSTER_KMEANS_H
#define COF_CLUSTER_KMEANS_H

#include "cluster/rows.h"
#include "kernels/sweep.h"

typedef struct cof_kmeans_plan {
    int clusters; /**< at most COF_MOST_SEGMENTS, and at most the number of rows */
    int starts, iterations;
    uint64_t seed;
    /** When positive, the centres are found from about this many rows and then label them all. */
    int32_t sample;
} cof_kmeans_plan;

/** Label each row by the start with the least sum of squares. A cluster is empty only when there
 *  are too few distinct rows. One iteration costs O(rows * width * clusters). */
cof_status cof_kmeans(const cof_skinny *table, const cof_kmeans_plan *plan, int32_t *labels,
                      cof_job *job, cof_error *error);

/** Give each row the cluster of least base and signal costs. */
void cof_label_rows(const cof_skinny *table, cof_costs costs, int32_t *labels, cof_job *job);

#endif
