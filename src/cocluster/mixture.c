#include "cocluster/mixture.h"

#include "base/error.h"
#include "base/numbers.h"

#include "matrix/lapack.h"

#include <math.h>
#include <string.h>

enum {
    FULL_SWEEP_EVERY = 4
};

cof_status cof_signals_measure(cof_signals *signals, const cof_skinny *raw, const double *noise,
                               cof_pool *pool, cof_job *job, cof_error *error)
{
    int count = raw->width;
    double *scatter = signals->scatter = COF_NEW(pool, double, (count * count));
    if (!scatter)
        return COF_FAIL_MEMORY(error);
    cof_status status = cof_skinny_cross(raw, &signals->weighted, job, scatter, error);
    double prior_pixels = count + 1e-3 * (double)raw->rows, least = INFINITY;
    for (int i = 0; i < count; i++)
        least = fmin(least, scatter[i * count + i] / (double)raw->rows);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < i; k++)
            scatter[i * count + k] = scatter[k * count + i] =
                (scatter[i * count + k] + scatter[k * count + i]) / 2;
        /* The second term outweighs float32's rounding. */
        scatter[i * count + i] +=
            prior_pixels * (noise ? noise[i] : least) + 1e-5 * scatter[i * count + i] + 1e-30;
    }
    return status;
}

void cof_mixture_new(cof_mixture *mixture, const cof_signals *signals, int most_segments,
                     cof_pool *pool, cof_job *job)
{
    int64_t count = signals->weighted.width, segments = most_segments;
    *mixture = (cof_mixture){
        .signals = signals,
        .means = COF_NEW(pool, double, (segments * count)),
        .weights = COF_NEW(pool, double, (segments * count)),
        .open = COF_NEW(pool, bool, segments),
        .factor = COF_NEW(pool, double, (segments * segments)),
        .covariance = COF_NEW(pool, double, (count * count)),
        .work = COF_NEW(pool, double, (segments * COF_MAX(count, segments))),
        .relabelled = COF_NEW(pool, int32_t, signals->space->pixels),
    };
    cof_field_new(&mixture->field, signals->space, &signals->weighted, most_segments, true, pool,
                  job);
}

void cof_mixture_start(cof_mixture *mixture, int segments, const int32_t *labels)
{
    cof_field_reset(&mixture->field, segments, labels);
    cof_mixture_refit(mixture);
}

void cof_mixture_fix(cof_mixture *mixture, int segments, const double *means, const double *weights,
                     const int32_t *labels)
{
    size_t bytes = (size_t)segments * mixture->signals->weighted.width * sizeof(double);
    mixture->is_fixed = true;
    memcpy(mixture->means, means, bytes);
    memcpy(mixture->weights, weights, bytes);
    memset(mixture->open, true, (size_t)segments);
    if (!labels) {
        cof_field_size(&mixture->field, segments);
        cof_mixture_refit(mixture);
        cof_field_label(&mixture->field, &mixture->signals->weighted, mixture->relabelled);
    }
    cof_mixture_start(mixture, segments, labels ? labels : mixture->relabelled);
}

void cof_mixture_release(cof_mixture *mixture)
{
    mixture->is_fixed = false;
    cof_mixture_refit(mixture);
}

void cof_mixture_refit(cof_mixture *mixture)
{
    cof_field *field = &mixture->field;
    int segments = field->segments, count = mixture->signals->weighted.width;
    double *by_signal = mixture->work, *covariance = mixture->covariance;
    if (mixture->is_fixed) {
        cof_field_set_means(field, mixture->means, mixture->weights, mixture->open, true);
        return;
    }
    cof_field_factor(field, mixture->factor, mixture->open);
    for (int r = 0; r < segments; r++)
        for (int i = 0; i < count; i++)
            by_signal[i * segments + r] = mixture->open[r] ? field->signal_sums[r * count + i] : 0;
    cof_cholesky_solve(segments, mixture->factor, count, by_signal);
    for (int r = 0; r < segments; r++)
        for (int i = 0; i < count; i++)
            mixture->means[r * count + i] = by_signal[i * segments + r];
    for (double ridge = 0;; ridge = 1e-5 + 10 * ridge) {
        cof_multiply(count, segments, count, by_signal, COF_AS_IS, field->signal_sums, COF_AS_IS,
                     covariance);
        for (int i = 0; i < count * count; i++) {
            double scatter = mixture->signals->scatter[i] * (i % (count + 1) ? 1 : 1 + ridge);
            covariance[i] = (scatter - covariance[i]) / field->space->pixels;
        }
        if (cof_cholesky(count, covariance) || ridge > 1)
            break;
    }
    mixture->log_determinant = cof_cholesky_log_determinant(count, covariance);
    memcpy(mixture->weights, mixture->means, (size_t)(segments * count) * sizeof(double));
    cof_cholesky_solve(count, covariance, segments, mixture->weights);
    cof_field_set_means(field, mixture->means, mixture->weights, mixture->open, true);
}

