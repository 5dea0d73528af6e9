/* With weighted features X and Y = (F'F)^-1/2 F'X, the objective is minus twice the log likelihood
 * plus the Potts term:
 *
 *     p log|C| + the sum over modalities of (n - K) p log(tau_within) + n log|Ker| + 2 beta cut
 *
 * The pixel step lowers it by construction. New modules are kept only if they lower it too. */
#include "cocluster/refining.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cocluster/correlation.h"

#include "cocluster/filling.h"
#include "cocluster/mixture.h"
#include "cocluster/modules.h"

#include <math.h>
#include <string.h>

enum {
    MODULE_ROUNDS = 3,
    SMALL_SEGMENT = 2000,
    ANNEALING_SWEEPS = 6
};

/* Noise with less correlation between neighbours has little for the means to take up. */
static const double long_range = 0.1;

typedef struct refiner {
    cof_fit *fit;
    cof_noise noise;
    cof_profiles profiles;
    cof_modules modules;
    cof_module_sums raw, weighted; /* F'X and F'Z */
    cof_signals signals;
    cof_mixture mixture;
    double feature_terms; /* the part of the objective that the segments do not change */
} refiner;

/* The noise within one modality's modules, and its part of the objective. */
static double measure_within(refiner *state, int number, const double *module_squares,
                             double *noise)
{
    const cof_modules *modules = &state->modules;
    const cof_modality *of = state->fit->image.preparation.modalities + number;
    double pixels = (double)state->noise.data->rows, all = 0, terms = 0;
    int freedom = 0;
    for (int i = of->first; i < of->first + of->features; i++)
        if (modules->module_of[i] >= 0) {
            all += modules->weights[i] * modules->weights[i] * state->noise.squares[i];
            terms += pixels * (1 + 2 * log(of->unit / modules->weights[i])) +
                     state->noise.space.precision.log_determinant;
            freedom++;
        }
    double rest = all;
    for (int k = modules->starts[number]; k < modules->starts[number + 1]; k++) {
        rest -= module_squares[k] / modules->sizes[k];
        terms -= pixels * log(modules->sizes[k]);
        freedom--;
    }
    double within = freedom > 0 ? fmax(rest, 1e-6 * all + 1e-30) / (freedom * pixels) : 0.1;
    for (int k = modules->starts[number]; k < modules->starts[number + 1]; k++)
        noise[k] = within * modules->sizes[k];
    return terms + freedom * pixels * log(within);
}

/* Bring the signals, and all that depends on them, in line with the modules. */
static cof_status follow_modules(refiner *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    cof_modules *modules = &state->modules;
    cof_module_sums_update(&state->raw, modules->module_of, modules->weights, fit->job);
    cof_module_sums_update(&state->weighted, modules->module_of, modules->weights, fit->job);
    double *squares = COF_NEW(&fit->pool, double, state->raw.sums.stride);
    double *noise = COF_NEW(&fit->pool, double, modules->count);
    if (fit->pool.failed ||
        !cof_rows_products(&state->raw.sums, &state->weighted.sums, squares, fit->job))
        return COF_FAIL_MEMORY(error);
    memset(modules->sizes, 0, (size_t)modules->count * sizeof *modules->sizes);
    for (int i = 0; i < fit->image.data.width; i++)
        if (modules->module_of[i] >= 0)
            modules->sizes[modules->module_of[i]]++;
    state->feature_terms = 0;
    for (int number = 0; number < fit->image.preparation.modality_count; number++)
        state->feature_terms += measure_within(state, number, squares, noise);
    cof_status status =
        cof_signals_measure(&state->signals, &state->raw.sums, noise, &fit->pool, fit->job, error);
    if (status == COF_OK)
        cof_mixture_start(&state->mixture, fit->segments, fit->segment_of);
    return status;
}

static double objective(const refiner *state)
{
    return state->feature_terms + cof_mixture_objective(&state->mixture);
}

/* Plain means take up part of long-range noise. Only in small segments is that enough to bias the
 * estimate, which is then repeated around generalized least-squares means. */
static cof_status fit_noise(refiner *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    const cof_covariance *asked = &fit->result->options.covariance;
    bool is_small = fit->image.data.rows / fit->segments < SMALL_SEGMENT;
    cof_status status = COF_OK;
    for (int round = 0; status == COF_OK && round < 1 + is_small; round++) {
        cof_covariance covariance = *asked;
        status = cof_estimate_correlation(&covariance, &state->noise, fit->segment_of,
                                          fit->segments, fit->job, error);
        if (status == COF_OK)
            status = cof_noise_set(&state->noise, &covariance, fit->job, error);
        if (status == COF_OK && ((asked->phi >= 0 && asked->nugget >= 0) ||
                                 cof_correlation_at(&covariance, 1) < long_range))
            break;
    }
    return status;
}

static cof_status seed_modules(refiner *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    cof_pool pool = {0};
    cof_field field;
    cof_field_new(&field, &state->noise.space, &(cof_skinny){0}, fit->segments, false, &pool,
                  fit->job);
    cof_profiles_new(&state->profiles, &state->noise.weighted, fit->segments, &fit->pool);
    bool ok = !pool.failed && !fit->pool.failed;
    if (ok) {
        cof_field_reset(&field, fit->segments, fit->segment_of);
        cof_profiles_update(&state->profiles, &field);
    }
    cof_pool_free(&pool);
    cof_status status =
        ok ? cof_modules_seed(&state->modules, fit, &state->noise, &state->profiles, error)
           : COF_FAIL_MEMORY(error);
    if (status != COF_OK)
        return status;
    cof_module_sums_new(&state->raw, state->noise.data, state->modules.count, &fit->pool);
    cof_module_sums_new(&state->weighted, &state->noise.weighted, state->modules.count, &fit->pool);
    state->signals = (cof_signals){&state->noise.space, state->weighted.sums, NULL,
                                   fit->result->options.smoothing};
    cof_mixture_new(&state->mixture, &state->signals, fit->segments, &fit->pool, fit->job);
    state->mixture.field.sweep.costs.only_borders = true;
    return fit->pool.failed ? COF_FAIL_MEMORY(error) : follow_modules(state, error);
}

