/* From a caller's views and options to a finished cof_latent. */
#include "cofactor/latent.h"

#include "base/error.h"
#include "matrix/view.h"
#include "multiview/latent_export.h"
#include "multiview/latent_methods.h"
#include "multiview/latent_views.h"

#include <math.h>

enum {
    MOST_STARTS = 100000,
    USUAL_STARTS = 10,
    TINY_DATA = 1 << 18,  /* dense entries, too few to wake a thread for */
    SMALL_DATA = 1 << 22, /* dense entries */
    SPARSE_COST = 4       /* of a stored entry, in dense ones */
};

/* On large data, the last digits of a start are not worth their time. */
static const double start_tolerance = 1e-2;
/* Factors that together explain less than this of every view have found nothing. */
static const double nothing_explained = 1e-3;

const char *const *cof_latent_method_names(void)
{
    static const char *const names[] = {"pca", "mvmds", "gfa", "mofa", NULL};
    return names;
}

const char *const *cof_likelihood_names(void)
{
    static const char *const names[] = {"auto", "gaussian", "bernoulli", NULL};
    return names;
}

void cof_latent_options_init(cof_latent_options *options, cof_latent_method method)
{
    *options = (cof_latent_options){.size = sizeof *options,
                                    .method = method,
                                    .rank = 10,
                                    .max_iterations = method == COF_MVMDS  ? 15
                                                      : method == COF_MOFA ? 1000
                                                                           : 10000,
                                    .tolerance = method == COF_MOFA  ? 5e-6
                                                 : method == COF_GFA ? 1e-6
                                                                     : 1e-4,
                                    .rotate = true};
}

void cof_latent_free(cof_latent *fit)
{
    cof_owner_free(fit);
}

typedef struct fitting {
    const cof_views *views;
    cof_latent_options options;
    cof_job job;
    cof_pool pool, of_start;
    cof_centred *centred;
    double *units;
    bool small;
    cof_latent_problem problem;
    cof_latent *fit;
} fitting;

static cof_status check_options(const cof_latent_options *options, cof_error *error)
{
    if ((unsigned)options->method > COF_MOFA)
        return COF_FAIL(error, COF_BAD_CALL, "unknown method");
    if (options->rank < 1 || options->rank > COF_MAX_LATENT_RANK)
        return COF_FAIL(error, COF_BAD_CALL, "the rank must be from 1 to %d", COF_MAX_LATENT_RANK);
    if (options->max_iterations < 1 || options->starts < 0 || options->starts > MOST_STARTS)
        return COF_FAIL(error, COF_BAD_CALL, "give at least 1 iteration, and at most %d starts",
                        MOST_STARTS);
    if (!(options->tolerance >= 0 && options->tolerance < 1) ||
        !(options->drop_below >= 0 && options->drop_below <= 1))
        return COF_FAIL(error, COF_BAD_CALL, "the tolerance and drop_below must be from 0 to 1");
    if ((options->balance && options->method != COF_PCA) ||
        (options->start && options->method < COF_GFA))
        return COF_FAIL(error, COF_BAD_CALL,
                        "only PCA balances the views, and only GFA and MOFA+ take a start");
    return COF_OK;
}

static cof_status open_view(fitting *work, int v, cof_pool *pool, cof_error *error)
{
    return cof_centred_open(&work->centred[v], &work->views->items[v], work->views->samples,
                            &work->fit->treatments[v], work->fit->views[v].spreads, work->units[v],
                            pool, &work->job, error);
}

static bool is_bernoulli(const fitting *work, int view)
{
    return work->fit->views[view].likelihood == COF_LIKELIHOOD_BERNOULLI;
}

static void remark_on_views(const fitting *work)
{
    double missing = 0, entries = 0, samples = (double)work->views->samples;
    for (int v = 0; v < work->views->count; v++) {
        entries += work->centred[v].used_count * samples;
        missing += work->centred[v].used_count * samples - work->centred[v].total_count;
    }
    if (missing > 0 && work->options.method < COF_GFA)
        cof_job_say(
            &work->job, COF_WARNING,
            "%.0f entries (%.2g%%) are missing, and stand at their features' means; gfa and "
            "mofa need no such filling",
            missing, 100 * missing / entries);
    cof_warn_of_empty_samples(work->centred, work->views->count, &work->job);
}

static double cost_of_reading(const cof_views *views)
{
    double cost = 0;
    for (const cof_view *view = views->items; view < views->items + views->count; view++)
        if (view->matrix.rows > 0)
            cost += (double)cof_matrix_stored_count(&view->matrix) *
                    (view->matrix.row_starts ? SPARSE_COST : 1);
    return cost;
}

/* With scattered gaps, GFA also inverts a matrix for each sample and feature. */
static int count_starts(const fitting *work, double cost)
{
    const cof_latent_options *options = &work->options;
    if (options->method != COF_GFA || options->starts != COF_AUTO)
        return options->method == COF_GFA ? options->starts : 1;
    for (const cof_centred *view = work->centred; view < work->centred + work->views->count; view++)
        cost += view->gaps ? (view->present_count + view->used_count) * pow(options->rank, 3) : 0;
    return cost <= SMALL_DATA && !options->start ? USUAL_STARTS : 1;
}

