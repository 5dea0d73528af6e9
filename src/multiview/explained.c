#include "multiview/explained.h"

#include "base/error.h"
#include "multiview/logistic.h"

#include <math.h>

static void explain_gaussian(const cof_posterior *posterior, const cof_posterior_view *view,
                             double *errors, cof_explained *explained)
{
    const cof_side *loadings = &view->loadings;
    const cof_skinny *grams = &view->of_features.seen;
    cof_posterior_errors(posterior, view, false, errors);
    *explained = (cof_explained){.squares = view->data->total_squares,
                                 .error = cof_dot(errors, loadings->busy, loadings->stride)};
    for (int k = 0; k < posterior->width; k++) {
        int p = cof_packed_index(k, k);
        for (int64_t j = 0, at = k * loadings->stride; j < loadings->lines; j++, at++) {
            double gram = grams->values ? cof_skinny_row(grams, j)[p] : view->of_samples.sum[p];
            explained->by_factor[k] +=
                loadings->means[at] * (2 * loadings->pulls[at] - loadings->means[at] * gram);
        }
    }
}

/* The factors share what the probabilities explain in proportion to their variance in log odds. */
static void explain_bernoulli(cof_posterior *posterior, const cof_posterior_view *view,
                              cof_explained *explained)
{
    const cof_centred *data = view->data;
    const cof_side *loadings = &view->loadings;
    *explained = (cof_explained){.error = cof_logistic_error(posterior, view)};
    for (int64_t j = 0; j < data->features; j++)
        if (data->counts[j] > 0)
            explained->squares +=
                data->squares[j] - data->sums[j] * data->sums[j] / data->counts[j];
    double total = 0;
    for (int k = 0; k < posterior->width; k++) {
        const double *means = loadings->means + k * loadings->stride;
        total += explained->by_factor[k] =
            cof_dot(means, means, loadings->stride) * view->of_samples.sum[cof_packed_index(k, k)];
    }
    for (int k = 0; total > 0 && k < posterior->width; k++)
        explained->by_factor[k] *= (explained->squares - explained->error) / total;
}

cof_status cof_explain(cof_posterior *posterior, cof_explained *views, cof_error *error)
{
    cof_posterior_update_scores(posterior, COF_KEEP_MEANS);
    cof_posterior_inform_of_moments(posterior);
    cof_pool pool = {0};
    cof_status status = cof_posterior_status(posterior, error);
    for (int v = 0; status == COF_OK && v < posterior->view_count; v++) {
        const cof_posterior_view *view = &posterior->views[v];
        double *errors = COF_NEW(&pool, double, view->loadings.stride);
        if (!errors)
            status = COF_FAIL_MEMORY(error);
        else if (view->intercepts)
            explain_bernoulli(posterior, view, &views[v]);
        else
            explain_gaussian(posterior, view, errors, &views[v]);
    }
    cof_pool_free(&pool);
    return status == COF_OK ? cof_posterior_status(posterior, error) : status;
}

void cof_explained_unify(cof_explained *views, const double *units, int count)
{
    double largest = 0;
    for (int v = 0; v < count; v++)
        largest = fmax(largest, units[v]);
    for (int v = 0; v < count; v++) {
        double factor = (units[v] / largest) * (units[v] / largest);
        views[v].squares *= factor;
        views[v].error *= factor;
        for (int k = 0; k < COF_MAX_LATENT_RANK; k++)
            views[v].by_factor[k] *= factor;
    }
}

double cof_explained_error(const cof_explained *views, int count)
{
    double squares = 0, error = 0;
    for (int v = 0; v < count; v++) {
        squares += views[v].squares;
        error += views[v].error;
    }
    return squares > 0 ? sqrt(error / squares) : 0;
}
