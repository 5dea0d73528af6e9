#include "cocluster/alternation.h"

#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    EXACT_SWEEPS = 3
};

void cof_alternation_new(cof_alternation *state, const cof_alternation_plan *plan, cof_pool *pool,
                         cof_job *job)
{
    const cof_noise *noise = plan->noise;
    int segments = plan->segments, modules = plan->modules;
    /* LP-FNMTF's embedding of the pixels follows the module sums as further signals. */
    int signals = modules + (plan->pixel_locality ? segments : 0);
    *state = (cof_alternation){
        .plan = *plan,
        .module_of = COF_NEW(pool, int32_t, noise->data->width),
        .module_sizes = COF_NEW(pool, int32_t, modules),
        .centres = COF_NEW(pool, double, (modules * segments)),
        .means = COF_NEW(pool, double, (modules * segments)),
        .pixel_rotation = COF_NEW(pool, double, (segments * segments)),
        .feature_rotation = COF_NEW(pool, double, (modules * modules)),
        .signal_means = COF_NEW(pool, double, (segments * signals)),
        .signal_weights = COF_NEW(pool, double, (segments * signals)),
        .costs = COF_NEW(pool, double, modules),
    };
    cof_module_sums_new(&state->signals,
                        plan->pixel_step == COF_STEP_APPROXIMATE ? noise->data : &noise->weighted,
                        signals, pool);
    cof_profiles_new(&state->profiles, &noise->weighted, segments, pool);
    cof_field_new(&state->field, &noise->space, &state->signals.sums, segments, false, pool, job);
    for (int64_t pixel = 0; plan->pixel_locality && !pool->failed && pixel < noise->data->rows;
         pixel++)
        memcpy(cof_skinny_row(&state->signals.sums, pixel) + modules,
               cof_skinny_row(&plan->pixel_locality->embedding, pixel),
               (size_t)segments * sizeof(float));
}

void cof_alternation_start(cof_alternation *state, const int32_t *segment_of,
                           const int32_t *module_of)
{
    memcpy(state->module_of, module_of, (size_t)state->profiles.features * sizeof *module_of);

    cof_field_reset(&state->field, state->plan.segments, segment_of);
    cof_alternation_refit(state);
}

static void count_modules(cof_alternation *state)
{
    memset(state->module_sizes, 0, (size_t)state->plan.modules * sizeof(int32_t));
    for (int i = 0; i < state->profiles.features; i++)
        state->module_sizes[state->module_of[i]]++;
}

static void rotate_embeddings(cof_alternation *state)
{
    const cof_alternation_plan *plan = &state->plan;
    double of_pixels = 0, of_features = 0;
    state->failed |= !cof_locality_rotate(plan->pixel_locality, state->field.labels,
                                          state->pixel_rotation, &of_pixels, state->field.job) ||
                     !cof_locality_rotate(plan->feature_locality, state->module_of,
                                          state->feature_rotation, &of_features, state->field.job);
    state->penalty = of_pixels + of_features;
}

void cof_alternation_refit(cof_alternation *state)
{
    const cof_noise *noise = state->plan.noise;
    int64_t segments = state->plan.segments, features = state->profiles.features;
    size_t bytes = (size_t)(state->plan.modules * segments) * sizeof(double);
    cof_profiles_update(&state->profiles, &state->field);
    count_modules(state);
    memset(state->centres, 0, bytes);
    double total = 0, explained = 0;
    for (int64_t i = 0; i < features; i++) {
        total += noise->squares[i];
        for (int r = 0; r < segments; r++)
            state->centres[state->module_of[i] * segments + r] +=
                state->profiles.whitened[i * segments + r];
    }
    for (int k = 0; k < state->plan.modules; k++)
        for (double *centre = state->centres + k * segments, *end = centre + segments;
             state->module_sizes[k] > 0 && centre < end; centre++) {
            *centre /= state->module_sizes[k];
            explained += state->module_sizes[k] * *centre * *centre;
        }
    memcpy(state->means, state->centres, bytes);
    cof_profiles_unwhiten(&state->profiles, state->plan.modules, state->means);
    /* Data that the blocks fit exactly leaves only rounding errors, of either sign. */
    state->squares = fmax(total - explained, 1e-14 * total + 1e-30);
    state->tau = state->squares / ((double)features * (double)noise->data->rows);
    if (state->plan.pixel_locality)
        rotate_embeddings(state);
}

