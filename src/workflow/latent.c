#include "workflow/latent.h"

#include "workflow/view_tables.h"

#include <math.h>
#include <string.h>

/* What a projection needs of each feature, besides its loadings. */
static void add_features(cof_result *result, cof_view_set *set, const cof_latent *fit)
{
    int64_t rows = 0;
    for (int v = 0; v < fit->view_count; v++)
        rows += fit->views[v].features;
    bool bayesian = fit->bounds != NULL;
    const char **names = COF_NEW(&set->pool, const char *, 2 * rows);
    double *spreads = COF_NEW(&set->pool, double, rows);
    double *noise = bayesian ? COF_NEW(&set->pool, double, 2 * rows) : NULL;
    double *variances = bayesian ? COF_NEW(&set->pool, double, (rows * fit->rank)) : NULL;
    cof_result_check_memory(result, set->pool.failed);
    for (int64_t v = 0, row = 0; v < fit->view_count && !set->pool.failed; v++) {
        const cof_latent_view *view = &fit->views[v];
        if (variances)
            memcpy(variances + row * fit->rank, view->loading_variances,
                   (size_t)(view->features * fit->rank) * sizeof *variances);
        for (int64_t j = 0; j < view->features; j++, row++) {
            names[2 * row] = set->items[v].name;
            names[2 * row + 1] = set->datasets[v]->features[j];
            spreads[row] = view->spreads[j];
            if (noise) {
                noise[2 * row] = view->precisions[j];
                noise[2 * row + 1] = view->intercepts[j];
            }
        }
    }
    cof_result_table(
        result, COF_FEATURES_FILE,
        COF_CSV_TABLE(rows, {.names = COF_FILES("view", "feature"), .count = 2, .texts = names},
                      {"spread", .doubles = spreads},
                      {.names = COF_FILES("precision", "intercept"), .count = 2, .doubles = noise},
                      {"variance", .count = fit->rank, .doubles = variances}));
}

static void add_correlations(cof_result *result, cof_view_set *set, const cof_latent *fit)
{
    int64_t rank = fit->rank, rows = fit->view_count * rank;
    const char **names = COF_NEW(&set->pool, const char *, rows);
    double *correlations = COF_NEW(&set->pool, double, (rows * rank));
    cof_result_check_memory(result, set->pool.failed);
    for (int64_t row = 0; row < rows && !set->pool.failed; row++) {
        names[row] = set->items[row / rank].name;
        memcpy(correlations + row * rank,
               fit->views[row / rank].loading_correlations + row % rank * rank,
               (size_t)rank * sizeof *correlations);
    }
    cof_result_table(result, COF_CORRELATIONS_FILE,
                     COF_CSV_TABLE(rows, {"view", .texts = names},
                                   {"factor", .count = rank, .doubles = correlations}));
}

static void add_options(cof_result *result, const cof_latent_options *options, int starts)
{
    cof_result_options(result, "{si}", "rank", options->rank);
    if (options->method == COF_PCA)
        cof_result_options(result, "{sb}", "balance", options->balance);
    else
        cof_result_options(result, "{si}", "max_iterations", options->max_iterations);
    if (options->method != COF_MVMDS)
        cof_result_options(result, "{sf}", "tolerance", options->tolerance);
    if (options->method == COF_GFA)
        cof_result_options(result, "{si sb}", "starts", starts, "rotate", options->rotate);
    if (options->method == COF_MOFA)
        cof_result_options(result, "{sb sf}", "spike_slab", options->spike_slab, "drop_below",
                           options->drop_below);
}

static void add_views(cof_result *result, const cof_view_set *set, const cof_latent *fit)
{
    cof_view_report reports[COF_MAX_VIEWS];
    for (int v = 0; v < fit->view_count; v++) {
        const cof_latent_view *view = &fit->views[v];
        reports[v] = (cof_view_report){&fit->treatments[v],      view->loadings,
                                       view->variance_explained, sqrt(fmax(1 - view->r_squared, 0)),
                                       view->r_squared,          view->samples};
    }
    cof_result_view_model(result, set, reports, fit->rank, false);
    json_t *list = json_object_get(result->folder->summary, "views");
    for (int v = 0; v < fit->view_count; v++)
        cof_result_check_memory(
            result,
            json_object_set_new(json_array_get(list, v), "likelihood",
                                json_string(cof_likelihood_names()[fit->views[v].likelihood])));
}

static void add_fit(cof_result *result, cof_view_set *set, const cof_latent *fit)
{
    json_t *shares = json_array();
    for (int k = 0; k < fit->rank; k++)
        cof_result_check_memory(
            result, json_array_append_new(shares, cof_json_real(fit->variance_explained[k])));
    cof_result_set(result, "{sI so so si sb}", "samples", (json_int_t)fit->samples,
                   "relative_error", cof_json_real(fit->relative_error), "variance_explained",
                   shares, "iterations", fit->iterations, "converged", fit->converged);
    cof_result_score_tables(result, &set->samples, fit->scores, fit->rank);
    add_views(result, set, fit);
    if (fit->method != COF_MVMDS)
        add_features(result, set, fit);
    if (fit->method == COF_GFA)
        add_correlations(result, set, fit);
    if (fit->method == COF_MOFA)
        cof_result_set(result, "{so}", "starting_bound", cof_json_real(fit->bounds[0]));
    if (!fit->bounds)
        return;
    cof_result_set(result, "{so}", "bound", cof_json_real(fit->bounds[fit->iterations]));
    cof_result_table(result, "convergence.csv",
                     COF_CSV_TABLE(fit->iterations, {"iteration", .row_numbers = true},
                                   {"bound", .doubles = fit->bounds + 1}));
}

cof_status cof_latent_files(const cof_latent_job *job, const cof_output_options *output,
                            const cof_run *run, cof_error *error)
{
    cof_result result;
    cof_view_set set = {0};
    cof_latent *fit = NULL;
    cof_latent_options options = job->options;
    int chosen[COF_MAX_VIEWS] = {0};
    cof_likelihood likelihoods[COF_MAX_VIEWS];
    cof_status status =
        cof_result_start(&result, cof_latent_method_names()[options.method],
                         COF_FILES(COF_SCORE_FILES, COF_VIEW_MODEL_FILES, COF_FEATURES_FILE,
                                   COF_CORRELATIONS_FILE, "convergence.csv"),
                         output, run, error);
    if (status == COF_OK)
        status = cof_view_set_read(&set, &job->files, &result, error);
    if (status == COF_OK)
        status = cof_view_set_choose(&set, "likelihood", job->likelihoods, cof_likelihood_names(),
                                     false, chosen, error);
    if (status != COF_OK)
        goto out;
    for (int v = 0; v < set.views.count; v++)
        likelihoods[v] = (cof_likelihood)chosen[v];
    options.likelihoods = likelihoods;
    cof_view_set_allow_overwriting(&set, &job->files.read);
    double started = cof_seconds();
    status = cof_latent_fit(&set.views, &options, &result.run, &fit, error);
    double seconds = cof_seconds() - started;
    if (status == COF_BAD_INPUT)
        cof_view_set_explain(&set, &result.job, error);
    if (status != COF_OK)
        goto out;
    add_options(&result, &options, fit->starts);
    add_fit(&result, &set, fit);
    status = cof_result_commit(&result, seconds, error);
out:
    cof_latent_free(fit);
    cof_view_set_free(&set);
    cof_result_free(&result);
    return status;
}
