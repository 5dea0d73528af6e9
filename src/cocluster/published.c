/* The published methods: many random starts of the alternation, of which the least loss wins. */
#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"
#include "cluster/kmeans.h"
#include "cocluster/alternation.h"
#include "cocluster/fit.h"
#include "cofactor/agreement.h"
#include "kernels/products.h"
#include "spatial/estimate.h"

#include <math.h>
#include <string.h>

enum {
    LARGE_IMAGE = 200000,
    REMEMBERED_STATES = 8,
    PHI_ROUNDS = 3,
    STARTS_PER_PHI = 6
};

/* A stochastic start ends once tau changes by less than this share. */
static const double tau_tolerance = 1e-3;

typedef struct ending {
    double squares, score;
    int iterations;
    bool converged;
} ending;

typedef struct contest {
    cof_fit *fit;
    cof_alternation_plan plan;
    int64_t pixels, features;
    ending *endings;
    uint8_t *labels; /* per start: those of the pixels, then those of the features */
    int starts, winner;
} contest;

static uint8_t *labels_of(const contest *of, int start)
{
    return of->labels + start * (of->pixels + of->features);
}

static void keep_if_best(const contest *of, int start, const cof_alternation *state)
{
    ending *best = of->endings + start;
    if (best->iterations > 0 && state->squares + state->penalty >= best->score)
        return;
    best->squares = state->squares;
    best->score = state->squares + state->penalty;
    cof_pack_labels(state->field.labels, of->pixels, labels_of(of, start));
    cof_pack_labels(state->module_of, of->features, labels_of(of, start) + of->pixels);
}

/* Step A is not monotone and can go round in a circle, which would bring nothing new. */
static bool seen_before(double *recent, int iteration, double score)
{
    bool seen = false;
    for (int i = 0; i < REMEMBERED_STATES; i++)
        seen |= fabs(recent[i] - score) <= 1e-13 * score;
    recent[iteration % REMEMBERED_STATES] = score;
    return seen;
}

static void alternate(const contest *of, int start, cof_alternation *state, cof_job *job)
{
    ending *end = of->endings + start;
    bool stochastic =
        of->plan.feature_step == COF_STEP_STOCHASTIC || of->plan.pixel_step == COF_STEP_STOCHASTIC;
    double recent[REMEMBERED_STATES] = {0};
    *end = (ending){0};
    do {
        double tau = state->tau;
        int64_t moved = cof_alternation_move_features(state);
        moved += cof_alternation_move_pixels(state);
        cof_alternation_refit(state);
        keep_if_best(of, start, state);
        end->converged = moved == 0 || (stochastic ? fabs(state->tau - tau) < tau_tolerance * tau
                                                   : seen_before(recent, end->iterations,
                                                                 state->squares + state->penalty));
    } while (++end->iterations < of->fit->result->options.max_iterations && !end->converged &&
             cof_job_continues(job, "fitting", (double)start / of->starts));
}

/* Uniform labels, but for one member per cluster, so that none starts empty. */
static void draw_labels(cof_random *random, int64_t count, int clusters, int32_t *labels)
{
    for (int64_t i = 0; i < count; i++)
        labels[i] = i < clusters ? (int32_t)i : (int32_t)cof_random_below(random, clusters);
    for (int64_t i = clusters - 1; i >= 0; i--) {
        int64_t other = i + cof_random_below(random, count - i);
        int32_t kept = labels[i];
        labels[i] = labels[other];
        labels[other] = kept;
    }
}

