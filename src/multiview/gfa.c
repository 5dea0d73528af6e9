/* Variational group factor analysis (Virtanen et al. 2012, Klami et al. 2015), with the updates of
 * the R package CCAGFA, and over the observed entries only. */
#include "multiview/latent_methods.h"

#include "base/error.h"
#include "base/random.h"
#include "base/tasks.h"
#include "multiview/rotation.h"

#include <math.h>

enum {
    LARGE_DATA = 1 << 23 /* stored entries, from which each start takes all threads */
};

static const double vague_noise = 1e-14, starting_precision = 1000, dead_scores = 1e-7;

typedef struct search {
    const cof_latent_problem *problem;
    cof_posterior *best;
    int best_start;
} search;

static void set_noise(const cof_posterior_view *view, double precision)
{
    for (int64_t j = 0; j < view->loadings.lines; j++)
        view->loadings.precisions[j] = precision * view->loadings.busy[j];
}

static void start(const cof_latent_problem *problem, int number, cof_posterior *posterior)
{
    const cof_side *scores = &posterior->scores;
    cof_random random = cof_random_stream(posterior->job->run.seed, (uint64_t)number);
    double samples = (double)scores->lines;
    for (int k = 0; k < posterior->width; k++) {
        const double *given = problem->start + k * scores->stride;
        double scale =
            problem->options->start ? 1 : sqrt(samples / cof_dot(given, given, scores->stride));
        for (int64_t n = 0, at = k * scores->stride; n < scores->lines; n++, at++) {
            scores->means[at] = number == 0 ? scale * given[n] : cof_random_normal(&random);
            scores->variances[at] = 1 / samples;
        }
    }
    for (int v = 0; v < posterior->view_count; v++) {
        const cof_posterior_view *view = &posterior->views[v];
        const cof_centred *data = view->data;
        double variance = data->total_squares / data->total_count * data->used_count;
        variance = fmax(variance - 1 / starting_precision, variance / 2);
        for (int k = 0; k < posterior->width; k++)
            view->loadings.prior[k] = posterior->width * data->used_count / variance;
        set_noise(view, starting_precision);
    }
    cof_posterior_update_scores(posterior, COF_KEEP);
    cof_posterior_inform(posterior);
    cof_posterior_record(posterior, NAN);
}

/* The sum over features of the trace of their moments times their Gram matrix. */
static double expected_fit_squares(int width, const cof_posterior_view *view)
{
    const cof_end *end = &view->of_features;
    double sum = 0;
    for (int64_t j = 0; view->data->gaps && j < view->loadings.lines; j++) {
        const float *moments = cof_skinny_row(&end->sent, j), *gram = cof_skinny_row(&end->seen, j);
        double trace = 0;
#pragma omp simd reduction(+ : trace)
        for (int p = 0; p < cof_packed_size(width); p++)
            trace += 2.0 * moments[p] * gram[p];
        for (int k = 0; k < width; k++)
            trace -= (double)moments[cof_packed_index(k, k)] * gram[cof_packed_index(k, k)];
        sum += end->weights[j] > 0 ? trace / end->weights[j] : 0;
    }
    for (int k = 0, p = 0; !view->data->gaps && k < width; k++)
        for (int j = 0; j <= k; j++, p++)
            sum += (j == k ? 1 : 2) * view->loadings.moments[p] * view->of_samples.sum[p];
    return sum;
}

static double update_noise(int width, const cof_posterior_view *view)
{
    const cof_centred *data = view->data;
    const cof_side *loadings = &view->loadings;
    double squares = data->total_squares + expected_fit_squares(width, view) -
                     2 * cof_dot(loadings->means, loadings->pulls, width * loadings->stride);
    squares = fmax(squares, cof_least_error_share(data) * data->total_squares);
    set_noise(view, cof_precision_mean(vague_noise, data->total_count, squares));
    return cof_precision_fixed_bound(vague_noise, data->total_count) +
           cof_precision_bound(vague_noise, data->total_count, squares) -
           data->total_count / 2 * log(2 * M_PI);
}

