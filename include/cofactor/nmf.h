/** Non-negative matrix factorization: X is near scores x loadings'. */
#ifndef COFACTOR_NMF_H
#define COFACTOR_NMF_H

#include "cofactor/factorization.h"
#include "cofactor/matrix.h"

/** The modes of a matrix, as indices of `constraints` and `factors`. */
enum {
    COF_SCORES,
    COF_LOADINGS
};

/** Factorize dense or sparse data, ignoring missing entries. Float32 data is not copied. Free the
 *  result with cof_factorization_free(). One iteration costs O(stored entries * rank), and
 *  O(rank^2) more for each missing entry whose row or column shares its pattern with no other. */
COF_API cof_status cof_nmf(const cof_matrix *data, const cof_factorization_options *options,
                           const cof_run *run, cof_factorization **fit, cof_error *error);

/** The best scores of new rows under a fit's loadings, loss and penalties. A row's scores do not
 *  depend on the other rows, and the training rows get their own scores back. */
COF_API cof_status cof_nmf_project(const cof_factorization *fit, const cof_matrix *data,
                                   bool clip_negative, const cof_run *run,
                                   cof_factorization **projection, cof_error *error);

#endif
