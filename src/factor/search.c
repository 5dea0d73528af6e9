#include "factor/search.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/tasks.h"
#include "factor/consensus.h"
#include "factor/start.h"

#include <math.h>

/* Multiplications in a pass. Below the first, waking threads costs more than they give; below the
 * second, whole starts share them better than passes do. */
static const double tiny_work = 2e6, small_work = 3e7;

/* A sketch is used when it makes an iteration this many times cheaper. */
static const double least_saving = 3;

/* Multiplications in one iteration of all of a thorough start's rough fits. */
static const double rough_work = 24e6;

enum {
    MOST_TRIES = 4,
    FEW_MINIMA = 8, /* below this rank, a second try is worth a sketch's time, but not the data's */
    ROUGH_ITERATIONS = 500
};

/* Most of the way from a start to a minimum can be gone on a truncated SVD of the data. */
typedef struct shortcut {
    cof_truncated_svd svd;
    cof_data sketch;
    double saving;
    double work; /* in an iteration on the sketch, or else on the data */
} shortcut;

typedef struct campaign {
    const cof_data *data;
    const cof_search *search;
    const shortcut *shortcut; /* NULL when the caller has given the terms an order */
    cof_model *models;
    cof_outcome *outcomes;
    double *curves; /* one for each start, if they are wanted */
} campaign;

cof_search cof_default_search(uint64_t seed)
{
    return (cof_search){.stopping = cof_default_stopping(), .seed = seed, .starts = 1};
}

double cof_pass_work(const cof_data *data, int rank)
{
    double entries = (double)cof_data_stored_count(data);
    double gaps = data->of_rows.pattern_of ? COF_MIN((double)data->missing_count, entries) : 0;
    return (data->starts ? 3.0 * cof_skinny_stride(rank) : rank) * entries +
           gaps * rank * cof_skinny_stride(rank);
}

cof_job cof_job_for_work(const cof_data *data, int rank, cof_job *job)
{
    cof_job chosen = cof_job_serial(job);
    if (cof_pass_work(data, rank) + 16.0 * rank * (double)(data->rows + data->columns) > tiny_work)
        chosen.threads = job->threads;
    return chosen;
}

static cof_status find_shortcut(const cof_data *data, const cof_model *model, uint64_t seed,
                                cof_pool *pool, cof_job *job, shortcut *found, cof_error *error)
{
    int rank = model->rank,
        width = data->starts ? cof_skinny_stride(rank + 5) : rank + COF_MAX(12, rank / 2);
    double lines = (double)(data->rows + data->columns), steps = lines * rank * (2 * rank + 30);
    found->saving = (cof_pass_work(data, rank) + steps) / (lines * rank * width + steps);
    bool sketching = found->saving >= least_saving;
    found->work = steps + (sketching ? lines * rank * width : cof_pass_work(data, rank));
    cof_svd_settings settings = {sketching ? width : rank, sketching ? 0 : 6, sketching ? 2 : 1,
                                 seed};
    cof_status status = cof_data_svd(data, settings, pool, job, &found->svd, error);
    if (status != COF_OK || !sketching)
        return status;
    return cof_data_sketch(data, &found->svd.left, found->svd.values, &found->svd.right, pool, job,
                           &found->sketch, error);
}

static int index_of_best(const cof_outcome *outcomes, int count)
{
    int best = 0;
    for (int number = 0; number < count; number++)
        if (outcomes[number].objective < outcomes[best].objective)
            best = number;
    return best;
}

static int count_tries(const campaign *work, bool thorough)
{
    const shortcut *way = work->shortcut;
    bool sketched = way->sketch.sketch_left != NULL;
    double tries = sketched ? way->saving / 16 : 1; /* little beside the passes to come */
    if (thorough &&
        (sketched || (work->models->rank >= FEW_MINIMA && work->models->loss == COF_LOSS_SQUARED)))
        tries = fmax(tries, 2 * floor(rough_work / way->work / 2));
    return (int)fmax(fmin(tries, MOST_TRIES), 1);
}

