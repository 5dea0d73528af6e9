/* Measures of how points with known classes lie. */
#ifndef COF_CLUSTER_LABELLED_H
#define COF_CLUSTER_LABELLED_H

#include "cofactor/evaluation.h"
#include "kernels/products.h"
#include "matrix/skinny.h"

/** In random order, so that the first so many are a fair sample. */
typedef struct cof_labelled {
    cof_skinny points;
    cof_lines coordinates; /**< the same numbers, one line for each column */
    const int32_t *labels;
    int classes;
    const int64_t *origins; /**< each point's row among the caller's */
} cof_labelled;

cof_status cof_neighbour_accuracy(const cof_labelled *data, cof_job *job, double *accuracy,
                                  cof_error *error);

/** Fill the purity figures and, unless `map` is NULL, its rows for the mapped points. */
cof_status cof_purity_index(const cof_labelled *data, int starts, cof_job *job,
                            cof_evaluation *evaluation, double *map, cof_error *error);

typedef struct cof_purity {
    double index;
    int found;
} cof_purity;

/** The index of one map (two columns), given a cluster for each point. */
cof_status cof_map_purity(const cof_skinny *map, const int32_t *clusters, const int32_t *labels,
                          int classes, cof_purity *purity, cof_error *error);

#endif
