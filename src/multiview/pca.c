/* Principal components of the joined views: the leading eigenvectors of X' X or of X X', whichever
 * is smaller. The first is formed if the data is dense and narrow, and otherwise both are applied.
 */
#include "multiview/latent_methods.h"

#include "base/error.h"
#include "matrix/lapack.h"
#include "multiview/covariance.h"
#include "multiview/lanczos.h"

#include <math.h>
#include <string.h>

enum {
    NARROW_BLOCK = 8, /* a product with fewer vectors costs hardly less */
    CHEAP_BLOCK = 4,  /* unless it is a product of doubles in the cache */
    MANY_COMPONENTS = 32,
    THREADED_SAMPLES = 1 << 14
};

/* All of these are shares of the first component's variance. Below the first, float32 products need
 * a start that is already free of the stronger components. Below the second there is only rounding.
 */
static const double weak_component = 1e-5, no_component = 1e-12;
static const double exact_tolerance = 1e-8, near_tie = 1e-3;

typedef struct pca {
    const cof_centred *views;
    int view_count, block;
    int64_t samples, features; /* both padded */
    bool along_samples, exact, dense;
    double stored;
    cof_job *job;
    cof_pool pool;
    cof_products **products;
    double *cross_products, *between;
} pca;

static bool prepare_products(pca *work, int width)
{
    cof_pool_free(&work->pool);
    work->block = width;
    work->products = COF_NEW(&work->pool, cof_products *, work->view_count);
    work->between = COF_NEW(&work->pool, double,
                            (width * (work->along_samples ? work->features : work->samples)));
    for (int v = 0; work->products && v < work->view_count; v++)
        work->products[v] = cof_products_new(&work->views[v], width, work->job, &work->pool);
    return !work->pool.failed;
}

static void multiply_samples(const pca *work, const double *vectors, double *out)
{
    memset(out, 0, (size_t)(work->block * work->samples) * sizeof *out);
    for (int v = 0; v < work->view_count; v++) {
        int64_t length = cof_padded(work->views[v].features);
        if (cof_products_square_samples(work->products[v], vectors, out))
            continue;
        cof_products_to_features(work->products[v], vectors, work->between, length);
        cof_products_to_samples(work->products[v], work->between, length, NULL, out);
    }
}

static void multiply_features(const pca *work, const double *vectors, double *out)
{
    if (work->view_count == 1 && cof_products_square_features(*work->products, vectors, out))
        return;
    memset(work->between, 0, (size_t)(work->block * work->samples) * sizeof *out);
    for (int v = 0; v < work->view_count; vectors += cof_padded(work->views[v++].features))
        cof_products_to_samples(work->products[v], vectors, work->features, NULL, work->between);
    for (int v = 0; v < work->view_count; out += cof_padded(work->views[v++].features))
        cof_products_to_features(work->products[v], work->between, out, work->features);
}

static void multiply(void *context, const double *vectors, double *out)
{
    const pca *work = context;
    if (work->cross_products)
        cof_multiply(work->block, (int)work->features, (int)work->features, vectors, COF_AS_IS,
                     work->cross_products, COF_AS_IS, out);
    else if (work->along_samples)
        multiply_samples(work, vectors, out);
    else
        multiply_features(work, vectors, out);
}

static cof_status search(pca *work, cof_eigenproblem problem, cof_eigenpairs *pairs,
                         cof_error *error)
{
    work->block = problem.block;
    if (!work->cross_products && !prepare_products(work, problem.block))
        return COF_FAIL_MEMORY(error);
    double per_vector = work->cross_products ? (double)(work->features * work->features)
                        : work->exact        ? 2 * work->stored
                                             : (work->dense ? 0.5 : 1.5) * work->stored;
    problem.work = problem.block * per_vector;
    return cof_lanczos(&problem, work->job, pairs, error);
}

static bool may_hide_repeats(const double *values, int count, int block)
{
    for (int k = 0; k + block < count; k++)
        if (values[k] > no_component * values[0] &&
            values[k + block - 1] > (1 - near_tie) * values[k])
            return true;
    return false;
}

/* Lanczos reads the data a dozen times or more, and more often for more components. */
static bool should_form_cross_products(const pca *work, int count)
{
    return work->dense && !work->exact && !work->along_samples &&
           work->features <= COF_MIN(320 + 24 * count, 4096);
}

static cof_status find_eigenvectors(pca *work, int count, double tolerance, cof_eigenpairs *pairs,
                                    cof_error *error)
{
    cof_pool pool = {0};
    cof_status status = COF_OK;
    if (should_form_cross_products(work, count)) {
        work->cross_products = COF_NEW(&pool, double, (work->features * work->features));
        status = pool.failed
                     ? COF_FAIL_MEMORY(error)
                     : cof_cross_products(work->views, work->view_count, (int)work->features,
                                          work->job, work->cross_products, error);
    }
    int block = work->exact || work->cross_products ? CHEAP_BLOCK : NARROW_BLOCK;
    cof_eigenproblem problem = {.multiply = multiply,
                                .context = work,
                                .length = work->along_samples ? work->samples : work->features,
                                .count = count,
                                .block = count > MANY_COMPONENTS ? 2 * block : block,
                                .tolerance =
                                    work->exact ? fmin(tolerance, exact_tolerance) : tolerance};
    if (status == COF_OK)
        status = search(work, problem, pairs, error);
    if (status == COF_OK && may_hide_repeats(pairs->values, count, problem.block)) {
        problem.block = count;
        status = search(work, problem, pairs, error);
    }
    work->cross_products = NULL;
    cof_pool_free(&pool);
    if (status != COF_OK || work->exact ||
        pairs->values[count - 1] > weak_component * *pairs->values)
        return status;
    problem.block = count;
    problem.start = pairs->vectors;
    return search(work, problem, pairs, error);
}

