/* From a caller's views and options to a finished cof_integration. */
#include "cofactor/ism.h"

#include "base/error.h"
#include "base/numbers.h"
#include "multiview/ilsm.h"
#include "multiview/impute.h"
#include "multiview/rank.h"
#include "multiview/replay.h"
#include "multiview/rounds.h"
#include "multiview/settle.h"
#include "multiview/subsets.h"

#include <inttypes.h>
#include <math.h>

const char *const *cof_ism_stop_names(void)
{
    static const char *const names[] = {"error", "published", NULL};
    return names;
}

void cof_ism_options_init(cof_ism_options *options)
{
    *options = (cof_ism_options){.size = sizeof *options,
                                 .max_rank = 32,
                                 .sparsity = 0.8,
                                 .max_rounds = 20,
                                 .balance = true};
}

void cof_integration_free(cof_integration *fit)
{
    cof_owner_free(fit);
}

typedef struct problem {
    const cof_views *views;
    cof_ism_options options; /* with the choices filled in as they are made */
    bool by_subsets;
    cof_job job;
    cof_pool pool;
    cof_replay *replay;
    cof_parts parts;
    cof_ism_state state; /* ILSM leaves only the mapping */
    cof_settled settled;
    cof_integration *fit;
} problem;

static cof_status check_options(const problem *work, cof_error *error)
{
    const cof_ism_options *options = &work->options;
    if (options->rank < 0 || options->embedding < 0 || options->max_rank < 1 ||
        COF_MAX(COF_MAX(options->rank, options->embedding), options->max_rank) > COF_MAX_ISM_RANK)
        return COF_FAIL(error, COF_BAD_CALL, "ranks and the embedding must be from 1 to %d",
                        COF_MAX_ISM_RANK);
    if (!(options->sparsity >= 0 && options->sparsity <= 1))
        return COF_FAIL(error, COF_BAD_CALL, "the sparsity must be from 0 to 1");
    if ((unsigned)options->stop > COF_STOP_PUBLISHED ||
        (unsigned)options->max_rounds > COF_MAX_ISM_ROUNDS)
        return COF_FAIL(error, COF_BAD_CALL, "unknown stopping rule, or not 0 to %d rounds",
                        COF_MAX_ISM_ROUNDS);
    if (options->subset_count < 0 || options->subset_count > COF_MAX_VIEWS ||
        (options->subset_count > 0 && !(work->by_subsets && options->subsets)))
        return COF_FAIL(error, COF_BAD_CALL, "only ILSM takes subsets, and at most %d",
                        COF_MAX_VIEWS);
    if (work->by_subsets && work->views->count > COF_MAX_ILSM_VIEWS)
        return COF_FAIL(error, COF_BAD_CALL, "ILSM takes at most %d views; use ISM",
                        COF_MAX_ILSM_VIEWS);
    return COF_OK;
}

static cof_status prepare(problem *work, cof_error *error)
{
    cof_pool *kept = cof_owner_pool(work->fit);
    cof_replay *replay = work->replay = COF_NEW(kept, cof_replay, 1);
    work->fit->views = COF_NEW(kept, cof_view_fit, work->views->count);
    if (kept->failed)
        return COF_FAIL_MEMORY(error);
    cof_treatment_plan plan = {.non_negative = true, .balance = work->options.balance};
    cof_status status =
        cof_treatments_learn(work->views, plan, kept, &work->job, &replay->treatments, error);
    if (status != COF_OK)
        return status;
    replay->unit = cof_treatments_unit(replay->treatments, work->views->count);
    /* Imputation reads the caller's values again. */
    cof_views views = *work->views;
    cof_view *items = cof_pool_copy(&work->pool, views.items, views.count, sizeof *items);
    if (!(views.items = items))
        return COF_FAIL_MEMORY(error);
    for (int view = 0; view < views.count; view++)
        items[view].may_overwrite &= !work->options.impute;
    return cof_parts_open(&work->parts, &views, replay->treatments, true, replay->unit, &work->pool,
                          &work->job, error);
}

