#include "multiview/sliced_nmf.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/order.h"
#include "base/random.h"
#include "cofactor/ism.h"
#include "factor/factorize.h"
#include "factor/fitting.h"
#include "factor/slice_sample.h"
#include "multiview/merge.h"

#include <math.h>
#include <string.h>

cof_status cof_sliced_options_check(const cof_factorization_options *options, cof_error *error)
{
    const char *refused = options->loss != COF_LOSS_SQUARED ? "--loss kl"
                          : options->starts > 1             ? "--starts and --consensus"
                                                            : NULL;
    if (refused)
        return COF_FAIL(error, COF_BAD_CALL, "%s cannot be used with slices", refused);
    if (COF_MAX(options->rank, options->max_rank) > COF_MAX_ISM_RANK)
        return COF_FAIL(error, COF_BAD_CALL, "slices allow a rank of at most %d", COF_MAX_ISM_RANK);
    return cof_factorization_options_check(options, 2, error);
}

/* COF_SCORES for COF_OWN, and so on. */
static int role_of(const cof_sliced_nmf *nmf, int mode)
{
    return nmf->slices->of_features ? 1 - mode : mode;
}

/* The two factors share the data's unit. */
static int exponent_of(const cof_sliced_nmf *nmf, int mode)
{
    int whole = ilogb(nmf->slices->whole.unit);
    return mode == COF_OWN ? whole / 2 : whole - whole / 2;
}

static void set_penalties(const cof_sliced_nmf *nmf, cof_model *model)
{
    for (int mode = 0; mode < 2; mode++)
        cof_set_penalties(&model->factors[mode], &nmf->options->constraints[role_of(nmf, mode)],
                          exponent_of(nmf, mode), 2 * ilogb(nmf->slices->whole.unit));
}

cof_status cof_sliced_nmf_rank(cof_sliced_nmf *nmf, cof_job *job, cof_error *error)
{
    const cof_factorization_options *options = nmf->options;
    const cof_data *whole = &nmf->slices->whole;
    int64_t highest = COF_MIN(whole->rows, whole->columns);
    cof_factorization *fit = nmf->fit = cof_owner_new(sizeof *fit);
    if (!fit)
        return COF_FAIL_MEMORY(error);
    int limit = (int)COF_MIN(options->max_rank, highest);
    *fit = (cof_factorization){.order = 2,
                               .rank = options->rank == COF_AUTO ? limit : options->rank,
                               .l1 = options->constraints[COF_SCORES].l1,
                               .l2 = options->constraints[COF_SCORES].l2};
    fit->sizes[role_of(nmf, COF_OWN)] = whole->rows;
    fit->sizes[role_of(nmf, COF_SHARED)] = whole->columns;
    if (fit->rank > highest)
        return cof_refuse_rank(fit->rank, highest, error);
    if (options->rank != COF_AUTO || limit == 1)
        return COF_OK;
    cof_model shape = {.order = 2};
    set_penalties(nmf, &shape);
    cof_rank_choice choice;
    cof_status status =
        cof_slices_choose_rank(nmf->slices, shape, limit, cof_owner_pool(fit), job, &choice, error);
    if (status == COF_OK)
        cof_take_rank_choice(fit, &choice, options->max_rank, job);
    return status;
}

/* The sums are rounded, since their last bits depend on the processor. */
static uint64_t identify(const cof_refinement *refinement, uint64_t seed)
{
    const cof_slices *slices = refinement->slices;
    const cof_factor *factors = refinement->model.factors;
    double facts[] = {(double)slices->whole.rows,
                      (double)slices->whole.columns,
                      (double)slices->whole.missing_count,
                      slices->whole.unit,
                      (float)slices->whole.sum,
                      (float)slices->whole.squares,
                      slices->count,
                      slices->of_features,
                      refinement->model.rank,
                      factors[0].l1,
                      factors[0].l2,
                      factors[1].l1,
                      factors[1].l2};
    for (int i = 0; i < COF_LENGTH(facts); i++) {
        uint64_t bits;
        memcpy(&bits, &facts[i], sizeof bits);
        seed = cof_mix(cof_mix(seed) + bits);
    }
    return seed;
}

static cof_status find_start(cof_sliced_nmf *nmf, cof_refinement *refinement, cof_job *job,
                             cof_error *error)
{
    cof_team *team = nmf->slices->team;
    bool found = false, iterates = refinement->stopping.max_iterations > 0;
    cof_status status = COF_OK;
    if (team->member == 0 && iterates && nmf->keeper.restore)
        status = nmf->keeper.restore(nmf->keeper.context, identify(refinement, job->run.seed),
                                     refinement->memory, &found, error);
    if (status == COF_OK)
        status = cof_team_share(team, &found, sizeof found, error);
    if (status != COF_OK || found)
        return status;
    status = cof_merge_slices(nmf->slices, !iterates, &refinement->model, job, &nmf->merge_seconds,
                              error);
    double started = cof_seconds();
    if (status == COF_OK && iterates)
        status = cof_slices_challenge_start(nmf->slices, &refinement->model, job, error);
    nmf->merge_seconds += cof_seconds() - started;
    return status;
}

