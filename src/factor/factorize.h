/* From a caller's options and numbers to a finished cof_factorization, for matrices and tensors. */
#ifndef COF_FACTOR_FACTORIZE_H
#define COF_FACTOR_FACTORIZE_H

#include "cofactor/factorization.h"
#include "cofactor/matrix.h"
#include "matrix/profile.h"

/** A matrix, or a tensor and its unfolding. */
typedef struct cof_unfolding {
    cof_matrix unfolded;
    int order;
    int64_t sizes[COF_MAX_ORDER]; /**< in the caller's order */
    bool reversed;                /**< the unfolding is that of the modes from last to first */
} cof_unfolding;

cof_status cof_factorize(const cof_unfolding *array, const cof_factorization_options *options,
                         const cof_run *run, cof_factorization **fit, cof_error *error);

/** Solve for the scores, with every other mode as in `fit`. */
cof_status cof_factorize_again(const cof_factorization *fit, const cof_unfolding *array,
                               bool clip_negative, const cof_run *run,
                               cof_factorization **projection, cof_error *error);

/** Check what can be checked without data. */
cof_status cof_factorization_options_check(const cof_factorization_options *options, int order,
                                           cof_error *error);

/** The infinite entries if there are any, or else the negative ones unless they are to be clipped.
 *  NULL when a factorization can take the data. */
const cof_finding *cof_unusable_entries(const cof_profile *profile, bool clip_negative);

/** The message for those entries. `place` describes the first of them. */
cof_status cof_refuse_entries(const cof_profile *profile, const char *place, cof_error *error);

#endif
