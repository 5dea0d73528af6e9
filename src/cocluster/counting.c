/* Where some number of segments leaves no spatial structure, that is the number. Otherwise each is
 * judged by the pixels' own signals, under the correlated noise that would best explain the image
 * without any segments. That noise explains smooth drifts, but not edges. */
#include "cocluster/counting.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/tasks.h"
#include "cocluster/correlation.h"

#include "cocluster/leftover.h"
#include "cocluster/search.h"
#include "cofactor/agreement.h"

#include <math.h>

enum {
    PIXELS_PER_SEGMENT = 8,
    SETTLING_SWEEPS = 6,
    NEIGHBOURS =
        22, /* fewer would miss weak, long-range correlation, which then passes for segments */
    PRICE_PER_LOG = 8,
    CLEARLY_FEW = 8,
    TAIL = 4
};

static const char STAGE[] = "choosing the number of segments";

static const double fair_share = 0.07;
/* What is left, against the last segment's gain and against all structure; and a gain against it.
 */
static const double negligible_share = 0.2, rounding_share = 1e-3, telling_share = 0.15;
/* What a segment gains in pure noise: per feature that the signals were chosen from, and per pixel
 * from following the noise's local means. */
static const double selection_price = 0.4, smooth_noise_price = 0.02;
/* Per pixel, for more than one segment: what the sparse precision leaves unexplained of such noise.
 */
static const double price_of_structure = 0.15;

typedef struct judging {
    cof_descents descents;
    cof_signals signals;
    cof_candidate *candidates;
    bool has_more; /**< the last segments still explain much of what is left */
} judging;

static cof_status measure_agreement(const cof_descents *descents, int segments, const int32_t *best,
                                    int32_t *other, double *mean, cof_error *error)
{
    double sum = -1;
    for (int start = 0; start < descents->starts; start++) {
        cof_agreement agreement;
        cof_descent_labels(descents, start, segments, other);
        cof_status status = cof_compare_labels(best, other, descents->pixels, &agreement, error);
        if (status != COF_OK)
            return status;
        sum += agreement.adjusted_rand;
    }
    *mean = sum / (descents->starts - 1);
    return COF_OK;
}

static cof_status judge(void *context, int number, cof_job *job, cof_error *error)
{
    const judging *of = context;
    int segments = of->descents.most - number;
    cof_candidate *candidate = of->candidates + segments - 1;
    cof_pool pool = {0};
    cof_mixture mixture;
    cof_mixture_new(&mixture, &of->signals, segments, &pool, job);
    int32_t *labels = COF_NEW(&pool, int32_t, of->descents.pixels);
    cof_status status = pool.failed ? COF_FAIL_MEMORY(error) : COF_OK;
    if (status == COF_OK) {
        cof_descent_labels(&of->descents, cof_best_descent(&of->descents, segments), segments,
                           labels);
        cof_mixture_start(&mixture, segments, labels);
        mixture.field.sweep.costs.only_borders = true;
        cof_mixture_settle(&mixture, SETTLING_SWEEPS);
        candidate->criterion = fmin(candidate->criterion, cof_mixture_objective(&mixture));
    }
    cof_pool_free(&pool);
    return status;
}

/* Add the prices to the criteria, and return the count with the least, up to `most`. */
static int choose(cof_candidate *candidates, int count, int most, double first_price, double price)
{
    int chosen = 1;
    for (int segments = 2; segments <= count; segments++) {
        candidates[segments - 1].criterion += first_price + price * (segments - 1);
        if (segments <= most &&
            candidates[segments - 1].criterion < candidates[chosen - 1].criterion)
            chosen = segments;
    }
    return chosen;
}

/* Real tissue can go on rewarding every further segment a little. The search's own objective, which
 * varies far less between seeds, then decides: a segment must bring a fair share of all that there
 * is to gain, or much more than the last ones do. */
static int choose_by_share(const judging *of, int most)
{
    const cof_descents *descents = &of->descents;
    int count = descents->most, tail = COF_MIN(TAIL, count - 1);
    cof_candidate *candidates = of->candidates;
    for (int segments = 1; segments <= count; segments++)
        candidates[segments - 1].criterion =
            cof_descent_objective(descents, cof_best_descent(descents, segments), segments);
    double last = candidates[count - 1].criterion;
    double lasting_gain = (candidates[count - 1 - tail].criterion - last) / tail;
    return choose(candidates, count, most, 0,
                  fmin(fair_share * (candidates[0].criterion - last), 3 * lasting_gain));
}

/* 1'P1: as many independent pixels would tell as much about a mean. */
static double effective_pixels(const cof_space *space)
{
    double sum = 0;
    for (int32_t pixel = 0; pixel < space->pixels; pixel++) {
        cof_stencil row = cof_stencil_at(&space->precision.rows, pixel);
        for (int32_t i = 0; i < row.length; i++)
            sum += row.weights[i];
    }
    return sum;
}

/* A segment must gain more than it would in pure noise: Schwarz's price, plus what choosing the
 * signals from the same pixels brings. */
