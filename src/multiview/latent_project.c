/* The scores of new samples: the fit's update of the scores, with all else fixed. */
#include "cofactor/latent.h"

#include "base/error.h"
#include "multiview/explained.h"
#include "multiview/latent_export.h"
#include "multiview/latent_views.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SWEEPS = 1000
};

/* Of any score in a sweep, where Bernoulli views make the update nonlinear. */
static const double settled_change = 2e-6;

typedef struct projection {
    const cof_latent *fit;
    cof_job job;
    cof_pool pool;
    /* Of the views that the new samples have. */
    int count;
    int origins[COF_MAX_VIEWS];
    double units[COF_MAX_VIEWS];
    cof_likelihood likelihoods[COF_MAX_VIEWS];
    cof_centred *centred;
    cof_posterior *posterior;
} projection;

static cof_status open_views(projection *work, const cof_views *views, cof_error *error)
{
    const cof_latent *fit = work->fit;
    if (!(work->centred = COF_NEW(&work->pool, cof_centred, views->count)))
        return COF_FAIL_MEMORY(error);
    cof_latent_units(fit, work->units);
    for (int v = 0; v < views->count; v++) {
        if (views->items[v].matrix.rows == 0)
            continue;
        cof_centred *centred = &work->centred[work->count];
        cof_status status =
            cof_centred_open(centred, &views->items[v], views->samples, &fit->treatments[v],
                             fit->views[v].spreads, work->units[v], &work->pool, &work->job, error);
        if (status != COF_OK)
            return status;
        work->origins[work->count] = v;
        work->units[work->count] = work->units[v];
        work->likelihoods[work->count] = fit->views[v].likelihood;
        work->count += centred->total_count > 0;
    }
    return work->count > 0 ? COF_OK
                           : COF_FAIL(error, COF_BAD_INPUT,
                                      "the new samples have no value for any feature of the fit");
}

/* The fit's loadings, by the new view's columns. */
static void load_view(const projection *work, const cof_latent_view *from, double unit,
                      cof_posterior_view *view)
{
    int rank = work->fit->rank;
    cof_side *loadings = &view->loadings;
    const int64_t *features = view->data->source->features;
    for (int64_t column = 0; column < loadings->lines; column++) {
        int64_t j = features ? features[column] : column;
        if (loadings->busy[column] == 0)
            continue;
        for (int k = 0; k < rank; k++) {
            int64_t at = k * loadings->stride + column;
            loadings->means[at] = from->loadings[j * rank + k] / unit;
            if (from->precisions)
                loadings->variances[at] = from->loading_variances[j * rank + k] / unit / unit;
        }
        if (from->precisions)
            loadings->precisions[column] = from->precisions[j] * unit * unit;
        if (view->intercepts)
            view->intercepts[column] = from->intercepts[j];
    }
    if (work->fit->method == COF_GFA)
        loadings->correlations =
            COF_NEW(cof_owner_pool(work->posterior), double, cof_packed_size(rank));
    for (int k = 0, p = 0; loadings->correlations && k < rank; k++)
        for (int j = 0; j <= k; j++)
            loadings->correlations[p++] = from->loading_correlations[k * rank + j];
}

static cof_status sweep_until_settled(projection *work, cof_error *error)
{
    cof_posterior *posterior = work->posterior;
    const double *scores = posterior->scores.means;
    int64_t size = posterior->width * posterior->scores.stride;
    double *before = COF_NEW(&work->pool, double, size), change = INFINITY;
    cof_status status = before ? COF_OK : COF_FAIL_MEMORY(error);
    for (int sweep = 0; status == COF_OK && sweep < MOST_SWEEPS && change > settled_change;
         sweep++) {
        memcpy(before, scores, (size_t)size * sizeof *before);
        cof_posterior_update_scores(posterior, COF_SWEEP);
        change = 0;
        for (int64_t at = 0; at < size; at++)
            change = fmax(change, fabs(scores[at] - before[at]) / fmax(1, fabs(scores[at])));
        status = cof_posterior_status(posterior, error);
    }
    return status;
}

static cof_status find_scores(projection *work, cof_error *error)
{
    cof_posterior *posterior = work->posterior;
    bool linear = true, plain = work->fit->method == COF_PCA;
    for (int v = 0; v < work->count; v++) {
        cof_posterior_view *view = &posterior->views[v];
        load_view(work, &work->fit->views[work->origins[v]], plain ? 1 : work->units[v], view);
        linear &= !view->intercepts;
        if (plain)
            cof_products_to_samples(view->products, view->loadings.means, view->loadings.stride,
                                    NULL, posterior->scores.means);
    }
    if (!plain)
        cof_posterior_update_loadings(posterior, COF_KEEP);
    if (!plain && linear)
        cof_posterior_update_scores(posterior, COF_SOLVE);
    return linear ? cof_posterior_status(posterior, error) : sweep_until_settled(work, error);
}

static cof_status measure(projection *work, double *relative_error, cof_error *error)
{
    cof_explained *explained = COF_NEW(&work->pool, cof_explained, work->count);
    if (!explained)
        return COF_FAIL_MEMORY(error);
    cof_posterior_inform(work->posterior);
    cof_status status = cof_explain(work->posterior, explained, error);
    cof_explained_unify(explained, work->units, work->count);
    *relative_error = cof_explained_error(explained, work->count);
    return status;
}

cof_status cof_latent_project(const cof_latent *fit, const cof_views *views, const cof_run *run,
                              double *scores, double *relative_error, cof_error *error)
{
    if (fit->method == COF_MVMDS)
        return COF_FAIL(error, COF_BAD_CALL, "MVMDS has no way to place new samples");
    projection work = {.fit = fit};
    cof_status status = cof_job_start(&work.job, run, error);
    if (status == COF_OK)
        status = cof_new_views_check(views, fit->treatments, fit->view_count, &work.job, error);
    if (status == COF_OK)
        status = open_views(&work, views, error);
    if (status == COF_OK)
        status = cof_posterior_new(work.centred, work.count, work.likelihoods, fit->rank, &work.job,
                                   &work.posterior, error);
    if (status == COF_OK)
        status = find_scores(&work, error);
    if (status == COF_OK && relative_error)
        status = measure(&work, relative_error, error);
    if (status == COF_OK) {
        cof_warn_of_empty_samples(work.centred, work.count, &work.job);
        cof_export_columns(work.posterior->scores.means, views->samples, fit->rank, NULL,
                           fit->method == COF_PCA ? *work.units : 1, &work.job, scores);
    }
    cof_posterior_free(work.posterior);
    cof_pool_free(&work.pool);
    return status;
}
