/* MOFA+ (Argelaguet et al. 2020) for one group of samples. The start, the order of the updates and
 * the bound of Gaussian views are those of mofapy2. */
#include "multiview/latent_methods.h"

#include "base/error.h"
#include "multiview/explained.h"

#include <math.h>

enum {
    FIRST_SPARSITY_UPDATE = 50,
    DROP_INTERVAL = 5
};

static const double vague_noise = 1e-3, euler_gamma = 0.57721566490153286;

typedef struct mofa {
    cof_posterior *posterior;
    const cof_latent_options *options;
    double fixed_noise_bound;
    double *errors;
    cof_explained *explained;
} mofa;

static double digamma(double x)
{
    double shift = 0;
    while (x < 12)
        shift -= 1 / x++;
    double r = 1 / (x * x);
    return shift + log(x) - 0.5 / x -
           r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r * (1.0 / 240 - r / 132))));
}

/* As cof_precision_bound() with its fixed part, but for a posterior that is still Gamma(1, 1). */
static double starting_precision_bound(double vague, double count, double squares)
{
    return cof_precision_fixed_bound(vague, 0) - lgamma_r(vague, &(int){0}) -
           euler_gamma * (count / 2 + vague - 1) - squares / 2 - vague + 1;
}

static void start_scores(const cof_latent_problem *problem, const cof_side *scores)
{
    for (int k = 0; k < problem->width; k++) {
        const double *given = problem->start + k * scores->stride;
        double low = given[0], high = given[0];
        for (int64_t n = 0; n < scores->lines; n++) {
            low = COF_MIN(low, given[n]);
            high = COF_MAX(high, given[n]);
        }
        bool as_given = problem->options->start || low == high;
        for (int64_t n = 0, at = k * scores->stride; n < scores->lines; n++, at++) {
            scores->means[at] = as_given ? given[n] : 2 * (given[n] - low) / (high - low) - 1;
            scores->variances[at] = 1;
        }
    }
}

static void start_loadings(const mofa *work, cof_posterior_view *view)
{
    const cof_centred *data = view->data;
    cof_side *loadings = &view->loadings;
    int width = work->posterior->width;
    for (int64_t at = 0; at < width * loadings->stride; at++)
        loadings->variances[at] = 1;
    for (int64_t j = 0; view->intercepts && j < data->features; j++)
        if (data->counts[j] > 0)
            view->intercepts[j] = 2 * atanh(2 * data->sums[j] / data->counts[j]);
    if (work->options->spike_slab)
        loadings->log_odds = COF_NEW(cof_owner_pool(work->posterior), double, width);
}

/* Also sums the part of the noise's bound that never changes. */
static double starting_bound(mofa *work)
{
    const cof_posterior *posterior = work->posterior;
    double bound = cof_scores_bound(posterior),
           of_nothing = starting_precision_bound(vague_noise, 0, 0);
    for (int v = 0; v < posterior->view_count; v++) {
        const cof_posterior_view *view = &posterior->views[v];
        const cof_centred *data = view->data;
        double count = data->used_count, constant = -data->total_count / 2 * log(2 * M_PI);
        bound += posterior->width * (starting_precision_bound(COF_VAGUE_RELEVANCE, count, count) +
                                     count / 2 - (work->options->spike_slab ? count : 0));
        if (view->intercepts) {
            bound += view->logistic_bound;
            continue;
        }
        cof_posterior_errors(posterior, view, true, work->errors);
        double squares = cof_dot(work->errors, data->used, view->loadings.stride);
        bound += constant + (count - 1) * of_nothing +
                 starting_precision_bound(vague_noise, data->total_count, squares);
        work->fixed_noise_bound += constant;
        for (int64_t j = 0; j < data->features; j++)
            if (data->used[j] > 0)
                work->fixed_noise_bound += cof_precision_fixed_bound(vague_noise, data->counts[j]);
    }
    return bound;
}

/* Each factor's share of loadings that are not zero has the prior Beta(1, 1). */
static double update_sparsity(const cof_posterior_view *view, int factor, int iteration)
{
    double count = view->data->used_count;
    if (iteration < FIRST_SPARSITY_UPDATE)
        return -count;
    int sign;
    double on = 1 + view->loadings.included[factor], off = COF_MAX(2 + count - on, 1);
    view->loadings.log_odds[factor] = digamma(on) - digamma(off);
    return lgamma_r(on, &sign) + lgamma_r(off, &sign) - lgamma_r(on + off, &sign);
}

/* A loading that is switched off keeps the prior that it had in the sweep. */
static double update_priors(const cof_posterior *posterior, cof_posterior_view *view, int iteration)
{
    const cof_side *loadings = &view->loadings;
    double bound = loadings->entropy;
    for (int k = 0; k < posterior->width; k++) {
        double off =
            loadings->log_odds ? COF_MAX(view->data->used_count - loadings->included[k], 0) : 0;
        double squares = loadings->moments[cof_packed_index(k, k)] + off / loadings->prior[k];
        bound += cof_update_relevance(view, k, squares);
        if (loadings->log_odds)
            bound += update_sparsity(view, k, iteration) - off / 2 * log(loadings->prior[k]);
    }
    return bound;
}