/* Returns how many segments the model would have emptied. */
static int move_pixels(refiner *state, int annealing_sweeps)
{
    cof_fit *fit = state->fit;
    cof_coclustering *result = fit->result;
    int most = result->options.max_iterations,
        wanted = fit->chose_segments ? 1 : cof_mixture_count(&state->mixture);
    if (annealing_sweeps > 0)
        cof_mixture_anneal(&state->mixture, annealing_sweeps);
    int sweeps = cof_mixture_settle(&state->mixture, most);
    result->iterations += sweeps;
    result->converged = sweeps < most;
    int restored = cof_mixture_restore(&state->mixture, fit->segment_of, wanted);
    memcpy(fit->segment_of, state->mixture.field.labels,
           (size_t)fit->image.data.rows * sizeof(int32_t));
    cof_profiles_update(&state->profiles, &state->mixture.field);
    return restored;
}

static cof_status alternate(refiner *state, cof_error *error)
{
    cof_fit *fit = state->fit;
    size_t bytes = (size_t)fit->image.data.width * sizeof(int32_t);
    int restored = move_pixels(state, ANNEALING_SWEEPS);
    cof_status status = COF_OK;
    for (int round = 0; status == COF_OK && round < MODULE_ROUNDS; round++) {
        double before = objective(state);
        memcpy(fit->module_of, state->modules.module_of, bytes);
        if (cof_modules_improve(&state->modules, &state->profiles) == 0)
            break;
        status = follow_modules(state, error);
        if (status == COF_OK && objective(state) >= before) {
            memcpy(state->modules.module_of, fit->module_of, bytes);
            status = follow_modules(state, error);
            break;
        }
        restored = move_pixels(state, 0);
    }
    if (restored > 0)
        cof_job_say(fit->job, COF_WARNING,
                    "segments that are kept only because their number was fixed, and that the data "
                    "does not support at this smoothing: %d",
                    restored);
    return status;
}

/* The reported means are plain averages over each block, and tau is the noise around the features'
 * own segment means. */
static bool measure_blocks(const refiner *state)
{
    cof_fit *fit = state->fit;
    const cof_skinny *data = &fit->image.data;
    cof_totals totals;
    cof_totals_new(&totals, data, fit->segments, &fit->pool);
    fit->means = COF_NEW(&fit->pool, double, (fit->modules * fit->segments));
    if (fit->pool.failed)
        return false;
    cof_totals_update(&totals, fit->segment_of, fit->job);
    for (int number = 0; number < fit->image.preparation.modality_count; number++) {
        const cof_modality *of = fit->image.preparation.modalities + number;
        double rest = 0, varying = 0;
        for (int i = of->first; i < of->first + of->features; i++) {
            int32_t k = state->modules.module_of[i];
            if (k < 0)
                continue;
            for (int64_t r = 0; r < fit->segments; r++)
                fit->means[k * fit->segments + r] += totals.sums[r * data->stride + i] /
                                                     COF_MAX(totals.sizes[r], 1) /
                                                     state->modules.sizes[k];
            rest += state->noise.squares[i] - cof_profile_squares(&state->profiles, i);
            varying++;
        }
        fit->tau[number] = fmax(rest, 0) / (varying * (double)data->rows);
    }
    return true;
}

static bool keep_model(const refiner *state)
{
    cof_fit *fit = state->fit;
    cof_segment_model *model = fit->model;
    model->signals = fit->modules;
    model->segments = fit->segments;

    model->covariance = fit->result->options.covariance = state->noise.covariance;
    model->neighbours = state->noise.neighbours;
    model->smoothing = state->signals.smoothing;
    cof_segment_model_allocate(model, fit->kept);
    if (fit->kept->failed)
        return false;
    size_t bytes = (size_t)model->signals * model->segments * sizeof(double);
    memcpy(model->signal_of, state->modules.module_of, (size_t)model->features * sizeof(int32_t));
    memcpy(model->feature_weights, state->modules.weights,
           (size_t)model->features * sizeof(double));
    memcpy(model->means, state->mixture.means, bytes);
    memcpy(model->weights, state->mixture.weights, bytes);
    return true;
}

cof_status cof_refine_spatial(cof_fit *fit, cof_error *error)
{
    refiner state = {.fit = fit, .noise = cof_fit_noise(fit)};
    cof_status status = cof_fill_from_segments(&fit->image, fit->segment_of, fit->segments)
                            ? fit_noise(&state, error)
                            : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = seed_modules(&state, error);
    if (status == COF_OK)
        status = alternate(&state, error);
    if (status == COF_OK) {
        fit->result->objective = objective(&state);
        cof_field_confidence(&state.mixture.field, fit->pixel_confidence);
        cof_modules_conclude(&state.modules, &state.profiles);
        if (!cof_fill_from_segments(&fit->image, fit->segment_of, fit->segments) ||
            !measure_blocks(&state) || !keep_model(&state))
            status = COF_FAIL_MEMORY(error);
    }
    cof_noise_free(&state.noise);
    return status;
}
