/* A whole fit at one rank: one or more starts, each taken to convergence. */
#ifndef COF_FACTOR_SEARCH_H
#define COF_FACTOR_SEARCH_H

#include "factor/solver.h"

typedef struct cof_search {
    cof_stopping stopping;
    uint64_t seed;
    int starts;
    bool consensus;
    /** Where that takes only milliseconds, the first start is the best of a few rough fits. */
    bool thorough;
    /** By mode: the model holds a start of the caller's, which every start begins from. */
    bool given[COF_MAX_ORDER];
    /** The mode that counts observations. Starts are compared by their other modes. */
    int scores_mode;
} cof_search;

/** One start with the default stopping rule. */
cof_search cof_default_search(uint64_t seed);

/** About how many multiplications one product with the data is worth. */
double cof_pass_work(const cof_data *data, int rank);

/** The job, on one thread if the data is too small to gain from more. */
cof_job cof_job_for_work(const cof_data *data, int rank, cof_job *job);

/** Replace the model's free values by those of the best start, or by the consensus, whose scores
 * are then still to be solved for. With several starts, `stability` (NULL, or one per term) is
 * filled. */
cof_status cof_search_model(const cof_data *data, cof_model *model, const cof_search *search,
                            cof_job *job, cof_outcome *outcome, double *stability,
                            cof_error *error);

#endif
