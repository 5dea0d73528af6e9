/* What the leader decides on an even sample of all slices. Every member makes these calls, and
 * models have the own factor first. */
#ifndef COF_FACTOR_SLICE_SAMPLE_H
#define COF_FACTOR_SLICE_SAMPLE_H

#include "factor/rank.h"
#include "factor/slices.h"

/** The share of each slice's lines that a rank is chosen on. */
double cof_slices_sample_share(const cof_slices *slices);

/** cof_choose_rank(). Every member gets the rank, and the leader the trials. */
cof_status cof_slices_choose_rank(const cof_slices *slices, cof_model shape, int max_rank,
                                  cof_pool *pool, cof_job *job, cof_rank_choice *choice,
                                  cof_error *error);

/** The share of the lines that the next call takes. It is 0 unless a small sample can hold many
 * observations, which are more alike than features are. */
double cof_slices_challenge_share(const cof_slices *slices, int rank);

/** Replace the leader's shared factor if a fresh fit of the sample ends in a clearly lower minimum.
 */
cof_status cof_slices_challenge_start(const cof_slices *slices, const cof_model *model,
                                      cof_job *job, cof_error *error);

#endif