static cof_status run_start(void *context, int start, cof_job *job, cof_error *error)
{
    const contest *of = context;
    cof_pool pool = {0};
    cof_alternation state;
    cof_alternation_new(&state, &of->plan, &pool, job);
    int32_t *labels = COF_NEW(&pool, int32_t, of->pixels + of->features);
    if (!pool.failed) {
        state.random = cof_random_stream(job->run.seed, start);
        draw_labels(&state.random, of->pixels, of->plan.segments, labels);
        draw_labels(&state.random, of->features, of->plan.modules, labels + of->pixels);
        cof_alternation_start(&state, labels, labels + of->pixels);
        alternate(of, start, &state, job);
    }
    bool failed = pool.failed || state.failed;
    cof_pool_free(&pool);
    return failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

/* Leaves the winner's labels in the fit. */
static cof_status hold_contest(contest *of, int starts, cof_error *error)
{
    cof_fit *fit = of->fit;
    of->starts = starts;
    of->winner = 0;
    cof_status status =
        cof_run_tasks(run_start, of, starts, of->pixels > LARGE_IMAGE, "fitting", fit->job, error);
    if (status != COF_OK)
        return status;
    for (int start = 1; start < starts; start++)
        if (of->endings[start].score < of->endings[of->winner].score)
            of->winner = start;
    cof_unpack_labels(labels_of(of, of->winner), of->pixels, fit->segment_of);
    cof_unpack_labels(labels_of(of, of->winner) + of->pixels, of->features, fit->module_of);
    return COF_OK;
}

static cof_status run_kmeans(cof_fit *fit, cof_error *error)
{
    const cof_cocluster_options *options = &fit->result->options;
    const cof_skinny *data = &fit->image.data;
    cof_pool pool = {0};
    cof_skinny features = cof_skinny_new(&pool, data->width, (int)data->rows);
    if (pool.failed)
        return COF_FAIL_MEMORY(error);
    COF_KERNELS(cof_dense_kernels, fit->job)
        ->transpose((cof_lines){data->values, data->rows, data->width, data->stride},
                    features.values, features.stride);
    cof_kmeans_plan plan = {fit->modules, options->starts, options->max_iterations,
                            fit->job->run.seed, 0};
    cof_status status = cof_kmeans(&features, &plan, fit->module_of, fit->job, error);
    cof_pool_free(&pool);
    plan.clusters = fit->segments;
    return status == COF_OK ? cof_kmeans(data, &plan, fit->segment_of, fit->job, error) : status;
}

static cof_status restore_winner(const contest *of, cof_alternation *state, cof_pool *pool,
                                 cof_error *error)
{
    cof_alternation_new(state, &of->plan, pool, of->fit->job);
    if (!pool->failed)
        cof_alternation_start(state, of->fit->segment_of, of->fit->module_of);
    return pool->failed || state->failed ? COF_FAIL_MEMORY(error) : COF_OK;
}

static cof_status estimate_from_winner(const contest *of, cof_noise *noise,
                                       cof_covariance *covariance, cof_error *error)
{
    const cof_fit *fit = of->fit;
    cof_pool pool = {0};
    cof_alternation state;
    int64_t stride = noise->data->stride;
    double *means = COF_NEW(&pool, double, (fit->segments * stride));
    cof_status status = restore_winner(of, &state, &pool, error);
    if (status == COF_OK) {
        for (int64_t i = 0; i < of->features; i++)
            for (int r = 0; r < fit->segments; r++)
                means[r * stride + i] = state.means[fit->module_of[i] * fit->segments + r];
        cof_residuals residuals = {noise->data, fit->segment_of, means, NULL};
        status = cof_estimate_covariance(covariance, &residuals, noise->layout, &noise->regression,
                                         fit->job, error);
    }
    cof_pool_free(&pool);
    return status;
}

/* An unknown phi is estimated in turn with a few quick starts, beginning from independence. */
static cof_status settle_covariance(contest *of, cof_noise *noise, cof_error *error)
{
    cof_fit *fit = of->fit;
    const cof_covariance asked = fit->result->options.covariance;
    cof_covariance *covariance = &fit->result->options.covariance;
    if (asked.phi < 0) {
        contest trial = *of;
        trial.plan.feature_step = COF_STEP_CLASSIFY;
        trial.plan.pixel_step = COF_STEP_APPROXIMATE;
        bool exact = noise->exact;
        noise->exact = false;
        cof_status status = cof_noise_link(noise, fit->job, error);
        for (int round = 0; status == COF_OK && round < PHI_ROUNDS; round++) {
            status = cof_noise_set(noise, round > 0 ? covariance : NULL, fit->job, error);
            if (status == COF_OK)
                status = hold_contest(&trial, COF_MIN(STARTS_PER_PHI, fit->result->options.starts),
                                      error);
            *covariance = asked;
            if (status == COF_OK)
                status = estimate_from_winner(&trial, noise, covariance, error);
        }
        noise->exact = exact;
        if (status != COF_OK)
            return status;
    }
    return cof_noise_set(noise, covariance, fit->job, error);
}

/* By default, joining the cluster that the graph prefers is worth about two variances of the data.
 */
static double locality_weight(double *option, const cof_noise *noise, double unit, int64_t items,
                              int clusters)
{
    double squares = 0;
    for (int i = 0; i < noise->data->width; i++)
        squares += noise->squares[i];
    double variance = squares / ((double)noise->data->rows * noise->data->width);
    if (*option < 0)
        *option = unit * unit * variance * sqrt((double)items / clusters);
    return *option / (unit * unit);
}

static cof_status embed_graphs(contest *of, cof_locality *localities, cof_error *error)
{
    cof_fit *fit = of->fit;
    cof_cocluster_options *options = &fit->result->options;
    double unit = fit->image.preparation.modalities->unit;
    localities[0].weight =
        locality_weight(&options->pixel_locality, of->plan.noise, unit, of->pixels, fit->segments);
    localities[1].weight = locality_weight(&options->feature_locality, of->plan.noise, unit,
                                           of->features, fit->modules);
    of->plan.pixel_locality = localities;
    of->plan.feature_locality = localities + 1;
    cof_status status = cof_locality_embed(localities, &fit->image.graph, (int32_t)of->pixels,
                                           fit->segments, &fit->pool, fit->job, error);
    if (status != COF_OK)
        return status;
    return cof_locality_embed_features(localities + 1, &fit->image.data, fit->modules, &fit->pool,
                                       fit->job, error);
}

static cof_status record_starts(const contest *of, const cof_alternation *state, cof_error *error)
{
    cof_fit *fit = of->fit;
    cof_start *starts = COF_NEW(fit->kept, cof_start, of->starts);
    int32_t *labels = COF_NEW(&fit->pool, int32_t, of->pixels + of->features);
    cof_status status = starts && labels ? COF_OK : COF_FAIL_MEMORY(error);
    for (int start = 0; status == COF_OK && start < of->starts; start++) {
        cof_agreement pixels = {0}, features = {0};
        cof_unpack_labels(labels_of(of, start), of->pixels + of->features, labels);
        status = cof_compare_labels(labels, fit->segment_of, of->pixels, &pixels, error);
        if (status == COF_OK)
            status = cof_compare_labels(labels + of->pixels, fit->module_of, of->features,
                                        &features, error);
        starts[start] = (cof_start){cof_alternation_loss(state, of->endings[start].squares,
                                                         fit->image.preparation.modalities->unit),
                                    of->endings[start].iterations, pixels.rand,
                                    pixels.adjusted_rand, features.rand};
    }
    fit->result->starts = starts;
    fit->result->iterations = of->endings[of->winner].iterations;
    fit->result->converged = of->endings[of->winner].converged;
    return status;
}

/* New pixels go to the nearest column of F mu, as in step A; for k-means, to the nearest centre. */
static void keep_model(cof_fit *fit, const cof_alternation *state)
{
    cof_segment_model *model = fit->model;
    const cof_totals *totals = &state->profiles.totals;
    bool by_feature = fit->result->options.method == COF_METHOD_KMEANS;
    int64_t signals = model->signals = by_feature ? model->features : fit->modules;
    cof_segment_model_allocate(model, fit->kept);
    if (fit->kept->failed)
        return;
    for (int i = 0; i < model->features; i++) {
        model->signal_of[i] = by_feature ? i : fit->module_of[i];
        model->feature_weights[i] = 1;
    }
    for (int64_t r = 0; r < fit->segments; r++)
        for (int64_t k = 0; k < signals; k++) {
            double mean = by_feature ? totals->sums[r * totals->table.stride + k] /
                                           COF_MAX(1, totals->sizes[r])
                                     : state->means[k * fit->segments + r];
            model->means[r * signals + k] = by_feature ? mean : mean * state->module_sizes[k];
            model->weights[r * signals + k] = mean / state->tau;
        }
}

static cof_status conclude(const contest *of, cof_error *error)
{
    cof_fit *fit = of->fit;
    cof_alternation state;
    fit->means = COF_NEW(&fit->pool, double, (fit->modules * fit->segments));
    cof_status status = restore_winner(of, &state, &fit->pool, error);
    if (status != COF_OK)
        return status;
    memcpy(fit->means, state.means, (size_t)(fit->modules * fit->segments) * sizeof(double));
    fit->tau[0] = state.tau;
    fit->result->objective =
        cof_alternation_loss(&state, state.squares, fit->image.preparation.modalities->unit);
    for (int i = 0; i < of->features; i++) {
        cof_alternation_feature_costs(&state, i);
        fit->feature_confidence[i] =
            cof_likelihood_share(state.costs, fit->modules, fit->module_of[i]);
    }
    cof_alternation_price_pixels(&state);
    cof_field_confidence(&state.field, fit->pixel_confidence);
    keep_model(fit, &state);
    if (fit->kept->failed)
        return COF_FAIL_MEMORY(error);
    return of->starts > 0 ? record_starts(of, &state, error) : COF_OK;
}

cof_status cof_fit_published(cof_fit *fit, cof_error *error)
{
    const cof_cocluster_options *options = &fit->result->options;
    cof_noise noise = cof_fit_noise(fit);
    cof_locality localities[2];
    contest of = {
        .fit = fit,
        .plan = {&noise, options->segments, options->modules, options->feature_step,
                 options->pixel_step, NULL, NULL},
        .pixels = fit->image.data.rows,
        .features = fit->image.data.width,
        .endings = COF_NEW(&fit->pool, ending, options->starts),
    };
    cof_status status =
        cof_check_memory((double)options->starts * (double)(of.pixels + of.features),
                         "keeping every start's labels", "give fewer --starts", error);
    if (status != COF_OK)
        return status;
    of.labels = COF_NEW(&fit->pool, uint8_t, (options->starts * (of.pixels + of.features)));
    if (fit->pool.failed)
        return COF_FAIL_MEMORY(error);
    fit->segments = fit->model->segments = options->segments;
    fit->modules = options->modules;
    status = options->method == COF_METHOD_TRIFASE ? settle_covariance(&of, &noise, error)
                                                   : cof_noise_set(&noise, NULL, fit->job, error);
    if (status == COF_OK && options->method == COF_METHOD_LP_FNMTF)
        status = embed_graphs(&of, localities, error);
    if (status == COF_OK)
        status = options->method == COF_METHOD_KMEANS ? run_kmeans(fit, error)
                                                      : hold_contest(&of, options->starts, error);
    if (status == COF_OK)
        status = conclude(&of, error);
    cof_noise_free(&noise);
    return status;
}