void cof_mixture_anneal(cof_mixture *mixture, int sweeps)
{
    cof_sweep *sweep = &mixture->field.sweep;
    sweep->costs.smoothing = 2 * mixture->signals->smoothing;
    for (int step = 0; step < sweeps && cof_job_continues(mixture->field.job, "segmenting", -1);
         step++) {
        sweep->temperature = COF_NATURAL_TEMPERATURE * (2 - (double)step / sweeps);
        sweep->only_stirred = step % FULL_SWEEP_EVERY != 0;
        cof_field_sweep(&mixture->field, COF_CHOOSE_SHARE);
        cof_mixture_refit(mixture);
    }
    sweep->settles = true;
    sweep->only_stirred = sweeps > 0;
    cof_field_sweep(&mixture->field, COF_CHOOSE_LEAST);
    sweep->settles = false;
    cof_mixture_refit(mixture);
}

int cof_mixture_settle(cof_mixture *mixture, int sweeps)
{
    cof_sweep *sweep = &mixture->field.sweep;
    sweep->costs.smoothing = 2 * mixture->signals->smoothing;
    sweep->only_stirred = false;
    int done = 0;
    while (done < sweeps && cof_job_continues(mixture->field.job, "segmenting", -1)) {
        int64_t moved = cof_field_sweep(&mixture->field, COF_CHOOSE_LEAST);
        cof_mixture_refit(mixture);
        done++;
        if (moved == 0 && !sweep->only_stirred)
            break;
        sweep->only_stirred = moved > 0;
    }
    return done;
}

double cof_mixture_objective(const cof_mixture *mixture)
{
    return mixture->field.space->pixels * mixture->log_determinant +
           2 * mixture->signals->smoothing * cof_field_borders(&mixture->field, NULL);
}

int cof_mixture_count(const cof_mixture *mixture)
{
    int count = 0;
    for (int r = 0; r < mixture->field.segments; r++)
        count += mixture->open[r];
    return count;
}

int cof_mixture_restore(cof_mixture *mixture, const int32_t *earlier, int wanted)
{
    cof_field *field = &mixture->field;
    int restored = 0;
    /* A restored segment may take all of another's pixels, so that the other is due in turn. */
    for (int turn = 0;
         turn < field->segments * field->segments && cof_mixture_count(mixture) < wanted; turn++) {
        int segment = turn % field->segments;
        if (mixture->open[segment])
            continue;
        for (int32_t pixel = 0; pixel < field->space->pixels; pixel++)
            mixture->relabelled[pixel] = earlier[pixel] == segment ? segment : field->labels[pixel];
        cof_field_assign(field, mixture->relabelled);
        cof_mixture_refit(mixture);
        restored += mixture->open[segment];
        if (turn >= field->segments && restored == 0)
            break;
    }
    return restored;
}

/* Forcing two means to be equal adds a matrix of rank one to C. `inverse` is (G'PG)^-1. */
static double merge_cost(const cof_mixture *mixture, const double *inverse, const double *borders,
                         int a, int b)
{
    int segments = mixture->field.segments, count = mixture->signals->weighted.width;
    if (!mixture->open[a] || !mixture->open[b])
        return -INFINITY;
    double distance = 0, pixels = mixture->field.space->pixels;
    for (int i = 0; i < count; i++)
        distance += (mixture->means[a * count + i] - mixture->means[b * count + i]) *
                    (mixture->weights[a * count + i] - mixture->weights[b * count + i]);
    double variance =
        inverse[a * segments + a] + inverse[b * segments + b] - 2 * inverse[a * segments + b];
    return pixels * log1p(distance / (variance * pixels)) -
           2 * mixture->signals->smoothing * borders[a * segments + b];
}

void cof_mixture_merge(cof_mixture *mixture)
{
    cof_field *field = &mixture->field;
    int segments = field->segments, kept = 0, gone = 1;
    cof_cholesky_invert(segments, mixture->factor);
    cof_field_borders(field, mixture->work);
    double least = INFINITY;
    for (int b = 1; b < segments; b++)
        for (int a = 0; a < b; a++) {
            double cost = merge_cost(mixture, mixture->factor, mixture->work, a, b);
            if (cost < least)
                least = cost, kept = a, gone = b;
        }
    for (int32_t pixel = 0; pixel < field->space->pixels; pixel++) {
        int32_t label = field->labels[pixel];
        mixture->relabelled[pixel] = label == gone ? kept : label == segments - 1 ? gone : label;
    }
    cof_field_drop_last(field, mixture->relabelled);
    cof_mixture_refit(mixture);
}
