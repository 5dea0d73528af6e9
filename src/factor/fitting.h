/* From a caller's options to the solver's terms and back, for whole and for sliced data. */
#ifndef COF_FACTOR_FITTING_H
#define COF_FACTOR_FITTING_H

#include "factor/rank.h"
#include "factor/solver.h"

/** For a factor and a loss whose units are 2 to the power of these exponents. */
void cof_set_penalties(cof_factor *factor, const cof_constraint *constraint, int of_factor,
                       int of_loss);

/** `work` is that of cof_pass_work(). */
double cof_tolerance_for(const cof_factorization_options *options, double work);

cof_status cof_refuse_zeros(int64_t missing_count, cof_error *error);
cof_status cof_refuse_rank(int rank, int64_t highest, cof_error *error);
void cof_take_rank_choice(cof_factorization *fit, const cof_rank_choice *choice, int max_rank,
                          const cof_job *job);
void cof_warn_of_no_convergence(const cof_job *job, int iterations);

typedef struct cof_fit_record {
    const cof_data *data;
    cof_outcome outcome;
    double squared_error;
    const double *overlaps, *curve;
} cof_fit_record;

/** Fill in the errors, the iterations and the variance explained. Warns of empty factors through
 *  `job`, unless that is NULL. */
cof_status cof_describe_fit(cof_factorization *fit, cof_fit_record record, const cof_job *job,
                            cof_error *error);

#endif
