#include "multiview/posterior.h"

#include "base/error.h"
#include "kernels/products.h"
#include "matrix/gaps.h"
#include "multiview/logistic.h"
#include "multiview/posterior_sides.h"

#include <math.h>
#include <omp.h>
#include <string.h>

enum {
    THREADED_SIZE = 1 << 15,
    BLOCK = 16
};

/* Subtracting the gaps from the whole is accurate while each factor keeps this share of itself. */
static const double least_share = 0.02;

static void fill(double *values, int64_t count, double value)
{
    for (int64_t at = 0; values && at < count; at++)
        values[at] = value;
}

static cof_side new_side(int64_t lines, const double *busy, int width, cof_pool *pool)
{
    int64_t stride = cof_padded(lines);
    cof_side side = {.lines = lines,
                     .stride = stride,
                     .means = COF_NEW(pool, double, (width * stride)),
                     .variances = COF_NEW(pool, double, (width * stride)),
                     .pulls = COF_NEW(pool, double, (width * stride)),
                     .busy = busy,
                     .precisions = busy ? cof_pool_copy(pool, busy, stride, sizeof *busy) : NULL,
                     .prior = COF_NEW(pool, double, width),
                     .moments = COF_NEW(pool, double, cof_packed_size(width)),
                     .included = COF_NEW(pool, double, width)};
    fill(side.prior, width, 1);
    return side;
}

static cof_end new_end(const double *weights, const int32_t *rows, int64_t row_count, int width,
                       int columns, cof_pool *pool)
{
    cof_end end = {weights, rows, .sum = COF_NEW(pool, double, cof_packed_size(width))};
    if (columns > 0) {
        end.sent = cof_skinny_new(pool, row_count, columns);
        end.seen = cof_skinny_new(pool, row_count, columns);
    }
    return end;
}

static int columns_per_line(const cof_centred *view, const cof_likelihood *likelihoods, int index,
                            int width)
{
    if (likelihoods && likelihoods[index] == COF_LIKELIHOOD_BERNOULLI)
        return cof_packed_size(width + 1);
    return view->gaps ? cof_packed_size(width) : 0;
}

static cof_status check_memory(const cof_centred *views, int count,
                               const cof_likelihood *likelihoods, int width, cof_error *error)
{
    double bytes = 24.0 * width * (double)views->samples;
    for (int v = 0; v < count; v++)
        bytes += 24.0 * width * (double)views[v].features +
                 8.0 * columns_per_line(&views[v], likelihoods, v, width) *
                     (double)(views[v].data.rows + views[v].features);
    return cof_check_memory(bytes, "the model", "lower the rank", error);
}

cof_status cof_posterior_new(const cof_centred *views, int count, const cof_likelihood *likelihoods,
                             int width, cof_job *job, cof_posterior **posterior, cof_error *error)
{
    *posterior = NULL;
    cof_status status = check_memory(views, count, likelihoods, width, error);
    if (status != COF_OK)
        return status;
    cof_posterior *made = *posterior = cof_owner_new(sizeof *made);
    if (!made)
        return COF_FAIL_MEMORY(error);
    cof_pool *pool = cof_owner_pool(made);
    double *real = COF_NEW(pool, double, cof_padded(views->samples));
    fill(real, views->samples, 1);
    *made = (cof_posterior){width, count, new_side(views->samples, real, width, pool),
                            .views = COF_NEW(pool, cof_posterior_view, count)};
    for (int v = 0; made->views && v < count; v++) {
        const cof_centred *data = &views[v];
        cof_posterior_view *view = &made->views[v];
        int columns = columns_per_line(data, likelihoods, v, width);
        view->data = data;
        view->loadings = new_side(data->features, data->used, width, pool);
        view->of_samples =
            new_end(data->present, data->row_of, data->data.rows, width, columns, pool);
        view->of_features =
            new_end(view->loadings.precisions, NULL, data->features, width, columns, pool);
        if (columns > cof_packed_size(width))
            view->intercepts = COF_NEW(pool, double, view->loadings.stride);
    }
    if (pool->failed)
        return COF_FAIL_MEMORY(error);
    cof_posterior_attach(made, job);
    return cof_posterior_status(made, error);
}

void cof_posterior_free(cof_posterior *posterior)
{
    if (posterior)
        cof_pool_free(&posterior->scratch);
    cof_owner_free(posterior);
}

static int64_t longest_line(const cof_posterior *posterior)
{
    int64_t longest = 0;
    for (int v = 0; v < posterior->view_count; v++) {
        const cof_centred *view = posterior->views[v].data;
        longest = view->gaps ? COF_MAX(longest, COF_MAX(view->data.rows, view->features)) : longest;
    }
    return longest;
}

void cof_posterior_attach(cof_posterior *posterior, cof_job *job)
{
    cof_pool *pool = &posterior->scratch;
    if (pool->failed)
        return;
    cof_pool_free(pool);
    posterior->job = job;
    posterior->kernels = COF_KERNELS(cof_tile_kernels, job);
    posterior->lists = COF_NEW(pool, int32_t, (longest_line(posterior) + 1) * job->threads);
    cof_sides_prepare(posterior);
    for (int v = 0; v < posterior->view_count; v++)
        posterior->views[v].products =
            cof_products_new(posterior->views[v].data, posterior->width, job, pool);
}

cof_status cof_posterior_status(cof_posterior *posterior, cof_error *error)
{
    if (posterior->scratch.failed || cof_owner_pool(posterior)->failed)
        return COF_FAIL_MEMORY(error);
    return cof_job_status(posterior->job, error);
}

static bool subtract_from_whole(int width, const double *whole, float *sum)
{
    for (int p = 0; p < cof_packed_size(width); p++)
        sum[p] = (float)(whole[p] - sum[p]);
    for (int k = 0; k < width; k++)
        if (sum[cof_packed_index(k, k)] < least_share * whole[cof_packed_index(k, k)])
            return false;
    return true;
}