typedef struct rough_fits {
    const cof_data *data;
    cof_stopping stopping;
    cof_model models[MOST_TRIES];
    cof_outcome outcomes[MOST_TRIES];
    bool has_target, reached; /* with a target they run in turn, until one is there */
} rough_fits;

static cof_status fit_roughly(void *context, int number, cof_job *job, cof_error *error)
{
    rough_fits *fits = context;
    cof_outcome *outcome = &fits->outcomes[number];
    outcome->objective = INFINITY;
    if (fits->reached)
        return COF_OK;
    cof_job suited = cof_job_for_work(fits->data, fits->models->rank, job);
    cof_status status =
        cof_solve(fits->data, &fits->models[number], fits->stopping, &suited, outcome, error);
    if (fits->has_target)
        fits->reached =
            outcome->misfit <= cof_good_enough(fits->data, fits->models->loss, fits->stopping);
    return status;
}

/* Leave in `model` the best of several rough fits: one from its values, the others from random
 * ones. A sketch takes the squared loss only. */
static cof_status take_best_try(const campaign *work, cof_model *model, int tries,
                                cof_random *random, cof_job *job, cof_error *error)
{
    const shortcut *way = work->shortcut;
    bool sketched = way->sketch.sketch_left != NULL, squared = model->loss == COF_LOSS_SQUARED;
    double target = squared ? work->search->stopping.target_error : 0;
    rough_fits fits = {
        .data = sketched ? &way->sketch : work->data,
        .stopping = {.max_iterations = sketched ? ROUGH_ITERATIONS
                                                : COF_MIN(ROUGH_ITERATIONS,
                                                          work->search->stopping.max_iterations),
                     .tolerance = 3e-4 / fmax(way->saving, least_saving),
                     .target_error = target},
        .models = {*model},
        .has_target = target > 0};
    fits.models->loss = COF_LOSS_SQUARED;
    for (int mode = 0; !squared && mode < model->order; mode++)
        fits.models->factors[mode].l1 = fits.models->factors[mode].l2 = 0;
    cof_pool pool = {0};
    for (int number = 1; number < tries && !pool.failed; number++) {
        fits.models[number] = cof_model_copy(&pool, fits.models);
        if (!pool.failed)
            cof_start_at_random(work->data, &fits.models[number], cof_random_bits(random));
    }
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error)
                                    : cof_run_tasks(fit_roughly, &fits, tries,
                                                    fits.has_target || way->work > small_work,
                                                    "factorizing", job, error);
    int best = index_of_best(fits.outcomes, tries);
    if (status == COF_OK && best != 0)
        cof_model_assign(&fits.models[best], model);
    cof_pool_free(&pool);
    return status;
}

static cof_status take_shortcut(const campaign *work, int number, int tries, cof_random *random,
                                cof_job *job, cof_error *error)
{
    const shortcut *way = work->shortcut;
    cof_model *model = &work->models[number];
    cof_status status = COF_OK;
    if (number == 0)
        status =
            cof_start_from_vectors(work->data, &way->svd, model, cof_random_bits(random), error);
    else
        cof_start_at_random(work->data, model, cof_random_bits(random));
    if (status != COF_OK || (!way->sketch.sketch_left && tries == 1))
        return status;
    return take_best_try(work, model, tries, random, job, error);
}

/* Draw what the caller has not given, and fit it to the rest, so that the first step of the solver
 * does not throw a given start away. */
static cof_status complete_start(const campaign *work, uint64_t seed, cof_job *job, cof_model *open,
                                 cof_error *error)
{
    bool any_open = false, any_to_lose = false;
    for (int mode = 0; mode < open->order; mode++) {
        bool given = work->search->given[mode];
        any_open |= !given;
        any_to_lose |= given && !open->factors[mode].fixed;
        open->factors[mode].fixed = given;
    }
    cof_start_at_random(work->data, open, seed);
    cof_outcome outcome;
    open->loss = COF_LOSS_SQUARED;
    if (!any_open || !any_to_lose)
        return COF_OK;
    return cof_solve(work->data, open, (cof_stopping){.max_iterations = 10}, job, &outcome, error);
}

