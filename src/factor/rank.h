/* Choosing a rank by how well fits predict entries that they have not seen. */
#ifndef COF_FACTOR_RANK_H
#define COF_FACTOR_RANK_H

#include "factor/model.h"

typedef struct cof_rank_choice {
    int rank;
    cof_rank_trial *trials; /**< by increasing rank; divergences are in the caller's unit */
    int trial_count;
} cof_rank_choice;

typedef struct cof_rank_search {
    int max_rank;
    uint64_t seed;
    /** Real data always has some faint structure left. A further factor must predict this share of
     * what all factors after the first do, or else halve the loss. */
    double least_share;
    double tolerance; /**< of each fit */
} cof_rank_search;

cof_rank_search cof_default_rank_search(int max_rank, uint64_t seed);

/** Of `shape`, only the order, loss, penalties and each factor's row count are read. Ranks rise by
 *  steps of about root 2 until they fail to improve, and are then narrowed down. The choice is the
 *  lowest rank that no higher one clearly outdoes. Stray values (factor/strays.h) count as missing.
 *  The trials are in `pool`. */
cof_status cof_choose_rank(const cof_data *data, const cof_model *shape, cof_rank_search plan,
                           cof_pool *pool, cof_job *job, cof_rank_choice *choice, cof_error *error);

#endif
