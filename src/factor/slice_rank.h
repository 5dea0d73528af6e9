#ifndef COF_FACTOR_SLICE_RANK_H
#define COF_FACTOR_SLICE_RANK_H

#include "factor/rank.h"
#include "factor/slices.h"

/** The share of each slice's lines that a rank is chosen on. */
double cof_slices_sample_share(const cof_slices *slices);

/** cof_choose_rank() on an even sample of all slices, which the leader gathers. `shape` has the own
 *  factor first. Every member gets the rank, and the leader the trials. */
cof_status cof_slices_choose_rank(const cof_slices *slices, cof_model shape, int max_rank,
                                  cof_pool *pool, cof_job *job, cof_rank_choice *choice,
                                  cof_error *error);

#endif
