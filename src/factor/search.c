#include "factor/search.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "factor/consensus.h"
#include "factor/start.h"

/* Below this many multiplications a pass, whole starts share the threads better than passes do. */
static const double small_work = 3e7;

typedef struct attempt {
    cof_outcome outcome;
    cof_status status;
    cof_error error;
} attempt;

cof_search cof_default_search(uint64_t seed)
{
    return (cof_search){.stopping = cof_default_stopping(), .seed = seed, .starts = 1};
}

static cof_status choose_start(const cof_data *data, cof_model *model, const cof_search *search,
                               int number, cof_job *job, cof_error *error)
{
    cof_random random = cof_random_stream(search->seed, (uint64_t)number);
    uint64_t seed = cof_random_bits(&random);
    cof_model open = *model; /* shares the values; what the caller gave counts as fixed */
    bool ordered = false, complete = true;
    for (int mode = 0; mode < model->order; mode++) {
        open.factors[mode].fixed = search->given[mode];
        ordered |= search->given[mode] || model->factors[mode].support;
        complete &= search->given[mode];
    }
    cof_status status = COF_OK;
    if (number == 0 && !ordered)
        status = cof_start_from_svd(data, &open, seed, job, error);
    else
        cof_start_at_random(data, &open, seed);
    /* Fit the rest to what was given, so that the first step does not throw that away. */
    bool partly_given = false;
    for (int mode = 0; mode < model->order; mode++)
        partly_given |= !complete && search->given[mode] && !model->factors[mode].fixed;
    cof_outcome outcome;
    open.loss = COF_LOSS_SQUARED;
    if (partly_given)
        status = cof_solve(data, &open, (cof_stopping){.max_iterations = 10}, job, &outcome, error);
    if (model->loss == COF_LOSS_KL)
        cof_start_off_zero(&open);
    return status;
}

static void run_start(const cof_data *data, cof_model *model, const cof_search *search, int number,
                      cof_job *job, attempt *result)
{
    result->status = choose_start(data, model, search, number, job, &result->error);
    if (result->status == COF_OK)
        result->status =
            cof_solve(data, model, search->stopping, job, &result->outcome, &result->error);
}

static void run_starts(const cof_data *data, cof_model *models, const cof_search *search,
                       cof_job *job, attempt *attempts)
{
    if (search->starts < job->threads || search->starts == 1 ||
        (double)cof_data_stored_count(data) * models->rank > small_work) {
        for (int number = 0; number < search->starts; number++)
            run_start(data, &models[number], search, number, job, &attempts[number]);
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(job->threads)
    for (int number = 0; number < search->starts; number++) {
        cof_job serial = cof_job_serial(job);
        run_start(data, &models[number], search, number, &serial, &attempts[number]);
    }
}

cof_status cof_search_model(const cof_data *data, cof_model *model, const cof_search *search,
                            cof_job *job, cof_outcome *outcome, double *stability, cof_error *error)
{
    cof_pool pool = {0};
    cof_model *models = COF_NEW(&pool, cof_model, search->starts);
    attempt *attempts = COF_NEW(&pool, attempt, search->starts);
    for (int number = 0; models && number < search->starts; number++)
        models[number] = number == 0 ? *model : cof_model_copy(&pool, model);
    cof_status status = COF_OK;
    if (!models || !attempts || pool.failed) {
        status = COF_FAIL_MEMORY(error);
        goto out;
    }
    run_starts(data, models, search, job, attempts);
    int best = 0;
    for (int number = 0; number < search->starts; number++) {
        if (attempts[number].status != COF_OK) {
            status = COF_FAIL(error, attempts[number].status, "%s", attempts[number].error.message);
            goto out;
        }
        if (attempts[number].outcome.objective < attempts[best].outcome.objective)
            best = number;
    }
    *outcome = attempts[best].outcome;
    if (search->starts > 1 && (stability || search->consensus))
        status = cof_compare_starts(models, search->starts, best, search->scores_mode,
                                    search->consensus, stability, error);
    for (int mode = 0; best != 0 && mode < model->order; mode++)
        cof_skinny_copy(&models[best].factors[mode].values, &model->factors[mode].values);
out:
    cof_pool_free(&pool);
    return status;
}