static cof_status settle_sizes(problem *work, cof_error *error)
{
    cof_ism_options *options = &work->options;
    const cof_parts *parts = &work->parts;
    if (options->rank == COF_AUTO) {
        cof_rank_choice choice;
        cof_status status =
            cof_choose_joined_rank(parts, options->max_rank, cof_owner_pool(work->fit), &work->job,
                                   &choice, &work->fit->added_factors, error);
        if (status != COF_OK)
            return status;
        options->rank = choice.rank + work->fit->added_factors;
        work->fit->trials = choice.trials;
        work->fit->trial_count = choice.trial_count;
        cof_job_say(&work->job, COF_NOTE,
                    "chose rank %d; more factors add little to the prediction of held-out entries",
                    choice.rank);
        if (options->rank > choice.rank)
            cof_job_say(&work->job, COF_NOTE,
                        "raised it to %d for the features of very narrow views", options->rank);
    }
    if (options->embedding == COF_AUTO)
        options->embedding = options->rank;
    int widest = COF_MAX(options->rank, options->embedding);
    if (widest > COF_MIN(parts->samples, parts->columns))
        return COF_FAIL(error, COF_BAD_INPUT,
                        "the %s is %d, but %" PRId64 " samples and %" PRId64
                        " features allow at most %" PRId64,
                        widest == options->rank ? "rank" : "embedding", widest, parts->samples,
                        parts->columns, COF_MIN(parts->samples, parts->columns));
    return cof_check_memory(
        4.0 * (widest + 16) *
            ((double)parts->samples * (parts->count + 6) + 8.0 * (double)parts->columns),
        "the integration", "lower the rank", error);
}

static cof_status find_mapping(problem *work, cof_error *error)
{
    cof_ism_options *options = &work->options;
    cof_ism_state *state = &work->state;
    cof_straightening *course = &work->fit->straightening;
    if (!(course->errors = COF_NEW(cof_owner_pool(work->fit), double, options->max_rounds + 1)))
        return COF_FAIL_MEMORY(error);
    if (!work->by_subsets)
        return cof_ism_rounds(&work->parts, options, &work->pool, &work->job, state, course, error);
    cof_status status = cof_choose_subsets(&work->parts, work->views, options, work->fit, error);
    if (status != COF_OK)
        return status;
    options->subsets = work->fit->subsets;
    options->subset_count = work->fit->subset_count;
    state->mapping = cof_skinny_new(&work->pool, work->parts.columns, options->rank);
    return state->mapping.values
               ? cof_ilsm_mapping(&work->parts, options, &work->job, &state->mapping, course, error)
               : COF_FAIL_MEMORY(error);
}

/* ISM's are Q*. ILSM has those only for its subsets, so it gives the lengths of the mappings. */
static void find_view_loadings(const problem *work, double *loadings)
{
    int rank = work->options.rank, count = work->parts.count;
    for (int index = 0; index < count; index++) {
        double *own = loadings + index * rank;
        cof_skinny mapping = cof_part_rows(&work->parts.items[index], &work->settled.loadings);
        cof_column_sums(&mapping, NULL, own);
        for (int j = 0; j < rank; j++)
            own[j] = work->by_subsets
                         ? sqrt(own[j])
                         : cof_skinny_row(&work->state.tensor.factors[COF_BY_PART].values,
                                          index)[work->settled.origins[j]];
    }
    for (int j = 0; j < rank; j++) {
        double length = 0;
        for (int index = 0; index < count; index++)
            length = hypot(length, loadings[index * rank + j]);
        for (int index = 0; length > 0 && index < count; index++)
            loadings[index * rank + j] /= length;
    }
}

static void explain_view(const cof_part *parts, const cof_part_fit *fits, int rank,
                         cof_view_fit *view)
{
    double squares = 0, variance = 0, overlaps = 0;
    for (int index = 0; index < view->parts; index++) {
        squares += parts[index].data.squares;
        for (int64_t column = 0; column < view->features; column++)
            variance += parts[index].moments[column].squares;
        for (int j = 0; j < rank; j++) {
            view->variance_explained[j] += fits[index].overlaps[j];
            overlaps += fits[index].overlaps[j];
        }
    }
    view->relative_error = cof_relative_error(parts, fits, view->parts);
    double unexplained = view->relative_error * view->relative_error;
    view->r_squared = variance > 0 ? 1 - unexplained * squares / variance : 0;
    for (int j = 0; overlaps > 0 && j < rank; j++)
        view->variance_explained[j] *= fmax(1 - unexplained, 0) / overlaps;
}

