/* New samples through a saved PCA, GFA or MOFA+. */
#include "workflow/latent.h"

#include "base/error.h"
#include "workflow/view_projection.h"

#include <math.h>

static void require_range(cof_folder *folder, const double *values, int64_t count, double lowest,
                          const char *file)
{
    bool sound = true;
    for (int64_t at = 0; values && at < count; at++)
        sound &= isfinite(values[at]) && values[at] >= lowest;
    cof_saved_require(folder, sound, file);
}

/* The arrays of all views, one after another. */
static cof_latent_view read_arrays(cof_folder *folder, const cof_latent *fit, int64_t features,
                                   cof_pool *pool)
{
    const cof_table *table = cof_saved_table(folder, COF_FEATURES_FILE);
    cof_saved_require(folder, table && table->rows == features, COF_FEATURES_FILE);
    cof_latent_view all = {.spreads = (double *)cof_saved_numbers(folder, table, "spread")};
    require_range(folder, all.spreads, features, 0, COF_FEATURES_FILE);
    if (fit->method == COF_PCA)
        return all;
    all.precisions = (double *)cof_saved_numbers(folder, table, "precision");
    all.intercepts = (double *)cof_saved_numbers(folder, table, "intercept");
    all.loading_variances = cof_saved_matrix(folder, table, "variance", fit->rank, pool);
    require_range(folder, all.precisions, features, 0, COF_FEATURES_FILE);
    require_range(folder, all.intercepts, features, -INFINITY, COF_FEATURES_FILE);
    require_range(folder, all.loading_variances, features * fit->rank, 0, COF_FEATURES_FILE);
    if (fit->method == COF_MOFA)
        return all;
    int64_t rows = fit->view_count * fit->rank;
    table = cof_saved_table(folder, COF_CORRELATIONS_FILE);
    cof_saved_require(folder, table && table->rows == rows, COF_CORRELATIONS_FILE);
    all.loading_correlations = cof_saved_matrix(folder, table, "factor", fit->rank, pool);
    require_range(folder, all.loading_correlations, rows * fit->rank, -1, COF_CORRELATIONS_FILE);
    return all;
}

static double *from(double *values, int64_t position)
{
    return values ? values + position : NULL;
}

/* Enough of a fit for cof_latent_project(). */
static cof_status restore_fit(cof_folder *folder, const cof_saved_view_model *model, cof_pool *pool,
                              cof_latent *fit, cof_error *error)
{
    *fit = (cof_latent){
        .method = cof_saved_choice(folder, cof_folder_kind(folder), cof_latent_method_names()),
        .rank = model->rank,
        .view_count = model->count,
        .views = COF_NEW(pool, cof_latent_view, model->count),
        .treatments = model->treatments};
    cof_saved_require(folder, model->rank <= COF_MAX_LATENT_RANK, "rank");
    int64_t features = 0, first = 0;
    for (int v = 0; v < model->count; v++)
        features += model->views[v].recipe.columns;
    cof_latent_view all = read_arrays(folder, fit, features, pool);
    for (int v = 0; fit->views && v < model->count; v++) {
        const char *name = NULL;
        cof_saved_unpack(folder, json_array_get(json_object_get(folder->summary, "views"), v),
                         "{ss}", "likelihood", &name);
        fit->views[v] = (cof_latent_view){
            .features = model->views[v].recipe.columns,
            .likelihood = cof_saved_choice(folder, name, cof_likelihood_names()),
            .spreads = from(all.spreads, first),
            .loadings = model->loadings[v],
            .precisions = from(all.precisions, first),
            .intercepts = from(all.intercepts, first),
            .loading_variances = from(all.loading_variances, first * fit->rank),
            .loading_correlations = from(all.loading_correlations, v * fit->rank * fit->rank)};
        cof_saved_require(
            folder, fit->method == COF_MOFA || fit->views[v].likelihood == COF_LIKELIHOOD_GAUSSIAN,
            "likelihood");
        first += fit->views[v].features;
    }
    cof_status status = cof_saved_status(folder, error);
    return status == COF_OK && pool->failed ? COF_FAIL_MEMORY(error) : status;
}

static cof_status project(const void *fit, const cof_views *views, const cof_run *run,
                          double *scores, double *relative_error, cof_error *error)
{
    return cof_latent_project(fit, views, run, scores, relative_error, error);
}

cof_status cof_project_latent(cof_folder *folder, const cof_projection *request, cof_result *result,
                              cof_error *error)
{
    cof_pool pool = {0};
    cof_saved_view_model model;
    cof_latent fit;
    cof_status status = cof_saved_view_model_read(folder, &model, &pool, error);
    if (status == COF_OK)
        status = restore_fit(folder, &model, &pool, &fit, error);
    if (status == COF_OK)
        status = cof_project_views(folder, &model, project, &fit, request, result, error);
    cof_pool_free(&pool);
    return status;
}
