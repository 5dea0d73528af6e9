#include "factor/descent.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "kernels/descent.h"

#include <math.h>

enum {
    PIECE = 1 << 12,
    WINDOW = COF_DESCENT_WINDOW,
    REVIVALS = 3 /* per term */
};

/* Rounding in an error from Gram matrices, and in a divergence, as a share of the data's size. */
static const double rounding = 1e-7;
/* Below this share of the data's squares, an error that seems to stall is measured directly. */
static const double small_error = 1e-3;

/* How hard multiplicative steps first pull values off zero. It shrinks whenever the loss rises. */
static const float first_lift = 0.1F, lift_decay = 0.3F;

/* Nesterov's momentum, on the whole round. Under Kullback-Leibler a zero can cost without limit, so
 * there a value keeps some of itself. */
static void move_further(const cof_descent *work)
{
    const cof_descent_kernels *kernels = COF_KERNELS(cof_descent_kernels, work->job);
    float momentum = (float)work->state->run / (float)(work->state->run + 2);
    float least = work->model->loss == COF_LOSS_KL ? 0.3F : 0;
    for (int mode = 0; mode < work->model->order; mode++) {
        const cof_factor *factor = &work->model->factors[mode];
        int64_t size = factor->fixed ? 0 : factor->values.rows * factor->values.stride;
#pragma omp parallel for num_threads(work->job->threads) if (size > 4 * PIECE)
        for (int64_t first = 0; first < size; first += PIECE)
            kernels->extrapolate(factor->values.values + first,
                                 work->kept.factors[mode].values.values + first,
                                 COF_MIN(PIECE, size - first), momentum, least);
    }
}

static cof_status iterate(const cof_descent *work, cof_error *error)
{
    cof_outcome *outcome = &work->state->outcome;
    bool squared = work->model->loss == COF_LOSS_SQUARED;
    cof_job_continues(work->job, "factorizing", -1);
    move_further(work);
    cof_round round = {.method = squared ? COF_ROWS_DESCEND : COF_ROWS_MULTIPLY,
                       .lift = work->state->lift};
    cof_status status = work->round(work->context, round, outcome, error);
    outcome->iterations++;
    double squares = outcome->misfit;
    if (status == COF_OK && work->state->direct)
        status = work->residual(work->context, &squares, error);
    outcome->objective += (squares - outcome->misfit) / 2;
    outcome->misfit = squares;
    if (status != COF_OK || (status = cof_job_status(work->job, error)) != COF_OK)
        return status;
    if (!isfinite(outcome->objective))
        return COF_FAIL(error, COF_NUMERIC_ERROR,
                        "the fit overflowed; check the size of its starts and penalties");
    return COF_OK;
}

static bool may_revive(const cof_model *model)
{
    bool may = model->loss == COF_LOSS_SQUARED;
    for (const cof_factor *factor = model->factors; factor < model->factors + model->order;
         factor++)
        may &= !factor->fixed && !factor->support && factor->l1 == 0;
    return may;
}

/* The first mode of the term becomes zero, so the fit is unchanged, and the others become peaked
 * and random. The next step gives it the rows whose residual lies that way. */
static void revive(const cof_descent *work, int term)
{
    cof_random random =
        cof_random_stream((uint64_t)work->state->outcome.iterations, (uint64_t)term);
    for (int mode = 0; mode < work->model->order; mode++) {
        const cof_skinny *values = &work->model->factors[mode].values;
        float size = 0;
        for (int64_t i = 0; i < values->rows * values->stride; i++)
            size = COF_MAX(size, values->values[i]);
        for (int64_t row = 0; row < values->rows; row++)
            cof_skinny_row(values, row)[term] =
                mode == work->first_mode
                    ? 0
                    : (size > 0 ? size : 1) * (float)pow(cof_random_uniform(&random), 8);
    }
    work->state->run = 0;
}

/* One round without a term may be momentum's overshoot; two are not. */
static void revive_dead_terms(const cof_descent *work)
{
    cof_descent_state *state = work->state;
    for (int term = 0; term < work->model->rank; term++) {
        state->dead_for[term] =
            work->term_is_dead(work->context, term) ? state->dead_for[term] + 1 : 0;
        if (state->dead_for[term] >= 2 && state->revivals[term] < REVIVALS) {
            revive(work, term);
            state->dead_for[term] = 0;
            state->revivals[term]++;
        }
    }
}

/* Two terms that do one's work make a local minimum. True if one was started again. */
static bool revive_a_twin(const cof_descent *work)
{
    cof_descent_state *state = work->state;
    if (state->merges >= REVIVALS || state->outcome.misfit < rounding * work->data->squares)
        return false;
    int term = work->merge_twins(work->context);
    if (term < 0)
        return false;
    revive(work, term);
    state->merges++;
    state->falls = 0;
    return true;
}

/* A change of the objective that rounding alone could cause. */
static double noise_level(const cof_descent *work)
{
    if (work->model->loss == COF_LOSS_KL)
        return rounding * work->data->sum;
    double squares = work->data->squares;
    return rounding / 2 *
           (work->state->direct ? sqrt(squares * work->state->outcome.misfit) : squares);
}

/* Judge an iteration that did not raise the loss. */
static bool has_converged(const cof_descent *work, cof_stopping stopping)
{
    const cof_data *data = work->data;
    cof_descent_state *state = work->state;
    const cof_outcome *outcome = &state->outcome;
    bool squared = work->model->loss == COF_LOSS_SQUARED;
    double noise = noise_level(work), *oldest = &state->history[state->falls % WINDOW];
    double gain = state->falls++ < WINDOW ? INFINITY : fabs(*oldest - outcome->objective);
    *oldest = outcome->objective;
    double good_enough = cof_good_enough(data, work->model->loss, stopping);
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

/* Settle how the next iteration begins, or that there is none. */
static void judge(const cof_descent *work, cof_stopping stopping, double objective_before)
{
    cof_descent_state *state = work->state;
    cof_outcome *outcome = &state->outcome;
    state->rose = state->falls > 0 && outcome->objective > objective_before + noise_level(work);
    state->run = state->rose ? 0 : state->run + 1;
    state->lift *= state->rose ? lift_decay : 1;
    outcome->converged = !state->rose && has_converged(work, stopping);
    if (state->rose || outcome->iterations >= stopping.max_iterations || !may_revive(work->model))
        return;
    if (outcome->converged &&
        outcome->misfit > cof_good_enough(work->data, work->model->loss, stopping))
        outcome->converged = !revive_a_twin(work);
    if (!outcome->converged)
        revive_dead_terms(work);
}

cof_status cof_descent_run(const cof_descent *descent, cof_stopping stopping, cof_error *error)
{
    cof_descent_state *state = descent->state;
    cof_outcome *outcome = &state->outcome, before = *outcome;
    if (outcome->iterations == 0)
        state->lift = first_lift;
    while (outcome->iterations < stopping.max_iterations && !outcome->converged) {
        before = *outcome;
        cof_status status = descent->pause ? descent->pause(descent->context, error) : COF_OK;
        if (status != COF_OK || (status = iterate(descent, error)) != COF_OK)
            return status;
        if (stopping.curve && outcome->iterations == cof_curve_length(outcome->iterations))
            stopping.curve[outcome->iterations - 1] = outcome->misfit;
        judge(descent, stopping, before.objective);
    }
    if (state->rose) {
        cof_model_assign(&descent->kept, descent->model);
        *outcome = (cof_outcome){before.misfit, before.objective, outcome->iterations, false};
    }
    return COF_OK;
}
