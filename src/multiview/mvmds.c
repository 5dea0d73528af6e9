/* Multi-view classical scaling by stepwise common principal components (Trendafilov 2010), as in
 * mvlearn. A view's doubly centred squared distances are X X', which is applied and never formed.
 */
#include "multiview/latent_methods.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* A view with no more than this share of its squares along a direction has no say in it. */
static const double least_share = 1e-13;

typedef struct mvmds {
    cof_posterior *posterior;
    cof_products **products;
    double *along_features, *next;
} mvmds;

static void set_to_unit(const double *vector, int64_t length, double *unit)
{
    double norm = sqrt(cof_dot(vector, vector, length));
    for (int64_t n = 0; norm > 0 && n < length; n++)
        unit[n] = vector[n] / norm;
}

static void step(const mvmds *work, int factor)
{
    const cof_side *scores = &work->posterior->scores;
    double *own = scores->means + factor * scores->stride;
    memset(work->next, 0, (size_t)scores->stride * sizeof(double));
    for (int v = 0; v < work->posterior->view_count; v++) {
        const cof_centred *view = work->posterior->views[v].data;
        int64_t length = cof_padded(view->features);
        cof_products_to_features(work->products[v], own, work->along_features, length);
        double squares = cof_dot(work->along_features, work->along_features, length);
        if (!(squares > least_share * view->total_squares))
            continue;
        for (int64_t j = 0; j < length; j++)
            work->along_features[j] /= squares;
        cof_products_to_samples(work->products[v], work->along_features, length, NULL, work->next);
    }
    for (const double *earlier = scores->means; earlier < own; earlier += scores->stride) {
        double overlap = cof_dot(work->next, earlier, scores->stride);
        for (int64_t n = 0; n < scores->stride; n++)
            work->next[n] -= overlap * earlier[n];
    }
    set_to_unit(work->next, scores->stride, own);
}

/* Since the scores are orthonormal, the best loadings are their pulls. */
static void find_loadings(cof_posterior *posterior)
{
    const cof_posterior_view *end = posterior->views + posterior->view_count;
    cof_posterior_inform(posterior);
    for (const cof_posterior_view *view = posterior->views; view < end; view++)
        memcpy(view->loadings.means, view->loadings.pulls,
               (size_t)(posterior->width * view->loadings.stride) * sizeof(double));
    for (int k = 0; k < posterior->width; k++) {
        double sign = cof_factor_sign(posterior, k);
        cof_scale_factor(posterior->scores.means, &posterior->scores, k, sign);
        for (const cof_posterior_view *view = posterior->views; view < end; view++) {
            cof_scale_factor(view->loadings.means, &view->loadings, k, sign);
            cof_scale_factor(view->loadings.pulls, &view->loadings, k, sign);
        }
    }
}

cof_status cof_fit_mvmds(const cof_latent_problem *problem, cof_posterior **result,
                         cof_error *error)
{
    cof_status status = cof_posterior_new(problem->views, problem->view_count, NULL, problem->width,
                                          problem->job, result, error);
    if (status != COF_OK)
        return status;
    cof_posterior *posterior = *result;
    const cof_side *scores = &posterior->scores;
    cof_pool *pool = cof_owner_pool(posterior);
    mvmds work = {posterior, COF_NEW(pool, cof_products *, problem->view_count),
                  .next = COF_NEW(pool, double, scores->stride)};
    int64_t widest = 0;
    for (int v = 0; work.products && v < problem->view_count; v++) {
        work.products[v] = cof_products_new(&problem->views[v], 1, problem->job, pool);
        widest = COF_MAX(widest, posterior->views[v].loadings.stride);
    }
    work.along_features = COF_NEW(pool, double, widest);
    if (!work.products || pool->failed)
        return COF_FAIL_MEMORY(error);
    posterior->iterations = problem->options->max_iterations;
    posterior->converged = true;
    for (int k = 0; k < problem->width; k++) {
        set_to_unit(problem->start + k * scores->stride, scores->stride,
                    scores->means + k * scores->stride);
        for (int done = 0; done < posterior->iterations &&
                           cof_job_continues(problem->job, "fitting", (double)k / problem->width);
             done++)
            step(&work, k);
    }
    find_loadings(posterior);
    return cof_posterior_status(posterior, error);
}