void cof_alternation_feature_costs(cof_alternation *state, int feature)
{
    int64_t segments = state->plan.segments, modules = state->plan.modules;
    const double *profile = state->profiles.whitened + feature * segments;
    const cof_locality *locality = state->plan.feature_locality;
    for (int k = 0; k < modules; k++) {
        double cost = 0;
        for (int r = 0; r < segments; r++) {
            double gap = profile[r] - state->centres[k * segments + r];
            cost += gap * gap;
        }
        for (int i = 0; locality && i < modules; i++)
            cost -= 2 * locality->weight * cof_skinny_row(&locality->embedding, feature)[i] *
                    state->feature_rotation[k * modules + i];
        state->costs[k] = state->module_sizes[k] > 0 ? cost / state->tau : INFINITY;
    }
}

static int draw_module(cof_alternation *state, int cheapest)
{
    double *costs = state->costs, least = costs[cheapest], sum = 0;
    for (int k = 0; k < state->plan.modules; k++)
        sum += costs[k] = costs[k] - least < 40 ? exp(least - costs[k]) : 0;
    double left = sum * cof_random_uniform(&state->random);
    for (int k = 0; k < state->plan.modules; k++)
        if ((left -= costs[k]) < 0)
            return k;
    return cheapest;
}

int64_t cof_alternation_move_features(cof_alternation *state)
{
    int64_t moved = 0;
    for (int i = 0; i < state->profiles.features; i++) {
        cof_alternation_feature_costs(state, i);
        int chosen = state->module_of[i];
        for (int k = 0; k < state->plan.modules; k++)
            chosen = state->costs[k] < state->costs[chosen] - 1e-9 ? k : chosen;
        if (state->plan.feature_step == COF_STEP_STOCHASTIC)
            chosen = draw_module(state, chosen);
        moved += chosen != state->module_of[i];
        state->module_of[i] = chosen;
    }
    count_modules(state);
    return moved;
}

void cof_alternation_price_pixels(cof_alternation *state)
{
    const cof_alternation_plan *plan = &state->plan;
    int segments = plan->segments, signals = state->signals.sums.width;
    cof_module_sums_update(&state->signals, state->module_of, NULL, state->field.job);
    for (int r = 0; r < segments; r++) {
        double *means = state->signal_means + r * signals;
        double *weights = state->signal_weights + r * signals;
        for (int k = 0; k < plan->modules; k++) {
            means[k] = state->module_sizes[k] * state->means[k * segments + r];
            weights[k] = state->means[k * segments + r] / state->tau;
        }
        for (int i = 0; plan->pixel_locality && i < segments; i++)
            weights[plan->modules + i] =
                plan->pixel_locality->weight * state->pixel_rotation[r * segments + i] / state->tau;
    }
    cof_field_set_means(&state->field, state->signal_means, state->signal_weights,
                        state->profiles.open, plan->pixel_step != COF_STEP_APPROXIMATE);
}

int64_t cof_alternation_move_pixels(cof_alternation *state)
{
    cof_step step = state->plan.pixel_step;
    cof_alternation_price_pixels(state);
    int64_t moved = 0;
    for (int sweep = 0; sweep < (step == COF_STEP_APPROXIMATE ? 1 : EXACT_SWEEPS); sweep++) {
        state->field.sweep.draw_key = cof_random_bits(&state->random);
        int64_t now = cof_field_sweep(
            &state->field, step == COF_STEP_STOCHASTIC ? COF_CHOOSE_DRAW : COF_CHOOSE_LEAST);
        moved += now;
        if (now == 0 && step == COF_STEP_CLASSIFY)
            break;
    }
    return moved;
}

double cof_alternation_loss(const cof_alternation *state, double squares, double unit)
{
    const cof_noise *noise = state->plan.noise;
    double features = noise->data->width, entries = features * (double)noise->data->rows;
    return entries * (1 + log(squares / entries) + 2 * log(unit)) +
           features * noise->space.precision.log_determinant;
}