static cof_status report(problem *work, cof_error *error)
{
    const cof_parts *parts = &work->parts;
    const cof_settled *settled = &work->settled;
    cof_integration *fit = work->fit;
    cof_pool *kept = cof_owner_pool(fit);
    int rank = fit->rank = work->options.rank;
    fit->scores = COF_NEW(kept, double, (parts->samples * rank));
    double *loadings = COF_NEW(kept, double, (parts->columns * rank));
    double *view_loadings = COF_NEW(kept, double, (parts->count * rank));
    double *explained = COF_NEW(kept, double, (fit->view_count * rank));
    work->replay->precision =
        cof_pool_copy(kept, settled->prior.precision, rank * rank, sizeof(double));
    work->replay->pull = cof_pool_copy(kept, settled->prior.pull, rank, sizeof(double));
    if (kept->failed)
        return COF_FAIL_MEMORY(error);
    cof_export_scores(parts, &settled->scores, work->replay->unit, &work->job, fit->scores);
    for (int64_t i = 0; i < parts->columns * rank; i++)
        loadings[i] = cof_skinny_row(&settled->loadings, i / rank)[i % rank];
    find_view_loadings(work, view_loadings);
    for (int view = 0, index = 0; view < fit->view_count; index += fit->views[view++].parts) {
        const cof_part *part = &parts->items[index];
        cof_treatment *treatment = &work->replay->treatments[view];
        fit->views[view] = (cof_view_fit){.samples = cof_part_samples(part, parts->samples),
                                          .features = part->data.columns,
                                          .preprocessing = treatment->recipe.steps,
                                          .multiplier = treatment->multiplier,
                                          .parts = 1 + treatment->split,
                                          .loadings = loadings + part->first * rank,
                                          .view_loadings = view_loadings + index * rank,
                                          .variance_explained = explained + view * rank,
                                          .imputed = fit->views[view].imputed};
        explain_view(part, settled->fits + index, rank, &fit->views[view]);
        cof_pool_release(kept, treatment->moments);
        treatment->moments = NULL;
    }
    fit->embedding = work->options.embedding;
    fit->relative_error = cof_relative_error(parts->items, settled->fits, parts->count);
    fit->replay = work->replay;
    if (settled->prior.squares < rank)
        cof_job_say(&work->job, COF_WARNING, "%d of the %d factors came out empty; lower the rank",
                    rank - (int)settled->prior.squares, rank);
    return COF_OK;
}

static cof_status integrate(const cof_views *views, const cof_ism_options *options, bool by_subsets,
                            const cof_run *run, cof_integration **fit, cof_error *error)
{
    *fit = NULL;
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK)
        return status;
    problem work = {.views = views, .options = *options, .by_subsets = by_subsets};
    if ((status = check_options(&work, error)) != COF_OK ||
        (status = cof_views_check(views, error)) != COF_OK ||
        (status = cof_job_start(&work.job, run, error)) != COF_OK)
        return status;
    if (!(work.fit = cof_owner_new(sizeof *work.fit)))
        return COF_FAIL_MEMORY(error);
    *work.fit = (cof_integration){.samples = views->samples, .view_count = views->count};
    status = prepare(&work, error);
    if (status == COF_OK)
        status = settle_sizes(&work, error);
    if (status == COF_OK)
        status = find_mapping(&work, error);
    if (status == COF_OK)
        status = cof_settle(&work.parts, &work.state.mapping, &work.pool, &work.job, &work.settled,
                            error);
    if (status == COF_OK && options->impute)
        status = cof_impute(&work.parts, views, work.replay->treatments, work.replay->unit,
                            &work.settled.scores, &work.job, work.fit, error);
    if (status == COF_OK)
        status = report(&work, error);
    cof_pool_free(&work.pool);
    if (status == COF_OK)
        *fit = work.fit;
    else
        cof_integration_free(work.fit);
    return status;
}

cof_status cof_ism(const cof_views *views, const cof_ism_options *options, const cof_run *run,
                   cof_integration **fit, cof_error *error)
{
    return integrate(views, options, false, run, fit, error);
}

cof_status cof_ilsm(const cof_views *views, const cof_ism_options *options, const cof_run *run,
                    cof_integration **fit, cof_error *error)
{
    return integrate(views, options, true, run, fit, error);
}