/* Terms by falling overlap, and loadings of length 1 unless a penalty has set their scale. */
static cof_status export_factors(cof_sliced_nmf *nmf, cof_refinement *refinement,
                                 const cof_skinny factors[2], cof_error *error)
{
    cof_factorization *fit = nmf->fit;
    int rank = fit->rank, of_loadings = role_of(nmf, COF_LOADINGS);
    cof_keyed terms[COF_MAX_ISM_RANK];
    for (int j = 0; j < rank; j++)
        terms[j] = (cof_keyed){-refinement->overlaps[j], j};
    cof_sort_keyed(terms, rank);
    const cof_factor *model = refinement->model.factors;
    bool penalized = model[0].l1 + model[0].l2 + model[1].l1 + model[1].l2 > 0;
    double squares[COF_MAX_ISM_RANK], scales[COF_MAX_ISM_RANK];
    cof_column_sums(&factors[of_loadings], NULL, squares);
    for (int mode = 0; mode < 2; mode++) {
        double *target = fit->factors[role_of(nmf, mode)] =
            COF_NEW(cof_owner_pool(fit), double, (factors[mode].rows * rank));
        if (!target)
            return COF_FAIL_MEMORY(error);
        for (int j = 0; j < rank; j++) {
            double length = sqrt(squares[terms[j].index]);
            scales[j] = penalized             ? ldexp(1, exponent_of(nmf, mode))
                        : mode != of_loadings ? length * nmf->slices->whole.unit
                        : length > 0          ? 1 / length
                                              : 0;
            refinement->overlaps[j] = -terms[j].key;
        }
        for (int64_t row = 0; row < factors[mode].rows; row++)
            for (int j = 0; j < rank; j++)
                *target++ = scales[j] * cof_skinny_row(&factors[mode], row)[terms[j].index];
    }
    return COF_OK;
}

static cof_status report(cof_sliced_nmf *nmf, cof_refinement *refinement, cof_pool *pool,
                         const cof_job *job, cof_error *error)
{
    const cof_slices *slices = nmf->slices;
    cof_skinny factors[2] = {refinement->model.factors[COF_OWN].values,
                             refinement->model.factors[COF_SHARED].values};
    cof_bytes own = {factors->values, factors->rows * factors->stride * (int64_t)sizeof(float)},
              all;
    cof_status status = cof_team_gather(slices->team, own, pool, &all, error);
    if (status != COF_OK || slices->team->member > 0)
        return status;
    factors[COF_OWN].values = all.start;
    factors[COF_OWN].rows = slices->whole.rows;
    if ((status = export_factors(nmf, refinement, factors, error)) != COF_OK)
        return status;
    nmf->traffic = refinement->traffic;
    nmf->fit->tolerance = refinement->stopping.tolerance;
    if (!refinement->outcome.converged && nmf->refine < 0)
        cof_warn_of_no_convergence(job, refinement->outcome.iterations);
    cof_fit_record record = {&slices->whole, refinement->outcome, refinement->outcome.misfit,
                             refinement->overlaps, refinement->stopping.curve};
    return cof_describe_fit(nmf->fit, record, job, error);
}

cof_status cof_sliced_nmf_fit(cof_sliced_nmf *nmf, cof_job *job, cof_error *error)
{
    const cof_factorization_options *options = nmf->options;
    const cof_slices *slices = nmf->slices;
    cof_pool pool = {0};
    cof_refinement refinement;
    int rank = nmf->fit->rank;
    cof_refinement_open(&refinement, slices, rank, &pool);
    set_penalties(nmf, &refinement.model);
    double work = (double)slices->stored * (slices->sparse ? 3 * cof_skinny_stride(rank) : rank);
    refinement.stopping.max_iterations = nmf->refine < 0 ? options->max_iterations : nmf->refine;
    refinement.stopping.tolerance = cof_tolerance_for(options, work);
    refinement.stopping.target_error = options->target_error;
    refinement.context = nmf->keeper.context;
    refinement.offer = nmf->keeper.offer;
    cof_status status =
        pool.failed ? COF_FAIL_MEMORY(error) : find_start(nmf, &refinement, job, error);
    double started = cof_seconds();
    if (status == COF_OK)
        status = cof_refine(&refinement, job, error);
    nmf->refine_seconds = cof_seconds() - started;
    if (status == COF_OK)
        status = report(nmf, &refinement, &pool, job, error);
    cof_pool_free(&pool);
    return status;
}