static int choose_count(const judging *of, int used_features, const cof_job *job)
{
    double pixels = of->descents.pixels;
    double per_mean = fmax(2, log(effective_pixels(of->signals.space)));
    double price = of->signals.weighted.width * per_mean + selection_price * used_features;
    int count = of->descents.most;
    int supported = choose(of->candidates, count, count, price_of_structure * pixels, price);
    int chosen =
        supported > CLEARLY_FEW && !of->has_more ? choose_by_share(of, supported) : supported;
    if (chosen < supported)
        cof_job_say(job, COF_NOTE, "chose %d segments; more --segments would show finer structure",
                    chosen);
    else if (chosen == count && count > 1)
        cof_job_say(job, COF_WARNING,
                    "%d segments is the most that was tried, and the image seems to hold more; "
                    "raise --max-segments",
                    chosen);
    return chosen;
}

/* `*chosen` stays 0 unless what is left is small beside the last segment's gain. Steps cut into a
 * gradient leave little too, but each gains less than is left. */
static cof_status choose_by_leftover(judging *of, const cof_image *sample, int used_features,
                                     int *chosen, cof_job *job, cof_error *error)
{
    const cof_descents *descents = &of->descents;
    cof_pool pool = {0};
    cof_leftover leftover;
    double left[COF_MOST_SEGMENTS + 1] = {0}, pixels = descents->pixels;
    int32_t *labels = COF_NEW(&pool, int32_t, (2 * (int64_t)descents->pixels));
    cof_status status = cof_leftover_new(&leftover, sample, descents->most, &pool, job)
                            ? COF_OK
                            : COF_FAIL_MEMORY(error);
    for (int segments = 1; status == COF_OK && segments <= descents->most; segments++) {
        cof_descent_labels(descents, cof_best_descent(descents, segments), segments, labels);
        left[segments] = cof_leftover_of(&leftover, labels, segments, job);
        of->candidates[segments - 1] = (cof_candidate){-1, segments, left[segments], 0};
        status = measure_agreement(descents, segments, labels, labels + descents->pixels,
                                   &of->candidates[segments - 1].agreement, error);
    }
    cof_pool_free(&pool);
    if (status != COF_OK)
        return status;
    double price = leftover.features + 3 * sqrt(leftover.features) +
                   selection_price * used_features + smooth_noise_price * pixels +
                   PRICE_PER_LOG * log(pixels);
    int best = choose(of->candidates, descents->most, descents->most, 0, price);
    double last_gain = best > 1 ? left[best - 1] - left[best] : 0;
    if (left[best] <
        negligible_share * last_gain + 2 * leftover.standard_error + rounding_share * left[1])
        *chosen = best;
    int most = descents->most;
    of->has_more =
        most > TAIL && left[most - TAIL] - left[most] > TAIL * telling_share * left[most];
    return COF_OK;
}

static cof_status judge_under_noise(judging *of, cof_fit *fit, const cof_image *sample,
                                    const cof_neighbourhoods *signals, int used_features,
                                    cof_error *error)
{
    cof_cocluster_options *options = &fit->result->options;
    int most = of->descents.most;
    cof_pool pool = {0};
    cof_noise noise = {.layout = &sample->layout,
                       .graph = &sample->graph,
                       .data = &sample->data,
                       .neighbours = COF_MAX(options->neighbours, NEIGHBOURS)};
    cof_covariance covariance = options->covariance;
    for (int i = 0; i < most; i++)
        of->candidates[i].criterion = INFINITY;
    const int32_t *one_segment = COF_NEW(&pool, int32_t, sample->layout.count);
    cof_status status =
        one_segment ? cof_estimate_correlation(&covariance, &noise, one_segment, 1, fit->job, error)
                    : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status = cof_correlated_signals(&of->signals, &noise, &signals->own, &covariance,
                                        options->smoothing, &pool, fit->job, error);
    if (status == COF_OK)
        status = cof_run_tasks(judge, of, most, false, STAGE, fit->job, error);
    if (status == COF_OK && cof_hides_segments(&covariance)) {
        judging by_edges = *of;
        status = cof_descend(&by_edges.descents, signals, &of->signals, &pool, fit->job, error);
        if (status == COF_OK)
            status = cof_run_tasks(judge, &by_edges, most, false, STAGE, fit->job, error);
    }
    if (status == COF_OK)
        options->segments = choose_count(of, used_features, fit->job);
    cof_noise_free(&noise);
    cof_pool_free(&pool);
    return status;
}

cof_status cof_count_segments(cof_fit *fit, const cof_image *sample,
                              const cof_neighbourhoods *signals, int used_features,
                              cof_error *error)
{
    cof_cocluster_options *options = &fit->result->options;
    int most =
        COF_MAX(1, COF_MIN(options->max_segments, sample->layout.count / PIXELS_PER_SEGMENT));
    cof_pool pool = {0};
    judging of = {
        .descents = {.starts = COF_MAX(2, COF_MIN(options->starts, 4 + options->starts / 8 * 2)),
                     .fewest = 1,
                     .most = most},
        .candidates = cof_fit_add_candidates(fit, most)};
    cof_status status = of.candidates ? cof_descend(&of.descents, signals, &signals->signals, &pool,
                                                    fit->job, error)
                                      : COF_FAIL_MEMORY(error);
    if (status == COF_OK)
        status =
            choose_by_leftover(&of, sample, used_features, &options->segments, fit->job, error);
    if (status == COF_OK && options->segments == COF_AUTO)
        status = judge_under_noise(&of, fit, sample, signals, used_features, error);
    cof_pool_free(&pool);
    return status;
}
