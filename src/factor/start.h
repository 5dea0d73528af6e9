/* Values for the solver to start from. These set every factor that is not fixed. */
#ifndef COF_FACTOR_START_H
#define COF_FACTOR_START_H

#include "factor/model.h"
#include "matrix/svd.h"

/** Uniform values, of a size that makes the fit's mean that of the data. */
void cof_start_at_random(const cof_data *data, cof_model *model, uint64_t seed);

/** Each term from the larger sign of a pair of singular vectors (NNDSVD; Boutsidis and Gallopoulos
 *  2008), and terms beyond the decomposition at random. It ignores fixed factors and supports,
 * whose order it cannot know, so prefer a random start with those. */
cof_status cof_start_from_vectors(const cof_data *data, const cof_truncated_svd *svd,
                                  cof_model *model, uint64_t seed, cof_error *error);

/** The same, after a rough SVD that reads the data twice. */
cof_status cof_start_from_svd(const cof_data *data, cof_model *model, uint64_t seed, cof_job *job,
                              cof_error *error);

/** Whether the model can hold a matrix exactly, with the identity along its shorter side, and
 * nothing stands against that. Iterations from elsewhere often end short of it. */
bool cof_has_full_rank(const cof_data *data, const cof_model *model);

/** Start from that. */
cof_status cof_start_exactly(const cof_data *data, cof_model *model, cof_job *job,
                             cof_error *error);

/** Set one term of `count` factors so that their outer product is near the non-negative `joint`,
 * whose entries are in the order of cof_khatri_rao(). */
void cof_start_from_joint(const float *joint, cof_factor *factors, int count, int term);

/** Multiplicative steps cannot leave zero, so lift each free value by a share of its column's mean.
 */
void cof_start_off_zero(cof_model *model);

#endif
