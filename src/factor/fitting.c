#include "factor/fitting.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>

void cof_set_penalties(cof_factor *factor, const cof_constraint *constraint, int of_factor,
                       int of_loss)
{
    factor->l1 = fmin(ldexp(constraint->l1, of_factor - of_loss), 1e18);
    factor->l2 = fmin(ldexp(constraint->l2, 2 * of_factor - of_loss), 1e18);
}

/* The last digits of the error take as many iterations as all the others, so large fits go without.
 */
double cof_tolerance_for(const cof_factorization_options *options, double work)
{
    if (options->tolerance >= 0)
        return options->tolerance;
    return work < 2e7 ? 1e-6 : 1e-5;
}

cof_status cof_refuse_zeros(int64_t missing_count, cof_error *error)
{
    return COF_FAIL(error, COF_BAD_INPUT, "every value is %s, so there is nothing to factorize",
                    missing_count == 0 ? "zero" : "zero or missing");
}

cof_status cof_refuse_rank(int rank, int64_t highest, cof_error *error)
{
    return COF_FAIL(error, COF_BAD_INPUT,
                    "the rank is %d, but data of this shape has a rank of at most %" PRId64, rank,
                    highest);
}

void cof_take_rank_choice(cof_factorization *fit, const cof_rank_choice *choice, int max_rank,
                          const cof_job *job)
{
    fit->rank = choice->rank;
    fit->trials = choice->trials;
    fit->trial_count = choice->trial_count;
    cof_job_say(job, COF_NOTE, "chose rank %d by cross-validation on held-out entries", fit->rank);
    if (fit->rank == max_rank)
        cof_job_say(job, COF_WARNING,
                    "held-out entries were still predicted better at rank %d, the highest tried; "
                    "raise --max-rank, or give --rank for a simpler summary",
                    fit->rank);
}

void cof_warn_of_no_convergence(const cof_job *job, int iterations)
{
    cof_job_say(job, COF_WARNING,
                "the fit was still improving after %d iterations; raise --max-iterations to go on",
                iterations);
}

cof_status cof_describe_fit(cof_factorization *fit, cof_fit_record record, const cof_job *job,
                            cof_error *error)
{
    cof_pool *pool = cof_owner_pool(fit);
    const cof_data *data = record.data;
    int rank = fit->rank, empty = 0;
    fit->curve_length = cof_curve_length(record.outcome.iterations);
    fit->curve = COF_NEW(pool, double, fit->curve_length);
    fit->variance_explained = COF_NEW(pool, double, rank);
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    double unexplained = data->squares > 0 ? record.squared_error / data->squares : 0, total = 0;
    for (int j = 0; j < rank; j++)
        total += record.overlaps[j];
    for (int j = 0; j < rank; j++) {
        double overlap = record.overlaps[j];
        fit->variance_explained[j] = overlap > 0 ? overlap / total * fmax(1 - unexplained, 0) : 0;
        empty += !(overlap > 0);
    }
    fit->relative_error = sqrt(unexplained);
    fit->absolute_error = sqrt(record.squared_error) * data->unit;
    fit->divergence = fit->loss == COF_LOSS_KL ? record.outcome.misfit * data->unit : 0;
    fit->iterations = record.outcome.iterations;
    for (int i = 0; i < fit->curve_length; i++)
        fit->curve[i] = fit->loss == COF_LOSS_KL ? record.curve[i] * data->unit
                                                 : sqrt(record.curve[i] / data->squares);
    fit->converged = record.outcome.converged;
    if (empty > 0 && job)
        cof_job_say(job, COF_WARNING,
                    "%d of the %d factors came out empty; lower the rank, or any penalty", empty,
                    rank);
    return COF_OK;
}