static void sum_observed(const cof_posterior *posterior, cof_gap_list list, const cof_end *from,
                         float *sum)
{
    const cof_skinny *sent = &from->sent;
    memset(sum, 0, (size_t)sent->stride * sizeof *sum);
    COF_KERNELS(cof_sparse_kernels, posterior->job)
        ->add_rows(sent->values, sent->stride, list.columns, list.count, sum);
    if (list.observed || subtract_from_whole(posterior->width, from->sum, sum))
        return;
    int32_t *observed = posterior->lists + (sent->rows + 1) * omp_get_thread_num();
    int64_t count = cof_gaps_complement(list.columns, list.count, sent->rows, observed);
    sum_observed(posterior, (cof_gap_list){observed, (int32_t)count, true}, from, sum);
}

static void see_through_gaps(const cof_posterior *posterior, const cof_gap_list *gaps,
                             const cof_end *from, const cof_skinny *seen)
{
#pragma omp parallel for num_threads(posterior->job->threads)                                      \
    schedule(dynamic, BLOCK) if (seen->rows * from->sent.rows > THREADED_SIZE)
    for (int64_t row = 0; row < seen->rows; row++)
        sum_observed(posterior, gaps[row], from, cof_skinny_row(seen, row));
}

static void inform_scores(cof_posterior *posterior)
{
    const cof_side *scores = &posterior->scores;
    memset(scores->pulls, 0, (size_t)(posterior->width * scores->stride) * sizeof(double));
    for (int v = 0; v < posterior->view_count; v++) {
        cof_posterior_view *view = &posterior->views[v];
        const cof_side *loadings = &view->loadings;
        cof_products_to_samples(view->products, loadings->means, loadings->stride,
                                loadings->precisions, scores->pulls);
        if (view->intercepts)
            cof_logistic_inform_scores(posterior, view);
        else if (view->data->gaps)
            see_through_gaps(posterior, view->data->gaps, &view->of_features,
                             &view->of_samples.seen);
    }
}

void cof_posterior_update_scores(cof_posterior *posterior, cof_rule rule)
{
    if (posterior->scratch.failed)
        return;
    if (rule <= COF_SOLVE)
        inform_scores(posterior);
    cof_side_update(posterior, NULL, rule);
}

void cof_posterior_update_loadings(cof_posterior *posterior, cof_rule rule)
{
    for (int v = 0; !posterior->scratch.failed && v < posterior->view_count; v++) {
        if (rule <= COF_SOLVE && posterior->views[v].intercepts)
            cof_logistic_update_intercepts(posterior, &posterior->views[v]);
        cof_side_update(posterior, &posterior->views[v], rule);
    }
}

void cof_posterior_inform_of_moments(cof_posterior *posterior)
{
    for (int v = 0; !posterior->scratch.failed && v < posterior->view_count; v++) {
        cof_posterior_view *view = &posterior->views[v];
        if (!view->intercepts && view->data->gaps)
            see_through_gaps(posterior, view->data->gaps_by_feature, &view->of_samples,
                             &view->of_features.seen);
    }
}

void cof_posterior_inform(cof_posterior *posterior)
{
    for (int v = 0; !posterior->scratch.failed && v < posterior->view_count; v++) {
        cof_posterior_view *view = &posterior->views[v];
        cof_products_to_features(view->products, posterior->scores.means, view->loadings.pulls,
                                 view->loadings.stride);
        if (view->intercepts)
            cof_logistic_inform_loadings(posterior, view);
    }
    cof_posterior_inform_of_moments(posterior);
}

static void remove_vector(double *vectors, int64_t length, int count, int index)
{
    if (vectors)
        memmove(vectors + index * length, vectors + (index + 1) * length,
                (size_t)((count - index - 1) * length) * sizeof *vectors);
}

static void drop_from_side(cof_side *side, int width, int factor)
{
    remove_vector(side->means, side->stride, width, factor);
    remove_vector(side->variances, side->stride, width, factor);
    remove_vector(side->prior, 1, width, factor);
    remove_vector(side->log_odds, 1, width, factor);
    for (int k = 0, kept = 0; side->correlations && k < width; k++)
        for (int j = 0; j <= k; j++)
            if (j != factor && k != factor)
                side->correlations[kept++] = side->correlations[cof_packed_index(k, j)];
}

void cof_posterior_drop(cof_posterior *posterior, int factor)
{
    drop_from_side(&posterior->scores, posterior->width, factor);
    for (int v = 0; v < posterior->view_count; v++)
        drop_from_side(&posterior->views[v].loadings, posterior->width, factor);
    posterior->width--;
    cof_posterior_attach(posterior, posterior->job);
    cof_posterior_update_scores(posterior, COF_KEEP);
}

int cof_posterior_dead_factor(const cof_posterior *posterior, double limit)
{
    const cof_side *scores = &posterior->scores;
    int dead = -1;
    for (int k = 0; posterior->width > 1 && k < posterior->width; k++) {
        const double *means = scores->means + k * scores->stride;
        double square = cof_dot(means, means, scores->stride) / (double)scores->lines;
        if (square <= limit) {
            limit = square;
            dead = k;
        }
    }
    return dead;
}

void cof_posterior_record(cof_posterior *posterior, double bound)
{
    int count = posterior->bounds ? posterior->iterations + 2 : 1;
    double *bounds = cof_pool_resize(cof_owner_pool(posterior), posterior->bounds,
                                     cof_round_up(count, 256), sizeof *bounds);
    if (!bounds)
        return;
    posterior->bounds = bounds;
    bounds[posterior->iterations = count - 1] = bound;
}
