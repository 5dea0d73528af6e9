/* ISM itself: NMF of the joined parts, then rounds of embedding and tensor factorization. */
#ifndef COF_MULTIVIEW_ROUNDS_H
#define COF_MULTIVIEW_ROUNDS_H

#include "cofactor/ism.h"
#include "factor/model.h"
#include "multiview/parts.h"

/** The modes of the tensor of view scores. */
enum {
    COF_BY_SAMPLE,
    COF_BY_PART,
    COF_BY_EMBEDDING
};

/** Part v is near (its view scores) embedding_v', and its view scores are near W* diag(Q*_v) H*'.
 */
typedef struct cof_ism_state {
    cof_model tensor;     /**< W*, Q* and H*, by the modes above */
    cof_skinny embedding; /**< one row per column of the parts */
    cof_skinny mapping;   /**< embedding_v H* diag(Q*_v), sparsified */
} cof_ism_state;

/** The options' rank and embedding are settled. The state is in `pool`. `course` is NULL, or has
 * room for max_rounds + 1 errors. */
cof_status cof_ism_rounds(const cof_parts *parts, const cof_ism_options *options, cof_pool *pool,
                          cof_job *job, cof_ism_state *state, cof_straightening *course,
                          cof_error *error);

/** In each column h, with t = round((sum h)^2 / sum h^2), zero the entries below `share` times the
 *  t-th largest. `counts` is NULL, or gets each t. */
cof_status cof_sparsify(const cof_skinny *loadings, double share, int64_t *counts,
                        cof_error *error);

/** Multiply each column by its number. */
void cof_scale_columns(const cof_skinny *matrix, const double *factors);

/** Divide each column by its maximum, or make it zero, and write the maxima. */
void cof_scale_to_maximum(const cof_skinny *matrix, double *maxima);

#endif
