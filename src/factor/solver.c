#include "factor/solver.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "factor/round.h"
#include "kernels/descent.h"

#include <math.h>

enum {
    PIECE = 1 << 12,
    WINDOW = 4,  /* iterations over which progress is averaged */
    REVIVALS = 3 /* per term */
};

/* Rounding in an error from Gram matrices, and in a divergence, as a share of the data's size. */
static const double rounding = 1e-7;
/* Below this share of the data's squares, an error that seems to stall is measured directly. */
static const double small_error = 1e-3;

/* How hard multiplicative steps first pull values off zero. It shrinks whenever the loss rises. */
static const float first_lift = 0.1F, lift_decay = 0.3F;

typedef struct descent {
    const cof_data *data;
    cof_model *model;
    cof_job *job;
    cof_rounds *rounds;
    cof_model kept; /* as it was after the iteration before */
    int run;        /* iterations since momentum was last dropped */
    float lift;
    bool direct; /* errors come from the residuals */
    double history[WINDOW];
    int falls;
    bool may_revive;
    int *dead_for, *revivals, merges;
} descent;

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

/* Nesterov's momentum, on the whole round. Under Kullback-Leibler a zero can cost without limit, so
 * there a value keeps some of itself. */
static void move_further(descent *state)
{
    const cof_descent_kernels *kernels = COF_KERNELS(cof_descent_kernels, state->job);
    float momentum = (float)state->run / (float)(state->run + 2);
    float least = state->model->loss == COF_LOSS_KL ? 0.3F : 0;
    for (int mode = 0; mode < state->model->order; mode++) {
        const cof_factor *factor = &state->model->factors[mode];
        int64_t size = factor->fixed ? 0 : factor->values.rows * factor->values.stride;
#pragma omp parallel for num_threads(state->job->threads) if (size > 4 * PIECE)
        for (int64_t first = 0; first < size; first += PIECE)
            kernels->extrapolate(factor->values.values + first,
                                 state->kept.factors[mode].values.values + first,
                                 COF_MIN(PIECE, size - first), momentum, least);
    }
}

static cof_status iterate(descent *state, cof_outcome *outcome, cof_error *error)
{
    bool squared = state->model->loss == COF_LOSS_SQUARED;
    cof_job_continues(state->job, "factorizing", -1);
    move_further(state);
    cof_round round = {.method = squared ? COF_ROWS_DESCEND : COF_ROWS_MULTIPLY,
                       .lift = state->lift};
    read_total(state->model, cof_rounds_last_mode(state->rounds),
               cof_rounds_run(state->rounds, round), outcome);
    outcome->iterations++;
    double squares = outcome->misfit;
    cof_status status =
        state->direct ? cof_rounds_residual(state->rounds, &squares, error) : COF_OK;
    outcome->objective += (squares - outcome->misfit) / 2;
    outcome->misfit = squares;
    if (status != COF_OK || (status = cof_job_status(state->job, error)) != COF_OK)
        return status;
    if (!isfinite(outcome->objective))
        return COF_FAIL(error, COF_NUMERIC_ERROR,
                        "the fit overflowed; check the size of its starts and penalties");
    return COF_OK;
}

/* The first mode of the term becomes zero, so the fit is unchanged, and the others become peaked
 * and random. The next step gives it the rows whose residual lies that way. */
static void revive(descent *state, int term, int iteration)
{
    cof_random random = cof_random_stream((uint64_t)iteration, (uint64_t)term);
    int first = cof_rounds_first_mode(state->rounds);
    for (int mode = 0; mode < state->model->order; mode++) {
        const cof_skinny *values = &state->model->factors[mode].values;
        float size = 0;
        for (int64_t i = 0; i < values->rows * values->stride; i++)
            size = COF_MAX(size, values->values[i]);
        for (int64_t row = 0; row < values->rows; row++)
            cof_skinny_row(values, row)[term] =
                mode == first ? 0
                              : (size > 0 ? size : 1) * (float)pow(cof_random_uniform(&random), 8);
    }
    state->run = 0;
}

/* One round without a term may be momentum's overshoot; two are not. */
static void revive_dead_terms(descent *state, int iteration)
{
    for (int term = 0; state->may_revive && term < state->model->rank; term++) {
        state->dead_for[term] =
            cof_rounds_term_is_dead(state->rounds, term) ? state->dead_for[term] + 1 : 0;
        if (state->dead_for[term] >= 2 && state->revivals[term] < REVIVALS) {
            revive(state, term, iteration);
            state->dead_for[term] = 0;
            state->revivals[term]++;
        }
    }
}

