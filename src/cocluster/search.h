/* The search for segments. Each start makes too many by k-means and merges them down, pair by pair,
 * moving the borders in between. The starts are then crossed with the best one. */
#ifndef COF_COCLUSTER_SEARCH_H
#define COF_COCLUSTER_SEARCH_H

#include "cocluster/neighbourhoods.h"

/** What each start found for each number of segments from `fewest` to `most`. */
typedef struct cof_descents {
    int starts, fewest, most;
    int32_t pixels;
    double *objectives; /**< infinite where a start could not fill that many segments */
    uint8_t *labels;
} cof_descents;

/** `descents` comes with its first three fields set. Seeds are drawn from `seeds`. */
cof_status cof_descend(cof_descents *descents, const cof_neighbourhoods *seeds,
                       const cof_signals *signals, cof_pool *pool, cof_job *job, cof_error *error);

double cof_descent_objective(const cof_descents *descents, int start, int segments);
void cof_descent_labels(const cof_descents *descents, int start, int segments, int32_t *labels);
int cof_best_descent(const cof_descents *descents, int segments);

/** Write the best segments that crossing the starts gives; `fewest` equals `most`. */
cof_status cof_cross_descents(const cof_descents *descents, const cof_signals *signals,
                              int32_t *labels, cof_job *job, cof_error *error);

#endif
