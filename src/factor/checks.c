/* What a factorization asks of its options and its data. */
#include "factor/factorize.h"

#include "base/error.h"
#include "base/pool.h"
#include "factor/solver.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEFAULT_MAX_RANK = 50,
    MOST_STARTS = 10000
};

const char *const *cof_loss_names(void)
{
    static const char *const names[] = {"squared", "kl", NULL};
    return names;
}

void cof_factorization_options_init(cof_factorization_options *options)
{
    *options = (cof_factorization_options){.size = sizeof *options,
                                           .rank = COF_AUTO,
                                           .max_rank = DEFAULT_MAX_RANK,
                                           .starts = 1,
                                           .max_iterations = cof_default_stopping().max_iterations,
                                           .tolerance = -1};
}

void cof_factorization_free(cof_factorization *fit)
{
    cof_owner_free(fit);
}

static bool is_amount(double value)
{
    return value >= 0 && isfinite(value);
}

static const char *constraint_fault(const cof_factorization_options *options, int order)
{
    bool any_free = false;
    for (int mode = 0; mode < order; mode++) {
        const cof_constraint *constraint = &options->constraints[mode];
        if (!is_amount(constraint->l1) || !is_amount(constraint->l2))
            return "a penalty must be a finite number, 0 or more";
        if (constraint->fixed && !constraint->start)
            return "a fixed factor needs its values as its start";
        if ((constraint->start || constraint->support) && options->rank == COF_AUTO)
            return "a start or a support needs its rank to be given";
        any_free |= !constraint->fixed;
    }
    if (options->consensus && options->constraints[0].fixed)
        return "a consensus needs free scores";
    return any_free ? NULL : "every factor is fixed; leave one free";
}

static const char *option_fault(const cof_factorization_options *options, int order)
{
    if (options->loss != COF_LOSS_SQUARED && (options->loss != COF_LOSS_KL || order != 2))
        return order == 2 ? "the loss must be squared or kl"
                          : "a tensor takes the squared loss only";
    if (options->max_iterations < 1)
        return "at least one iteration is needed";
    if (!isfinite(options->tolerance) || !is_amount(options->target_error))
        return "the tolerance and the target error must be finite numbers, 0 or more";
    if (options->consensus && options->starts < 2)
        return "a consensus needs several starts; try --starts 20";
    return constraint_fault(options, order);
}

cof_status cof_factorization_options_check(const cof_factorization_options *options, int order,
                                           cof_error *error)
{
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK)
        return status;
    if (options->rank < 0 || options->rank > COF_MAX_RANK)
        return COF_FAIL(error, COF_BAD_CALL, "the rank is %d; give 1 to %d, or auto", options->rank,
                        COF_MAX_RANK);
    if (options->max_rank < 1 || options->max_rank > COF_MAX_RANK)
        return COF_FAIL(error, COF_BAD_CALL, "the highest rank to try is %d; give 1 to %d",
                        options->max_rank, COF_MAX_RANK);
    if (options->starts < 1 || options->starts > MOST_STARTS)
        return COF_FAIL(error, COF_BAD_CALL, "the number of starts is %d; give 1 to %d",
                        options->starts, MOST_STARTS);
    const char *fault = option_fault(options, order);
    return fault ? COF_FAIL(error, COF_BAD_CALL, "%s", fault) : COF_OK;
}

const cof_finding *cof_unusable_entries(const cof_profile *profile, bool clip_negative)
{
    if (profile->infinite.count > 0)
        return &profile->infinite;
    return profile->negative.count > 0 && !clip_negative ? &profile->negative : NULL;
}

cof_status cof_refuse_entries(const cof_profile *profile, const char *place, cof_error *error)
{
    bool infinite = profile->infinite.count > 0;
    int64_t count = infinite ? profile->infinite.count : profile->negative.count;
    const char *remedy =
        infinite ? "replace such values by numbers, or mark them as missing"
        : profile->is_signed
            ? "the factors cannot be negative, so shift each feature to start at 0 (--scale shift, "
              "for a table), or use --clip-negative if this is only noise around zero"
            : "the factors cannot be negative; if this is noise around zero, use --clip-negative";
    return COF_FAIL(error, COF_BAD_INPUT, "%" PRId64 " %s %s, %s %s; %s", count,
                    count == 1 ? "value is" : "values are", infinite ? "infinite" : "negative",
                    count == 1 ? "at" : "the first at", place, remedy);
}