/* The noise comes before the rotation, which does not change it. */
static cof_status iterate(cof_posterior *posterior, bool rotate, cof_error *error)
{
    for (int dead = 0; dead >= 0 && !posterior->scratch.failed;) {
        cof_posterior_update_loadings(posterior, COF_SOLVE);
        cof_posterior_update_scores(posterior, COF_SOLVE);
        if ((dead = cof_posterior_dead_factor(posterior, dead_scores)) >= 0)
            cof_posterior_drop(posterior, dead);
        cof_posterior_inform(posterior);
    }
    double bound = 0;
    for (int v = 0; v < posterior->view_count; v++)
        bound += update_noise(posterior->width, &posterior->views[v]);
    cof_status status = rotate && posterior->iterations > 0 ? cof_rotate(posterior, error) : COF_OK;
    for (int v = 0; v < posterior->view_count; v++) {
        cof_posterior_view *view = &posterior->views[v];
        bound += view->loadings.entropy;
        for (int k = 0; k < posterior->width; k++)
            bound += cof_update_relevance(view, k, view->loadings.moments[cof_packed_index(k, k)]);
    }
    cof_posterior_record(posterior, bound + cof_scores_bound(posterior));
    cof_job_continues(posterior->job, "fitting", -1);
    return status == COF_OK ? cof_posterior_status(posterior, error) : status;
}

static double last_bound(const cof_posterior *posterior)
{
    return posterior->bounds[posterior->iterations];
}

static cof_status converge(cof_posterior *posterior, const cof_latent_options *options,
                           cof_error *error)
{
    double entries = 0;
    for (int v = 0; v < posterior->view_count; v++)
        entries += posterior->views[v].data->total_count;
    cof_status status = cof_posterior_status(posterior, error);
    while (status == COF_OK && !posterior->converged &&
           posterior->iterations < options->max_iterations) {
        int width = posterior->width;
        double before = last_bound(posterior);
        status = iterate(posterior, options->rotate, error);
        /* The data's unit can put the bound near zero. */
        double size = fmax(fabs(last_bound(posterior)), entries / 2);
        posterior->converged =
            posterior->width == width && last_bound(posterior) - before < options->tolerance * size;
    }
    return status;
}

static cof_status fit_start(void *context, int number, cof_job *job, cof_error *error)
{
    search *state = context;
    const cof_latent_problem *problem = state->problem;
    cof_posterior *posterior;
    cof_status status = cof_posterior_new(problem->views, problem->view_count, NULL, problem->width,
                                          job, &posterior, error);
    if (status == COF_OK) {
        start(problem, number, posterior);
        status = converge(posterior, problem->options, error);
    }
#pragma omp critical(gfa_best)
    if (status == COF_OK) {
        cof_posterior *best = state->best;
        if (!best || last_bound(posterior) > last_bound(best) ||
            (last_bound(posterior) == last_bound(best) && number < state->best_start)) {
            *state = (search){problem, posterior, number};
            posterior = best;
        }
    }
    cof_posterior_free(posterior);
    return status;
}

/* One matrix of correlations stands for all features. Without gaps, they do all have the same. */
static void find_correlations(cof_posterior *posterior, cof_side *loadings)
{
    int width = posterior->width;
    double *packed = COF_NEW(cof_owner_pool(posterior), double, cof_packed_size(width));
    if (!(loadings->correlations = packed))
        return;
    for (int k = 0, p = 0; k < width; k++)
        for (int j = 0; j <= k; j++, p++)
            packed[p] = loadings->moments[p] - cof_dot(loadings->means + k * loadings->stride,
                                                       loadings->means + j * loadings->stride,
                                                       loadings->stride);
    for (int k = 0; k < width; k++)
        for (int j = 0; j < k; j++) {
            double scale = sqrt(packed[cof_packed_index(k, k)] * packed[cof_packed_index(j, j)]);
            double *own = packed + cof_packed_index(k, j);
            *own = fabs(*own) < scale ? *own / scale : 0;
        }
    for (int k = 0; k < width; k++)
        packed[cof_packed_index(k, k)] = 1;
}

/* Bring the loadings into the last basis, and end with the solve that a projection makes. */
static void finish(cof_posterior *posterior)
{
    cof_posterior_update_loadings(posterior, COF_SOLVE);
    for (int v = 0; v < posterior->view_count; v++)
        find_correlations(posterior, &posterior->views[v].loadings);
    cof_posterior_update_scores(posterior, COF_SOLVE);
    cof_drop_dead_factors(posterior);
    cof_posterior_update_loadings(posterior, COF_KEEP);
    cof_posterior_update_scores(posterior, COF_SOLVE);
    cof_posterior_inform(posterior);
}

cof_status cof_fit_gfa(const cof_latent_problem *problem, cof_posterior **posterior,
                       cof_error *error)
{
    int64_t stored = 0;
    for (int v = 0; v < problem->view_count; v++)
        stored += cof_data_stored_count(&problem->views[v].data);
    search state = {.problem = problem};
    cof_status status = cof_run_tasks(fit_start, &state, problem->options->starts,
                                      stored >= LARGE_DATA, "fitting", problem->job, error);
    *posterior = state.best;
    if (status != COF_OK)
        return status;
    cof_posterior_attach(state.best, problem->job);
    finish(state.best);
    return cof_posterior_status(state.best, error);
}
