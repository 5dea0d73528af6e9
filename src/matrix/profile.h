/* What kind of numbers a matrix holds: the facts that validation and default choices rest on. */
#ifndef COF_MATRIX_PROFILE_H
#define COF_MATRIX_PROFILE_H

#include "base/job.h"
#include "cofactor/matrix.h"

/** How many entries are of some kind, and the first of them. */
typedef struct cof_finding {
    int64_t count, row, column;
} cof_finding;

typedef struct cof_profile {
    cof_finding missing, infinite, negative;
    /** Negatives hold a real share of the mass. Each row has one vote, so that no stray value
     *  decides. */
    bool is_signed;
} cof_profile;

/** Check the matrix and read it once. */
cof_status cof_profile_matrix(const cof_matrix *matrix, cof_job *job, cof_profile *profile,
                              cof_error *error);

#endif
