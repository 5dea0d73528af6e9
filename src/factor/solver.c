#include "factor/solver.h"

#include "base/error.h"
#include "factor/descent.h"

cof_stopping cof_default_stopping(void)
{
    return (cof_stopping){.max_iterations = 1000, .tolerance = 1e-6};
}

double cof_good_enough(const cof_data *data, cof_loss loss, cof_stopping stopping)
{
    double target = stopping.target_error;
    return loss == COF_LOSS_KL ? target : target * target * data->squares;
}

/* `total` is what a round returned. For the squared loss it holds the penalty of the mode `last`.
 */
static void read_total(const cof_model *model, int last, double total, cof_outcome *outcome)
{
    bool squared = model->loss == COF_LOSS_SQUARED;
    double penalties = 0;
    for (int mode = 0; mode < model->order; mode++) {
        double penalty = model->factors[mode].fixed ? 0 : cof_factor_penalty(&model->factors[mode]);
        penalties += penalty;
        total -= squared && mode == last ? 2 * penalty : 0;
    }
    outcome->misfit = total < 0 ? 0 : total;
    outcome->objective = outcome->misfit / (squared ? 2 : 1) + penalties;
}

typedef struct whole {
    const cof_model *model;
    cof_rounds *rounds;
} whole;

static cof_status run_round(void *context, cof_round round, cof_outcome *outcome,
                            __attribute__((unused)) cof_error *error)
{
    const whole *work = context;
    read_total(work->model, cof_rounds_last_mode(work->rounds), cof_rounds_run(work->rounds, round),
               outcome);
    return COF_OK;
}

static cof_status find_residual(void *context, double *squares, cof_error *error)
{
    return cof_rounds_residual(((whole *)context)->rounds, squares, error);
}

static bool term_is_dead(void *context, int term)
{
    return cof_rounds_term_is_dead(((whole *)context)->rounds, term);
}

static int merge_twins(void *context)
{
    return cof_rounds_merge_twins(((whole *)context)->rounds);
}

cof_status cof_solve(const cof_data *data, cof_model *model, cof_stopping stopping, cof_job *job,
                     cof_outcome *outcome, cof_error *error)
{
    cof_pool pool = {0};
    whole work = {.model = model};
    cof_descent_state state = {0};
    cof_descent descent = {.data = data,
                           .model = model,
                           .state = &state,
                           .job = job,
                           .context = &work,
                           .round = run_round,
                           .residual = find_residual,
                           .term_is_dead = term_is_dead,
                           .merge_twins = merge_twins};
    bool any_free = false;
    for (int mode = 0; mode < model->order; mode++) {
        const cof_factor *factor = &model->factors[mode];
        if (factor->fixed)
            continue;
        any_free = true;
        for (int64_t i = 0; factor->support && i < factor->values.rows * factor->values.stride; i++)
            factor->values.values[i] *= (float)(factor->support[i] != 0);
        descent.kept.factors[mode].values = cof_skinny_new(&pool, factor->values.rows, model->rank);
    }
    cof_status status;
    if (!any_free) {
        status = COF_FAIL(error, COF_BAD_CALL, "every factor is fixed; leave one free");
    } else if (!(work.rounds = cof_rounds_new(data, model, job, &pool))) {
        status = COF_FAIL_MEMORY(error);
    } else {
        descent.first_mode = cof_rounds_first_mode(work.rounds);
        status = cof_descent_run(&descent, stopping, error);
    }
    *outcome = state.outcome;
    cof_pool_free(&pool);
    return status;
}

/* One round in which only `mode` is free. */
static cof_status run_once(const cof_data *data, const cof_model *model, int mode, cof_round round,
                           cof_job *job, cof_outcome *outcome, cof_error *error)
{
    cof_pool pool = {0};
    cof_model held = *model;
    for (int other = 0; other < model->order; other++)
        held.factors[other].fixed = other != mode;
    if (mode >= 0 && model->factors[mode].fixed)
        held.factors[mode].l1 = held.factors[mode].l2 = 0;
    cof_rounds *rounds = cof_rounds_new(data, &held, job, &pool);
    if (rounds)
        read_total(model, mode, cof_rounds_run(rounds, round), outcome);
    cof_pool_free(&pool);
    return rounds ? cof_job_status(job, error) : COF_FAIL_MEMORY(error);
}

cof_status cof_solve_exactly(const cof_data *data, cof_model *model, int mode, cof_job *job,
                             cof_outcome *outcome, double *overlaps, cof_error *error)
{
    return run_once(data, model, mode, (cof_round){.method = COF_ROWS_SOLVE, .overlaps = overlaps},
                    job, outcome, error);
}

cof_status cof_measure(const cof_data *data, const cof_model *model, cof_job *job,
                       cof_outcome *outcome, double *overlaps, cof_error *error)
{
    if (model->loss == COF_LOSS_KL)
        return run_once(data, model, -1, (cof_round){.method = COF_ROWS_MULTIPLY}, job, outcome,
                        error);
    return run_once(data, model, 0, (cof_round){.method = COF_ROWS_MEASURE, .overlaps = overlaps},
                    job, outcome, error);
}

cof_status cof_measure_residual(const cof_data *data, const cof_model *model, cof_job *job,
                                double *squares, cof_error *error)
{
    cof_pool pool = {0};
    cof_model held = *model;
    held.loss = COF_LOSS_SQUARED;
    for (int mode = 0; mode < model->order; mode++)
        held.factors[mode].fixed = true;
    cof_rounds *rounds = cof_rounds_new(data, &held, job, &pool);
    cof_status status =
        rounds ? cof_rounds_residual(rounds, squares, error) : COF_FAIL_MEMORY(error);
    cof_pool_free(&pool);
    return status == COF_OK ? cof_job_status(job, error) : status;
}