static cof_status prepare(fitting *work, cof_error *error)
{
    int count = work->views->count;
    double cost = cost_of_reading(work->views);
    work->small = cost <= SMALL_DATA;
    if (cost <= TINY_DATA && work->options.method != COF_GFA)
        work->job.threads = 1;
    work->centred = COF_NEW(&work->pool, cof_centred, count);
    work->units = COF_NEW(&work->pool, double, count);
    cof_likelihood *likelihoods = COF_NEW(&work->pool, cof_likelihood, count);
    if (work->pool.failed)
        return COF_FAIL_MEMORY(error);
    cof_status status =
        cof_latent_learn_views(work->fit, work->views, &work->options, &work->job, error);
    if (status != COF_OK)
        return status;
    cof_latent_units(work->fit, work->units);
    for (int v = 0; status == COF_OK && v < count; v++) {
        likelihoods[v] = work->fit->views[v].likelihood;
        status = open_view(work, v, is_bernoulli(work, v) ? &work->of_start : &work->pool, error);
    }
    work->fit->starts = work->options.starts = count_starts(work, cost);
    work->problem = (cof_latent_problem){
        work->centred, count, likelihoods, &work->options, NULL, work->options.rank, &work->job};
    if (status == COF_OK)
        remark_on_views(work);
    return status;
}

static cof_status take_given_start(fitting *work, cof_error *error)
{
    int64_t samples = work->views->samples, stride = cof_padded(samples);
    int rank = work->options.rank;
    double *start = COF_NEW(&work->pool, double, (rank * stride));
    if (!(work->problem.start = start))
        return COF_FAIL_MEMORY(error);
    for (int64_t at = 0; at < samples * rank; at++) {
        start[at % rank * stride + at / rank] = work->options.start[at];
        if (!(fabs(work->options.start[at]) <= 1e6))
            return COF_FAIL(error, COF_BAD_CALL, "the start's scores must be from -1e6 to 1e6");
    }
    return COF_OK;
}

static cof_status find_start(fitting *work, cof_error *error)
{
    cof_latent_options options;
    cof_latent_options_init(&options, COF_PCA);
    if (work->options.method != COF_MVMDS && !work->small)
        options.tolerance = start_tolerance;
    cof_latent_problem problem = work->problem;
    problem.options = &options;
    cof_posterior *components;
    cof_status status = cof_fit_pca(&problem, &components, error);
    if (status == COF_OK) {
        const cof_side *scores = &components->scores;
        work->problem.width = components->width;
        work->problem.start = cof_pool_copy(&work->pool, scores->means,
                                            components->width * scores->stride, sizeof(double));
        status = work->pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    }
    cof_posterior_free(components);
    return status;
}

static void remark_on_fit(const fitting *work)
{
    const cof_latent *fit = work->fit;
    int asked = work->options.rank, started = fit->bounds ? work->problem.width : fit->rank;
    if (started < asked)
        cof_job_say(&work->job, COF_WARNING,
                    "the data varies in only %d direction%s, too few for %d factors", started,
                    started == 1 ? "" : "s", asked);
    if (fit->rank < started)
        cof_job_say(&work->job, COF_WARNING, "dropped %d of %d factors, which explained too little",
                    started - fit->rank, started);
    double best = 0;
    for (int v = 0; v < fit->view_count; v++)
        best = fmax(best, fit->views[v].r_squared);
    if (fit->bounds && fit->rank == 1 && best < fmax(nothing_explained, work->options.drop_below))
        cof_job_say(&work->job, COF_WARNING,
                    "the last factor is kept, though it explains at most %.2g%% of a view",
                    100 * best);
    if (!fit->converged)
        cof_job_say(&work->job, COF_WARNING, "not converged after %d iterations%s", fit->iterations,
                    fit->bounds ? "; raise --max-iterations" : "");
}

static cof_status fit_model(fitting *work, cof_error *error)
{
    static cof_latent_fitter *const fitters[] = {cof_fit_pca, cof_fit_mvmds, cof_fit_gfa,
                                                 cof_fit_mofa};
    cof_status status = prepare(work, error);
    if (status == COF_OK && work->options.method != COF_PCA)
        status = work->options.start ? take_given_start(work, error) : find_start(work, error);
    cof_pool_free(&work->of_start);
    for (int v = 0; status == COF_OK && v < work->views->count; v++)
        if (is_bernoulli(work, v)) {
            cof_latent_centre_on_half(work->fit, v);
            status = open_view(work, v, &work->pool, error);
        }
    cof_posterior *posterior = NULL;
    if (status == COF_OK)
        status = fitters[work->options.method](&work->problem, &posterior, error);
    if (status == COF_OK)
        status = cof_latent_export(posterior, work->units, work->fit, error);
    cof_posterior_free(posterior);
    if (status != COF_OK)
        return status;
    remark_on_fit(work);
    for (int v = 0; v < work->views->count; v++) {
        cof_pool_release(cof_owner_pool(work->fit), work->fit->treatments[v].moments);
        work->fit->treatments[v].moments = NULL;
    }
    return COF_OK;
}

cof_status cof_latent_fit(const cof_views *views, const cof_latent_options *options,
                          const cof_run *run, cof_latent **fit, cof_error *error)
{
    *fit = NULL;
    cof_status status = cof_check_options(options->size, sizeof *options, error);
    if (status != COF_OK)
        return status;
    fitting work = {.views = views, .options = *options};
    if ((status = check_options(options, error)) != COF_OK ||
        (status = cof_views_check(views, error)) != COF_OK ||
        (status = cof_job_start(&work.job, run, error)) != COF_OK)
        return status;
    if (!(work.fit = cof_owner_new(sizeof *work.fit)))
        return COF_FAIL_MEMORY(error);
    *work.fit = (cof_latent){
        .method = options->method, .samples = views->samples, .view_count = views->count};
    status = fit_model(&work, error);
    cof_pool_free(&work.pool);
    if (status == COF_OK)
        *fit = work.fit;
    else
        cof_latent_free(work.fit);
    return status;
}