static double update_noise(const mofa *work, const cof_posterior_view *view)
{
    if (view->intercepts)
        return view->logistic_bound;
    const cof_centred *data = view->data;
    cof_posterior_errors(work->posterior, view, true, work->errors);
    double bound = 0, least_share = cof_least_error_share(data);
    for (int64_t j = 0; j < data->features; j++) {
        if (data->used[j] == 0)
            continue;
        double squares = COF_MAX(work->errors[j], least_share * data->squares[j]);
        view->loadings.precisions[j] = cof_precision_mean(vague_noise, data->counts[j], squares);
        bound += cof_precision_bound(vague_noise, data->counts[j], squares);
    }
    return bound;
}

static cof_status iterate(const mofa *work, cof_error *error)
{
    cof_posterior *posterior = work->posterior;
    double bound = work->fixed_noise_bound;
    cof_posterior_update_loadings(posterior, COF_SWEEP);
    for (int v = 0; v < posterior->view_count; v++)
        bound += update_priors(posterior, &posterior->views[v], posterior->iterations + 1);
    cof_posterior_update_scores(posterior, COF_SWEEP);
    cof_posterior_inform(posterior);
    for (int v = 0; !posterior->scratch.failed && v < posterior->view_count; v++)
        bound += update_noise(work, &posterior->views[v]);
    cof_posterior_record(posterior, bound + cof_scores_bound(posterior));
    cof_job_continues(posterior->job, "fitting", -1);
    return cof_posterior_status(posterior, error);
}

/* Drop the weakest factor, if it explains too little of every view. */
static cof_status drop_weakest(const mofa *work, cof_error *error)
{
    cof_posterior *posterior = work->posterior;
    cof_status status = cof_explain(posterior, work->explained, error);
    double limit = work->options->drop_below;
    int weakest = -1;
    for (int k = 0; status == COF_OK && k < posterior->width; k++) {
        double best = -INFINITY;
        for (int v = 0; v < posterior->view_count; v++)
            best = fmax(best, work->explained[v].by_factor[k] / work->explained[v].squares);
        if (best < limit) {
            limit = best;
            weakest = k;
        }
    }
    if (weakest >= 0) {
        cof_posterior_drop(posterior, weakest);
        cof_posterior_inform(posterior);
    } else {
        cof_posterior_update_scores(posterior, COF_KEEP);
        cof_posterior_inform_of_moments(posterior);
    }
    return status == COF_OK ? cof_posterior_status(posterior, error) : status;
}

static cof_status converge(const mofa *work, cof_error *error)
{
    cof_posterior *posterior = work->posterior;
    const cof_latent_options *options = work->options;
    int calm = 0;
    bool dropped = false;
    while (posterior->iterations < options->max_iterations && !posterior->converged) {
        cof_status status = iterate(work, error);
        if (status != COF_OK)
            return status;
        int done = posterior->iterations, width = posterior->width;
        double gain = posterior->bounds[done] - posterior->bounds[done - 1];
        bool small = fabs(gain) < options->tolerance * fabs(posterior->bounds[0]);
        calm = done > 1 && !dropped && small ? calm + 1 : 0;
        bool settled = calm >= 2 && (!options->spike_slab || done > FIRST_SPARSITY_UPDATE);
        if (options->drop_below > 0 && width > 1 &&
            (settled || dropped || (done > DROP_INTERVAL && done % DROP_INTERVAL == 0)) &&
            (status = drop_weakest(work, error)) != COF_OK)
            return status;
        dropped = posterior->width < width;
        posterior->converged = settled && !dropped;
    }
    cof_drop_dead_factors(posterior);
    return cof_posterior_status(posterior, error);
}

cof_status cof_fit_mofa(const cof_latent_problem *problem, cof_posterior **result, cof_error *error)
{
    cof_status status = cof_posterior_new(problem->views, problem->view_count, problem->likelihoods,
                                          problem->width, problem->job, result, error);
    if (status != COF_OK)
        return status;
    cof_posterior *posterior = *result;
    cof_pool *pool = cof_owner_pool(posterior);
    mofa work = {.posterior = posterior, .options = problem->options};
    int64_t widest = 0;
    for (int v = 0; v < posterior->view_count; v++) {
        start_loadings(&work, &posterior->views[v]);
        widest = COF_MAX(widest, posterior->views[v].loadings.stride);
    }
    work.errors = COF_NEW(pool, double, widest);
    work.explained = COF_NEW(pool, cof_explained, posterior->view_count);
    start_scores(problem, &posterior->scores);
    cof_posterior_update_scores(posterior, COF_KEEP);
    cof_posterior_inform(posterior);
    if ((status = cof_posterior_status(posterior, error)) != COF_OK)
        return status;
    cof_posterior_record(posterior, starting_bound(&work));
    return converge(&work, error);
}
