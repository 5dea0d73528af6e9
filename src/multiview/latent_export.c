#include "multiview/latent_export.h"

#include "base/error.h"
#include "base/order.h"
#include "multiview/explained.h"

#include <inttypes.h>
#include <math.h>

enum {
    THREADED_SIZE = 1 << 16
};

/* Adding zero turns -0 into 0. */
void cof_export_columns(const double *vectors, int64_t lines, int count, const int *order,
                        double scale, const cof_job *job, double *matrix)
{
    int64_t stride = cof_padded(lines);
#pragma omp parallel for num_threads(job->threads) if (lines * count > THREADED_SIZE)
    for (int64_t first = 0; first < lines; first += COF_TILE)
        for (int k = 0; k < count; k++)
            for (int64_t line = first; line < COF_MIN(first + COF_TILE, lines); line++)
                matrix[line * count + k] =
                    scale * vectors[(order ? order[k] : k) * stride + line] + 0.0;
}

void cof_warn_of_empty_samples(const cof_centred *views, int count, const cof_job *job)
{
    int64_t empty = 0;
    for (int64_t sample = 0; sample < views->samples; sample++) {
        int view = 0;
        while (view < count && views[view].present[sample] == 0)
            view++;
        empty += view == count;
    }
    if (empty > 0)
        cof_job_say(job, COF_WARNING,
                    "%" PRId64 " of the samples have no value in any view; their scores are 0",
                    empty);
}

typedef struct exporting {
    const cof_posterior *posterior;
    cof_latent *fit;
    int order[COF_MAX_LATENT_RANK];
} exporting;

/* By the share explained, summed over the views. PCA and MVMDS have an order of their own. */
static void order_factors(exporting *work, const cof_explained *explained)
{
    const cof_latent *fit = work->fit;
    cof_keyed keyed[COF_MAX_LATENT_RANK];
    for (int k = 0; k < fit->rank; k++) {
        keyed[k] = (cof_keyed){0, k};
        for (int v = 0; work->posterior->bounds && v < fit->view_count; v++)
            keyed[k].key -= explained[v].by_factor[k] / explained[v].squares;
    }
    cof_sort_keyed(keyed, fit->rank);
    for (int k = 0; k < fit->rank; k++)
        work->order[k] = (int)keyed[k].index;
}

static double *exported(const exporting *work, const double *vectors, int64_t lines, double scale)
{
    int rank = work->fit->rank;
    double *matrix = COF_NEW(cof_owner_pool(work->fit), double, (lines * rank));
    if (matrix)
        cof_export_columns(vectors, lines, rank, work->order, scale, work->posterior->job, matrix);
    return matrix;
}

static void export_uncertainty(const exporting *work, const cof_posterior_view *from, double unit,
                               cof_latent_view *view)
{
    const cof_side *loadings = &from->loadings;
    cof_pool *kept = cof_owner_pool(work->fit);
    int rank = work->fit->rank;
    view->loading_variances = exported(work, loadings->variances, view->features, unit * unit);
    view->loading_correlations = COF_NEW(kept, double, (rank * rank));
    view->precisions = COF_NEW(kept, double, view->features);
    view->intercepts = COF_NEW(kept, double, view->features);
    if (kept->failed)
        return;
    for (int64_t j = 0; j < view->features; j++) {
        view->precisions[j] = loadings->precisions[j] / unit / unit;
        view->intercepts[j] = from->intercepts ? from->intercepts[j] : 0;
    }
    for (int k = 0; k < rank; k++)
        for (int j = 0; j < rank; j++)
            view->loading_correlations[k * rank + j] =
                loadings->correlations
                    ? loadings->correlations[cof_packed_index(work->order[k], work->order[j])]
                    : k == j;
}

static void export_shares(const exporting *work, const cof_explained *explained)
{
    cof_latent *fit = work->fit;
    double squares = 0;
    for (int v = 0; v < fit->view_count; v++)
        squares += explained[v].squares;
    for (int v = 0; v < fit->view_count; v++) {
        const cof_explained *own = &explained[v];
        double inverse = own->squares > 0 ? 1 / own->squares : 0;
        fit->views[v].r_squared = (own->squares - own->error) * inverse;
        for (int k = 0; k < fit->rank; k++) {
            double taken = fmax(own->by_factor[work->order[k]], 0);
            fit->views[v].variance_explained[k] = taken * inverse;
            fit->variance_explained[k] += taken / squares;
        }
    }
    fit->relative_error = cof_explained_error(explained, fit->view_count);
}

static void export_model(const exporting *work, const double *units)
{
    const cof_posterior *posterior = work->posterior;
    cof_latent *fit = work->fit;
    cof_pool *kept = cof_owner_pool(fit);
    bool scores_carry_scale = fit->method == COF_PCA;
    double change_of_unit = 0;
    fit->scores =
        exported(work, posterior->scores.means, fit->samples, scores_carry_scale ? *units : 1);
    fit->variance_explained = COF_NEW(kept, double, fit->rank);
    for (int v = 0; v < fit->view_count; v++) {
        const cof_posterior_view *from = &posterior->views[v];
        cof_latent_view *view = &fit->views[v];
        view->samples = (int64_t)from->data->present_count;
        view->loadings =
            exported(work, from->loadings.means, view->features, scores_carry_scale ? 1 : units[v]);
        view->variance_explained = COF_NEW(kept, double, fit->rank);
        if (posterior->bounds)
            export_uncertainty(work, from, units[v], view);
        change_of_unit -= from->data->total_count * log(units[v]);
    }
    if (posterior->bounds)
        fit->bounds = cof_pool_copy(kept, posterior->bounds, fit->iterations + 1, sizeof(double));
    for (int i = 0; fit->bounds && i <= fit->iterations; i++)
        fit->bounds[i] += change_of_unit;
}

cof_status cof_latent_export(cof_posterior *posterior, const double *units, cof_latent *fit,
                             cof_error *error)
{
    fit->rank = posterior->width;
    fit->iterations = posterior->iterations;
    fit->converged = posterior->converged;
    cof_explained *explained = COF_NEW(cof_owner_pool(posterior), cof_explained, fit->view_count);
    cof_status status =
        explained ? cof_explain(posterior, explained, error) : COF_FAIL_MEMORY(error);
    if (status != COF_OK)
        return status;
    exporting work = {posterior, .fit = fit};
    order_factors(&work, explained);
    export_model(&work, units);
    if (cof_owner_pool(fit)->failed)
        return COF_FAIL_MEMORY(error);
    cof_explained_unify(explained, units, fit->view_count);
    export_shares(&work, explained);
    return COF_OK;
}