static cof_status fit_start(const campaign *work, int number, int tries, cof_job *job,
                            cof_error *error)
{
    cof_model *model = &work->models[number], open = *model;
    cof_job suited = cof_job_for_work(work->data, model->rank, job);
    cof_random random = cof_random_stream(work->search->seed, (uint64_t)number);
    bool exact = work->shortcut && number == 0 && cof_has_full_rank(work->data, model);
    cof_status status;
    if (exact)
        status = cof_start_exactly(work->data, model, &suited, error);
    else if (work->shortcut)
        status = take_shortcut(work, number, tries, &random, job, error);
    else
        status = complete_start(work, cof_random_bits(&random), &suited, &open, error);
    if (status != COF_OK)
        return status;
    if (model->loss == COF_LOSS_KL && !exact)
        cof_start_off_zero(&open);
    cof_stopping stopping = work->search->stopping;
    if (stopping.curve)
        stopping.curve = work->curves + (int64_t)number * cof_curve_length(stopping.max_iterations);
    return cof_solve(work->data, model, stopping, &suited, &work->outcomes[number], error);
}

/* With a target, thoroughness is kept for when a plain fit ends short of it. */
static cof_status run_start(void *context, int number, cof_job *job, cof_error *error)
{
    const campaign *work = context;
    if (number > 0 || !work->shortcut)
        return fit_start(work, number, 1, job, error);
    int few = count_tries(work, false), many = count_tries(work, work->search->thorough);
    double good_enough = cof_good_enough(work->data, work->models->loss, work->search->stopping);
    if (good_enough > 0 && few < many) {
        cof_status status = fit_start(work, number, few, job, error);
        if (status != COF_OK || work->outcomes->misfit <= good_enough)
            return status;
    }
    return fit_start(work, number, many, job, error);
}

cof_status cof_search_model(const cof_data *data, cof_model *model, const cof_search *search,
                            cof_job *job, cof_outcome *outcome, double *stability, cof_error *error)
{
    cof_pool pool = {0};
    cof_model *models = COF_NEW(&pool, cof_model, search->starts);
    cof_outcome *outcomes = COF_NEW(&pool, cof_outcome, search->starts);
    int64_t room = search->stopping.curve ? cof_curve_length(search->stopping.max_iterations) : 0;
    double *curves = COF_NEW(&pool, double, (room * search->starts));
    for (int number = 0; models && number < search->starts; number++)
        models[number] = number == 0 ? *model : cof_model_copy(&pool, model);
    cof_status status = COF_OK;
    if (!models || !outcomes || pool.failed) {
        status = COF_FAIL_MEMORY(error);
        goto out;
    }
    bool ordered = false;
    for (int mode = 0; mode < model->order; mode++)
        ordered |= search->given[mode] || model->factors[mode].support;
    shortcut way = {0};
    cof_job suited = cof_job_for_work(data, model->rank, job);
    if (!ordered &&
        (status = find_shortcut(data, model, search->seed, &pool, &suited, &way, error)) != COF_OK)
        goto out;
    campaign work = {data, search, ordered ? NULL : &way, models, outcomes, curves};
    status =
        cof_run_tasks(run_start, &work, search->starts,
                      cof_pass_work(data, model->rank) > small_work, "factorizing", job, error);
    if (status != COF_OK)
        goto out;
    int best = index_of_best(outcomes, search->starts);
    *outcome = outcomes[best];
    for (int64_t i = 0; i < room; i++)
        search->stopping.curve[i] = curves[best * room + i];
    if (search->starts > 1 && (stability || search->consensus))
        status = cof_compare_starts(models, search->starts, best, search->scores_mode,
                                    search->consensus, stability, error);
    if (best != 0)
        cof_model_assign(&models[best], model);
out:
    cof_pool_free(&pool);
    return status;
}
