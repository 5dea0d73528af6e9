#include "factor/search.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "base/tasks.h"
#include "factor/consensus.h"
#include "factor/start.h"

/* Multiplications in a pass. Below the first, waking threads costs more than they give; below the
 * second, whole starts share them better than passes do. */
static const double tiny_work = 2e6, small_work = 3e7;

/* A sketch is used when it makes an iteration this many times cheaper. */
static const double least_saving = 3;

enum {
    MOST_TRIES = 4,
    SKETCH_ITERATIONS = 500
};

/* Most of the way from a start to a minimum can be gone on a truncated SVD of the data. */
typedef struct shortcut {
    cof_truncated_svd svd;
    cof_data sketch;
    double saving;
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
        width = data->starts ? cof_skinny_stride(rank + 5) : rank + COF_MAX(6, rank / 2);
    double lines = (double)(data->rows + data->columns), steps = lines * rank * (2 * rank + 30);
    found->saving = (cof_pass_work(data, rank) + steps) / (lines * rank * width + steps);
    bool sketching = found->saving >= least_saving;
    cof_svd_settings settings = {sketching ? width : rank, sketching ? 0 : 6, sketching ? 2 : 1,
                                 seed};
    cof_status status = cof_data_svd(data, settings, pool, job, &found->svd, error);
    if (status != COF_OK || !sketching)
        return status;
    return cof_data_sketch(data, &found->svd.left, found->svd.values, &found->svd.right, pool, job,
                           &found->sketch, error);
}

/* The first start may try again from random values, when that is cheap beside the passes to come.
 */
static cof_status take_shortcut(const campaign *work, int number, cof_random *random, cof_job *job,
                                cof_error *error)
{
    const shortcut *way = work->shortcut;
    cof_model *model = &work->models[number];
    cof_status status = COF_OK;
    if (number == 0)
        status =
            cof_start_from_vectors(work->data, &way->svd, model, cof_random_bits(random), error);
    else
        cof_start_at_random(work->data, model, cof_random_bits(random));
    if (status != COF_OK || !way->sketch.sketch_left)
        return status;

    cof_pool pool = {0};
    cof_model best = *model;
    best.loss = COF_LOSS_SQUARED;
    for (int mode = 0; model->loss == COF_LOSS_KL && mode < model->order; mode++)
        best.factors[mode].l1 = best.factors[mode].l2 = 0;
    cof_stopping stopping = {
        .max_iterations = SKETCH_ITERATIONS,
        .tolerance = 3e-4 / way->saving,
        .target_error = model->loss == COF_LOSS_KL ? 0 : work->search->stopping.target_error};
    cof_job quick = cof_job_for_work(&way->sketch, model->rank, job);
    cof_outcome of_best, outcome;
    status = cof_solve(&way->sketch, &best, stopping, &quick, &of_best, error);
    int tries = number == 0 ? (int)COF_MIN(MOST_TRIES, way->saving / 16) : 1;
    cof_model other = tries > 1 ? cof_model_copy(&pool, &best) : best;
    if (pool.failed)
        status = COF_FAIL_MEMORY(error);
    double good_enough = cof_good_enough(work->data, best.loss, stopping);
    for (int again = 1; status == COF_OK && again < tries && of_best.misfit > good_enough;
         again++) {
        cof_start_at_random(work->data, &other, cof_random_bits(random));
        status = cof_solve(&way->sketch, &other, stopping, &quick, &outcome, error);
        if (status == COF_OK && outcome.objective < of_best.objective) {
            of_best = outcome;
            cof_model_assign(&other, &best);
        }
    }
    cof_pool_free(&pool);
    return status;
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

static cof_status run_start(void *context, int number, cof_job *job, cof_error *error)
{
    const campaign *work = context;
    cof_model *model = &work->models[number], open = *model;
    cof_job suited = cof_job_for_work(work->data, model->rank, job);
    cof_random random = cof_random_stream(work->search->seed, (uint64_t)number);
    cof_status status = work->shortcut
                            ? take_shortcut(work, number, &random, &suited, error)
                            : complete_start(work, cof_random_bits(&random), &suited, &open, error);
    if (status != COF_OK)
        return status;
    if (model->loss == COF_LOSS_KL)
        cof_start_off_zero(&open);
    cof_stopping stopping = work->search->stopping;
    if (stopping.curve)
        stopping.curve = work->curves + (int64_t)number * cof_curve_length(stopping.max_iterations);
    return cof_solve(work->data, model, stopping, &suited, &work->outcomes[number], error);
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
    int best = 0;
    for (int number = 0; number < search->starts; number++)
        if (outcomes[number].objective < outcomes[best].objective)
            best = number;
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