/* Two terms that do one's work make a local minimum. True if one was started again. */
static bool revive_a_twin(descent *state, const cof_outcome *outcome)
{
    if (!state->may_revive || state->merges >= REVIVALS ||
        outcome->misfit < rounding * state->data->squares)
        return false;
    int term = cof_rounds_merge_twins(state->rounds);
    if (term < 0)
        return false;
    revive(state, term, outcome->iterations);
    state->merges++;
    state->falls = 0;
    return true;
}

/* A change of the objective that rounding alone could cause. */
static double noise_level(const descent *state, const cof_outcome *outcome)
{
    if (state->model->loss == COF_LOSS_KL)
        return rounding * state->data->sum;
    double squares = state->data->squares;
    return rounding / 2 * (state->direct ? sqrt(squares * outcome->misfit) : squares);
}

/* Judge an iteration that did not raise the loss. */
static bool has_converged(descent *state, cof_stopping stopping, const cof_outcome *outcome)
{
    const cof_data *data = state->data;
    bool squared = state->model->loss == COF_LOSS_SQUARED;
    double noise = noise_level(state, outcome), *oldest = &state->history[state->falls % WINDOW];
    double gain = state->falls++ < WINDOW ? INFINITY : fabs(*oldest - outcome->objective);
    *oldest = outcome->objective;
    double good_enough = cof_good_enough(data, state->model->loss, stopping);
    if (outcome->misfit <= good_enough && (state->direct || good_enough > 100 * noise))
        return true;
    if (gain <= 4 * noise && squared && !state->direct && !data->of_rows.group_of &&
        !data->sketch_left && outcome->misfit < small_error * data->squares) {
        state->direct = true;
        state->falls = 0;
        return false;
    }
    return gain <= WINDOW * stopping.tolerance * outcome->objective || gain <= noise;
}

static cof_status descend(descent *state, cof_stopping stopping, cof_outcome *outcome,
                          cof_error *error)
{
    cof_outcome before = {0};
    bool rose = false;
    while (outcome->iterations < stopping.max_iterations && !outcome->converged) {
        if (outcome->iterations > 0 && !rose)
            revive_dead_terms(state, outcome->iterations);
        before = *outcome;
        cof_status status = iterate(state, outcome, error);
        if (status != COF_OK)
            return status;
        if (stopping.curve && outcome->iterations == cof_curve_length(outcome->iterations))
            stopping.curve[outcome->iterations - 1] = outcome->misfit;
        rose =
            state->falls > 0 && outcome->objective > before.objective + noise_level(state, outcome);
        state->run = rose ? 0 : state->run + 1;
        state->lift *= rose ? lift_decay : 1;
        outcome->converged = !rose && has_converged(state, stopping, outcome);
        if (outcome->converged && outcome->iterations < stopping.max_iterations &&
            outcome->misfit > cof_good_enough(state->data, state->model->loss, stopping))
            outcome->converged = !revive_a_twin(state, outcome);
    }
    if (rose) {
        cof_model_assign(&state->kept, state->model);
        *outcome = (cof_outcome){before.misfit, before.objective, outcome->iterations, false};
    }
    return COF_OK;
}

cof_status cof_solve(const cof_data *data, cof_model *model, cof_stopping stopping, cof_job *job,
                     cof_outcome *outcome, cof_error *error)
{
    cof_pool pool = {0};
    descent state = {.data = data,
                     .model = model,
                     .job = job,
                     .lift = first_lift,
                     .may_revive = model->loss == COF_LOSS_SQUARED,
                     .dead_for = COF_NEW(&pool, int, model->rank),
                     .revivals = COF_NEW(&pool, int, model->rank)};
    bool any_free = false;
    for (int mode = 0; mode < model->order; mode++) {
        const cof_factor *factor = &model->factors[mode];
        state.may_revive &= !factor->fixed && !factor->support && factor->l1 == 0;
        if (factor->fixed)
            continue;
        any_free = true;
        for (int64_t i = 0; factor->support && i < factor->values.rows * factor->values.stride; i++)
            factor->values.values[i] *= (float)(factor->support[i] != 0);
        state.kept.factors[mode].values = cof_skinny_new(&pool, factor->values.rows, model->rank);
    }
    *outcome = (cof_outcome){0};
    cof_status status;
    if (!any_free)
        status = COF_FAIL(error, COF_BAD_CALL, "every factor is fixed; leave one free");
    else if (!(state.rounds = cof_rounds_new(data, model, job, &pool)))
        status = COF_FAIL_MEMORY(error);
    else
        status = descend(&state, stopping, outcome, error);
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
