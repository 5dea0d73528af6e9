/** Non-negative tensor factorization (CP): a tensor is near a sum of outer products. */
#ifndef COFACTOR_NTF_H
#define COFACTOR_NTF_H

#include "cofactor/factorization.h"
#include "cofactor/matrix.h"

/** The caller's dense numbers, borrowed. Mode 0 counts the observations. NaN is a missing entry. */
typedef struct cof_tensor {
    int order;
    const int64_t *sizes;
    cof_number_type type;
    const void *values;
    bool column_major; /**< the first index changes fastest, as in R and Fortran */
} cof_tensor;

/** Factorize a tensor of order 3 or more, ignoring missing entries. Float32 data is not copied.
 * Free the result with cof_factorization_free(). One iteration reads the data twice. */
COF_API cof_status cof_ntf(const cof_tensor *data, const cof_factorization_options *options,
                           const cof_run *run, cof_factorization **fit, cof_error *error);

/** The best scores of new observations, whose other modes are those of the fit. */
COF_API cof_status cof_ntf_project(const cof_factorization *fit, const cof_tensor *data,
                                   bool clip_negative, const cof_run *run,
                                   cof_factorization **projection, cof_error *error);

#endif