static void load_eigenvectors(const pca *work, const double *vectors,
                              const cof_posterior *posterior)
{
    for (int v = 0; v < work->view_count; v++) {
        const cof_side *side = &posterior->views[v].loadings;
        if (work->along_samples) {
            cof_products_to_features(posterior->views[v].products, vectors, side->means,
                                     side->stride);
            continue;
        }
        for (int k = 0; k < posterior->width; k++)
            for (int64_t j = 0; j < side->stride; j++)
                side->means[k * side->stride + j] = vectors[k * work->features + j] * side->busy[j];
        vectors += side->stride;
    }
}

static void normalize_loadings(const cof_posterior *posterior, int factor)
{
    const cof_posterior_view *end = posterior->views + posterior->view_count;
    double squares = 0;
    for (const cof_posterior_view *view = posterior->views; view < end; view++) {
        const double *own = view->loadings.means + factor * view->loadings.stride;
        squares += cof_dot(own, own, view->loadings.stride);
    }
    double scale = squares > 0 ? cof_factor_sign(posterior, factor) / sqrt(squares) : 0;
    for (const cof_posterior_view *view = posterior->views; view < end; view++)
        cof_scale_factor(view->loadings.means, &view->loadings, factor, scale);
}

/* An eigenvector's pull is its eigenvalue times itself, which saves a read of the data. */
static void find_scores(const double *values, cof_posterior *posterior)
{
    const cof_side *scores = &posterior->scores;
    for (int k = 0; k < posterior->width; k++)
        normalize_loadings(posterior, k);
    for (int v = 0; v < posterior->view_count; v++) {
        const cof_side *loadings = &posterior->views[v].loadings;
        cof_products_to_samples(posterior->views[v].products, loadings->means, loadings->stride,
                                NULL, scores->means);
    }
    double variances[COF_MAX_LATENT_RANK];
#pragma omp parallel for num_threads(posterior->job->threads) if (scores->lines > THREADED_SAMPLES)
    for (int k = 0; k < posterior->width; k++)
        variances[k] = cof_dot(scores->means + k * scores->stride,
                               scores->means + k * scores->stride, scores->stride);
    int count = 0;
    for (; count < posterior->width; count++) {
        if (count > 0 && !(fmin(variances[count], values[count]) > no_component * values[0]))
            break;
        for (int v = 0; v < posterior->view_count; v++) {
            const cof_side *side = &posterior->views[v].loadings;
            for (int64_t at = count * side->stride; at < (count + 1) * side->stride; at++)
                side->pulls[at] = variances[count] * side->means[at];
        }
    }
    if (count == posterior->width)
        return;
    posterior->width = count;
    cof_posterior_attach(posterior, posterior->job);
}

cof_status cof_fit_pca(const cof_latent_problem *problem, cof_posterior **posterior,
                       cof_error *error)
{
    pca work = {problem->views, problem->view_count, .samples = cof_padded(problem->views->samples),
                .exact = true,  .dense = true,       .job = problem->job};
    double used = 0;
    for (const cof_centred *view = work.views; view < work.views + work.view_count; view++) {
        work.features += cof_padded(view->features);
        work.exact &= view->exact != NULL;
        work.dense &= !view->data.starts;
        work.stored += (double)cof_data_stored_count(&view->data);
        used += view->used_count;
    }
    work.along_samples = work.samples < work.features;
    int count = (int)fmin(problem->width, fmin(used, (double)problem->views->samples - 1));
    cof_pool pool = {0};
    cof_eigenpairs pairs = {COF_NEW(&pool, double, count *COF_MIN(work.samples, work.features)),
                            .values = COF_NEW(&pool, double, count)};
    *posterior = NULL;
    cof_status status =
        pool.failed ? COF_FAIL_MEMORY(error)
                    : find_eigenvectors(&work, count, problem->options->tolerance, &pairs, error);
    cof_pool_free(&work.pool);
    if (status == COF_OK)
        status =
            cof_posterior_new(work.views, work.view_count, NULL, count, work.job, posterior, error);
    if (status == COF_OK) {
        load_eigenvectors(&work, pairs.vectors, *posterior);
        find_scores(pairs.values, *posterior);
        (*posterior)->iterations = pairs.iterations;
        (*posterior)->converged = pairs.converged;
        status = cof_posterior_status(*posterior, error);
    }
    cof_pool_free(&pool);
    return status;
}
